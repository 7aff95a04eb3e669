"""The questions of a comprehension quiz and of a questionnaire, and which answers they take."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from sim.support.settings import BadSetting, Settings
from sim.target_the_two.design.texts import Text, in_language

LONGEST_ANSWER, MOST_CHOICES = 2_000, 30
_KEYS_OF_KIND = {
    "choice": ("choices",),
    "scale": ("low", "high", "labels"),
    "number": ("low", "high", "whole"),
    "text": (),
}


def is_choice(answer: Any, choices: list[Text]) -> bool:
    """Choices are numbered from 1."""
    return type(answer) is int and 1 <= answer <= len(choices)


class Asked(Settings):
    name: str
    """The name of its column in the file of people."""
    text: Text
    """The question."""
    groups: list[str] | None = Field(default=None, min_length=1)
    """The groups that get it; by default, all."""


class QuizQuestion(Asked):
    choices: list[Text] = Field(min_length=2, max_length=MOST_CHOICES)
    """The answers to choose from."""
    answer: int
    """The right one, counted from 1."""

    @model_validator(mode="after")
    def _check_answer(self) -> Self:
        if not is_choice(self.answer, self.choices):
            message = f"there is no choice {self.answer}. Give the number of the right one, 1 to {len(self.choices)}."
            raise BadSetting(["answer"], message)
        return self

    def takes(self, answer: Any) -> bool:
        return is_choice(answer, self.choices)


class Question(Asked):
    kind: Literal["choice", "scale", "number", "text"]
    """`choice`, `scale` (up to 11 points), `number`, or `text` (up to 2,000 characters)."""
    choices: list[Text] | None = Field(default=None, min_length=2, max_length=MOST_CHOICES)
    """For a choice. The export has the chosen text in `web.language`."""
    low: float | None = None
    """The lowest point of a scale, or the least number."""
    high: float | None = None
    """The highest point of a scale, or the greatest number."""
    labels: list[Text] | None = Field(default=None, min_length=2, max_length=2)
    """The words at the two ends of a scale."""
    whole: bool | None = None
    """If true, a number must be whole."""
    optional: bool = False
    """If true, it may be left unanswered."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        for key in ("choices", "low", "high", "labels", "whole"):
            if getattr(self, key) is not None and key not in _KEYS_OF_KIND[self.kind]:
                raise BadSetting([key], f"a {self.kind} question has no such key. Remove it, or change the kind.")
        for key in {"choice": ("choices",), "scale": ("low", "high")}.get(self.kind, ()):
            if getattr(self, key) is None:
                raise BadSetting([key], f"a {self.kind} question needs this key. Add it.")
        if self.low is not None and self.high is not None:
            if self.low >= self.high:
                raise BadSetting(["high"], f"{self.high:g} is not above low. Raise it.")
            if self.kind == "scale" and (self.low % 1 or self.high % 1 or self.high - self.low > 10):
                raise BadSetting(["high"], 'a scale has 2 to 11 whole points. For more, use kind = "number".')
        return self

    def takes(self, answer: Any) -> bool:
        if answer is None:
            return self.optional
        if self.choices:
            return is_choice(answer, self.choices)
        if self.kind == "text":
            return isinstance(answer, str) and 0 < len(answer.strip()) <= LONGEST_ANSWER
        if type(answer) not in (int, float) or not abs(answer) < 1e15:
            return False
        if answer % 1 and (self.whole or self.kind == "scale"):
            return False
        return (self.low is None or answer >= self.low) and (self.high is None or answer <= self.high)

    def value(self, answer: Any, language: str) -> Any:
        """As it is exported: a choice is its text in the study's main language, whichever was read."""
        if answer is not None and self.choices:
            return in_language(self.choices[answer - 1], language)
        # Half of an emoji, or a NUL, could not be written to a file.
        return answer.encode(errors="replace").decode().replace("\0", "").strip() if isinstance(answer, str) else answer
