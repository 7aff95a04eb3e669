"""What sets some participants apart: a group or a factor's level, a type of player, and a sitting."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from sim.study.design import MAX_PARTICIPANTS, Group
from sim.study.population import Population
from sim.support.settings import Settings
from sim.target_the_two.design.pay import GroupPay
from sim.target_the_two.design.phases import Deals, checked_deals
from sim.target_the_two.design.texts import Text
from sim.target_the_two.game.rule_settings import RuleChanges

Chance = Annotated[float, Field(ge=0, lt=1)]
CELL_JOIN = ":"


class PlayerType(Settings):
    share: float = Field(gt=0, le=1)
    player: str | None = None
    population: Population = {}


class PhaseChange(Settings):
    """What a treatment has in place of a phase's own."""

    deals: Deals | None = None
    rules: RuleChanges | None = None
    population: Population | None = None
    instructions: Text | None = None

    @field_validator("deals", mode="before")
    @classmethod
    def _read_deals(cls, deals: Any) -> Any:
        return None if deals is None else checked_deals(deals, [])


class Treatment(Settings):
    """A level of a factor."""

    player: str | None = None
    population: Population = {}
    instructions: Text | None = None
    types: dict[str, PlayerType] | None = Field(default=None, min_length=1, max_length=20)
    dropout: Chance | None = None
    dropout_after_bad_hand: Chance | None = None
    phases: dict[str, PhaseChange] | None = None
    pay: GroupPay | None = None


class TreatedGroup(Treatment, Group):  # type: ignore[misc]
    """A group: a treatment with a size. With factors it is one of their cells, and its own keys win over theirs."""


class Sittings(Settings):
    size: int = Field(ge=1, le=MAX_PARTICIPANTS)  # from each group that sits in it
    mixed: bool = False  # all groups sit together
    spread: dict[str, Annotated[float, Field(ge=0, le=10)]] = {}  # of the shared effect, on each trait's scale
