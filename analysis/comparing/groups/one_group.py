"""Claims about a single group: whether a measure of its people is, on average, not zero."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.layout import Layout
from analysis.comparing.groups.questions import QuestionData
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Doubt
from analysis.comparing.study.matching import hand_numbers
from analysis.comparing.verdicts import PERFECT_PLAY, PRACTICE, effect_claim
from analysis.comparing.worst_case import hand_bounds
from analysis.stats.means import welch_p
from analysis.stats.notes import Note
from analysis.stats.rows import Row, add_note, blank_unstorable, tidy
from analysis.stats.samples import ALPHA, Samples
from analysis.stats.stratified import over_strata_p, stratified_test

_EFFECTS = {PERFECT_PLAY: "against perfect play", PRACTICE: "change with practice"}


def against_zero(
    result: Comparison, key: str, title: str, explanation: str, measures: Mapping[str, Measure], hands: pd.DataFrame
) -> QuestionData:
    """Slopes are tested for a change with practice, and other measures as distances from perfect play."""
    units = Units(hands, [result.study.game.unit, "group"])
    layout = Layout.of(units.labels, result.study.game.unit, result.study.groups, result.study.clusters)
    group, rows = result.study.groups[0], list[Row]()
    for name, measure in measures.items():
        values, test = layout.means(units.values(measure), group), PRACTICE if measure.trend else PERFECT_PLAY
        samples = Samples(values, np.zeros(len(values)), paired=True)
        if not samples.smaller:
            continue
        row: Row = {"measure": name, "test": test, "group_a": group, "n_a": samples.smaller, "n_b": 0}
        row |= blank_unstorable(stratified_test(samples, result.study.plan.seed)) | {"mean_a": samples.estimate}
        if samples.smaller < 2:
            row["failure"] = Note.TOO_FEW
        if measure.kind != "count":  # a count that perfect play keeps at 0 owes nothing to the luck of the deals
            row["p_over_hands"] = _over_hands(measure, hands, result.study.game.unit)
            add_note(row, Note.OVER_HANDS(p=row["p_over_hands"]))
        if test == PERFECT_PLAY and row.get("p", 1) < ALPHA and _could_be_overturned(measure, units, layout, samples):
            row["doubt"] = Doubt.SOLVED_ONLY
        rows.append(row)
    claims = [effect_claim(key, row | {"effect": _EFFECTS[row["test"]]}) for row in rows]
    return QuestionData(title, explanation, measures, units.table(measures.items()), tidy(rows), hands, claims)


def _could_be_overturned(measure: Measure, units: Units, layout: Layout, found: Samples) -> bool:
    """Solved hands are the easier ones, and so can make people seem better than a perfect player."""
    bounds = hand_bounds(measure, units.hands)
    if found.estimate > 0 or bounds is None or not bounds.is_open.any():
        return False
    at_worst = units.values(Measure("", lambda hands: (bounds.high, bounds.bottom), "other"))
    values = layout.means(at_worst, next(iter(layout.rows)))
    samples = Samples(values, np.zeros(len(values)), paired=True)
    return samples.estimate >= 0 or welch_p(samples) >= ALPHA


def _over_hands(measure: Measure, hands: pd.DataFrame, unit: str) -> float:
    """Everyone may have played the same deals, so a claim must also hold with the hand as the unit."""
    numbers = hand_numbers(hands, unit)
    if measure.trend:
        return over_strata_p(*measure.trend(hands), numbers, pd.factorize(hands["phase"])[0])
    by_hand = Units(hands, ["participant", "hand"]).values(measure)
    return over_strata_p(np.ones(len(hands)), by_hand, numbers)
