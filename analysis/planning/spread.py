"""How much people differ in what a plan compares, taken from a pilot or from a large cohort of a design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.methods.groups.hands import GroupHands
from analysis.comparing.study.adjusting import terms_of
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.own_measures import OfHands
from analysis.comparing.study.study import Study
from analysis.games import get_game
from analysis.loading.reading import Reading
from analysis.planning.from_values import Asked
from analysis.stats.two_groups.regression import at_the_mean, standardised
from sim.support.errors import InputError, quoted

FEWEST_DF = 5


@dataclass(frozen=True)
class Spread:
    """Each unit's distance from the mean of its group, in the values that the tests would use.

    A unit is what the tests count, such as a person or a sitting. The values are those after any filling in and any
    adjustment, so leavers make them spread more, and a baseline less.
    """

    deviations: np.ndarray  # [unit, comparison]; NaN for a unit without a value
    sds: np.ndarray  # [comparison]: of the people's values as observed, which is what "SD" means in a size
    people_in_a_unit: float  # for each group
    paired: bool  # a unit has both conditions, and its deviation is that of their difference
    df: int  # of the least certain spread
    synthetic: bool
    unfinished: float  # the largest share of compared hands that had to be completed for a measure

    @classmethod
    def of(cls, reading: Reading, asked: Sequence[Asked], functions: Mapping[str, OfHands]) -> Self:
        """The log's own groups may have any labels, and it may have only one. Their differences play no part."""
        columns, sds, dfs, units = [], [], [], set()
        unfinished = 0.0
        for one in asked:
            plan = one.plan.model_copy(update={"groups": None, "looks": None})
            study = Study.of(reading, get_game(reading.scorer.name), plan, functions=functions)
            deviations, df, paired = _deviations(study, one.measure)
            if df < FEWEST_DF or not deviations.std() > 0:
                raise InputError(
                    f"The spread of {quoted(one.measure)} cannot be estimated from these {study.units_in_words}: too "
                    "few have a value, or all have the same. Give a larger pilot, or a design."
                )
            columns.append(deviations)
            sds.append(study.sd_of(one.measure))
            dfs.append(df)
            if study.game.measure(one.measure, reading).if_unfinished in COMPLETED_KINDS:
                unfinished = max(unfinished, float(study.is_unfinished[study.selection.compared].mean()))
            units.add((study.unit, paired))
        if len(units) > 1:
            raise InputError("The hypotheses count different units. Estimate power for each kind by itself.")
        table = pd.concat(columns, axis=1)
        groups_of_a_unit = len(study.groups) if paired else 1
        people = study.size_of_a_group * len(study.groups) / groups_of_a_unit / len(table)
        # Sorted, so that no result depends on the order of the log.
        rows = table.to_numpy()[np.lexsort(table.to_numpy().T)]
        return cls(rows, np.array(sds), people, paired, min(dfs), reading.synthetic, unfinished)

    @property
    def tested_sds(self) -> np.ndarray:
        return np.nanstd(self.deviations, axis=0)


def _deviations(study: Study, name: str) -> tuple[pd.Series, int, bool]:
    """Return each unit's deviation by its label, their degrees of freedom, and whether they are paired."""
    measure = study.game.measure(name, study.reading)
    found = GroupHands(study, study.compared, {}).values(measure)
    labels, layout = found.units.labels, found.layout
    values = found.units.values(found.tested)
    terms = terms_of(study, measure).reindex(labels[study.game.unit]).reset_index(drop=True)
    values = at_the_mean(values, pd.factorize(labels["group"])[0], terms)
    slopes = standardised(terms.dropna()).shape[1] if len(terms.columns) else 0

    unit = labels[study.game.unit] if study.clusters is None else study.clusters.reindex(labels[study.game.unit])
    by_group = pd.Series(values).groupby([unit.to_numpy(), labels["group"].to_numpy()]).mean().unstack()
    if layout.paired:
        by_group = (by_group.iloc[:, 0] - by_group.iloc[:, 1]).to_frame()
    deviations = (by_group - by_group.mean()).mean(axis=1)  # each row has one value
    df = int(deviations.count() - by_group.shape[1] - slopes)
    # Deviations from fitted means are a little smaller than those from the true ones.
    deviations *= np.sqrt(deviations.count() / max(df, 1))
    if study.clusters is None:  # someone who left before the compared hands was recruited too
        started = study.hands[study.game.unit][study.hands["group"].isin(study.groups)]
        deviations = deviations.reindex(started.unique())
    return deviations, df, layout.paired
