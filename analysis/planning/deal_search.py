"""Search for the test deals that best tell two groups apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, ratio
from analysis.comparing.measures import Units
from analysis.games import get_game
from analysis.planning.judging import Judging
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.studies import Played, compared_hands, two_groups
from analysis.planning.totals import power_columns
from analysis.planning.variants import without_leaving
from analysis.stats.basics.describe import mean_intervals, share_interval
from analysis.stats.basics.samples import Samples
from sim.games import DesignSource, load_design
from sim.support.caller import option
from sim.support.errors import InputError, require_choice, require_seed, require_whole
from sim.support.own_players import name_of, players_by_group
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.phases import Stage

MAX_HANDS, MAX_EFFORT, MAX_GROUP = 200, 100, 1000
# At an effort of 1:
SCREENING_HANDS, SEARCH_PARTICIPANTS, SEARCH_STEPS, RANDOM_SETS, STUDIES_FOR_A_SET = 150_000, 1500, 30, 20, 20


@dataclass(repr=False)
class ChosenDealsData:
    """`design` has the chosen test deals, and `gain` judges them on seeds that the search never saw."""

    design: TargetTheTwoDesign
    gain: pd.DataFrame
    measure: str


def search_deals(
    design: DesignSource,
    hands: int | None,
    measure: str,
    seed: int,
    groups: Sequence[str] | None,
    phase: str | None,
    effort: float,
    player: Any = None,
) -> ChosenDealsData:
    """See `analysis.choose_deals`."""
    base = load_design(design)
    if not isinstance(base, TargetTheTwoDesign):
        raise InputError(f"Deals can be chosen only for Target The Two, and this design is of {base.game}.")
    compared, pair = base.compared_phases(phase), two_groups(base, groups)
    _require_one_pool(base, phase)
    if len(compared) > 1 and base.deals_differ(pair, phase):
        raise InputError(
            "No phase is named test, so deals would be chosen for several phases, in place of those that set the "
            f"groups apart. Name the phase with {option('--phase')}: {', '.join(base.phase_names)}."
        )
    hands = sum(part.length for part in compared) if hands is None else hands
    count = require_whole("The number of hands", hands, 1, MAX_HANDS)
    base = base.with_hands(count, phase)
    if not 0.01 <= effort <= MAX_EFFORT:
        raise InputError(f"The effort is {effort!r}. Give 0.01 to {MAX_EFFORT}.")
    for size in base.sizes.values():
        require_whole("The size of a group", size, 2, MAX_GROUP)
    screening, searching, judging, drawing = np.random.default_rng(require_seed(seed)).integers(2**62, size=4).tolist()
    require_choice("measure", measure, [name for name, one in get_game(base.game).measures.items() if one.fraction])
    players = players_by_group(player, base.groups, base.PLAYERS)
    trial, _ = PlannedTrial(
        base, players, judging=Judging.of_arguments(base, [measure], pair, phase), seed=searching
    ).rehearsed()
    rng = np.random.default_rng(drawing)
    complete = without_leaving(base)  # the search needs everyone's values; the judging does not
    rankings = _screen(complete, replace(trial, seed=screening), count, effort)
    best = _with_deals(base, phase, _climb(complete, trial, rankings, count, effort, rng))
    sets = {
        "chosen": [best] * RANDOM_SETS,
        "the design's own": [base] * RANDOM_SETS,
        "random": [
            _with_deals(base, phase, rng.choice(len(_pool(base, phase)), count, replace=False))
            for _ in range(RANDOM_SETS)
        ],
    }
    rows = [{"deals": name, **_judge(replace(trial, seed=judging), designs, effort)} for name, designs in sets.items()]
    note = f"{base.description} Test deals chosen for {measure} on synthetic players.".strip()
    if players:
        note += f" Those were {', '.join(f'{name_of(own)} in {group}' for group, own in players.items())}."
    return ChosenDealsData(best.changed({"description": note}), pd.DataFrame(rows).assign(source="synthetic"), measure)


def _require_one_pool(design: TargetTheTwoDesign, phase: str | None) -> None:
    for part in design.compared_phases(phase):
        is_repeated = any(other.repeats == part.name for other in design.phases)
        if part.repeats or is_repeated or any(c.deals for g in design.groups for c in design.changes(g, part.name)):
            raise InputError(
                f"The deals of phase {part.name!r} are tied to another phase or to a treatment. Give it its own."
            )
    if len({stage.rules.goal for stage in _compared_stages(design, phase)}) > 1:
        raise InputError(f"The compared hands have several goals. Name a phase that has one with {option('--phase')}.")


def _compared_stages(design: TargetTheTwoDesign, phase: str | None) -> list[Stage]:
    names = [part.name for part in design.compared_phases(phase)]
    return [stage for group in design.groups for stage in design.stages(group) if stage.name in names]


def _pool(design: TargetTheTwoDesign, phase: str | None) -> tuple[str, ...]:
    return _compared_stages(design, phase)[0].rules.deals


def _with_deals(design: TargetTheTwoDesign, phase: str | None, deals: np.ndarray) -> TargetTheTwoDesign:
    pool = _pool(design, phase)
    remaining = (pool[deal] for deal in deals)
    lists = {
        ("phases", part.name, "deals"): list(islice(remaining, part.length)) for part in design.compared_phases(phase)
    }
    return design.with_compared_phases(phase, same_for_all=True).changed(lists)


def _screen(design: TargetTheTwoDesign, trial: PlannedTrial, count: int, effort: float) -> list[np.ndarray]:
    """Orders of all deals, best first: by their own difference, raw and standardised, in each direction."""
    phase = trial.judging.plan.phase
    mixed = design.with_compared_phases(phase, deals="random", same_for_all=False)
    measure = get_game(design.game).measures[trial.claims[0].measure]
    people = design.players * int(np.ceil(SCREENING_HANDS * effort / count))
    pool = _pool(design, phase)
    moments = np.zeros((2, 3, len(pool)))  # by group and deal: the count of values, their sum, and that of squares
    for index, group in enumerate(trial.groups):
        for first in range(0, people, 2000):
            hands = compared_hands(
                mixed, {group: range(first, min(first + 2000, people))}, trial.seed, phase, trial.players
            )
            units = Units(hands, ["participant", "hand"])
            values, deals = units.values(measure), codes_in(hands["deal"], pool)[units.first_rows]
            known = ~np.isnan(values)
            moments[index] += [np.bincount(deals[known], values[known] ** power, len(pool)) for power in range(3)]
    means, squares = ratio(moments[:, 1], moments[:, 0]), ratio(moments[:, 2], moments[:, 0])
    gap = np.nan_to_num(means[0] - means[1])
    standardised = np.nan_to_num(ratio(gap, np.sqrt(np.maximum(squares - means**2, 0).sum(axis=0))))
    return [np.argsort(sign * score, kind="stable") for score in (standardised, gap) for sign in (-1, 1)]


def _separation(samples: Samples) -> float:
    """The size of Cohen's d."""
    if samples.defect:
        return 0.0
    t, _, size = samples.student()
    return abs(t) / np.sqrt(size)


def _climb(
    design: TargetTheTwoDesign,
    trial: PlannedTrial,
    rankings: list[np.ndarray],
    count: int,
    effort: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Start from the best of the `rankings`, and keep each random change that separates the groups further."""
    people = design.players * int(np.clip(SEARCH_PARTICIPANTS * effort, 20, 10_000))
    phase, name = trial.judging.plan.phase, trial.claims[0].measure

    def merit(deals: np.ndarray) -> float:
        candidate = _with_deals(design, phase, deals).with_participants(people)
        played = Played(candidate, trial.groups, range(1), trial.seed, trial.players)
        first, second = played.values(name, phase)
        samples = Samples(first[0], second[0], played.is_paired(phase))
        return _separation(samples)

    merits = [merit(order[:count]) for order in rankings]
    best_merit, ranking = max(merits), rankings[np.argmax(merits)]
    best = ranking[:count]
    for _ in range(int(np.ceil(SEARCH_STEPS * effort))):
        # Swapping within a short list of good deals changes both the choice and the order.
        pool = np.append(best, np.setdiff1d(ranking[: 2 * count + 4], best))
        for here in rng.integers(count, size=max(1, count // 8)):
            there = rng.integers(len(pool))
            pool[[here, there]] = pool[[there, here]]
        candidate_merit = merit(pool[:count])
        if candidate_merit > best_merit:
            best, best_merit = pool[:count], candidate_merit
    return best


def _judge(trial: PlannedTrial, designs: list[TargetTheTwoDesign], effort: float) -> dict[str, float]:
    """Power over a run of studies for each design."""
    each = max(2, round(STUDIES_FOR_A_SET * effort))
    hits = []
    for index, design in enumerate(designs):
        (totals,) = replace(trial, design=design).totals(range(index * each, (index + 1) * each))
        hits.append(power_columns(totals)["power"])
    power = float(np.mean(hits))
    low, high = share_interval(power, each * len(designs))
    # Random sets differ from each other, which the binomial interval would not show.
    between = mean_intervals(pd.DataFrame({"all": 0, "power": hits}), "power", ["all"]).iloc[0]
    return {
        "power": power,
        "ci_low": max(min(low, between["low"]), 0),
        "ci_high": min(max(high, between["high"]), 1),
        "studies": each * len(designs),
    }
