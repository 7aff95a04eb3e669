"""Simulate whole studies and analyse each as `analysis.compare` would, keeping only summaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.comparing.game import Game
from analysis.comparing.measures import Units
from analysis.comparing.plan import DEFAULT_SEED
from analysis.games import get_game
from analysis.groups import in_order
from analysis.stats.multiplicity import holm
from analysis.stats.resampling import permutation_p
from analysis.stats.samples import Samples
from sim.games import play
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label, require_choice

HANDS_IN_A_CHUNK = 40_000
# What is summed over studies, for each measure.
STUDIES, ESTIMATED, ESTIMATE, SQUARES, TESTED, ABOVE, BELOW, SIGNIFICANT_SIZE, TOTALS = range(9)


def two_groups(design: Design, groups: Sequence[str] | None) -> list[str]:
    chosen = (
        [match_label("group", group, list(design.groups), "design") for group in groups]
        if groups
        else in_order(design.groups)
    )
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise InputError(
            f"Two groups are compared here, not {', '.join(chosen)}. "
            f"Use a design with two or more, and name two with {option('--groups A B')}."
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


@dataclass(frozen=True)
class Trial:
    """A design and how its studies are analysed. Study s has the members s·N up to (s + 1)·N of each group."""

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

    def chunks(self, studies: int) -> range:
        """The first study of each piece of work. It does not depend on the number of workers."""
        return range(0, studies, max(1, HANDS_IN_A_CHUNK // self.hands_in_a_study))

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
        family = get_game(self.design.game).primary if self.holm else []
        samples = self.samples(studies, list(dict.fromkeys([*self.measures, *family])))
        p = {name: np.array([permutation_p(one, DEFAULT_SEED) for one in studied]) for name, studied in samples.items()}
        if family:
            p |= dict(zip(family, np.apply_along_axis(holm, 0, [p[name] for name in family])))
        estimates = [[one.estimate if one.smaller else np.nan for one in samples[name]] for name in self.measures]
        return np.array(estimates), np.array([p[name] for name in self.measures])

    def totals(self, studies: range) -> np.ndarray:
        estimates, p = self.results(studies)
        known, significant = np.nan_to_num(estimates), p < self.alpha
        parts = [np.ones_like(p), ~np.isnan(estimates), known, known**2, ~np.isnan(p)]
        parts += [significant & (known >= 0), significant & (known < 0), significant * np.abs(known)]
        return np.stack([part.sum(axis=1) for part in parts], axis=1)
