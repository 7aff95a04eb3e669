"""Run the tests of one or more measures between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.layout import Layout
from analysis.comparing.matching import UNMATCHED, Alignment, Match, Matches, largest_complete_block
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Obstacle
from analysis.groups import plural
from analysis.stats import resampling
from analysis.stats.multiplicity import holm
from analysis.stats.notes import Note
from analysis.stats.registry import ADJUSTED, OMNIBUS, PRIMARY_TEST, SAME_HANDS, SAME_HANDS_TOST, GroupData, get_test
from analysis.stats.rows import Row, add_note, blank_unstorable, cut_to_shares
from analysis.stats.samples import Samples
from analysis.stats.stratified import crossover_samples, stratified_samples, trend_p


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
        if len(groups) > 2 and PRIMARY_TEST in tests and not self.layout.paired:
            by_group = [self.layout.means(values, group) for group in groups]
            row = resampling.omnibus(by_group, self.seed)
            rows.append({"test": OMNIBUS, "n_a": np.count_nonzero(~np.isnan(by_group)), **row})
            if uncompared := next((known[pair] for pair in plain if plain[pair].smaller and known[pair]), None):
                _mark_uncompared(rows[-1], uncompared)
        for test in [*tests, *([ADJUSTED] if covariates is not None else [])]:
            for pair, samples in plain.items():
                row = self._test(test, samples, measure, pair, bound, covariates)
                if obstacle := known[pair]:
                    _mark_uncompared(row, obstacle)
                rows.append(row)
        for test in [SAME_HANDS, *([SAME_HANDS_TOST] if "tost" in tests else [])]:
            for pair, samples in matched.items():
                if samples.smaller:
                    rows.append(self._test(test, samples, measure, pair, bound))
        return [blank_unstorable({"measure": name, **row}) for row in rows]

    def _obstacle(self, measure: Measure, values: np.ndarray, samples: Samples, match: Match) -> Obstacle | None:
        if not samples.smaller:
            return Obstacle.NOT_IN_LOG if np.isnan(values).all() else Obstacle.NO_VALUES
        if not match.found:
            return Obstacle.OTHER_DEALS if match.other_deals else Obstacle.OTHER_HANDS
        if match.other_rules and not measure.across_rules:
            return Obstacle.OTHER_RULES
        if measure.ordered and match.alignment is Alignment.DEAL:
            return Obstacle.OTHER_ORDER
        return None

    def _on_same_hands(self, measure: Measure, first: str, second: str) -> Samples:
        units, layout, slots = self.units, self.layout, self.matches[first, second].slots
        in_first, kept = (units.hands["group"] == first).to_numpy(), slots != UNMATCHED
        if measure.fraction and not layout.opponents:
            top, bottom = (part[kept] for part in np.broadcast_arrays(*measure.fraction(units.hands)))
            rows = units.codes[kept]
            if layout.paired:
                return self._crossover(top, bottom, slots[kept], rows, in_first[kept])
            return stratified_samples(top, bottom, slots[kept], layout.owners[rows], in_first[kept])
        takes_turns = layout.within_units and self.matches[first, second].alignment is Alignment.NUMBER
        if not layout.opponents and not takes_turns:  # the two sides of a table play the same hands in any case
            kept = largest_complete_block(slots, units.codes, in_first)
        values = np.full(len(units.labels), np.nan)
        if kept.any():
            block = Units(units.hands[kept], list(units.labels))
            values[units.codes[kept][block.first_rows]] = block.values(measure)
        if takes_turns and not layout.opponents:
            # Such a value belongs to a whole run of hands, so equal runs take the place of equal hands.
            runs = pd.Series(slots[kept]).groupby(units.codes[kept]).agg(frozenset)
            if runs.duplicated(keep=False).mean() > 0.5:  # else the conditions were drawn hand by hand
                rows = runs.index.to_numpy()
                sides = np.isin(rows, layout.rows[first])
                return self._crossover(values[rows], np.ones(len(rows)), pd.factorize(runs)[0], rows, sides)
        return layout.samples(values, first, second)

    def _crossover(
        self, top: np.ndarray, bottom: np.ndarray, strata: np.ndarray, rows: np.ndarray, in_first: np.ndarray
    ) -> Samples:
        paired = self.layout.units if self.layout.within_units else self.layout.owners
        return crossover_samples(top, bottom, strata, paired[rows], self.layout.owners[rows], in_first)

    def _test(
        self,
        test: str,
        samples: Samples,
        measure: Measure,
        pair: tuple[str, str],
        bound: float | None,
        covariates: pd.DataFrame | None = None,
    ) -> Row:
        row = _described(test, pair, samples)
        if not samples.smaller:
            return row
        layout = self.layout

        def totals() -> tuple[np.ndarray, np.ndarray]:
            parts = self.units.totals(measure)
            a, b = (np.column_stack([layout.totals(part, group) for part in parts]) for group in pair)
            return a, b

        def with_covariates() -> tuple[np.ndarray, np.ndarray, pd.DataFrame, np.ndarray | None]:
            a, b = (layout.rows[group] for group in pair)
            both, terms = np.append(a, b), pd.DataFrame(covariates, self.units.labels.index)
            clusters = layout.owners[both] if layout.clustered else None
            return self.units.values(measure)[both], np.arange(len(both)) < len(a), terms.iloc[both], clusters

        kind = measure.kind if measure.fraction else "other"  # a GEE needs each hand's numbers
        row |= get_test(test).run(GroupData(samples, self.seed, bound, kind, totals, with_covariates))
        self._add_notes(row, pair, samples, measure)
        return row

    def _add_notes(self, row: Row, pair: tuple[str, str], samples: Samples, measure: Measure) -> None:
        test = get_test(row["test"])
        if measure.trend and "p" in row and self.matches[pair].found:
            slots, hands = self.matches[pair].slots, self.units.hands
            x, y = (values[slots != UNMATCHED] for values in measure.trend(hands))
            in_first = (hands["group"] == pair[0]).to_numpy()[slots != UNMATCHED]
            row["p_over_hands"] = trend_p(x, y, slots[slots != UNMATCHED], in_first)
            if pd.notna(row["p_over_hands"]):
                add_note(row, Note.OVER_HANDS(p=row["p_over_hands"]))
        if measure.kind == "share" and test.estimate != "ratio":
            cut_to_shares(row)
        if left_out := sum(map(self.layout.count, pair)) - row["n_a"] - row["n_b"]:
            kind = Note.WITHOUT_HANDS if row["test"] in (SAME_HANDS, SAME_HANDS_TOST) else Note.WITHOUT_VALUE
            add_note(row, kind(count=left_out))
        if samples.paired:
            method = test.said(paired=True).note
            add_note(row, (Note.PAIRED_AS if method else Note.PAIRED)(units=plural(self.layout.owner), method=method))
        elif self.layout.clustered:
            add_note(row, Note.CLUSTERED(units=plural(self.layout.owner)))
        if pd.notna(row.get("p", row.get("statistic"))) and (caution := test.caution(samples)):
            row["caution"] = caution
            add_note(row, Note.CAUTION(caution=caution))


def _described(test: str, pair: tuple[str, str], samples: Samples) -> Row:
    row: Row = {"test": test, "group_a": pair[0], "group_b": pair[1]}
    for side, values in (("a", samples.a), ("b", samples.b)):
        row[f"n_{side}"], row[f"mean_{side}"] = len(values), values.mean() if len(values) else np.nan
    return row


def _mark_uncompared(row: Row, obstacle: Obstacle) -> None:
    row["obstacle"] = obstacle
    has_values = obstacle not in (Obstacle.NOT_IN_LOG, Obstacle.NO_VALUES)
    add_note(row, Note.NO_VERDICT(obstacle=obstacle) if has_values else obstacle)


def adjust_primary(rows: Mapping[str, list[Row]], primary: Sequence[str]) -> None:
    """Fill `p_holm`: within each test, over the primary measures and all pairs of groups."""
    families: dict[str, list[Row]] = {}
    for name in primary:
        for row in rows[name]:
            families.setdefault(row["test"], []).append(row)
    for family in families.values():
        for row, p in zip(family, holm(np.array([row.get("p", np.nan) for row in family], float))):
            row["p_holm"] = p
