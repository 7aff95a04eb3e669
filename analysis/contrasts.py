"""Run the tests of one or more measures between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis import stats
from analysis.measures import Measure, Units
from analysis.stats import means, ranks, regression, resampling
from analysis.stats.caution import caution
from analysis.stats.samples import Row, Samples
from sim.errors import InputError

_PAIRED_NAMES = {"permutation": "sign flips", "welch": "paired t-test", "mann_whitney": "signed-rank test"}


@dataclass
class Layout:
    """Which rows of a table of units belong to each group. If paired, partners have the same index."""

    rows: dict[str, np.ndarray]
    paired: bool

    @classmethod
    def of(cls, labels: pd.DataFrame, unit: str, groups: Sequence[str]) -> "Layout":
        names, member_of = labels[unit].to_numpy(object), labels["group"].to_numpy(object)
        rows = {group: np.flatnonzero(member_of == group) for group in groups}
        shared = labels[unit].duplicated(keep=False).to_numpy()
        if not shared.any():
            return cls(rows, False)
        if not shared.all() or len(groups) > 2:
            example = (
                f"{unit} {names[~shared][0]!r} has one group and {names[shared][0]!r} has two"
                if not shared.all()
                else f"there are {len(groups)} groups"
            )
            raise InputError(
                f"Groups that share a {unit} are compared in pairs, but {example}. "
                f"Analyse one kind of {unit} and two groups at a time, with --groups or --exclude."
            )
        return cls({group: own[np.argsort(names[own])] for group, own in rows.items()}, True)

    def samples(self, values: np.ndarray, first: str, second: str) -> Samples:
        return Samples(values[self.rows[first]], values[self.rows[second]], self.paired)


@dataclass
class Contrasts:
    units: Units
    layout: Layout
    seed: int

    def rows(
        self,
        name: str,
        measure: Measure,
        tests: Sequence[str],
        bound: float | None = None,
        covariates: pd.DataFrame | None = None,
    ) -> list[Row]:
        values, groups = self.units.values(measure), list(self.layout.rows)
        rows: list[Row] = []
        if len(groups) > 2 and stats.PRIMARY_TEST in tests:
            row = resampling.omnibus([values[own] for own in self.layout.rows.values()], self.seed)
            rows.append({"measure": name, "test": "omnibus", "n_a": np.count_nonzero(~np.isnan(values)), **row})
        for test in [*tests, *(["adjusted"] if covariates is not None else [])]:
            for first, second in combinations(groups, 2):
                samples = self.layout.samples(values, first, second)
                row = {"measure": name, "test": test, "group_a": first, "group_b": second}
                row |= {"n_a": len(samples.a), "n_b": len(samples.b)}
                a, b = self.layout.rows[first], self.layout.rows[second]
                if not samples.smaller:
                    row["note"] = (
                        "the log does not give this measure"
                        if np.isnan(values).all()
                        else "a group has no value of this measure"
                    )
                elif test == "adjusted" and covariates is not None:
                    both = np.append(a, b)
                    row |= regression.adjusted(values[both], np.arange(len(both)) < len(a), covariates.iloc[both])
                else:
                    row |= self._test(test, samples, measure, a, b, bound)
                if left_out := samples.smaller and len(a) + len(b) - row["n_a"] - row["n_b"]:
                    stats.add_note(row, f"{left_out} without a value left out")
                if samples.paired and samples.smaller:
                    stats.add_note(
                        row, "paired within tables" + (f": {_PAIRED_NAMES[test]}" if test in _PAIRED_NAMES else "")
                    )
                if pd.notna(row.get("p", row.get("statistic"))):
                    stats.add_note(row, caution(test, samples))
                rows.append(stats.settle(row))
        return rows

    def _test(
        self, test: str, samples: Samples, measure: Measure, a: np.ndarray, b: np.ndarray, bound: float | None
    ) -> Row:
        if test == "permutation":
            return resampling.permutation(samples, self.seed)
        if test == "tost":
            return means.tost(samples, bound) if bound else {"note": "no smallest difference of interest is set"}
        if test == "gee":
            if measure.kind == "other":
                return {"note": "this measure is neither a count nor a rate, so it has no ratio"}
            totals = np.column_stack(self.units.totals(measure))
            return regression.gee(totals[a], totals[b], measure.kind == "share", samples.paired)
        return {"welch": means.welch, "mann_whitney": ranks.mann_whitney, "bayes": means.bayes}[test](samples)


def adjust_primary(rows: Mapping[str, list[Row]], primary: Sequence[str]) -> None:
    """Fill `p_holm`: within each test, over the primary measures and all pairs of groups."""
    families: dict[str, list[Row]] = {}
    for name in primary:
        for row in rows[name]:
            families.setdefault(row["test"], []).append(row)
    for family in families.values():
        for row, p in zip(family, stats.holm(np.array([row.get("p", np.nan) for row in family], float))):
            row["p_holm"] = p
