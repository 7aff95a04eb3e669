"""Every claim about a difference between groups is decided here. All texts only word these rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis import stats
from analysis.stats import SAME_HANDS, SAME_HANDS_TOST
from analysis.stats.samples import ALPHA, Row

DIFFERS, EQUIVALENT, UNDECIDED, NOT_COMPARABLE = "differs", "equivalent", "undecided", "not_comparable"
PRIMARY, SECONDARY = "primary", "secondary"
# A verdict rests on the first of these that was run.
DIFFERENCE_TESTS = (SAME_HANDS, "permutation", "welch", "mann_whitney", "gee")
EQUIVALENCE_TESTS = (SAME_HANDS_TOST, "tost")
COLUMNS = {
    **dict.fromkeys(["question", "measure", "group_a", "group_b", "verdict"], "str"),
    **dict.fromkeys(["estimate", "p"], "float64"),
    **dict.fromkeys(["reason", "test", "higher", "caution"], "str"),
    **dict.fromkeys(["ci_low", "ci_high", "mean_a", "mean_b"], "float64"),
    **dict.fromkeys(["n_a", "n_b"], "int64"),
    **dict.fromkeys(["bound", "p_difference", "p_equivalence"], "float64"),
    **dict.fromkeys(["within_bound", "survives_holm"], "bool"),
}


def decide(question: str, rows: Sequence[Row], bound: float | None = None) -> list[Row]:
    """A verdict for each two groups, from all `rows` of tests of one measure."""
    by_pair: dict[tuple[str, str], dict[str, Row]] = {}
    for row in rows:
        if "group_a" in row:
            by_pair.setdefault((row["group_a"], row["group_b"]), {})[row["test"]] = row
    return [_verdict(question, tests, bound) for tests in by_pair.values()]


def _verdict(question: str, tests: dict[str, Row], bound: float | None) -> Row:
    difference = next((tests[name] for name in DIFFERENCE_TESTS if name in tests), {})
    equivalence = next((tests[name] for name in EQUIVALENCE_TESTS if name in tests), {})
    shown = difference or next(iter(tests.values()))
    verdict = {name: shown[name] for name in ("measure", "group_a", "group_b", "mean_a", "mean_b", "n_a", "n_b")}
    verdict |= {"question": question, "within_bound": False, "survives_holm": False}
    if obstacle := shown.get("obstacle"):
        return verdict | {"verdict": NOT_COMPARABLE, "reason": obstacle.value}

    p_column = "p_holm" if question == PRIMARY else "p"
    p_difference, p_equivalence = difference.get(p_column, np.nan), equivalence.get(p_column, np.nan)
    if difference.get("p_over_hands", 0) > p_difference:  # a trend must hold over deals as well as over people
        p_difference = difference["p_over_hands"]
    verdict |= {name: difference.get(name) for name in ("test", "estimate", "ci_low", "ci_high")}
    verdict |= {"p": p_difference, "p_difference": p_difference, "p_equivalence": p_equivalence}
    verdict |= {"bound": bound if equivalence else None, "within_bound": p_equivalence < ALPHA}
    p_name = "the Holm-adjusted p" if question == PRIMARY else "the unadjusted p"
    if p_difference < ALPHA:
        verdict |= {"verdict": DIFFERS, "higher": _higher(difference), "reason": f"{p_name} is under .05"}
    elif p_equivalence < ALPHA:
        reason = f"{p_name} of the test of equivalence within ±{bound:g} is under .05"
        verdict |= {"verdict": EQUIVALENT, "p": p_equivalence, "reason": reason}
    elif np.isnan(p_difference):
        reason = difference["note"] if difference else "no test of a difference was asked for"
        verdict |= {"verdict": UNDECIDED, "reason": reason}
    else:
        verdict |= {"verdict": UNDECIDED, "reason": f"{p_name} is .05 or more"}
    if "p_over_hands" in difference and pd.notna(p_difference):
        verdict["reason"] += ", as the larger of those over participants and over hands"
    if difference.get("test") == SAME_HANDS:
        verdict["reason"] += ", comparing the groups on the same hands"
    return verdict | {"caution": (equivalence if verdict["verdict"] == EQUIVALENT else difference).get("caution")}


def _higher(row: Row) -> str:
    if row["test"] == "gee":
        first_is_higher = row["estimate"] > 1
    elif row["test"] == "mann_whitney":  # with many ties the shift is 0, though the ranks differ
        first_is_higher = row["effect_size"] > 0
    else:
        first_is_higher = row["estimate"] > 0
    return str(row["group_a"] if first_is_higher else row["group_b"])


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    rows = list(rows)
    return pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=kind) for name, kind in COLUMNS.items()}
    )


def with_exploratory_holm(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Fill `survives_holm`: an exploratory difference must survive Holm's method over all exploratory rows."""
    exploratory = verdicts["question"] != PRIMARY
    adjusted = stats.holm(verdicts["p_difference"].where(exploratory).to_numpy())
    return verdicts.assign(survives_holm=(verdicts["verdict"] == DIFFERS) & (~exploratory | (adjusted < ALPHA)))
