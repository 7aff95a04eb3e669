"""The columns of each frame, and what a log of each kind can give. data/codebook.md has their meanings."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from sim.support.columns import LOG_COLUMNS
from sim.support.text_type import TEXT

# A log has a row for each action or, in place of `action`, these counts for each hand.
COUNTS = ("moves", "passes", "violations")
HAND_COLUMNS = (*COUNTS, "solved")
READ_COLUMNS = (*LOG_COLUMNS, *HAND_COLUMNS)
KEYS = ("participant", "group", "hand")
LABELS = ("participant", "group", "phase", "table", "pair")  # free text, in which any spelling is a value
PAIR = "pair"  # the two people who played a hand together; `participant` is always one person
PLAYERS = {"color": "color_player", "number": "number_player"}  # for each place, who had it in a pair's hand
STUDY = "study"  # a column that is carried along, and keeps people with the same label apart
NO_TRAINING = "neither"  # in `trained_on`, for someone whose training favoured no route

HAND_LABELS = ("group", "hand", "phase", "deal")  # in a table of hands, these follow whoever owns the hand

# Each table of results, as its columns with their types.
TESTS_TABLE = {
    **dict.fromkeys(["measure", "test", "group_a", "group_b"], TEXT),
    **dict.fromkeys(["n_a", "n_b"], "int64"),
    **dict.fromkeys(["estimate", "ci_low", "ci_high", "statistic", "df", "p", "p_holm"], "float64"),
    "effect": TEXT,
    **dict.fromkeys(["effect_size", "effect_low", "effect_high"], "float64"),
    "note": TEXT,
}
VERDICTS_TABLE = {
    **dict.fromkeys(["question", "measure", "group_a", "group_b", "verdict"], TEXT),
    **dict.fromkeys(["estimate", "p"], "float64"),
    **dict.fromkeys(["reason", "test", "higher", "caution"], TEXT),
    **dict.fromkeys(["ci_low", "ci_high", "mean_a", "mean_b"], "float64"),
    **dict.fromkeys(["n_a", "n_b"], "int64"),
    **dict.fromkeys(["bound", "p_difference", "p_equivalence", "p_unadjusted"], "float64"),
    **dict.fromkeys(["within_bound", "adjusted"], "bool"),
    "effect": TEXT,
    **dict.fromkeys(["statistic", "df", "df2", "effect_size"], "float64"),
    **dict.fromkeys(["same_as", "model", "decided_by"], TEXT),
    **dict.fromkeys(["effect_low", "effect_high", "tipping_point"], "float64"),
    **dict.fromkeys(["retest", "equivalence_retest"], TEXT),
    "among": TEXT,
    "level": "float64",
    **dict.fromkeys(["hypothesis", "predicted"], TEXT),
    "supported": "boolean",
}
ANOVA_TABLE = {"effect": TEXT, **dict.fromkeys(["df1", "df2", "statistic", "p", "effect_size"], "float64")}
_ESTIMATE = dict.fromkeys(["estimate", "se", "df", "statistic", "p", "ci_low", "ci_high"], "float64")
CONTRASTS_TABLE = {"contrast": TEXT, **_ESTIMATE, "p_holm": "float64"}
COEFFICIENTS_TABLE = {"term": TEXT, **_ESTIMATE, "p_clustered": "float64"}
EFFECTS_TABLE = {"effect": TEXT, **dict.fromkeys(["df1", "df2", "statistic", "p", "p_clustered"], "float64")}
DIFFERENCES_TABLE = {
    "contrast": TEXT,
    **dict.fromkeys(["estimate", "ci_low", "ci_high", "df", "statistic", "p", "p_clustered"], "float64"),
    "note": TEXT,
}
PROBLEM_COLUMNS = ("file", "line", "column", "value", "problem", "mend", "counted_in", "cause")


def table_of(rows: list[dict], columns: Mapping[str, Any]) -> pd.DataFrame:
    def column(name: str, kind: Any) -> Any:
        make = np.array if kind in ("float64", "int64", "bool") else pd.array
        return make([row.get(name) for row in rows], dtype=kind)

    return pd.DataFrame({name: column(name, kind) for name, kind in columns.items()})


class LogKind(Enum):
    COUNTS = auto()  # a row for each hand: moves, and perhaps passes and violations
    ACTIONS = auto()  # actions with `legal` flags, but no deals: those counts, and violations by kind and place
    FULL = auto()  # actions and deals, which can be replayed: everything

    @classmethod
    def of(cls, log: pd.DataFrame) -> "LogKind":
        if "action" not in log:
            return cls.COUNTS
        return cls.FULL if "deal" in log else cls.ACTIONS


def has_actions(log: pd.DataFrame) -> bool:
    return LogKind.of(log) is not LogKind.COUNTS


def play_column(log: pd.DataFrame) -> str:
    """The column that is filled in every row of play."""
    return "action" if has_actions(log) else "moves"
