"""The sample-size paragraph of a preregistration, from a sweep under a plan."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.study.plan import Plan
from analysis.games import get_game
from analysis.planning.grid import design_of_cell
from analysis.planning.power import PowerData
from analysis.report.words.phrases import listed
from analysis.stats.basics.level import Level
from analysis.versions import versions
from sim.games import load_design
from sim.study.design import Design
from sim.target_the_two.players.traits import LACKING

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
    "hand_seconds",  # it is told with the phases
)
_OF_PEOPLE = ("player", "population", "types", "factors", "groups", "sittings", "bad_hand")


def sample_size_paragraph(power: PowerData) -> str:
    """One for each combination of the settings that were swept besides the size."""
    return "\n\n".join(_paragraph(power, choice) for choice in _choices(power))


def recommended(power: PowerData) -> int:
    """The size of a group for the first combination of settings."""
    return _choices(power)[0].size


def recruitment(power: PowerData) -> str:
    """The paragraph's first words, where no setting was swept besides the size."""
    return "" if power.settings["swept"] else _recruitment(_choices(power)[0], power)


class _Choice(NamedTuple):
    """The size that we recommend for one combination of settings, or the largest if none is enough."""

    size: int
    design: Design | None  # with groups of that size; there is none where an effect is added to a spread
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
    # Each hypothesis was registered, so one that no size supports is not passed over.
    is_enough = pd.notna(enough) and not (power.judging.plan.hypotheses and sizes["recruit"].isna().any())
    size = int(enough if is_enough else rows["participants"].max())
    if settings["sizes_swept"]:
        cell = cell | {"participants": size}
    design = None
    if "spreads" not in settings:
        design = design_of_cell(load_design(settings["design"]), cell, power.judging.plan.phase)
    return _Choice(size, design, is_enough, rows[rows["participants"] == size])


def _paragraph(power: PowerData, choice: _Choice) -> str:
    settings, chosen = power.settings, choice.rows
    assumptions = _assumptions(choice.design, power) if choice.design else about_the_spread(power)
    sentences = [
        _recruitment(choice, power),
        _about_the_looks(power, choice),
        f"We simulated {settings['studies']:,} synthetic studies of each size (target-the-two "
        f"{versions()['target-the-two']}, seed {settings['seed']}), and judged each by the registered plan, at "
        f"α = {Level(settings['alpha'])}.",
        *(_claim(row, power) for row in chosen.itertuples()),
        f"All hypotheses together are supported in {chosen['all_power'].iloc[0]:.0%}." if _has_several(power) else "",
        _false_positives(chosen),
        f"These figures assume the following. {assumptions}",
        FEW_STUDIES if settings["studies"] < ENOUGH_STUDIES else "",
        *(f"Caution: {warning}" for warning in power.warnings),
    ]
    return " ".join(filter(None, sentences))


def _has_several(power: PowerData) -> bool:
    return len(power.judging.plan.hypotheses or ()) > 1


def _about_the_looks(power: PowerData, choice: _Choice) -> str:
    planned = power.judging.plan.looks or []
    if len(planned) < 2:
        return ""
    looks = power.judging.for_size(choice.size, 2 if choice.design and choice.design.in_pairs else 1).plan.looks or []
    expected = choice.rows["expected_participants"].iloc[0]
    text = (
        f"That is the most. We will look at {listed(f'{size:,}' for size in looks)} in each group, and expect to stop "
        f"after {expected:,.0f} on average."
    )
    return text if looks == planned else f"{text} [Write looks = {looks} in the plan before you register it.]"


def about_own_players(power: PowerData) -> str:
    """Where the caller put other players in place of the design's."""
    groups_of: dict[str, list[str]] = {}
    for group, name in power.settings.get("players", {}).items():
        groups_of.setdefault(name, []).append(group)
    if not groups_of:
        return ""
    played = [f"{name} in {listed(groups)}" for name, groups in groups_of.items()]
    return f"In place of the design's own player, we simulated {'; '.join(played)}."


def about_the_spread(power: PowerData) -> str:
    """Where an effect was added to the spread of a design or a pilot."""
    settings = power.settings
    source = "simulated players, behind whose traits stand no human data"
    if "pilot" in settings:
        source = "a synthetic pilot" if settings["spread_is_synthetic"] else "a pilot"
    spreads = {f"{one['sd']:.3g} in {one['measure']}" for one in settings["spreads"]}
    text = (
        f"Participants differ, and leave, as those of {source}. Their SD within a group is {listed(sorted(spreads))}. "
        "The effect adds the same amount to everyone in one group."
    )
    return f"{text} {about_own_players(power)}".strip()


def _recruitment(choice: _Choice, power: PowerData) -> str:
    groups = 1 if power.settings.get("paired") else 2
    people = _people(choice.design.sizes if choice.design else dict.fromkeys("ab"[:groups], choice.size))
    target = f"{power.settings['target']:.0%}"
    claims = "every hypothesis" if power.judging.plan.hypotheses else "any primary claim"
    finished = choice.rows["finished"].iloc[0]
    if finished < 0.995:
        people += f", of whom we expect {finished:.0%} to finish"
    if not choice.is_enough:
        return (
            f"No simulated size gave {target} power for {claims}, so none is justified yet. "
            f"What follows is for the largest: {people}."
        )
    tried = [f"{size:,}" for size in sorted(power.table["participants"].unique())]
    if len(tried) == 1 or not power.settings["sizes_swept"]:
        return f"We will recruit {people}."
    if not power.judging.plan.hypotheses:
        claims = "every primary claim that reached it at all"
    return (
        f"We will recruit {people}. Of the sizes that we tried ({listed(tried)} a group), this is the smallest that "
        f"gives {target} power for {claims}."
    )


def _people(sizes: dict[str, int]) -> str:
    in_all = f"{sum(sizes.values()):,} participants"
    if len(sizes) == 1:
        return in_all
    if len(set(sizes.values())) == 1:
        return f"{in_all} ({min(sizes.values()):,} in each of {len(sizes)} groups)"
    by_group = [f"{count:,} in {group}" for group, count in sizes.items()]
    return f"{in_all} ({listed(by_group)})"


def _claim(row: Any, power: PowerData) -> str:
    plan, target = power.judging.plan, power.settings["target"]
    subject = f"For {row.measure} ({row.claim})"
    if np.isnan(row.power):
        return f"{subject}, the plan gives {'no verdict' if pd.isna(row.note) else row.note}."
    measure = get_game(power.settings["game"]).measures.get(row.measure)
    in_points = measure is not None and measure.kind == "share" and not _is_of_a_model(row, plan) and pd.isna(row.note)

    def size(value: float) -> str:
        return f"{100 * value:.1f} percentage points" if in_points else f"{float(f'{value:.3g}'):g}"

    if np.isnan(row.truth):
        truth = ""
    elif abs(row.truth) > 3 * row.truth_error:
        truth = f"the assumed effect is {size(row.truth).replace('-', '−')}, and "
    else:
        truth = (
            "the assumed effect is 0, and " if "spreads" in power.settings else "the design has no clear effect, and "
        )
    text = f"{subject}, {truth}power is {row.power:.0%} (95% interval {row.ci_low:.0%} to {row.ci_high:.0%})"
    if pd.notna(row.smallest_detectable):
        text += f"; the smallest effect detectable with {target:.0%} power is {size(row.smallest_detectable)}"
    if pd.isna(row.hypothesis) and row.measure in plan.bounds and pd.notna(row.equivalence_power):
        bound = plan.bounds[row.measure]
        written = bound if isinstance(bound, str) else size(bound)
        text += f"; equivalence within ±{written} is shown in {row.equivalence_power:.0%}"
    return f"{text}."


def _is_of_a_model(row: Any, plan: Plan) -> bool:
    return bool(plan.formula) if pd.isna(row.hypothesis) else (plan.hypotheses or {})[row.hypothesis].method == "model"


def _false_positives(rows: pd.DataFrame) -> str:
    rates = rows["false_positive_rate"].dropna()
    if rates.empty:
        return ""
    made = "each claim was falsely made in at most" if len(rates) > 1 else "the claim was falsely made in"
    text = f"Without any effect, {made} {rates.max():.1%} of studies"
    family = rows["any_false_positive"].iloc[0]
    return f"{text}, and at least one of them in {family:.1%}." if len(rates) > 1 and pd.notna(family) else f"{text}."


def _settings(data: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    if not isinstance(data, dict):
        yield f"{' '.join(key for key in keys if key not in ('population', 'factors', 'groups'))} = {str(data).lower()}"
        return
    for key, value in data.items():
        if key not in _NO_ASSUMPTION or keys[-1:] in (("groups",), ("factors",), ("types",)):
            yield from _settings(value, (*keys, key))


def _stage(stage: Any) -> str:
    deals = "listed" if isinstance(stage.dealing.deals, list) else stage.dealing.deals
    limit = f", at most {stage.hand_seconds:g} seconds a hand" if stage.hand_seconds else ""
    return f"{deals} deals, {stage.rules.in_words}{limit}"


def _phases(design: Any) -> str:
    def dealt(stages: tuple[Any, ...]) -> str:
        words = [_stage(stage) for stage in stages]
        by_group = [f"{group}: {own}" for group, own in zip(design.groups, words)]
        deals = words[0] if len(set(words)) == 1 else "; ".join(by_group)
        return f"{stages[0].name} ({stages[0].dealing.hands} hands; {deals})"

    text = listed(list(map(dealt, zip(*map(design.stages, design.groups)))))
    return f"The phases are {text}{', in counterbalanced order' if design.counterbalance else ''}."


def _assumptions(design: Design, power: PowerData) -> str:
    data = design.model_dump(exclude_none=True)
    given = {key: data[key] for key in data if key in _OF_PEOPLE}
    given |= {phase["name"]: phase["population"] for phase in data.get("phases", []) if "population" in phase}
    settings = list(_settings(given))
    chances = {"dropout": "after each hand", "dropout_after_bad_hand": "after a bad hand"}
    leaving = [f"{100 * data[key]:g}% {when}" for key, when in chances.items() if data.get(key)]
    players = "routine players" if "imprint" in design.trait_names else "players"
    sentences = [_phases(design)] if design.phase_names else []
    exceptions = f" except for these settings: {listed(settings)}" if settings else ""
    replaced = power.settings.get("players", {})
    uses_traits = any(replaced.get(group, "human") in LACKING for group in design.groups)
    if replaced:
        sentences.append(about_own_players(power))
    if uses_traits and replaced:
        sentences.append(f"The simulator's own players have their default traits{exceptions}.")
    elif uses_traits:
        sentences.append(f"Participants play like the simulator's {players}, at their default traits{exceptions}.")
    if minutes := data.get("web", {}).get("study_minutes"):
        sentences.append(f"Play ends after {minutes:g} minutes, of which none go to reading.")
    if leaving:
        sentences.append(f"The chance of leaving is {listed(leaving)}.")
    elif not getattr(design, "loses_people", False):
        sentences.append("Nobody leaves.")
    if uses_traits:
        sentences.append("No human data stand behind the default traits.")
    return " ".join(sentences)
