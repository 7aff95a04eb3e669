"""The sample-size paragraph of a preregistration, from a sweep under a plan."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.study.own_measures import primary_among
from analysis.comparing.study.plan import Plan
from analysis.games import get_game
from analysis.planning.grid import design_of_cell
from analysis.planning.power import PowerData
from analysis.report.words.phrases import listed
from analysis.stats.registry import TESTS, first_with_role
from analysis.versions import versions
from sim.games import load_design
from sim.study.design import Design

ENOUGH_STUDIES = 500
FEW_STUDIES = f"Caution: these figures are rough. Simulate {ENOUGH_STUDIES} studies or more before you register them."
_NO_ASSUMPTION = (
    "pay",
    "instructions",
    "participants",
    "name",
    "deals",
    "hands",
    "same_for_all",
    "repeats",
    "conditions",
)
_OF_PEOPLE = ("player", "population", "types", "factors", "groups", "sittings", "bad_hand")


def sample_size_paragraph(power: PowerData) -> str:
    """One for each combination of the settings that were swept besides the size."""
    return "\n\n".join(_paragraph(power, choice) for choice in _choices(power))


def recruitment(power: PowerData) -> str:
    """The paragraph's first words, where no setting was swept besides the size."""
    return "" if power.settings["swept"] else _recruitment(_choices(power)[0], power)


class _Choice(NamedTuple):
    """The size that we recommend for one combination of settings, or the largest if none is enough."""

    design: Design  # with groups of that size
    is_enough: bool
    rows: pd.DataFrame  # of the primary claims at that size


def _choices(power: PowerData) -> list[_Choice]:
    swept = power.settings["swept"]
    if not swept:
        return [_choice(power, {}, power.table)]
    return [_choice(power, dict(zip(swept, values)), rows) for values, rows in power.table.groupby(swept, sort=False)]


def _choice(power: PowerData, cell: dict[str, Any], rows: pd.DataFrame) -> _Choice:
    settings = power.settings
    if rows["primary"].any():
        rows = rows[rows["primary"]]
    sizes = power.sample_sizes.merge(rows[[*cell, "measure", "claim"]].drop_duplicates())
    # A claim needs the size that reaches either of its aims, and the study needs the largest of those.
    enough = sizes.groupby(["measure", "claim"])["recruit"].min().max()
    size = int(rows["participants"].max() if pd.isna(enough) else enough)
    if settings["sizes_swept"]:
        cell = cell | {"participants": size}
    design = design_of_cell(load_design(settings["design"]), cell, settings["plan"].get("phase"))
    return _Choice(design, pd.notna(enough), rows[rows["participants"] == size])


def _paragraph(power: PowerData, choice: _Choice) -> str:
    settings, plan = power.settings, Plan.checked(power.settings["plan"], "plan")
    design, chosen = choice.design, choice.rows
    sentences = [
        _recruitment(choice, power),
        f"We simulated {settings['studies']:,} synthetic studies of each size (target-the-two "
        f"{versions()['target-the-two']}, seed {settings['seed']}), and analysed each by the registered plan: "
        f"{_analysis(plan, design)}.",
        *(_claim(row, plan, design, settings["target"]) for row in chosen.itertuples()),
        _false_positives(chosen),
        f"These figures assume the following. {_assumptions(design)}",
        FEW_STUDIES if settings["studies"] < ENOUGH_STUDIES else "",
        *(f"Caution: {warning}" for warning in power.warnings),
    ]
    return " ".join(filter(None, sentences))


def _recruitment(choice: _Choice, power: PowerData) -> str:
    people, target = _people(choice.design.sizes), f"{power.settings['target']:.0%}"
    finished = choice.rows["finished"].iloc[0]
    if finished < 0.995:
        people += f", of whom we expect {finished:.0%} to finish"
    if not choice.is_enough:
        return (
            f"No simulated size gave {target} power for any primary claim, so none is justified yet. "
            f"What follows is for the largest: {people}."
        )
    tried = [f"{size:,}" for size in sorted(power.table["participants"].unique())]
    if len(tried) == 1 or not power.settings["sizes_swept"]:
        return f"We will recruit {people}."
    return (
        f"We will recruit {people}. Of the sizes that we tried ({listed(tried)} a group), this is the smallest that "
        f"gives {target} power for every primary claim that reached it at all."
    )


def _people(sizes: dict[str, int]) -> str:
    in_all = f"{sum(sizes.values()):,} participants"
    if len(sizes) == 1:
        return in_all
    if len(set(sizes.values())) == 1:
        return f"{in_all} ({min(sizes.values()):,} in each of {len(sizes)} groups)"
    by_group = [f"{count:,} in {group}" for group, count in sizes.items()]
    return f"{in_all} ({listed(by_group)})"


def _analysis(plan: Plan, design: Design) -> str:
    usual = get_game(design.game).primary
    parts, primary = [], plan.primary or primary_among(plan.measures or usual, usual)
    if plan.compares_groups:
        name = first_with_role("difference", plan.tests_to_run)
        test = TESTS[name].words.title if name else "no test"
        parts.append(f"the two-sided {test} between {f'the levels of {plan.by}' if plan.by else 'the groups'}")
    if plan.factors:
        parts.append(f"an analysis of variance of {' by '.join(plan.factors)}")
    parts += [f"the {family} model {text}" for text, family in plan.models]
    text = f"{listed(parts)}, at α = .05"
    if len(primary) > 1 and (plan.compares_groups or plan.factors):
        text += f", with Holm's method over {listed(primary)}"
    terms = list(plan.covariates)
    if plan.baseline:
        terms.append(f"the {plan.baseline} phase")
    if terms:
        text += f", adjusted for {listed(terms)}"
    if plan.cluster_column:
        text += f", with the {plan.cluster} as the cluster"
    if plan.exclude.in_words:
        text += f", after the exclusions {plan.exclude.in_words}"
    return text


def _claim(row: Any, plan: Plan, design: Design, target: float) -> str:
    subject = f"For {row.measure} ({row.claim})"
    if np.isnan(row.power):
        return f"{subject}, the plan gives {'no verdict' if pd.isna(row.note) else row.note}."
    measure = get_game(design.game).measures.get(row.measure)
    in_points = measure is not None and measure.kind == "share" and not plan.formula and pd.isna(row.note)

    def size(value: float) -> str:
        return f"{100 * value:.1f} percentage points" if in_points else f"{float(f'{value:.3g}'):g}"

    if np.isnan(row.truth):
        truth = ""
    elif abs(row.truth) > 3 * row.truth_error:
        truth = f"the assumed effect is {size(row.truth).replace('-', '−')}, and "
    else:
        truth = "the design has no clear effect, and "
    text = f"{subject}, {truth}power is {row.power:.0%} (95% interval {row.ci_low:.0%} to {row.ci_high:.0%})"
    if pd.notna(row.smallest_detectable):
        text += f"; the smallest effect detectable with {target:.0%} power is {size(row.smallest_detectable)}"
    if row.measure in plan.bounds and pd.notna(row.equivalence_power):
        text += f"; equivalence within ±{size(plan.bounds[row.measure])} is shown in {row.equivalence_power:.0%}"
    return f"{text}."


def _false_positives(rows: pd.DataFrame) -> str:
    rates = rows["false_positive_rate"].dropna()
    if rates.empty:
        return ""
    made = "each claim was falsely made in at most" if len(rates) > 1 else "the claim was falsely made in"
    text = f"With the treatments removed, {made} {rates.max():.1%} of studies"
    family = rows["any_false_positive"].iloc[0]
    return f"{text}, and at least one of them in {family:.1%}." if len(rates) > 1 and pd.notna(family) else f"{text}."


def _settings(data: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    if not isinstance(data, dict):
        yield f"{' '.join(key for key in keys if key not in ('population', 'factors', 'groups'))} = {str(data).lower()}"
        return
    for key, value in data.items():
        if key not in _NO_ASSUMPTION or keys[-1:] in (("groups",), ("factors",), ("types",)):
            yield from _settings(value, (*keys, key))


def _phases(design: Any) -> str:
    def dealt(stages: tuple[Any, ...]) -> str:
        words = [
            f"{'listed' if isinstance(s.dealing.deals, list) else s.dealing.deals} deals, {s.rules.in_words}"
            for s in stages
        ]
        by_group = [f"{group}: {own}" for group, own in zip(design.groups, words)]
        deals = words[0] if len(set(words)) == 1 else "; ".join(by_group)
        return f"{stages[0].name} ({stages[0].dealing.hands} hands; {deals})"

    text = listed(list(map(dealt, zip(*map(design.stages, design.groups)))))
    return f"The phases are {text}{', in counterbalanced order' if design.counterbalance else ''}."


def _assumptions(design: Design) -> str:
    data = design.model_dump(exclude_none=True)
    given = {key: data[key] for key in data if key in _OF_PEOPLE}
    given |= {phase["name"]: phase["population"] for phase in data.get("phases", []) if "population" in phase}
    settings = list(_settings(given))
    chances = {"dropout": "after each hand", "dropout_after_bad_hand": "after a bad hand"}
    leaving = [f"{100 * data[key]:g}% {when}" for key, when in chances.items() if data.get(key)]
    players = "routine players" if "imprint" in design.trait_names else "players"
    sentences = [_phases(design)] if design.phase_names else []
    exceptions = f" except for these settings: {listed(settings)}" if settings else ""
    sentences.append(f"Participants play like the simulator's {players}, at their default traits{exceptions}.")
    if leaving:
        sentences.append(f"The chance of leaving is {listed(leaving)}.")
    elif not getattr(design, "loses_people", False):
        sentences.append("Nobody leaves.")
    return " ".join([*sentences, "No human data stand behind the default traits."])
