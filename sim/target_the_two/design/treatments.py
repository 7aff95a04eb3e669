"""What sets some participants apart: a group or a factor's level, a type of player, and a sitting."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from sim.study.design import MAX_PARTICIPANTS, Group
from sim.study.population import Population
from sim.support.settings import Settings
from sim.target_the_two.design.pay import GroupPay
from sim.target_the_two.design.phases import Deals, HandSeconds, checked_deals
from sim.target_the_two.design.texts import Text
from sim.target_the_two.game.rule_settings import RuleChanges

Chance = Annotated[float, Field(ge=0, lt=1)]
CELL_JOIN = ":"


class PlayerType(Settings):
    share: float = Field(gt=0, le=1)
    """The share of people who are of this type."""
    player: str | None = None
    """Their simulated player."""
    population: Population = {}
    """Their traits."""


class PhaseChange(Settings):
    """What a treatment has in place of a phase's own."""

    deals: Deals | None = None
    """The deals of this group in that phase."""
    rules: RuleChanges | None = None
    """Its rules there."""
    hand_seconds: HandSeconds | None = None
    """Its time limit for each hand there."""
    population: Population | None = None
    """Its traits there."""
    instructions: Text | None = None
    """What it is told there."""

    @field_validator("deals", mode="before")
    @classmethod
    def _read_deals(cls, deals: Any) -> Any:
        return None if deals is None else checked_deals(deals, [])


class Treatment(Settings):
    """A level of a factor."""

    player: str | None = None
    """Its simulated player."""
    population: Population = {}
    """Its traits."""
    instructions: Text | None = None
    """What it is told in a browser."""
    hand_seconds: HandSeconds | None = None
    """Its time limit for each hand."""
    types: dict[str, PlayerType] | None = Field(default=None, min_length=1, max_length=20)
    """Its own mix of kinds of player."""
    dropout: Chance | None = None
    """Its chance of leaving after each hand."""
    dropout_after_bad_hand: Chance | None = None
    """Its further chance of leaving after a bad hand."""
    phases: dict[str, PhaseChange] | None = None
    """By phase, what is different for it."""
    pay: GroupPay | None = None
    """Its own fee and rates."""


class TreatedGroup(Treatment, Group):  # type: ignore[misc]
    """A group: a treatment with a size. With factors it is one of their cells, and its own keys win over theirs."""


class Sittings(Settings):
    size: int = Field(ge=1, le=MAX_PARTICIPANTS)
    """How many people of a group sit together."""
    mixed: bool = False
    """If true, a sitting has that many of every group."""
    spread: dict[str, Annotated[float, Field(ge=0, le=10)]] = {}
    """By trait, the standard deviation of the effect that a sitting's people share."""
