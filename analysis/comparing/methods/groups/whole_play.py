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
    """Which hands such a test may use, and how it may shuffle the groups.

    A mask has an entry for each compared hand. The units are those of `Study.by_unit`.
    """

    comparison: Comparison

    @cached_property
    def _matches(self) -> Matches:
        study = self.comparison.study
        if self.comparison.matches:
            return self.comparison.matches
        return study.match(study.compared) if len(study.groups) > 1 else {}

    @cached_property
    def dealt_alike(self) -> np.ndarray:
        """A mask without the hands in which the groups had different deals, or whose player lacks a covariate."""
        study = self.comparison.study
        has_covariates = self._covariates.notna().all(axis=1).to_numpy()
        kept = has_covariates[study.by_unit.codes]
        for pair, match in self._matches.items():
            if match.found and match.other_deals:
                is_of_the_pair = study.compared["group"].isin(pair).to_numpy()
                kept[is_of_the_pair & (match.slots == UNMATCHED)] = False
        return kept

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        study = self.comparison.study
        return covariates_of(study).reindex(study.by_unit.labels[study.game.unit])

    def terms(self, units: np.ndarray) -> np.ndarray:
        """Return the standardised covariates of some units, as [unit, covariate]. There may be no column."""
        if not self.comparison.study.plan.covariates:
            return np.empty((0, 0))
        return standardised(self._covariates.iloc[units])

    @cached_property
    def places(self) -> np.ndarray:
        """Each hand's number, counted from its group's first compared hand."""
        study = self.comparison.study
        numbers = pd.Series(hand_numbers(study.compared, study.game.unit))
        first_of_group = numbers.groupby(study.compared["group"].to_numpy()).transform("min")
        return (numbers - first_of_group).to_numpy(int)

    @cached_property
    def played_by_all(self) -> np.ndarray:
        """A mask of the largest block of people and hands in which nobody lacks a hand."""
        study = self.comparison.study
        if self.comparison.layout.within_units or len(study.groups) < 2 or not self.dealt_alike.any():
            return self.dealt_alike
        slots = np.where(self.dealt_alike, self.places, UNMATCHED)
        in_first = (study.compared["group"] == study.groups[0]).to_numpy()
        return largest_complete_block(slots, study.by_unit.codes, in_first)

    @property
    def is_even(self) -> bool:
        """Whether everyone played all the hands that were dealt alike."""
        return bool((self.played_by_all == self.dealt_alike).all())

    @cached_property
    def relabelling(self) -> Relabelling:
        """The shuffle of the groups. Where it can, it stays among people with the same training and study."""
        study = self.comparison.study
        owners = self.comparison.layout.owners
        groups = pd.Index(study.groups).get_indexer(study.by_unit.labels["group"])
        origin = study.training if study.studies is None else study.training + study.studies
        origin_of_units = origin[study.selection.compared].to_numpy()[study.by_unit.first_rows]
        strata = pd.factorize(origin_of_units, sort=True)[0]
        a_stratum_has_several_groups = pd.Series(groups).groupby(strata).nunique().max() > 1
        each_owner_has_one_stratum = pd.Series(strata).groupby(owners).nunique().max() == 1
        if not (a_stratum_has_several_groups and each_owner_has_one_stratum):
            strata = np.zeros_like(strata)
        return Relabelling(groups, owners, strata, self.comparison.study.level)

    @property
    def about_too_few(self) -> list[Message]:
        """A caveat if two groups are so small that no relabelling could give a significant p."""
        study = self.comparison.study
        layout = self.comparison.layout
        counts = {group: layout.count(group) for group in study.groups}
        if len(counts) != 2 or least_p(min(counts.values()), max(counts.values()), layout.paired) < study.level.alpha:
            return []
        sizes = ", ".join(f"{count} in {group}" for group, count in counts.items())
        return [Caveat.TOO_FEW_TO_RELABEL(units=plural(study.unit), counts=sizes, level=study.level)]

    def cautious_p(self, p: float, p_over: Callable[[np.ndarray], float]) -> float:
        """Return the larger of `p` and the p among people who all played the same hands. `p_over` takes a mask.

        Someone who left played only the early hands, which alone would set them apart.
        """
        if self.is_even:
            return p
        return np.max([p, p_over(self.played_by_all)])

    def claim(
        self, name: str, evidence: Evidence, like: Measure, scores: Callable[[], tuple[np.ndarray, np.ndarray]]
    ) -> Claim:
        """Claim that the groups differ at all. The guards treat the claim as they do the measure `like`.

        `scores` gives the units that played all hands, and how much nearer each is to its own group than to others.
        """
        study = self.comparison.study
        contrast = Contrast(
            of_groups(study, study.compared, self._matches),
            weights=linalg.helmert(len(study.groups)),  # these rows cover every difference between the groups
            measure=like,
            held_constant=("training", "study") if self.relabelling.strata.any() else (),
            skips_unlike_deals=True,
        )

        def by_unit() -> list[pd.Series]:
            units, values = scores()
            return [pd.Series(values, study.by_unit.labels[study.game.unit].array[units])]

        return Claim(name, evidence, effect="groups", contrasts=[contrast], scores=by_unit)
