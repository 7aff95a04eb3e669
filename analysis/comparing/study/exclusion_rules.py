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
_PLAIN_NAME = r"[^\W\d][\w.]*"
_RULE = re.compile(
    rf"\s*(?P<name>`[^`]+`|{_PLAIN_NAME})"
    r"(?:\s*(?P<sign>[<>!=]=|[<>=])|\s+(?P<word>over|above|under|below|beyond)\b)\s*"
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
    in_percent: bool = False  # `value` is then 80 for 80%. Only the column tells whether that means 80 or 0.8

    @property
    def names_a_value(self) -> bool:
        """Whether it has a label, or one exact number such as a student's. A limit is neither."""
        return self.sign in ("==", "!=")

    def with_label(self, label: str) -> "Rule":
        name = self.name if re.fullmatch(_PLAIN_NAME, self.name) else f"`{self.name}`"
        return Rule.of(f"{name} {self.sign} `{label}`")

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
        return Rule(tidy, name, sign, number, None, in_percent=unit == "%")


def _unreadable(text: str) -> InputError:
    return InputError(
        f"The rule {quoted(text)} cannot be read. Write one condition in each rule, as in violation_rate > 0.2, "
        "language != it, moves beyond 3 SD or moves above 2.5 MAD."
    )
