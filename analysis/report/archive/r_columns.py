"""The columns that data/hands.csv gains for the R script: observed values and the study's structure.

No filled-in value is among them, so that R's filling is a check on ours.
"""

from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.study.adjusting import covariates_of, terms_of
from analysis.comparing.study.completing import COMPLETED_KINDS, finishing_blocks, with_one_more_move
from analysis.comparing.study.leavers import Lineup
from analysis.comparing.study.study import Study
from analysis.report.archive.labelled import plain_names
from sim.support.errors import match_label

Facts = dict[str, Any]


class HandColumns:
    """Each method adds what the table lacks, and returns the names under which R finds it."""

    def __init__(self, study: Study, hands: pd.DataFrame) -> None:
        self.study = study
        self.table = hands  # the study's, with the columns that may be shared
        self.labels: dict[str, str] = {}

    def add(self, name: str, values: Any, label: str | None = None) -> str:
        """If `name` is taken by other values, which may be the user's, the new column gets a number after it."""
        values = pd.Series(values, self.table.index)
        if name == "participant":  # in a formula, that stands for whoever owns the hand
            name = self.study.owner
        free, number = name, 1
        while free in self.table and not _are_equal(self.table[free], values):
            number += 1
            free = f"{name}_{number}"
        if free not in self.table:
            self.table = self.table.assign(**{free: values})
            if label or free != name:
                self.labels[free] = label or f"The column {name}, as the analysis reads it"
        return plain_names(self.table)[free]

    def add_codes(self, name: str, codes: np.ndarray, rows: Any, label: str) -> str:
        """Whole numbers for the hands in `rows`. A negative one is left empty."""
        everywhere = np.full(len(self.table), -1)
        everywhere[rows] = codes
        return self.add(name, pd.Series(everywhere, dtype="Int64").mask(everywhere < 0), label)

    def add_flag(self, name: str, rows: np.ndarray, label: str) -> str:
        return self.add(name, self.table.index.isin(rows), label)

    def basics(self) -> Facts:
        study, unit = self.study, self.study.game.unit
        return {
            "unit": self.add(unit, study.hands[unit]),
            "owner": self.add(study.unit, study.hands[study.unit]),
            "group": self.add("group", study.hands["group"]),
            "included": self.add("included", study.selection.included),
            "compared": self.add("compared", study.selection.compared),
            "number": self.add("hand_number", study.hand_numbers, "The number of the hand, counted alike for everyone"),
        }

    def parts(self, name: str, top: np.ndarray, bottom: np.ndarray) -> Facts:
        return {
            "top": self.add(f"{name}_numerator", top, f"This hand's part in the numerator of {name}"),
            "bottom": self.add(f"{name}_denominator", bottom, f"This hand's part in the denominator of {name}"),
        }

    def of_whole_runs(self, name: str, values: np.ndarray, rows: Any) -> Facts:
        """A measure that is no ratio of sums, such as a slope, has its `values` on the hands in `rows`."""
        top = pd.Series(values, rows).reindex(self.table.index).to_numpy()
        return self.parts(name, top, np.ones(len(top)))

    def measure(self, name: str, measure: Measure) -> Facts:
        """A ratio of sums as it was observed, and what R needs to complete its unfinished hands."""
        study = self.study
        facts = self.parts(name, *measure.parts(study.hands))
        if not study.is_unfinished[study.selection.included].any():
            return facts
        if measure.if_unfinished == "known":
            label = "The unfinished last hand of someone who stopped early"
            facts["left_midway"] = self.add("left_midway", study.left_midway, label)
        if measure.if_unfinished in COMPLETED_KINDS:
            facts["unfinished"] = self._unfinished(name, measure)
        return facts

    def _unfinished(self, name: str, measure: Measure) -> Facts:
        study = self.study
        label = "An unfinished hand is completed from the longer hands that have the same number here"
        facts: Facts = {
            "flag": self.add("unfinished", study.is_unfinished, "The hand was not finished"),
            "moves": self.add("moves", study.hands["moves"]),
            "block": self.add("finishing_block", finishing_blocks(study, measure), label),
            "own_pace": measure.if_unfinished == "own_pace",
        }
        top, bottom = np.where(study.is_unfinished, with_one_more_move(study.hands, measure), np.nan)
        label = f"of {name} in an unfinished hand, if its next move had solved it"
        facts["top"] = self.add(f"{name}_numerator_if_solved", top, f"The numerator {label}")
        facts["bottom"] = self.add(f"{name}_denominator_if_solved", bottom, f"The denominator {label}")
        return facts

    def lineup(self, hands: Lineup) -> Facts:
        label = "A played hand that counts where what is missing is filled in"
        facts = {"counted": self.add_flag("counted", hands.played, label)}
        if not hands.peers:
            return facts
        rows = np.concatenate([peers.rows for peers in hands.peers])
        sets = np.concatenate([np.full(len(peers.rows), at) for at, peers in enumerate(hands.peers, 1)])
        examples = np.concatenate([peers.examples for peers in hands.peers])
        return facts | {
            "peers": self.add_codes(
                "peers", sets, rows, "Leavers are filled in from stayers with the same number here"
            ),
            "example": self.add_flag("stands_in", examples, "A hand that a leaver missed has this hand's conditions"),
            "player": self.add("player_number", self.study.players + 1, "Who played; a new pair carries on an old one"),
        }

    def covariates(self, measure: Measure) -> Facts:
        """The baseline of a ratio of sums is left for R to compute."""
        study = self.study
        terms, named = terms_of(study, measure), covariates_of(study)
        facts: Facts = {"numbers": [], "labels": []}
        for name, by_unit in terms.items():
            if name not in named and measure.fraction:
                phase = match_label("phase", str(study.plan.baseline), study.hands["phase"].dropna().unique().tolist())
                rows = study.hands.index[study.selection.included & (study.hands["phase"] == phase)]
                facts["baseline"] = self.add_flag("in_baseline", rows, "The hand is one of the baseline")
                continue
            values = by_unit.reindex(study.hands[study.game.unit]).array
            column = self.add(name, values) if name in named else self.add("baseline", values, f"The measure in {name}")
            facts["numbers" if pd.api.types.is_numeric_dtype(by_unit) else "labels"].append(column)
        return facts


def _are_equal(first: pd.Series, second: pd.Series) -> bool:
    are_numbers = [pd.api.types.is_numeric_dtype(column) for column in (first, second)]
    if all(are_numbers):
        return first.astype(float).equals(second.astype(float))
    return not any(are_numbers) and first.astype("string").equals(second.astype("string"))
