"""What a test of people's whole play needs, where each person gives more than one number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.messages import Obstacle
from analysis.comparing.study.matching import UNMATCHED, Alignment, Matches, hand_numbers, largest_complete_block
from analysis.messages import Kind, Message
from analysis.stats.relabelling import Relabelling
from analysis.stats.rows import Row


class Part(Protocol):
    """An analysis that a plan adds to the comparison, such as that of sequences."""

    @property
    def claims(self) -> list[Row]: ...

    @property
    def tables(self) -> dict[str, pd.DataFrame]: ...  # by the name of each one's file

    @property
    def caveats(self) -> list[Message]: ...


@dataclass
class WholePlay:
    """Masks are over the compared hands, and units are those of `Study.by_unit`."""

    comparison: Comparison

    @cached_property
    def _matches(self) -> Matches:
        study = self.comparison.study
        return self.comparison.matches or (study.match(study.compared) if len(study.groups) > 1 else {})

    @cached_property
    def obstacle(self) -> Kind | Message | None:
        for match in self._matches.values():
            if not match.found:
                return Obstacle.OTHER_DEALS if match.other_deals else Obstacle.OTHER_HANDS
            if match.other_rules:
                return Obstacle.OTHER_RULES
            if match.alignment is Alignment.DEAL and not self.comparison.layout.within_units:
                return Obstacle.OTHER_ORDER
        return next(iter(self.comparison.obstacles.values()), None)

    @cached_property
    def dealt_alike(self) -> np.ndarray:
        """Without the hands in which the groups had different deals."""
        hands = self.comparison.study.compared
        kept = np.ones(len(hands), bool)
        for pair, match in self._matches.items():
            if match.found and match.other_deals:
                kept &= (match.slots != UNMATCHED) | ~hands["group"].isin(pair).to_numpy()
        return kept

    @cached_property
    def places(self) -> np.ndarray:
        """Each hand's number, counted from its group's first compared hand."""
        study = self.comparison.study
        numbers = pd.Series(hand_numbers(study.compared, study.game.unit))
        return (numbers - numbers.groupby(study.compared["group"].to_numpy()).transform("min")).to_numpy(int)

    @cached_property
    def played_by_all(self) -> np.ndarray:
        """The largest block of people and hands in which nobody lacks a hand."""
        study = self.comparison.study
        if self.comparison.layout.within_units or len(study.groups) < 2:
            return self.dealt_alike
        in_first = (study.compared["group"] == study.groups[0]).to_numpy()
        return largest_complete_block(np.where(self.dealt_alike, self.places, UNMATCHED), study.by_unit.codes, in_first)

    @cached_property
    def relabelling(self) -> Relabelling:
        study, layout = self.comparison.study, self.comparison.layout
        groups = pd.Index(study.groups).get_indexer(study.by_unit.labels["group"])
        blocks = study.training if study.studies is None else study.training + study.studies
        strata = pd.factorize(blocks[study.selection.compared].to_numpy()[study.by_unit.first_rows])[0]
        is_mixed = pd.Series(groups).groupby(strata).nunique().max() > 1 and not layout.clustered
        return Relabelling(groups, layout.owners, strata if is_mixed else np.zeros_like(strata))

    def cautious_p(self, p: float, p_over: Callable[[np.ndarray], float]) -> float:
        """Someone who left played only the early hands, which alone would set them apart. So the test must also hold
        among people who all played the same hands.
        """
        return p if (self.played_by_all == self.dealt_alike).all() else np.max([p, p_over(self.played_by_all)])
