"""Simulate whole studies and analyse each as `analysis.compare` would, keeping only summaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.comparing.game import Game
from analysis.comparing.measures import Units
from analysis.comparing.plan import DEFAULT_SEED, Plan
from analysis.comparing.worst_case import completion_differs
from analysis.games import get_game
from analysis.groups import in_order
from analysis.planning.one_study import analysed, members_of
from analysis.planning.totals import summed
from analysis.stats.multiplicity import holm
from analysis.stats.registry import PRIMARY_TEST
from analysis.stats.resampling import permutation_p
from analysis.stats.samples import Samples
from sim.games import play
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label, require_choice

HANDS_IN_A_CHUNK = 40_000
SLOW_STUDIES_IN_A_CHUNK = 4


def two_groups(design: Design, groups: Sequence[str] | None) -> list[str]:
    chosen = (
        [match_label("group", group, list(design.groups), "design") for group in groups]
        if groups
        else in_order(design.groups)
    )
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise InputError(
            f"Two groups are compared here, not {', '.join(chosen)}. "
            f"Use a design with two or more, and name two with {option('--groups A B')}, or give a {option('--plan')}."
        )
    return chosen


def checked_measures(game: Game, measures: Sequence[str] | None) -> list[str]:
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures or game.planning_measures))
    for name in names:
        require_choice("measure", name, [name for name, measure in game.measures.items() if measure.fraction])
    return names


def compared_hands(design: Design, members: dict[str, range], seed: int, phase: str | None = None) -> pd.DataFrame:
    game, log = get_game(design.game), play(design, members, seed, {})
    hands = game.scorer.replay(log, hand_starts(log, game.unit)).hands
    phases = phases_to_compare(design.phase_names, phase, "design")
    return hands[hands["phase"].isin(phases)] if phases else hands


def chunks_of(studies: int, hands_in_each: int, is_quick: bool) -> range:
    size = max(1, HANDS_IN_A_CHUNK // hands_in_each)
    return range(0, studies, size if is_quick else min(size, SLOW_STUDIES_IN_A_CHUNK))


@dataclass(frozen=True)
class Trial:
    """A design and how its studies are analysed. `members_of` says who is in each study."""

    design: Design
    groups: list[str]
    measures: list[str]
    seed: int
    alpha: float = 0.05
    holm: bool = False
    phase: str | None = None

    @property
    def hands_in_a_study(self) -> int:
        return sum(self.design.sizes[group] for group in self.groups) * self.design.hands_each

    @property
    def _is_plain(self) -> bool:
        return self.design.is_even and not self.design.deals_differ(self.groups, self.phase)

    def chunks(self, studies: int) -> range:
        """The first study of each piece of work. It does not depend on the number of workers."""
        return chunks_of(studies, self.hands_in_a_study, self._is_plain)

    @property
    def identity(self) -> list:
        """All that its results depend on."""
        return [self.design.model_dump(), self.groups, self.measures, self.seed, self.alpha, self.holm, self.phase]

    @property
    def claims(self) -> list[str]:
        return self.measures

    def samples(self, studies: range, measures: Sequence[str]) -> dict[str, list[Samples]]:
        game, sizes = get_game(self.design.game), self.design.sizes
        members = {g: range(studies.start * sizes[g], studies.stop * sizes[g]) for g in sizes if g in self.groups}
        units = Units(compared_hands(self.design, members, self.seed, self.phase), [game.unit, "group"])
        paired = bool(units.labels[game.unit].duplicated().any())
        a, b = (np.flatnonzero(units.labels["group"] == group).reshape(len(studies), -1) for group in self.groups)
        values = {name: units.values(game.measures[name]) for name in measures}
        return {
            name: [Samples(by_unit[first], by_unit[second], paired) for first, second in zip(a, b)]
            for name, by_unit in values.items()
        }

    def results(self, studies: range) -> tuple[np.ndarray, np.ndarray]:
        """The estimates and the p-values of the primary test, as measures by studies."""
        if not self._is_plain:
            estimates, p = np.transpose([self._in_full(study) for study in studies])
            return estimates, p
        family = get_game(self.design.game).primary if self.holm else []
        samples = self.samples(studies, list(dict.fromkeys([*self.measures, *family, "completion"])))
        found = {
            name: np.array([permutation_p(one, DEFAULT_SEED) for one in studied]) for name, studied in samples.items()
        }
        if family:
            found |= dict(zip(family, np.apply_along_axis(holm, 0, [found[name] for name in family])))
        gaps = np.array([[one.estimate if one.smaller else np.nan for one in samples[name]] for name in self.measures])
        p = np.array([found[name] for name in self.measures])
        for at, study in enumerate(studies):
            if completion_differs(samples["completion"][at], DEFAULT_SEED):  # then other tests decide
                gaps[:, at], p[:, at] = self._in_full(study).T
        return gaps, p

    def _in_full(self, study: int) -> np.ndarray:
        """Where people leave or play in other orders, the verdict's test allows for the hands that each played."""
        plan = Plan(measures=self.measures, tests=[PRIMARY_TEST], groups=self.groups, phase=self.phase)
        try:
            result = analysed(self.design, members_of(self.design, study, self.groups), self.seed, plan)
        except InputError:  # a whole group left before the compared hands
            return np.full((len(self.measures), 2), np.nan)
        column = "p_difference" if self.holm else "p_unadjusted"
        return np.array([[claim.get("estimate"), claim[column]] for claim in result.pair_claims], float)

    def totals(self, studies: range) -> np.ndarray:
        estimates, p = self.results(studies)
        return summed(estimates, ~np.isnan(p), p < self.alpha, {})
