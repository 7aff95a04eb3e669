"""Every claim about a difference between groups is decided here. All texts only word these rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.comparing.messages import Failure
from analysis.schema import VERDICTS_TABLE, table_of
from analysis.stats.multiplicity import holm
from analysis.stats.registry import SAME_HANDS, get_test, with_role
from analysis.stats.rows import Row, note_text
from analysis.stats.samples import ALPHA

DIFFERS, EQUIVALENT, UNDECIDED, NOT_COMPARABLE = "differs", "equivalent", "undecided", "not_comparable"
PRIMARY, SECONDARY = "primary", "secondary"
# Of the claims that are not about two groups.
EFFECT_TESTS = ("anova", "contrast", "simple_effect", "coefficient", "perfect_play", "practice")
ANOVA, CONTRAST, SIMPLE_EFFECT, COEFFICIENT, PERFECT_PLAY, PRACTICE = EFFECT_TESTS
_NUMBERS = ("estimate", "ci_low", "ci_high", "statistic", "df", "effect_size")


def decide(question: str, rows: Sequence[Row], bound: float | None = None) -> list[Row]:
    """A verdict for each two groups, from all `rows` of tests of one measure."""
    by_pair: dict[tuple[str, str], dict[str, Row]] = {}
    for row in rows:
        if "group_a" in row:
            by_pair.setdefault((row["group_a"], row["group_b"]), {})[row["test"]] = row
    return [_verdict(question, tests, bound) for tests in by_pair.values()]


def _verdict(question: str, tests: dict[str, Row], bound: float | None) -> Row:
    difference = next((tests[name] for name in with_role("difference") if name in tests), {})
    equivalence = next((tests[name] for name in with_role("equivalence") if name in tests), {})
    shown = difference or next(iter(tests.values()))
    verdict = {name: shown[name] for name in ("measure", "group_a", "group_b", "mean_a", "mean_b", "n_a", "n_b")}
    verdict |= {"question": question, "within_bound": False, "survives_holm": False, "adjusted": question == PRIMARY}
    if obstacle := shown.get("obstacle"):
        return verdict | {"verdict": NOT_COMPARABLE, "reason": str(obstacle)}

    p_column = "p_holm" if question == PRIMARY else "p"
    p_difference, p_equivalence = difference.get(p_column, np.nan), equivalence.get(p_column, np.nan)
    if difference.get("p_over_hands", 0) > p_difference:  # a trend must hold over deals as well as over people
        p_difference = difference["p_over_hands"]
    verdict |= {name: difference.get(name) for name in ("test", *_NUMBERS)}
    verdict |= {"p": p_difference, "p_difference": p_difference, "p_equivalence": p_equivalence}
    verdict |= {"bound": bound if equivalence else None, "within_bound": p_equivalence < ALPHA}
    p_name = "the Holm-adjusted p" if question == PRIMARY else "the unadjusted p"
    if p_difference < ALPHA:
        verdict |= {"verdict": DIFFERS, "higher": _higher(difference), "reason": f"{p_name} is under .05"}
    elif p_equivalence < ALPHA:
        reason = f"{p_name} of the test of equivalence within ±{bound:g} is under .05"
        verdict |= {"verdict": EQUIVALENT, "p": p_equivalence, "reason": reason}
    elif np.isnan(p_difference):
        reason = note_text(difference) or "no test of a difference was asked for"
        verdict |= {"verdict": UNDECIDED, "reason": reason}
    else:
        verdict |= {"verdict": UNDECIDED, "reason": f"{p_name} is .05 or more"}
    if "p_over_hands" in difference and pd.notna(p_difference):
        verdict["reason"] += ", as the larger of those over participants and over hands"
    if difference.get("test") == SAME_HANDS:
        verdict["reason"] += ", comparing the groups on the same hands"
    if caution := (equivalence if verdict["verdict"] == EQUIVALENT else difference).get("caution"):
        verdict["caution"] = str(caution)
    return verdict


def decide_effect(question: str, row: Row) -> Row:
    """A verdict on a row with an `effect`, which may have `p_holm`, an `obstacle`, a `failure` and `cautions`."""
    kept = ("measure", "effect", "test", "group_a", "mean_a", "n_a", "df2", *_NUMBERS)
    verdict = {"n_a": 0, "n_b": 0} | {name: row[name] for name in kept if name in row}
    verdict |= {"question": question, "within_bound": False, "survives_holm": False, "adjusted": False}
    if obstacle := row.get("obstacle"):
        return verdict | dict.fromkeys([*_NUMBERS, "df2"]) | {"verdict": NOT_COMPARABLE, "reason": str(obstacle)}
    p = np.max([row.get("p_holm", row.get("p", np.nan)), row.get("p_over_hands", 0)])
    if row.get("failure") or np.isnan(p):
        return verdict | {"verdict": UNDECIDED, "reason": str(row.get("failure", Failure.NO_SPREAD))}
    reason = f"the {'Holm-adjusted' if 'p_holm' in row else 'unadjusted'} p is "
    reason += "under .05" if p < ALPHA else ".05 or more"
    if "p_over_hands" in row:
        reason += ", as the larger of those over participants and over hands"
    if row.get("same_hands"):
        reason += ", allowing for the hands that each played"
    verdict |= {"verdict": DIFFERS if p < ALPHA else UNDECIDED, "p": p, "p_difference": p, "reason": reason}
    return verdict | {"adjusted": "p_holm" in row, "caution": ", and ".join(map(str, row.get("cautions", []))) or None}


def _higher(row: Row) -> str:
    estimate = get_test(row["test"]).estimate
    if estimate == "ratio":
        first_is_higher = row["estimate"] > 1
    elif estimate == "shift":  # with many ties the shift is 0, though the ranks differ
        first_is_higher = row["effect_size" if "effect_size" in row else "estimate"] > 0
    else:
        first_is_higher = row["estimate"] > 0
    return str(row["group_a"] if first_is_higher else row["group_b"])


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    return table_of(list(rows), VERDICTS_TABLE)


def with_exploratory_holm(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Fill `survives_holm`: an exploratory difference must survive Holm's method over all exploratory rows."""
    exploratory = verdicts["question"] != PRIMARY
    adjusted = holm(verdicts["p_difference"].where(exploratory).to_numpy())
    return verdicts.assign(survives_holm=(verdicts["verdict"] == DIFFERS) & (~exploratory | (adjusted < ALPHA)))
