"""The list of the tables and columns that may be shared. Whatever is not listed here stays with the researcher.

So a new table or column of ours must be added here before it appears in results.json, in paper/ or in the archive.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis import schema
from analysis.comparing.people.reliability import RELIABILITY_TABLE
from analysis.comparing.study.study import Study
from analysis.loading.reading import Reading
from sim.patterns.notation import VIOLATIONS
from sim.support.columns import MEANINGS, RULE_PREFIX
from sim.target_the_two.game.rules import POSITIONS

_INTERVAL = ("estimate", "ci_low", "ci_high")
_OF_A_CELL = ("n", "mean", "sd", "se", "df", "ci_low", "ci_high")
_OF_A_MEMBER = ("own_moves", "passes", "violations", "pass_rate", "violation_rate", "seconds_per_move")
_OF_A_REPLAY = ("board", "known", "violation", "best", "regret", "kind")
_SYNTHETIC_MARK = "source"  # any table of synthetic data has it

# By the name of each table's file: those of its columns that have the same name in every study.
_RESULTS: Mapping[str, Collection[str]] = {
    "verdicts": schema.VERDICTS_TABLE,
    "tests": schema.TESTS_TABLE,
    "questions": (*schema.TESTS_TABLE, "question"),
    "hands": (*MEANINGS, *(f"violations_{kind}" for kind in VIOLATIONS)),
    "participants": (
        *("participant", "pair", "table", "group", "hands", "place", *_OF_A_MEMBER),
        *(f"{name}_at_{place}" for name in _OF_A_MEMBER for place in POSITIONS),
    ),
    "units": ("group", "hands"),
    "attrition": ("group", "started", "finished", "stopped", "stopped_at", "withdrawn", "p", "verdict"),
    "unfinished": ("group", "participants", "hands", "unfinished", "unknown"),
    "flow": ("step", "group", "participants", "hands"),
    "balance": ("variable", "level", "group", "n", "missing", "mean", "sd", "standardised_difference"),
    "anova": ("measure", *schema.ANOVA_TABLE),
    "anova_classic": ("measure", *schema.ANOVA_TABLE),
    "cells": ("measure", *_OF_A_CELL),
    "contrasts": ("measure", *schema.CONTRASTS_TABLE),
    "simple_effects": ("measure", *schema.CONTRASTS_TABLE),
    "coefficients": ("model", *schema.COEFFICIENTS_TABLE),
    "random_effects": ("model", "grouping", "term", "sd", "correlation"),
    "goodness_of_fit": ("model", "rows", "r2_marginal", "r2_conditional", "dispersion"),
    "reliability": RELIABILITY_TABLE,
    "effects": ("model", *schema.EFFECTS_TABLE),
    "means": ("model", "factor", "level", *_INTERVAL),
    "differences": ("model", "factor", *schema.DIFFERENCES_TABLE),
    "robustness": (
        *("measure", "phase", "hands", "exclusions", "covariates", "summary"),
        *(*_INTERVAL, "p", "n_a", "n_b", "registered"),
    ),
    "sequences": ("deal", "group", "sequence", "hands", "share"),
    "sequences_test": ("statistic", "r2", "p"),
    "strategy_shares": ("group", "strategy", "share", "ci_low", "ci_high"),
    "strategy_participants": ("group", "strategy", "probability", "agreement", "fits"),
}
_OF_A_POOL: Mapping[str, Collection[str]] = {
    "verdicts": schema.VERDICTS_TABLE,
    "studies": ("study", *_INTERVAL, "se", "df", "n_a", "n_b", "unit", "weight"),
    "pooled": ("model", *_INTERVAL, "p", "tau2"),
    "heterogeneity": ("q", "df", "p", "tau2", "i2"),
}


@dataclass
class Allowed:
    """Cuts the tables of one study down to what may be shared. It leaves the labels of people as they are."""

    study: Study
    theirs: Collection[str]  # those of the user's columns that may be shared

    def table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """One of the result's tables, by the name of its file."""
        columns = [*_listed(name, _RESULTS), *self._named_by_the_study(name)]
        if name == "participants":
            columns = self._of_participants(columns)
        if name == "balance":  # it has rows, and not columns, for the user's columns
            table = table[table["variable"].isin(self.theirs)]
        return _only(table, [*columns, _SYNTHETIC_MARK])

    def log(self, log: pd.DataFrame) -> pd.DataFrame:
        return _only(log, [*our_log_columns(self.study.reading), *self.theirs])

    def actions(self, actions: pd.DataFrame) -> pd.DataFrame:
        """The log with what the replay knows. The people's columns are not repeated in it."""
        reading = self.study.reading
        replayed = [name for name in _OF_A_REPLAY if name in reading.replay.details()]
        replayed += [name for name in reading.replay.for_models() if name not in reading.log]
        theirs = [name for name in self.theirs if name not in reading.people]
        return _only(actions, [*our_log_columns(reading), *replayed, *theirs])

    def _named_by_the_study(self, table: str) -> list[str]:
        """The columns of a table that take their names from the study's rules, measures or plan."""
        study = self.study
        match table:
            case "hands":
                return [*_rule_columns(study.reading), *self.theirs]
            case "participants":
                return list(study.game.measures)
            case "units":
                return [study.unit, *study.game.measures]
            case "cells":
                factors = study.plan.factors
                return [f"{name}_level" if name in _OF_A_CELL else name for name in factors]
            case "strategy_participants":
                return [study.owner, *(f"probability_{name}" for name in study.plan.strategies or ())]
        return []

    def _of_participants(self, listed: list[str]) -> list[str]:
        """A private column may have a listed name, such as `place`. So we go by where each column came from."""
        parts = self.study.participant_parts
        ours = [name for name in listed if name in parts.ours]
        return ours + [name for column, name in parts.names.items() if column in self.theirs]


def our_log_columns(reading: Reading) -> list[str]:
    """The columns of `reading.log` that we read or computed. A user's own may have a name that this log leaves free."""
    filled = {*reading.frame, *reading.replay.columns}
    if schema.has_actions(reading.frame):
        filled.add("step")
    return [name for name in (*schema.READ_COLUMNS, *_rule_columns(reading)) if name in filled]


def allowed_of_a_pool(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """A pool's tables, by the names of their files, cut down to what may be shared."""
    return {name: _only(table, [*_listed(name, _OF_A_POOL), _SYNTHETIC_MARK]) for name, table in tables.items()}


def _rule_columns(reading: Reading) -> list[str]:
    return [RULE_PREFIX + name for name in reading.scorer.default_rules]


def _listed(name: str, tables: Mapping[str, Collection[str]]) -> Collection[str]:
    if name not in tables:
        raise RuntimeError(
            f"The table {name!r} is not listed in {__name__}, so we cannot tell which of its columns may be shared. "
            "Please report this fault."
        )
    return tables[name]


def _only(table: pd.DataFrame, columns: Collection[str]) -> pd.DataFrame:
    """The table with those of `columns` that it has, in its own order."""
    return table.loc[:, table.columns.isin(columns)]
