"""The plan that tests one hypothesis: its own keys, and the rest from the plan that holds it."""

from typing import Any

from analysis.comparing.study.formula import Formula
from analysis.comparing.study.hypothesis import OF_WHOLE_PLAY, Hypothesis
from analysis.comparing.study.plan import KEYS_OF, Plan
from analysis.stats.registry import first_with_role
from sim.support.errors import InputError

NO_BASELINE = "none"
CONTRAST_NAME = "predicted"  # of one that has no name in the plan
_TAKEN_AS_GIVEN = ("phase", "groups", "cluster", "covariates", "baseline", "tests")


def plan_for(hypothesis: Hypothesis, plan: Plan) -> Plan:
    """It asks for one analysis of one measure, and has no hypotheses or looks of its own."""
    settings = plan.model_dump(exclude={"hypotheses", "looks", "look", "only", "measures", "primary", "bounds", "by"})
    settings["withheld"] = None  # those counts are by the plan's own groups
    for keys in KEYS_OF.values():
        settings |= dict.fromkeys(keys)
    if hypothesis.by or hypothesis.between:  # the plan's groups are then levels of something else
        is_the_same = (hypothesis.by, hypothesis.between) == (plan.by, plan.between)
        settings["groups"] = plan.groups if is_the_same else None
    for key in _TAKEN_AS_GIVEN:
        if getattr(hypothesis, key) is not None:
            settings[key] = getattr(hypothesis, key)
    if settings["baseline"] == NO_BASELINE:
        settings["baseline"] = None
    settings["levels"] = (plan.levels or {}) | (hypothesis.levels or {}) or None

    if hypothesis.method == "model":
        settings |= _of_a_model(hypothesis, plan)
    elif hypothesis.method == "anova":
        settings |= _of_an_anova(hypothesis, plan)
    else:
        settings |= _of_groups(hypothesis, plan, settings["tests"])
    return Plan.checked(settings, "its settings")


def with_common_cluster(plan: Plan) -> Plan:
    """A cluster that every hypothesis names holds for the exploratory analysis too."""
    named = {one.cluster for one in (plan.hypotheses or {}).values()}
    return plan.model_copy(update={"cluster": named.pop()}) if plan.cluster is None and len(named) == 1 else plan


def of_one_difference(plan: Plan, measure: str | None) -> Plan:
    """For a check of robustness or for pooling: the plan of the first hypothesis about two groups in this `measure`.

    Without a measure, that of the first such hypothesis. A plan that has none stays as it is.
    """
    for hypothesis in (plan.hypotheses or {}).values():
        if hypothesis.method == "groups" and measure in (None, _measure(hypothesis, plan)):
            kept = {"withheld": plan.withheld, "robustness": plan.robustness, "looks": plan.looks, "look": plan.look}
            return plan_for(hypothesis, plan).model_copy(update=kept)
    return plan


def _measure(hypothesis: Hypothesis, plan: Plan) -> str:
    named = [hypothesis.measure] if hypothesis.measure else plan.primary or plan.measures or []
    if len(named) != 1:
        raise InputError('It needs a measure. Add one, as in measure = "moves".')
    return named[0]


def _of_groups(hypothesis: Hypothesis, plan: Plan, tests: list[str] | None) -> dict[str, Any]:
    settings: dict[str, Any] = {"by": hypothesis.by or plan.by}
    if hypothesis.method in OF_WHOLE_PLAY:
        asked = plan.strategies or True if hypothesis.method == "strategies" else True
        return settings | {"only": hypothesis.method, hypothesis.method: asked, "baseline": None}
    measure = _measure(hypothesis, plan)
    deciding = first_with_role("difference", tests or Plan().tests_to_run)
    if deciding is None:
        raise InputError("None of its tests can decide on a difference. Add permutation or welch to the tests.")
    settings |= {"measures": [measure], "primary": [measure], "tests": [deciding]}
    if hypothesis.method == "robustness":
        choices = plan.robustness.model_dump() if plan.robustness else {}
        return settings | {"only": "robustness", "robustness": choices | {"measure": measure}}
    bound = hypothesis.bound or plan.bounds.get(measure)
    if bound:
        settings |= {"bounds": {measure: bound}, "tests": [deciding, "tost"]}
    return settings


def _of_an_anova(hypothesis: Hypothesis, plan: Plan) -> dict[str, Any]:
    measure = _measure(hypothesis, plan)
    source = hypothesis if hypothesis.between or hypothesis.within else plan
    if not source.between and not source.within:
        raise InputError('An effect or a contrast needs factors. Add them, as in between = ["pay"].')
    settings: dict[str, Any] = {"only": "anova", "measures": [measure], "primary": [measure], "method": plan.method}
    settings |= {"between": source.between, "within": source.within}
    contrast = hypothesis.contrast
    if isinstance(contrast, str) and contrast in (plan.contrasts or {}):
        settings["contrasts"] = {contrast: (plan.contrasts or {})[contrast]}
    elif contrast:
        settings["contrasts"] = {contrast if isinstance(contrast, str) else CONTRAST_NAME: contrast}
    return settings


def _of_a_model(hypothesis: Hypothesis, plan: Plan) -> dict[str, Any]:
    models = plan.models
    if hypothesis.formula:
        models = [(hypothesis.formula, dict(models).get(hypothesis.formula, "gaussian"))]
    if hypothesis.measure:
        models = [model for model in models if Formula.of(model[0]).outcome.column == hypothesis.measure]
    if len(models) != 1:
        of_what = f" of {hypothesis.measure}" if hypothesis.measure else ""
        raise InputError(f"Its term needs one model{of_what}, and there are {len(models)}. Give it its own formula.")
    formula, family = models[0]
    # A model is adjusted by what its formula has.
    unadjusted: dict[str, Any] = {"covariates": [], "baseline": None, "tests": None}
    return {"only": "model", "formula": [formula], "family": [hypothesis.family or family], **unadjusted}


def as_used(hypothesis: Hypothesis, used: Plan) -> Hypothesis:
    """The hypothesis with what it inherited written out, since the plan around it gets its defaults filled in too."""
    changes: dict[str, Any] = {"phase": used.phase, "groups": used.groups, "cluster": used.cluster or "none"}
    if hypothesis.method == "model":
        changes["formula"], changes["family"] = used.models[0]
    elif hypothesis.method == "anova":
        changes |= {"measure": (used.primary or [""])[0], "between": used.between, "within": used.within}
    elif hypothesis.method not in OF_WHOLE_PLAY:
        changes["measure"] = (used.primary or [""])[0]
    return hypothesis.model_copy(update=changes)
