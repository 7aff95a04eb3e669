"""Every claim is decided here, in two steps: a test becomes a claim, and all claims together become verdicts.

The second step needs them all, because each exploratory p is adjusted for the others. All texts only word its rows.
"""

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
EFFECT_TESTS = ("anova", "contrast", "simple_effect", "coefficient", "perfect_play", "practice", "term")
ANOVA, CONTRAST, SIMPLE_EFFECT, COEFFICIENT, PERFECT_PLAY, PRACTICE, TERM = EFFECT_TESTS
OF_PARTNERS = "partners"  # its `effect` is the claim in words
_NUMBERS = ("estimate", "ci_low", "ci_high", "statistic", "df", "df2", "effect_size")
_OVER_HANDS = ", as the larger of those over participants and over hands"
_UNTESTED = {"p_unadjusted": np.nan, "p_difference": np.nan, "p_equivalence": np.nan}


def pair_claims(question: str, rows: Sequence[Row], bound: float | None = None) -> list[Row]:
    """A claim for each two groups, from all `rows` of tests of one measure."""
    by_pair: dict[tuple[str, str], dict[str, Row]] = {}
    for row in rows:
        if "group_a" in row:
            by_pair.setdefault((row["group_a"], row["group_b"]), {})[row["test"]] = row
    return [_pair_claim(question, tests, bound) for tests in by_pair.values()]


def _pair_claim(question: str, tests: dict[str, Row], bound: float | None) -> Row:
    difference = next((tests[name] for name in with_role("difference") if name in tests), {})
    equivalence = next((tests[name] for name in with_role("equivalence") if name in tests), {})
    shown = difference or next(iter(tests.values()))
    claim = {name: shown[name] for name in ("measure", "group_a", "group_b", "mean_a", "mean_b", "n_a", "n_b")}
    claim |= {"question": question, "adjusted": True, **_UNTESTED}
    if obstacle := shown.get("obstacle"):
        return claim | {"obstacle": obstacle}
    p_column = "p_holm" if question == PRIMARY else "p"
    claim |= {name: difference.get(name) for name in ("test", *_NUMBERS, "doubt", "caution")}
    claim |= {"bound": bound if equivalence else None, "basis": _basis(difference)}
    claim["failure"] = note_text(difference) or "no test of a difference was asked for"
    if not difference.get("doubt"):
        # A trend must hold over deals as well as over people.
        over_hands = np.nan_to_num(difference.get("p_over_hands", 0))
        claim["p_unadjusted"] = np.maximum(difference.get("p", np.nan), over_hands)
        claim["p_difference"] = np.maximum(difference.get(p_column, np.nan), over_hands)
    if not equivalence.get("doubt"):
        claim["p_equivalence"] = equivalence.get(p_column, np.nan)
    return claim


def _basis(row: Row) -> str:
    on_same_hands = ", comparing the groups on the same hands" if row.get("test") == SAME_HANDS else ""
    return (_OVER_HANDS if "p_over_hands" in row else "") + on_same_hands


def effect_claim(question: str, row: Row) -> Row:
    """From a row with an `effect`, which may have `p_holm`, an `obstacle`, a `doubt`, a `failure` and a `basis`."""
    kept = ["measure", "effect", "test", "model", "decided_by", "group_a", "mean_a", "n_a", *_NUMBERS]
    kept += ["obstacle", "doubt", "caution"]
    claim = {"n_a": 0, "n_b": 0} | {name: row[name] for name in kept if name in row} | _UNTESTED
    claim |= {"question": question, "adjusted": question != PRIMARY or "p_holm" in row}
    claim |= {"basis": row.get("basis") or _basis(row), "failure": row.get("failure") or Failure.NO_SPREAD}
    if not any(map(row.get, ("obstacle", "doubt", "failure"))):
        claim["p_unadjusted"] = np.maximum(row.get("p", np.nan), row.get("p_over_hands", 0))
        claim["p_difference"] = np.maximum(claim["p_unadjusted"], row.get("p_holm", 0))
    return claim


def decide(claims: Iterable[Row], family: int | None = None) -> list[Row]:
    """The verdicts. Holm's method covers all claims that are not primary.

    Where only some of them are at hand, `family` is their whole number, and each is held to Holm's strictest level.
    """
    claims = [dict(claim) for claim in claims]
    firsts: dict[object, Row] = {}
    by_importance = sorted(claims, key=lambda claim: claim["question"] != PRIMARY)
    repeats = [(claim, first) for claim in by_importance if (first := firsts.setdefault(_numbers(claim), claim))]
    repeats = [(claim, first) for claim, first in repeats if first is not claim and claim["question"] != PRIMARY]
    for claim, first in repeats:
        claim["same_as"] = first.get("effect") or first["measure"]
    explored = [claim for claim in claims if claim["question"] != PRIMARY]
    for column, counted in (
        ("p_difference", [claim for claim in explored if "same_as" not in claim]),
        ("p_equivalence", explored),
    ):
        p = np.array([claim[column] for claim in counted], float)
        for claim, adjusted in zip(counted, holm(p) if family is None else np.minimum(p * family, 1)):
            claim[column] = adjusted
    for claim, first in repeats:  # one result has one verdict, under whatever name it comes
        claim |= {name: first[name] for name in ("p_difference", "adjusted")}
    return [claim | _verdict(claim) for claim in claims]


def _numbers(claim: Row) -> object:
    """What is the same for claims that are one test under two names, such as moves and moves over par."""
    if np.isnan(claim["p_unadjusted"]) or pd.isna(claim.get("statistic")) or not claim["statistic"]:
        return id(claim)
    if claim["test"] in (ANOVA, CONTRAST, SIMPLE_EFFECT):
        squared = claim["statistic"] ** (1 if claim["test"] == ANOVA else 2)
        return claim["measure"], f"{squared:.7g}", f"{claim['p_unadjusted']:.7g}"
    if "group_b" not in claim:
        return id(claim)
    return claim["group_a"], claim["group_b"], *(f"{claim[name]:.7g}" for name in ("estimate", "statistic"))


def _verdict(claim: Row) -> Row:
    p, p_name = claim["p_difference"], "the Holm-adjusted p" if claim["adjusted"] else "the unadjusted p"
    found: Row = {"within_bound": claim["p_equivalence"] < ALPHA, "p": p}
    found["caution"] = str(claim["caution"]) if claim.get("caution") else None
    if p < ALPHA:
        found["higher"] = _higher(claim) if "group_b" in claim else None
        return found | {"verdict": DIFFERS, "reason": f"{p_name} is under .05{claim['basis']}"}
    if found["within_bound"]:
        reason = f"{p_name} of the test of equivalence within ±{claim['bound']:g} is under .05{claim['basis']}"
        return found | {"verdict": EQUIVALENT, "p": claim["p_equivalence"], "reason": reason}
    if obstacle := claim.get("obstacle") or claim.get("doubt"):
        blank = dict.fromkeys([*_NUMBERS, "caution"])
        return found | blank | {"verdict": NOT_COMPARABLE, "reason": str(obstacle)}
    reason = claim["failure"] if np.isnan(p) else f"{p_name} is .05 or more{claim['basis']}"
    return found | {"verdict": UNDECIDED, "reason": str(reason)}


def _higher(claim: Row) -> str:
    estimate = get_test(claim["test"]).estimate
    if estimate == "ratio":
        first_is_higher = claim["estimate"] > 1
    elif estimate == "shift":  # with many ties the shift is 0, though the ranks differ
        first_is_higher = claim["effect_size"] > 0
    else:
        first_is_higher = claim["estimate"] > 0
    return str(claim["group_a"] if first_is_higher else claim["group_b"])


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    return table_of(list(rows), VERDICTS_TABLE)
