"""The design of a Target The Two study: phases, deals, and how it is run in a browser."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sim.study.design import MAX_HANDS, Design, check_labels
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, quoted, suggest
from sim.support.settings import BadSetting, Keys, Settings
from sim.target_the_two.notation import parse_deal
from sim.target_the_two.players import BASELINES
from sim.target_the_two.rules import Rules
from sim.target_the_two.traits import TRAITS

POOLS = ("random", "two_routes", "favour_422", "favour_442")
LANGUAGES = ("en", "it")
ACTIONS_FOR_A_MOVE = 10
Deals = str | list[str]


class RuleSettings(Settings):
    """The rules that a design or a log may set."""

    first: Literal["color", "number"] = "color"

    @property
    def value(self) -> Rules:
        return Rules(**self.model_dump())


class Phase(Settings):
    name: str
    hands: int | None = Field(default=None, ge=1, le=MAX_HANDS)
    deals: Deals | dict[str, Deals] = "random"
    same_for_all: bool = True

    @field_validator("deals", mode="before")
    @classmethod
    def _read_deals(cls, deals: Any) -> Any:
        if isinstance(deals, dict):
            return {group: _checked_deals(listed, [group]) for group, listed in deals.items()}
        return _checked_deals(deals, [])

    @model_validator(mode="after")
    def _check_length(self) -> Self:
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
        return self.hands or len(next(iter(self.deals.values())) if isinstance(self.deals, dict) else self.deals)


def _checked_deals(deals: Any, keys: Keys) -> Deals:
    if not isinstance(deals, list) or not deals:
        if deals not in POOLS:
            raise BadSetting(keys, f"{quoted(deals)} is no list of deals and no pool. {suggest(deals, POOLS)}")
        return deals
    parsed = []
    for index, deal in enumerate(deals):
        try:
            parsed.append(parse_deal(str(deal)))
        except ValueError as error:
            raise BadSetting([*keys, index], f"{quoted(deal)} is not a deal. {error}") from None
    return parsed


class Web(Settings):
    assignment: Literal["choice", "random"] = "choice"
    language: Literal["en", "it"] = "en"
    consent: str | dict[str, str] | None = None


class TargetTheTwoDesign(Design):
    TRAITS = TRAITS
    PLAYERS = ("human", *BASELINES)

    rules: RuleSettings = RuleSettings()
    max_moves: int = Field(default=40, ge=1, le=1_000)
    deal_seed: int = Field(default=1, ge=0, lt=2**63)
    phases: list[Phase] = Field(min_length=1)
    web: Web = Web()

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        names = [phase.name for phase in self.phases]
        check_labels({name: ["phases", index, "name"] for index, name in enumerate(names)})
        for index, phase in enumerate(self.phases):
            if phase.name in names[:index]:
                raise BadSetting(["phases", index, "name"], f"{quoted(phase.name)} is used twice. Rename one.")
            if isinstance(phase.deals, dict) and set(phase.deals) != set(self.groups):
                message = f"deals are given for {', '.join(phase.deals)}. Give them for {', '.join(self.groups)}."
                raise BadSetting(["phases", index, "deals"], message)
        if self.hands_each > MAX_HANDS:
            raise BadSetting(["phases"], f"{self.hands_each:,} hands in all. Use at most {MAX_HANDS:,}.")
        texts: dict[tuple[str, ...], Any] = {("web", "consent"): self.web.consent}
        texts |= {("groups", name, "instructions"): group.instructions for name, group in self.groups.items()}
        for keys, text in texts.items():
            if isinstance(text, dict) and (not text or set(text) - set(LANGUAGES)):
                raise BadSetting(keys, f"{quoted(list(text))} are not languages. Use {' or '.join(LANGUAGES)}.")
        return self

    @property
    def hands_each(self) -> int:
        return sum(phase.length for phase in self.phases)

    @property
    def max_actions(self) -> int:
        """Ends the hand of a player who only ever peeks or slips."""
        return ACTIONS_FOR_A_MOVE * self.max_moves

    @property
    def hand_phases(self) -> list[str]:
        return [phase.name for phase in self.phases for _ in range(phase.length)]

    @property
    def phase_names(self) -> list[str]:
        return [phase.name for phase in self.phases]

    def compared_phases(self, phase: str | None = None) -> list[Phase]:
        names = phases_to_compare(self.phase_names, phase, "design")
        return [part for part in self.phases if part.name in names]

    @property
    def hands_compared(self) -> int:
        return sum(phase.length for phase in self.compared_phases())

    def deals_differ(self, groups: Sequence[str], phase: str | None = None) -> bool:
        return any(part.deals_of(g) != part.deals_of(groups[0]) for part in self.compared_phases(phase) for g in groups)

    def with_compared_phases(self, phase: str | None = None, **changes: Any) -> Self:
        names = [part.name for part in self.compared_phases(phase)]
        return self.changed({("phases", name, key): value for name in names for key, value in changes.items()})

    def with_hands(self, hands: int, phase: str | None = None) -> Self:
        """Listed deals are cut short or repeated. Several compared phases share the hands in proportion."""
        phases, changes = self.compared_phases(phase), dict[tuple[str, ...], Any]()
        for part, length in zip(phases, _shared_out(hands, phases)):
            deals = {group: _resized(part.deals_of(group), length) for group in self.groups}
            changes["phases", part.name, "deals"] = (
                deals if isinstance(part.deals, dict) else next(iter(deals.values()))
            )
            changes["phases", part.name, "hands"] = length
        return self.changed(changes)


def _resized(deals: Deals, hands: int) -> Deals:
    return deals if isinstance(deals, str) else list(islice(cycle(deals), hands))


def _shared_out(hands: int, phases: list[Phase]) -> list[int]:
    """At least one hand for each phase, and each further hand for the phase that is furthest behind its share."""
    if hands < len(phases):
        raise InputError(
            f"No phase is named test, so {len(phases)} phases are compared together, and {hands} hands are too few for "
            f"them. Give more hands, or name the phase to compare with {option('--phase')}."
        )
    lengths = [1] * len(phases)
    for _ in range(hands - len(phases)):
        behind = [(length + 0.5) / phase.length for length, phase in zip(lengths, phases)]
        lengths[behind.index(min(behind))] += 1
    return lengths


DESIGN = TargetTheTwoDesign
