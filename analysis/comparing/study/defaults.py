"""What an analysis does where its plan is silent."""

from analysis.comparing.study.formula import Formula
from analysis.comparing.study.game import Game
from analysis.comparing.study.grouping import Grouping
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.selection import Selection
from analysis.comparing.study.variables import Variables
from analysis.groups import LINKED
from analysis.loading.reading import Reading
from sim.study.phases import ALL_HANDS


def _formulas(plan: Plan) -> list[Formula]:
    return [Formula.of(text) for text, _ in plan.models]


def _has_only_models(plan: Plan) -> bool:
    return not plan.compares_groups and not plan.factors


def models_only_actions(plan: Plan, variables: Variables) -> bool:
    return _has_only_models(plan) and all(formula.is_of_actions(variables) for formula in _formulas(plan))


def modelled_measures(plan: Plan, game: Game) -> list[str]:
    """The outcomes of the plan's formulas that are measures, and not just columns."""
    measures = {*game.measures, *game.on_request, *plan.define}
    outcomes = dict.fromkeys(formula.outcome.column for formula in _formulas(plan))
    return [name for name in outcomes if name in measures]


def with_primary(plan: Plan, modelled: list[str]) -> Plan:
    """In a plan that has only models and names no measures, the `modelled` ones are primary."""
    if _has_only_models(plan) and modelled and not plan.measures and not plan.primary:
        return plan.model_copy(update={"primary": modelled})
    return plan


def measures_to_compare(plan: Plan, game: Game) -> list[str]:
    """Groups are compared in all measures, and an ANOVA is of the primary ones, unless the plan lists others."""
    if plan.measures:
        measures = plan.measures
    elif plan.compares_groups:
        measures = list(game.measures)
    else:
        measures = [*game.primary, *plan.define]
    unlisted_primary = [name for name in plan.primary or () if name not in measures]
    return [*unlisted_primary, *dict.fromkeys(measures)]


def with_cluster(plan: Plan, sittings: str | None, reading: Reading) -> Plan:
    """The cluster is the plan's own, or else the column of `sittings` that we found, or else the linked pairs."""
    linked = LINKED if LINKED in reading.hands else None
    return plan.model_copy(update={"cluster": plan.cluster or sittings or linked})


def with_phase(plan: Plan, grouping: Grouping, variables: Variables) -> Plan:
    """An analysis that compares the phases with each other needs the hands of all of them."""
    models_phase = _has_only_models(plan) and all(formula.names("phase", variables) for formula in _formulas(plan))
    if plan.phase is None and (grouping.spans_phases or models_phase):
        return plan.model_copy(update={"phase": ALL_HANDS})
    return plan


def as_used(plan: Plan, measures: list[str], selection: Selection, reading: Reading) -> Plan:
    """The plan with every choice written out, so that it gives the same result when it is run again."""
    choices = {
        "measures": measures,
        "groups": selection.groups,
        "phase": None if selection.practice else selection.phase or ALL_HANDS,
        "missing": reading.options.missing or None,
        "real": reading.options.real or None,
    }
    return plan.model_copy(update=choices)
