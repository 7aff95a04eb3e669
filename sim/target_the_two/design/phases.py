"""The phases of a design: as they are written, as one group plays them, and the orders in which they come."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from sim.study.design import MAX_HANDS
from sim.study.population import Population
from sim.support.errors import quoted, suggest
from sim.support.settings import BadSetting, Keys, Settings
from sim.target_the_two.design.pay import HandPay, Rates
from sim.target_the_two.design.texts import Text
from sim.target_the_two.game.notation import parse_deal
from sim.target_the_two.game.rule_settings import RuleChanges
from sim.target_the_two.game.rules import Rules

LEADING_POOLS = ("leads_422", "leads_442")
POOLS = ("random", "two_routes", "favour_422", "favour_442", *LEADING_POOLS)
Deals = str | list[str]
HandSeconds = Annotated[float, Field(ge=1, le=86_400)]


def checked_deals(deals: Any, keys: Keys) -> Deals:
    if not isinstance(deals, list) or not deals:
        if deals not in POOLS:
            raise BadSetting(keys, f"{quoted(deals)} is no list of deals and no pool. {suggest(deals, POOLS)}")
        return deals
    parsed = []
    for index, deal in enumerate(deals):
        try:
            parsed.append(parse_deal(str(deal), goal=None))  # the design checks them against its goals
        except ValueError as error:
            raise BadSetting([*keys, index], f"{quoted(deal)} is not a deal. {error}") from None
    return parsed


class Phase(Settings):
    name: str
    """Its label in the log. An analysis compares the phase `test`, if there is one."""
    hands: int | None = Field(default=None, ge=1, le=MAX_HANDS)
    """How many hands it has. A list of deals says that itself."""
    deals: Deals | dict[str, Deals] = "random"
    """A list; a pool (`random`, `two_routes`, `favour_422`, `favour_442`, `leads_422`, `leads_442`); or these
    by group."""
    same_for_all: bool = True
    """If false, each participant gets deals of their own, or the list in an order of their own."""
    repeats: str | None = None
    """An earlier phase, whose very deals come again."""
    new_partners: float | None = Field(default=None, gt=0, le=1)
    """In pairs, the share who get new partners at its start. Two pairs exchange their Numbers."""
    hand_seconds: HandSeconds | None = None
    """The time limit for each hand of this phase."""
    rules: RuleChanges | None = None
    """The rules that change in this phase."""
    population: Population | None = None
    """The traits in this phase. Each person keeps their rank in each trait."""
    instructions: Text | None = None
    """What a browser shows before this phase."""
    conditions: dict[str, str] | None = None
    """Labels that become columns of the log, for conditions within people."""
    practice: bool | None = None
    """If true, a browser announces the phase as practice, and it earns nothing."""
    pay: HandPay | None = None
    """The rates of pay in this phase."""

    @field_validator("deals", mode="before")
    @classmethod
    def _read_deals(cls, deals: Any) -> Any:
        if isinstance(deals, dict):
            return {group: checked_deals(listed, [group]) for group, listed in deals.items()}
        return checked_deals(deals, [])

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.repeats is not None:
            if self.hands or self.deals != "random" or not self.same_for_all:
                raise BadSetting(["repeats"], "the hands and deals are those of that phase. Remove this one's own.")
            return self
        choices = list(self.deals.values()) if isinstance(self.deals, dict) else [self.deals]
        lengths = {len(deals) if isinstance(deals, list) else self.hands for deals in choices}
        if None in lengths:
            raise BadSetting(["hands"], "this key is missing. Say how many hands the phase has.")
        if len(lengths | ({self.hands} if self.hands else set())) != 1:
            raise BadSetting(["deals"], "the lists of deals and `hands` differ in length. Make them equal.")
        return self

    def deals_of(self, group: str) -> Deals:
        return self.deals[group] if isinstance(self.deals, dict) else self.deals

    @property
    def length(self) -> int:
        """Of a phase that repeats no other."""
        return self.hands or len(next(iter(self.deals.values())) if isinstance(self.deals, dict) else self.deals)


@dataclass(frozen=True)
class Dealing:
    """How a phase's deals are found. Equal values give equal deals."""

    deals: Deals
    hands: int
    same_for_all: bool
    rules: Rules  # under which a pool is defined
    stream: int


@dataclass(frozen=True)
class Stage:
    """A phase as one group plays it."""

    name: str
    dealing: Dealing
    rules: Rules
    instructions: Text | None
    conditions: dict[str, str]
    practice: bool
    rates: Rates
    hand_seconds: float | None


def balanced_orders(count: int) -> list[list[int]]:
    """Williams's square: each block comes in each place, and straight after each other block, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) % count for place in range(count)]
    orders = [[(block + step) % count for block in first] for step in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 else orders


def phase_orders(names: Sequence[str], blocks: Sequence[Sequence[str]]) -> list[list[int]]:
    """Each order of the phases, as their indices. The `blocks` take each other's places, and the rest stay."""
    if not blocks:
        return [list(range(len(names)))]
    moved = sorted([names.index(name) for name in block] for block in blocks)
    orders = []
    for order in balanced_orders(len(moved)):
        instead: dict[int, list[int]] = {index: [] for block in moved for index in block}
        instead |= {place[0]: moved[block] for place, block in zip(moved, order)}
        orders.append([phase for index in range(len(names)) for phase in instead.get(index, [index])])
    return orders
