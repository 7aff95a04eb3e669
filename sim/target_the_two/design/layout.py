"""The keys of a Target The Two study, and what they come to for each group: its phases, players and populations."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import product
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sim.study.design import Design
from sim.study.population import Population
from sim.support.errors import suggest
from sim.support.settings import BadSetting, Keys, Settings
from sim.target_the_two.design.pay import GroupPay, Pay, Rates
from sim.target_the_two.design.phases import Dealing, HandSeconds, Phase, Stage, phase_orders
from sim.target_the_two.design.questions import Question, QuizQuestion
from sim.target_the_two.design.treatments import (
    CELL_JOIN,
    Chance,
    PhaseChange,
    PlayerType,
    Sittings,
    TreatedGroup,
    Treatment,
)
from sim.target_the_two.design.web_settings import Web
from sim.target_the_two.game.rule_settings import RuleSettings
from sim.target_the_two.game.rules import Rules
from sim.target_the_two.players.baselines import BASELINES
from sim.target_the_two.players.traits import LACKING, OF_HASTE, TRAITS

ACTIONS_FOR_A_MOVE = 10
MOST_GROUPS, MOST_QUESTIONS = 50, 100


class StudyLayout(Design):
    TRAITS = TRAITS
    PLAYERS = (*LACKING, *BASELINES)
    CUTS_HANDS: ClassVar[bool] = True  # whether the simulator ends a hand at its limit

    rules: RuleSettings = RuleSettings()
    groups: dict[str, TreatedGroup] = Field(min_length=1, max_length=MOST_GROUPS)  # type: ignore[assignment]
    players: Literal[1, 2] = 1
    """2 for pairs, in which one person plays Color and another Number. `participants` still counts people."""
    max_moves: int = Field(default=40, ge=1, le=1_000)
    """A hand ends unfinished after this many moves, or ten times as many actions."""
    hand_seconds: HandSeconds | None = None
    """A time limit for each hand, from its deal. An action that would come later is not made, and the hand ends
    unfinished. A group, a level or a phase can have its own."""
    deal_seed: int = Field(default=1, ge=0, lt=2**63)
    """It fixes the deals that people share, which do not change with the simulation's seed."""
    phases: list[Phase] = Field(min_length=1)
    """The parts of the study, in order."""
    player: str = "human"
    """`human`, `routine`, or one without times: `optimal`, `random`, `route_422` or `route_442`."""
    types: dict[str, PlayerType] | None = Field(default=None, min_length=1, max_length=20)
    """Kinds of player that are mixed within each group. The log gets the column `player_type`."""
    dropout: Chance | None = None
    """The chance of leaving after each hand."""
    dropout_after_bad_hand: Chance | None = None
    """A further chance of leaving after a bad hand."""
    bad_hand: float | None = Field(default=None, gt=0)
    """How many moves beyond par make a hand bad; 3 by default. An unsolved hand is always bad."""
    factors: dict[str, dict[str, Treatment]] | None = Field(default=None, min_length=1)
    """In place of `groups`: a table for each factor and level. Each cell becomes a group, such as `narrow:time`."""
    counterbalance: list[str | list[str]] | None = None
    """Phases that take each other's places in a Williams square. A nested list moves as one."""
    sittings: Sittings | None = None
    """People who sit together. The log gets the column `sitting`."""
    web: Web = Web()
    """How the study runs in a browser."""
    pay: Pay | None = None
    """What the study pays."""
    quiz: list[QuizQuestion] | None = Field(default=None, min_length=1, max_length=MOST_QUESTIONS)
    """Questions on the instructions, which come before play."""
    questionnaire: list[Question] | None = Field(default=None, min_length=1, max_length=MOST_QUESTIONS)
    """Questions that come after play."""

    @classmethod
    def migrated(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        """A design that was stored as format 2 and names no player had the routine one."""
        return ({"player": "routine"} if data.get("format") == 2 else {}) | super().migrated(data)

    @property
    def simulated_players(self) -> list[str]:
        return list(dict.fromkeys(str(kind.player) for group in self.groups for kind in self.types_of(group).values()))

    @model_validator(mode="before")
    @classmethod
    def _fill_groups(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(groups := data.get("groups", {}), dict):
            return data
        factors = data.get("factors")
        if factors and isinstance(factors, dict) and all(isinstance(one, dict) and one for one in factors.values()):
            return data | {"groups": _cells(factors, groups)}
        return data

    def parts(self) -> Iterator[tuple[Keys, Settings]]:
        parts = list(super().parts())
        parts += [(["phases", index], phase) for index, phase in enumerate(self.phases)]
        for name, levels in (self.factors or {}).items():
            parts += [(["factors", name, level], treatment) for level, treatment in levels.items()]
        for keys, part in parts:
            yield keys, part
            for key in ("types", "phases"):
                if isinstance(tables := getattr(part, key, None), dict):
                    yield from (([*keys, key, name], table) for name, table in tables.items())

    def levels(self, group: str) -> dict[str, str]:
        """A cell's level of each factor."""
        return dict(zip(self.factors or (), group.split(CELL_JOIN)))

    def treatments(self, group: str) -> list[tuple[Keys, Treatment]]:
        """Those of a cell's levels and then the group's own, each with its keys."""
        factors, found = self.factors or {}, list[tuple[Keys, Treatment]]()
        found += [(["factors", name, level], factors[name][level]) for name, level in self.levels(group).items()]
        return [*found, (["groups", group], self.groups[group])]

    def setting(self, group: str, key: str) -> Any:
        """The group's own value, or else that of one of its levels, or else the design's."""
        tables = [self, *(treatment for _, treatment in self.treatments(group))]
        return _last([getattr(table, key, None) for table in tables])

    def types_of(self, group: str) -> dict[str, PlayerType]:
        """Each with its player. A group without types is of one, which has no name."""
        player = self.setting(group, "player")
        types = self.setting(group, "types") or {"": PlayerType(share=1)}
        return {name: kind.model_copy(update={"player": kind.player or player}) for name, kind in types.items()}

    def changes(self, group: str, phase: str) -> list[PhaseChange]:
        by_phase = [treatment.phases or {} for _, treatment in self.treatments(group)]
        return [changes[phase] for changes in by_phase if phase in changes]

    def layers(self, group: str, kind: PlayerType | None = None, phase: Phase | None = None) -> list[Population]:
        tables: list[Any] = [self, *(treatment for _, treatment in self.treatments(group)), kind, phase]
        tables += self.changes(group, phase.name) if phase else []
        return [table.population for table in tables if table is not None and table.population]

    def _pay_of(self, group: str) -> list[GroupPay]:
        return [table for table in [self.pay, *(treatment.pay for _, treatment in self.treatments(group))] if table]

    def fee(self, group: str) -> Decimal:
        return Decimal(_last([table.fee for table in self._pay_of(group)]) or 0)

    def questions(self, table: str, group: str) -> list[Any]:
        """Those of the ``quiz`` or the ``questionnaire`` that a group is asked."""
        return [asked for asked in getattr(self, table) or () if asked.groups is None or group in asked.groups]

    def source(self, phase: Phase) -> Phase:
        """The phase whose deals this one has."""
        return self.phases[self.phase_names.index(phase.repeats)] if phase.repeats else phase

    def stages(self, group: str) -> list[Stage]:
        """In the order of the file."""
        stages: dict[str, Stage] = {}
        for number, phase in enumerate(self.phases):
            changes, rules = self.changes(group, phase.name), self.rules.value
            for changed in filter(None, [phase.rules, *(change.rules for change in changes)]):
                rules = changed.applied_to(rules)
            if phase.repeats:
                dealing = stages[phase.repeats].dealing
            else:
                deals = _last([phase.deals_of(group), *(change.deals for change in changes)])
                dealing = Dealing(deals, phase.length, phase.same_for_all, rules, number)
            instructions = _last([phase.instructions, *(change.instructions for change in changes)])
            rates = Rates() if phase.practice else Rates.of([*self._pay_of(group), phase.pay])
            conditions, practice = phase.conditions or {}, bool(phase.practice)
            seconds = self._hand_seconds(group, phase)
            stages[phase.name] = Stage(phase.name, dealing, rules, instructions, conditions, practice, rates, seconds)
        return list(stages.values())

    def _hand_seconds(self, group: str, phase: Phase) -> float | None:
        """The most particular limit holds. The checks refuse a design in which a group and a phase both claim that."""
        in_phase = [change.hand_seconds for change in self.changes(group, phase.name)]
        return _last([self.web.hand_seconds, self.setting(group, "hand_seconds"), phase.hand_seconds, *in_phase])

    def seconds_by_phase(self, group: str) -> list[float | None]:
        """The limit for a hand in each phase, in the order of the file."""
        return [self._hand_seconds(group, phase) for phase in self.phases]

    @property
    def limits_hands(self) -> bool:
        return any(any(self.seconds_by_phase(group)) for group in self.groups)

    @property
    def limits_differ(self) -> bool:
        return len({tuple(self.seconds_by_phase(group)) for group in self.groups}) > 1

    @property
    def not_simulated(self) -> list[str]:
        ending_play = ("quiz_attempts", "wait_minutes", "partner_seconds")
        return [f"web.{key}" for key in ending_play if getattr(self.web, key)]

    def without_limits(self) -> Self:
        """The same study with no limit on the time of a hand, or on that of the whole."""
        keys = [[*keys, "hand_seconds"] for keys, part in self.parts() if getattr(part, "hand_seconds", None)]
        keys += [["web", "hand_seconds"], ["web", "study_minutes"]]
        return self.changed({self._named(own): None for own in keys})

    def _named(self, keys: Keys) -> tuple[str, ...]:
        """Keys as `changed` takes them, with a phase's name in place of its number."""
        return tuple(self.phase_names[key] if isinstance(key, int) else key for key in keys)

    @property
    def variants(self) -> list[Rules]:
        """Every set of rules that someone plays under."""
        return sorted({stage.rules for group in self.groups for stage in self.stages(group)})

    @property
    def blocks(self) -> list[list[str]]:
        """The phases that are counterbalanced, with those that move as one together."""
        return [[block] if isinstance(block, str) else block for block in self.counterbalance or ()]

    @property
    def orders(self) -> list[list[int]]:
        """A group's members take these orders of the phases in turn."""
        return phase_orders(self.phase_names, self.blocks)

    @property
    def phase_names(self) -> list[str]:
        return [phase.name for phase in self.phases]

    @property
    def hands_each(self) -> int:
        return sum(self.source(phase).length for phase in self.phases)

    @property
    def max_actions(self) -> int:
        """Ends the hand of a player who only ever peeks or slips."""
        return ACTIONS_FOR_A_MOVE * self.max_moves

    @property
    def loses_people(self) -> bool:
        return any(self.setting(group, key) for group in self.groups for key in ("dropout", "dropout_after_bad_hand"))

    @property
    def in_pairs(self) -> bool:
        return self.players == 2

    @property
    def changes_partners(self) -> bool:
        return any(phase.new_partners for phase in self.phases)

    @property
    def is_even(self) -> bool:
        rules = [[stage.rules for stage in self.stages(group)] for group in self.groups]
        is_uneven = self.loses_people or self.counterbalance or self.sittings or self.changes_partners
        return not is_uneven and all(own == rules[0] for own in rules)

    @property
    def period(self) -> int:
        return math.lcm(
            self.players * len(self.orders),
            8 if self.changes_partners else 1,
            self.sittings.size if self.sittings else 1,
        )

    @property
    def trait_names(self) -> list[str]:
        players = {kind.player for group in self.groups for kind in self.types_of(group).values()} & set(LACKING)
        named = set(self.sittings.spread if self.sittings else ())
        for _, part in self.parts():
            named.update(getattr(part, "population", None) or ())
        in_use = [name for name in TRAITS if name in named or name not in OF_HASTE]
        return [name for name in in_use if any(name not in LACKING[str(player)] for player in players)]


def _last(values: list[Any]) -> Any:
    return next((value for value in reversed(values) if value is not None), None)


def _cells(factors: dict[str, dict[str, Any]], groups: dict[str, Any]) -> dict[str, Any]:
    """A group for each combination of levels, with whatever `groups` says of it."""
    cells = []
    for levels in product(*factors.values()):
        cells.append(CELL_JOIN.join(map(str, levels)))
        if len(cells) > MOST_GROUPS:
            raise BadSetting(["factors"], f"they make over {MOST_GROUPS} cells. Use fewer factors or levels.")
    for name in (name for name in groups if name not in cells):
        message = (
            f"with factors, a group is one of their cells; make any other a factor's level. {suggest(name, cells)}"
        )
        raise BadSetting(["groups", name], message)
    return {cell: groups.get(cell, {}) for cell in cells}
