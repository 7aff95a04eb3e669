"""Run the tests of one or more measures between groups."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.groups.layout import Layout
from analysis.comparing.groups.same_hands import Extremes, SameHands
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Doubt, Obstacle
from analysis.comparing.study.matching import UNMATCHED, Alignment, Match, Matches
from analysis.comparing.study.mixing import is_lopsided
from analysis.groups import plural
from analysis.messages import Kind, Message
from analysis.stats import resampling
from analysis.stats.means import tost, welch_p
from analysis.stats.multiplicity import holm
from analysis.stats.notes import Caution, Note
from analysis.stats.registry import ADJUSTED, OMNIBUS, PRIMARY_TEST, SAME_HANDS, SAME_HANDS_TOST, GroupData, get_test
from analysis.stats.rows import Row, add_note, blank_unstorable, cut_to_shares
from analysis.stats.samples import ALPHA, Samples
from analysis.stats.stratified import trend_p

Pair = tuple[str, str]


@dataclass
class Evidence:
    """What a verdict on one measure and two groups rests on."""

    obstacle: Kind | Message | None
    samples: Samples
    extremes: dict[Doubt, Extremes]

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The missing values that could hide or undo a difference."""
        return [doubt for doubt, extremes in self.extremes.items() if not _differ_anyway(extremes)]


@dataclass
class Contrasts:
    """The tests over one set of hands.

    Besides the columns of tests.csv, a row has the groups' means, and may have a `caution`, an `obstacle` or a `doubt`.
    """

    units: Units
    layout: Layout
    seed: int
    matches: Matches
    same_hands: bool  # add the tests that allow for who played which hand
    training: pd.Series  # for each hand of the study
    studies: pd.Series | None  # likewise
    named: Collection[str] = ()  # tests that the user asked for by name
    obstacles: Mapping[Pair, Kind | Message] = field(default_factory=dict)  # whatever the measure
    unequal_completion: Collection[Pair] = ()
    started: pd.Series | None = None  # units by group, where the groups differ in how many left

    def rows(
        self,
        name: str,
        measure: Measure,
        tests: Sequence[str],
        bound: float | None = None,
        covariates: pd.DataFrame | None = None,
    ) -> list[Row]:
        values, groups = self.units.values(measure), list(self.layout.rows)
        plain = {pair: self.layout.samples(values, *pair) for pair in combinations(groups, 2)}
        known = {pair: self._any_obstacle(measure, values, plain[pair], pair) for pair in plain}
        by_pair = {pair: self.hands_of(measure, pair) for pair in plain}
        uneven = [pair for pair in plain if self.same_hands or by_pair[pair].within]
        matched = {pair: by_pair[pair].samples(measure) for pair in uneven if not known[pair]}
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
                    if within := by_pair[pair].within:
                        rows[-1]["within"] = within
                        add_note(rows[-1], Note.WITHIN_BLOCKS(what=within))
        for pair in (pair for pair in plain if not known[pair]):
            for doubt, extremes in self._extremes(by_pair[pair], measure).items():
                for row in (row for row in rows if (row.get("group_a"), row.get("group_b")) == pair):
                    _add_doubt(row, doubt, extremes, bound)
        return [blank_unstorable({"measure": name, **row}) for row in rows]

    def evidence(self, measure: Measure, pair: Pair) -> Evidence:
        values, hands = self.units.values(measure), self.hands_of(measure, pair)
        samples = self.layout.samples(values, *pair)
        if obstacle := self._any_obstacle(measure, values, samples, pair):
            return Evidence(obstacle, samples, {})
        if self.same_hands or hands.within:
            samples = hands.samples(measure)
        return Evidence(None if samples.smaller else Obstacle.OTHER_HANDS, samples, self._extremes(hands, measure))

    @cached_property
    def _origins(self) -> dict[str, pd.Series]:
        """For each of these hands, its training and, where the log joins several, its study."""
        labels = {"training": self.training, "study": self.studies}
        return {name: column.loc[self.units.hands.index] for name, column in labels.items() if column is not None}

    @cached_property
    def _origins_of_units(self) -> dict[str, np.ndarray]:
        return {name: column.iloc[self.units.first_rows].to_numpy() for name, column in self._origins.items()}

    def _by_group(self, pair: Pair, origin: str) -> list[np.ndarray]:
        return [self._origins_of_units[origin][self.layout.rows[group]] for group in pair]

    def _labels_in(self, pair: Pair, origin: str) -> tuple[set[str], set[str]]:
        first, second = self._by_group(pair, origin)
        return set(first), set(second)

    def _any_obstacle(
        self, measure: Measure, values: np.ndarray, samples: Samples, pair: Pair
    ) -> Kind | Message | None:
        if obstacle := self._obstacle(measure, values, samples, self.matches[pair]) or self.obstacles.get(pair):
            return obstacle
        is_opposite = measure.training == "defines" and set.isdisjoint(*self._labels_in(pair, "training"))
        return Obstacle.OTHER_TRAINING if is_opposite else None

    def hands_of(self, measure: Measure, pair: Pair) -> SameHands:
        """Where the training or the study varies within a group, people are compared with those who had the same."""
        hands, mixed = SameHands(self.units, self.layout, self.matches[pair], pair), {}
        by_training = measure.training != "ignored" or is_lopsided(*self._by_group(pair, "training"))
        for name, labels in self._origins.items():
            if (by_training or name == "study") and not self.layout.within_units:
                first, second = self._labels_in(pair, name)
                if first & second and len(first | second) > 1:
                    mixed[name] = labels
        if not mixed:
            return hands
        blocks = pd.DataFrame(mixed).groupby(list(mixed)).ngroup().to_numpy()
        return replace(hands, blocks=blocks, within=" and ".join(mixed))

    def _obstacle(self, measure: Measure, values: np.ndarray, samples: Samples, match: Match) -> Obstacle | None:
        if not samples.smaller:
            return Obstacle.NOT_IN_LOG if np.isnan(values).all() else Obstacle.NO_VALUES
        if not match.found:
            return Obstacle.OTHER_DEALS if match.other_deals else Obstacle.OTHER_HANDS
        if match.other_rules and not measure.across_rules:
            return Obstacle.OTHER_RULES
        if match.alignment is Alignment.DEAL and (measure.ordered or not self.layout.within_units):
            return Obstacle.OTHER_ORDER
        return None

    def _extremes(self, hands: SameHands, measure: Measure) -> dict[Doubt, Extremes]:
        found = {}
        if hands.pair in self.unequal_completion and (extremes := hands.if_all_had_finished(measure)):
            found[Doubt.UNFINISHED] = extremes
        if self.started is not None and not self.layout.within_units:
            found[Doubt.LEAVERS] = hands.if_all_had_stayed(measure, self.started)
        return found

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
        found = get_test(test).run(GroupData(samples, self.seed, bound, kind, totals, with_covariates))
        row |= _where_calibrated(found, get_test(test).caution(samples), test in self.named)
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


def _where_calibrated(row: Row, caution: Caution | None, is_named: bool) -> Row:
    """Where a test is known to miss its error rate, only those who asked for it by name get its numbers."""
    if caution is None or pd.isna(row.get("p")):
        return row
    if is_named:
        add_note(row, Note.CAUTION(caution=caution))
        return row | {"caution": caution}
    if caution is Caution.NARROW_RANK_INTERVAL:
        add_note(row, Note.NO_RANK_INTERVAL)
        return {name: row[name] for name in row if name not in ("effect_low", "effect_high")}
    return {"notes": [Note.WITHHELD(caution=caution)]}


def _differ_anyway(extremes: Extremes) -> bool:
    lowest, highest = extremes
    return (welch_p(lowest) < ALPHA and lowest.estimate > 0) or (welch_p(highest) < ALPHA and highest.estimate < 0)


def _add_doubt(row: Row, doubt: Doubt, extremes: Extremes, bound: float | None) -> None:
    """Mark a test whose claim does not hold however the missing values lie."""
    role = get_test(row["test"]).role
    if role == "check" or pd.isna(row.get("p")) or "doubt" in row:
        return
    if role == "equivalence":
        holds = all(ends.smaller and tost(ends, bound or 0).get("p", 1) < ALPHA for ends in extremes)
    else:
        holds = _differ_anyway(extremes)
    # Without the unfinished hands, even the estimate of a difference that is not significant would mislead.
    if not holds and (row["p"] < ALPHA or (doubt is Doubt.UNFINISHED and role == "difference")):
        row["doubt"] = doubt
        add_note(row, Note.NO_VERDICT(obstacle=doubt))


def _described(test: str, pair: tuple[str, str], samples: Samples) -> Row:
    row: Row = {"test": test, "group_a": pair[0], "group_b": pair[1]}
    for side, values in (("a", samples.a), ("b", samples.b)):
        row[f"n_{side}"], row[f"mean_{side}"] = len(values), values.mean() if len(values) else np.nan
    return row


def _mark_uncompared(row: Row, obstacle: Kind | Message) -> None:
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
