"""Claims about a single group: whether a measure of its people is, on average, not zero."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import PERFECT_PLAY, PRACTICE
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Reason
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.layout import Layout
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.study.matching import hand_numbers
from analysis.comparing.study.study import Study
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note, blank_unstorable, tidy
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.stratified import over_strata_p, stratified_test

_EFFECTS = {PERFECT_PLAY: "against perfect play", PRACTICE: "change with practice"}


def against_zero(
    result: Comparison, key: str, title: str, explanation: str, measures: Mapping[str, Measure], hands: pd.DataFrame
) -> QuestionData:
    """Slopes are tested for a change with practice, and other measures as distances from perfect play."""
    units = Units(hands, [result.study.game.unit, "group"])
    layout = Layout.of(
        units.labels, result.study.game.unit, result.study.groups, result.study.clusters, result.study.level
    )
    group, rows, claims = result.study.groups[0], list[Row](), []
    for name, measure in measures.items():
        values, test = layout.means(units.values(measure), group), PRACTICE if measure.trend else PERFECT_PLAY
        samples = Samples(values, np.zeros(len(values)), paired=True, level=layout.level)
        if not samples.smaller:
            continue
        row: Row = {"measure": name, "test": test, "group_a": group, "n_a": samples.smaller, "n_b": 0}
        row |= blank_unstorable(stratified_test(samples, result.study.plan.seed)) | {"mean_a": samples.estimate}
        if measure.kind != "count":  # a count that perfect play keeps at 0 owes nothing to the luck of the deals
            row["p_over_hands"] = _over_hands(measure, hands, result.study)
            add_note(row, Note.OVER_HANDS(p=row["p_over_hands"]))
        rows.append(row)
        evidence = Evidence.of(row, failure=Note.TOO_FEW if samples.smaller < 2 else Reason.NO_SPREAD)
        over_hands = partial(float, np.nan_to_num(row.get("p_over_hands", 0), nan=1))
        claims.append(Claim(name, evidence, key, groups=[group], effect=_EFFECTS[test], p_over_hands=over_hands))
    return QuestionData(title, explanation, measures, units.table(measures.items()), tidy(rows), hands, claims)


def _over_hands(measure: Measure, hands: pd.DataFrame, study: Study) -> float:
    """Everyone may have played the same deals, so a claim must also hold with the hand as the unit."""
    numbers = hand_numbers(hands, study.game.unit)
    if measure.trend:
        return over_strata_p(*measure.trend(hands), numbers, pd.factorize(hands["phase"])[0])
    by_hand = Units(hands, [study.owner, "hand"]).values(measure)
    return over_strata_p(np.ones(len(hands)), by_hand, numbers)
