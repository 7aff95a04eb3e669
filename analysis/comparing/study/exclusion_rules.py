"""Read a rule such as ``violation_rate > 0.2`` or ``moves beyond 3 SD``. It is never run as code."""

import operator
import re
from dataclasses import dataclass

from sim.support.errors import InputError, quoted

COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_WORDS = {"=": "==", "over": ">", "above": ">", "under": "<", "below": "<"}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_RULE = re.compile(
    r"\s*(?P<name>`[^`]+`|[^\W\d][\w.]*)(?:\s*(?P<sign>[<>!=]=|[<>=])|\s+(?P<word>over|above|under|below|beyond)\b)\s*"
    rf"(?:(?P<number>{_NUMBER})\s*(?P<unit>%|sds?|mads?)?|(?P<label>`[^`]+`|\"[^\"]+\"|'[^']+'|[^\W\d][\w.-]*))\s*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rule:
    """Whoever meets it is excluded."""

    text: str
    name: str  # a measure or a column
    sign: str  # one of COMPARISONS, or "beyond" for both sides
    value: float | str
    spread: str | None  # SD or MAD, where `value` counts those from the middle

    @staticmethod
    def of(text: str) -> "Rule":
        if found := _RULE.fullmatch(text):
            sign = (found["sign"] or found["word"]).lower()
            sign, unit = _WORDS.get(sign, sign), (found["unit"] or "").upper().rstrip("S")
            spread, is_equality = unit if unit in ("SD", "MAD") else None, sign in ("==", "!=")
            about = " ".join(text.split()), found["name"].strip("`"), sign
            if found["label"] and is_equality:
                return Rule(*about, found["label"].strip("`\"'"), None)
            if spread and not is_equality and (value := abs(float(found["number"]))):
                return Rule(*about, value, spread)
            if found["number"] and not spread and sign != "beyond":
                return Rule(*about, float(found["number"]) / (100 if unit else 1), None)
        raise InputError(
            f"The rule {quoted(text)} cannot be read. Write one condition in each rule, as in violation_rate > 0.2, "
            "language != it, moves beyond 3 SD or moves above 2.5 MAD."
        )
