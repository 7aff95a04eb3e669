"""Run the tests of one or more measures between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import combinations

import numpy as np
import pandas as pd

from analysis import stats
from analysis.matching import UNMATCHED, Alignment, Match, Matches, largest_complete_block
from analysis.measures import Measure, Units
from analysis.stats import SAME_HANDS, SAME_HANDS_TOST, means, ranks, regression, resampling
from analysis.stats.caution import caution
from analysis.stats.samples import Row, Samples
from analysis.stats.stratified import stratified_samples, stratified_test, trend_p
from sim.errors import InputError

_PAIRED_NAMES = {"permutation": "sign flips", "welch": "paired t-test", "mann_whitney": "signed-rank test"}


class Obstacle(Enum):
    """Why two groups cannot be compared in a measure."""

    NOT_IN_LOG = "the log does not give this measure"
    NO_VALUES = "a group has no value of this measure"
    OTHER_DEALS = "the groups played different deals, which alone could make them differ"
    OTHER_HANDS = "the groups have no hand in common that gives this measure"
    OTHER_ORDER = "the groups played the deals in different orders, and this measure depends on the order"
    OTHER_TRAINING = "the groups were trained on different routes, so this is another quantity in each"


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
    """The tests over one set of hands.

    Besides the columns of tests.csv, a row has the groups' means, and may have a `caution` and an `obstacle`.
    """

    units: Units
    layout: Layout
    seed: int
    matches: Matches
    same_hands: bool  # add the tests that allow for who played which hand

    def rows(
        self,
        name: str,
        measure: Measure,
        tests: Sequence[str],
        bound: float | None = None,
        covariates: pd.DataFrame | None = None,
        obstacles: Mapping[tuple[str, str], Obstacle] | None = None,
    ) -> list[Row]:
        values, groups = self.units.values(measure), list(self.layout.rows)
        plain = {pair: self.layout.samples(values, *pair) for pair in combinations(groups, 2)}
        known = {pair: self._obstacle(measure, values, plain[pair], self.matches[pair]) for pair in plain}
        known = {pair: obstacle or (obstacles or {}).get(pair) for pair, obstacle in known.items()}
        matched = {}
        if self.same_hands:
            matched = {pair: self._on_same_hands(measure, *pair) for pair in plain if not known[pair]}
            known |= {pair: Obstacle.OTHER_HANDS for pair, samples in matched.items() if not samples.smaller}
        rows: list[Row] = []
        if len(groups) > 2 and stats.PRIMARY_TEST in tests:
            row = resampling.omnibus([values[own] for own in self.layout.rows.values()], self.seed)
            rows.append({"test": "omnibus", "n_a": np.count_nonzero(~np.isnan(values)), **row})
            if uncompared := next((known[pair] for pair in plain if plain[pair].smaller and known[pair]), None):
                _mark_uncompared(rows[-1], uncompared)
        for test in [*tests, *(["adjusted"] if covariates is not None else [])]:
            for pair, samples in plain.items():
                row = _described(test, pair, samples)
                if samples.smaller:
                    row |= self._test(test, samples, measure, pair, bound, covariates)
                    self._add_notes(row, pair, samples, measure)
                if obstacle := known[pair]:
                    _mark_uncompared(row, obstacle)
                rows.append(row)
        for test in [SAME_HANDS, *([SAME_HANDS_TOST] if "tost" in tests else [])]:
            for pair, samples in matched.items():
                if samples.smaller:
                    row = _described(test, pair, samples) | self._test(test, samples, measure, pair, bound, None)
                    self._add_notes(row, pair, samples, measure)
                    rows.append(row)
        return [stats.settle({"measure": name, **row}) for row in rows]

    def _obstacle(self, measure: Measure, values: np.ndarray, samples: Samples, match: Match) -> Obstacle | None:
        if not samples.smaller:
            return Obstacle.NOT_IN_LOG if np.isnan(values).all() else Obstacle.NO_VALUES
        if not match.found:
            return Obstacle.OTHER_DEALS if match.other_deals else Obstacle.OTHER_HANDS
        if measure.ordered and match.alignment is Alignment.DEAL:
            return Obstacle.OTHER_ORDER
        return None

    def _on_same_hands(self, measure: Measure, first: str, second: str) -> Samples:
        units, slots = self.units, self.matches[first, second].slots
        in_first, kept = (units.hands["group"] == first).to_numpy(), slots != UNMATCHED
        if measure.parts and not self.layout.paired:
            top, bottom = np.broadcast_arrays(*measure.parts(units.hands))
            return stratified_samples(top[kept], bottom[kept], slots[kept], units.codes[kept], in_first[kept])
        if not self.layout.paired:  # the two sides of a table play the same hands in any case
            kept = largest_complete_block(slots, units.codes, in_first)
        values = np.full(len(units.labels), np.nan)
        if kept.any():
            block = Units(units.hands[kept], list(units.labels))
            values[units.codes[kept][block.first_rows]] = block.values(measure)
        return self.layout.samples(values, first, second)

    def _test(
        self,
        test: str,
        samples: Samples,
        measure: Measure,
        pair: tuple[str, str],
        bound: float | None,
        covariates: pd.DataFrame | None,
    ) -> Row:
        a, b = (self.layout.rows[group] for group in pair)
        if test == "permutation":
            return resampling.permutation(samples, self.seed)
        if test == SAME_HANDS:
            return stratified_test(samples, self.seed)
        if test in ("tost", SAME_HANDS_TOST):
            return means.tost(samples, bound) if bound else {"note": "no smallest difference of interest is set"}
        if test == "adjusted" and covariates is not None:
            both = np.append(a, b)
            in_first = np.arange(len(both)) < len(a)
            return regression.adjusted(self.units.values(measure)[both], in_first, covariates.iloc[both])
        if test == "gee":
            if measure.kind == "other":
                return {"note": "this measure is neither a count nor a rate, so it has no ratio"}
            totals = np.column_stack(self.units.totals(measure))
            return regression.gee(totals[a], totals[b], measure.kind == "share", samples.paired)
        return {"welch": means.welch, "mann_whitney": ranks.mann_whitney, "bayes": means.bayes}[test](samples)

    def _add_notes(self, row: Row, pair: tuple[str, str], samples: Samples, measure: Measure) -> None:
        test = row["test"]
        if measure.trend and "p" in row and self.matches[pair].found:
            slots, hands = self.matches[pair].slots, self.units.hands
            x, y = (values[slots != UNMATCHED] for values in measure.trend(hands))
            in_first = (hands["group"] == pair[0]).to_numpy()[slots != UNMATCHED]
            row["p_over_hands"] = trend_p(x, y, slots[slots != UNMATCHED], in_first)
            if pd.notna(row["p_over_hands"]):
                stats.add_note(row, f"with the hand as the unit, p = {row['p_over_hands']:.3g}")
        if measure.kind == "share" and test != "gee":
            stats.cut_to_shares(row)
        if left_out := sum(len(self.layout.rows[group]) for group in pair) - row["n_a"] - row["n_b"]:
            cause = "without these hands" if test in (SAME_HANDS, SAME_HANDS_TOST) else "without a value"
            stats.add_note(row, f"{left_out} {cause} left out")
        if samples.paired:
            stats.add_note(row, "paired within tables" + (f": {_PAIRED_NAMES[test]}" if test in _PAIRED_NAMES else ""))
        if pd.notna(row.get("p", row.get("statistic"))) and (text := caution(test, samples)):
            row["caution"] = text
            stats.add_note(row, f"caution: {text}")


def _described(test: str, pair: tuple[str, str], samples: Samples) -> Row:
    row: Row = {"test": test, "group_a": pair[0], "group_b": pair[1]}
    for side, values in (("a", samples.a), ("b", samples.b)):
        row[f"n_{side}"], row[f"mean_{side}"] = len(values), values.mean() if len(values) else np.nan
    return row


def _mark_uncompared(row: Row, obstacle: Obstacle) -> None:
    row["obstacle"] = obstacle
    has_values = obstacle not in (Obstacle.NOT_IN_LOG, Obstacle.NO_VALUES)
    stats.add_note(row, f"no verdict: {obstacle.value}" if has_values else obstacle.value)


def adjust_primary(rows: Mapping[str, list[Row]], primary: Sequence[str]) -> None:
    """Fill `p_holm`: within each test, over the primary measures and all pairs of groups."""
    families: dict[str, list[Row]] = {}
    for name in primary:
        for row in rows[name]:
            families.setdefault(row["test"], []).append(row)
    for family in families.values():
        for row, p in zip(family, stats.holm(np.array([row.get("p", np.nan) for row in family], float))):
            row["p_holm"] = p
