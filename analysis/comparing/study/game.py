"""What a comparison needs to know of a game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.measures import Fraction, Measure
from analysis.loading.reading import Reading
from analysis.schema import PAIR
from analysis.scoring.scorer import Scorer
from sim.support.errors import require_choice


@dataclass(frozen=True)
class Game:
    scorer: Scorer
    measures: Mapping[str, Measure]
    planning_measures: tuple[str, ...]  # what a power sweep reports unless asked otherwise
    # For each of some hands, numbers that say what kind of deal it had.
    deal_traits: Callable[[pd.DataFrame], np.ndarray]
    on_request: Mapping[str, Callable[[Reading], Measure]] = field(default_factory=dict)  # compared only if named
    # By measure, each hand's numerator and denominator for a perfect player.
    perfect: Callable[[pd.DataFrame], Mapping[str, Fraction]] | None = None
    trained_on: Callable[[Reading], pd.Series] | None = None  # for each hand, what its participant was trained on
    pattern: Callable[[Reading, str, str], Measure] | None = None  # from a label and a pattern of moves
    parts: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)  # further analyses, by their key in a plan
    details: Callable[[Reading], pd.DataFrame] | None = None  # further columns of each hand, for the game's questions

    @property
    def name(self) -> str:
        return self.scorer.name

    @property
    def title(self) -> str:
        return self.scorer.title

    @property
    def unit(self) -> str:
        """The column whose values play apart from each other: the participant, the pair or the table."""
        return self.scorer.unit

    @property
    def in_pairs(self) -> bool:
        return self.scorer.owner == PAIR

    def has_measure(self, name: str) -> bool:
        return name in self.measures or name in self.on_request

    def measure(self, name: str, reading: Reading) -> Measure:
        """Also one that is compared only on request."""
        require_choice("measure", name, [*self.measures, *self.on_request])
        return self.measures.get(name) or self.on_request[name](reading)

    @property
    def primary(self) -> list[str]:
        return [name for name, measure in self.measures.items() if measure.primary]
