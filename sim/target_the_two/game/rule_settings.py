"""The rules as a design, a log or a caller gives them."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import field_validator

from sim.support.errors import quoted
from sim.support.settings import Settings
from sim.target_the_two.game.notation import parse_card
from sim.target_the_two.game.rules import STANDARD, Rules


class RuleChanges(Settings):
    """A rule that is not given stays as it was."""

    goal: str | None = None
    """The card that must reach Target; `2H` by default."""
    first: Literal["color", "number"] | None = None
    """The place that moves first; `color` by default."""
    swap: bool | None = None
    """If true, Color needs Target's number, and Number its colour."""
    open: bool | None = None
    """If true, all six cards are in sight."""

    @field_validator("goal")
    @classmethod
    def _read_card(cls, goal: str | None) -> str | None:
        try:
            return goal if goal is None else parse_card(goal)
        except ValueError as error:
            raise ValueError(f"{quoted(goal)} is not a card. {error}") from None

    def applied_to(self, rules: Rules) -> Rules:
        return replace(rules, **self.model_dump(exclude_none=True))


class RuleSettings(RuleChanges):
    """The rules of a whole study."""

    first: Literal["color", "number"] = "color"

    @property
    def value(self) -> Rules:
        return self.applied_to(STANDARD)


def given_rules(**given: Any) -> Rules:
    """From a caller's arguments, with an error that names the one at fault."""
    return RuleSettings.checked(given, "rules").value
