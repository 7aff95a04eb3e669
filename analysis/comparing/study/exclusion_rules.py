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
        found = _RULE.fullmatch(text)
        if not found:
            raise _unreadable(text)
        tidy, name = " ".join(text.split()), found["name"].strip("`")
        sign = (found["sign"] or found["word"]).lower()
        sign = _WORDS.get(sign, sign)
        unit = (found["unit"] or "").upper().rstrip("S")  # "%", "SD", "MAD" or none
        is_equality = sign in ("==", "!=")

        if found["label"]:
            if not is_equality:
                raise _unreadable(text)
            return Rule(tidy, name, sign, found["label"].strip("`\"'"), None)
        number = float(found["number"])
        if unit in ("SD", "MAD"):
            if is_equality or number == 0:
                raise _unreadable(text)
            return Rule(tidy, name, sign, abs(number), unit)
        if sign == "beyond":
            raise _unreadable(text)
        return Rule(tidy, name, sign, number / 100 if unit == "%" else number, None)


def _unreadable(text: str) -> InputError:
    return InputError(
        f"The rule {quoted(text)} cannot be read. Write one condition in each rule, as in violation_rate > 0.2, "
        "language != it, moves beyond 3 SD or moves above 2.5 MAD."
    )
