"""What a test of people's whole play needs, where each person gives more than one number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import linalg

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.contrasts import Contrast, of_groups
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.study.adjusting import covariates_of
from analysis.comparing.study.matching import UNMATCHED, Matches, hand_numbers, largest_complete_block
from analysis.groups import plural
from analysis.messages import Message
from analysis.stats.basics.samples import ALPHA
from analysis.stats.two_groups.regression import standardised
from analysis.stats.two_groups.resampling import least_p
from analysis.stats.whole_play.relabelling import Relabelling


class Part(Protocol):
    """An analysis that a plan adds to the comparison, such as that of sequences."""

    @property
    def claims(self) -> list[Claim]: ...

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
    def dealt_alike(self) -> np.ndarray:
        """Without the hands in which the groups had different deals, and those of people who lack a covariate."""
        study = self.comparison.study
        kept = self._covariates.notna().all(axis=1).to_numpy()[study.by_unit.codes]
        for pair, match in self._matches.items():
            if match.found and match.other_deals:
                kept &= (match.slots != UNMATCHED) | ~study.compared["group"].isin(pair).to_numpy()
        return kept

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        study = self.comparison.study
        return covariates_of(study).reindex(study.by_unit.labels[study.game.unit])

    def terms(self, units: np.ndarray) -> np.ndarray:
        """[unit, covariate], for some of the units. There may be no column."""
        return standardised(self._covariates.iloc[units]) if self.comparison.study.plan.covariates else np.empty((0, 0))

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
        if self.comparison.layout.within_units or len(study.groups) < 2 or not self.dealt_alike.any():
            return self.dealt_alike
        in_first = (study.compared["group"] == study.groups[0]).to_numpy()
        return largest_complete_block(np.where(self.dealt_alike, self.places, UNMATCHED), study.by_unit.codes, in_first)

    @property
    def is_even(self) -> bool:
        return bool((self.played_by_all == self.dealt_alike).all())

    @cached_property
    def relabelling(self) -> Relabelling:
        study, layout = self.comparison.study, self.comparison.layout
        groups = pd.Index(study.groups).get_indexer(study.by_unit.labels["group"])
        blocks = study.training if study.studies is None else study.training + study.studies
        strata = pd.factorize(blocks[study.selection.compared].to_numpy()[study.by_unit.first_rows], sort=True)[0]
        is_mixed = pd.Series(groups).groupby(strata).nunique().max() > 1
        is_of_owners = pd.Series(strata).groupby(layout.owners).nunique().max() == 1
        return Relabelling(groups, layout.owners, strata if is_mixed and is_of_owners else np.zeros_like(strata))

    @property
    def about_too_few(self) -> list[Message]:
        study, layout = self.comparison.study, self.comparison.layout
        counts = {group: layout.count(group) for group in study.groups}
        if len(counts) != 2 or least_p(min(counts.values()), max(counts.values()), layout.paired) < ALPHA:
            return []
        sizes = ", ".join(f"{count} in {group}" for group, count in counts.items())
        return [Caveat.TOO_FEW_TO_RELABEL(units=plural(study.unit), counts=sizes)]

    def cautious_p(self, p: float, p_over: Callable[[np.ndarray], float]) -> float:
        """Someone who left played only the early hands, which alone would set them apart. So the test must also hold
        among people who all played the same hands.
        """
        return p if self.is_even else np.max([p, p_over(self.played_by_all)])

    def claim(
        self, name: str, evidence: Evidence, like: Measure, scores: Callable[[], tuple[np.ndarray, np.ndarray]]
    ) -> Claim:
        """That the groups differ at all. The guards treat it as they do the measure `like`.

        `scores` gives the units that played all hands, and how much nearer each is to its own group than to others.
        """
        study = self.comparison.study
        crossing, weights = of_groups(study, study.compared, self._matches), linalg.helmert(len(study.groups))
        held = ("training", "study") if self.relabelling.strata.any() else ()

        def by_unit() -> list[pd.Series]:
            units, values = scores()
            return [pd.Series(values, study.by_unit.labels[study.game.unit].array[units])]

        contrast = Contrast(crossing, weights, like, held, skips_unlike_deals=True)
        return Claim(name, evidence, effect="groups", contrasts=[contrast], scores=by_unit)
