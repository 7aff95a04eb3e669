"""A study: its groups, their sizes and their populations. Each game adds its own keys."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field, model_validator

from sim.study.population import Population, Trait, check_population, draw_traits
from sim.support.errors import InputError, quoted, require_whole, suggest
from sim.support.settings import BadSetting, Keys, Settings

if TYPE_CHECKING:
    import numpy as np

DEFAULT_GAME = "target_the_two"
MAX_PARTICIPANTS = 10_000_000
MAX_HANDS = 2_000
_MAY_BE_ABSENT = ("population", "rules", "phases", "conditions", "sittings", "spread", "pay")  # `changed` makes these


class Group(Settings):
    participants: int | None = Field(default=None, ge=1, le=MAX_PARTICIPANTS)
    """How many people this group has, if not as many as the others."""
    player: str = "human"
    """The simulated player of this group."""
    population: Population = {}
    """This group's traits, where they depart from the study's."""
    instructions: str | dict[str, str] | None = None
    """What this group is told in a browser."""


class Design(Settings):
    """A study: who plays, in which groups, and what they are dealt. `sim.load_design` returns one.

    Attributes
    ----------
    groups, participants, population, rules
        The keys of the design file; docs/reference/design-keys.md lists them all.

    Examples
    --------
    >>> sim.load_design("luiss").sizes
    {'red': 30, 'blue': 30}
    """

    TRAITS: ClassVar[Mapping[str, Trait]]
    PLAYERS: ClassVar[tuple[str, ...]]

    game: str = DEFAULT_GAME
    """`target_the_two` or `patterns`."""
    name: str = "study"
    """By default, the file's name."""
    description: str = ""
    """What the design assumes, in a sentence."""
    participants: int = Field(default=30, ge=1, le=MAX_PARTICIPANTS)
    """How many people each group has."""
    rules: Settings
    """The rules of the whole study."""
    population: Population = {}
    """The players' traits by name, each as a median or as a table."""
    groups: dict[str, Group] = Field(min_length=1, max_length=50)
    """A table for each group, by its name. It may be empty."""

    @classmethod
    def migrated(cls, data: Mapping[str, Any]) -> dict[str, Any]:
        """A stored design of format 1 or 2, with today's keys."""
        return {key: value for key, value in data.items() if key != "format" or value not in (1, 2)}

    @classmethod
    def checked(cls, data: Mapping[str, Any], name: str, text: str = "") -> Self:
        return super().checked(cls.migrated(data), name, text)

    @property
    def simulated_players(self) -> list[str]:
        """Those that the simulator lets play."""
        return list(dict.fromkeys(group.player for group in self.groups.values()))

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        check_labels({name: ["groups", name] for name in self.groups})
        for keys, part in self.parts():
            population, player = getattr(part, "population", None) or {}, getattr(part, "player", None)
            check_population(population, self.TRAITS, [*keys, "population"])
            if player is not None and player not in self.PLAYERS:
                raise BadSetting([*keys, "player"], f"unknown player {quoted(player)}. {suggest(player, self.PLAYERS)}")
        return self

    def parts(self) -> Iterator[tuple[Keys, Settings]]:
        """Each table that may set a population or a player, with its keys."""
        yield [], self
        for name, group in self.groups.items():
            yield ["groups", name], group

    @property
    def in_pairs(self) -> bool:
        """Whether two people play Target The Two together."""
        return False

    @property
    def is_even(self) -> bool:
        """Whether all are meant to play every hand, in one order, under the same rules, and independently.

        A limit on time may still take some hands away.
        """
        return True

    @property
    def limits_hands(self) -> bool:
        """Whether any hand has a time limit."""
        return False

    @property
    def limits_differ(self) -> bool:
        """Whether some group has another time limit for a hand than the others have."""
        return False

    @property
    def not_simulated(self) -> list[str]:
        """The design's keys that can end someone's game in a browser, and that no simulated player meets."""
        return []

    @property
    def shares_its_deals(self) -> bool:
        """Whether all members of a group are dealt alike."""
        return all(phase.same_for_all for phase in getattr(self, "phases", ()))

    @property
    def period(self) -> int:
        """After this many members of a group, both a new sitting and the first order of phases begin."""
        return 1

    @property
    def trait_names(self) -> list[str]:
        """Those of `TRAITS` that the design's players have."""
        return list(self.TRAITS)

    def layers(self, group: str) -> list[Population]:
        """The populations that a group's traits follow, the most general first."""
        return [self.population, self.groups[group].population]

    @property
    @abstractmethod
    def hands_each(self) -> int:
        """How many hands one participant plays."""

    @property
    def phase_names(self) -> list[str]:
        return []

    @property
    def hands_compared(self) -> int:
        return self.hands_each

    @abstractmethod
    def with_hands(self, hands: int, phase: str | None = None) -> Self:
        """The same study with this many compared hands. `phase` is as for `phases_to_compare`."""

    def deals_differ(self, groups: Sequence[str], phase: str | None = None) -> bool:
        """Whether `groups` are dealt differently in the compared hands."""
        return False

    def batches(self, size: int) -> list[dict[str, range]]:
        """The whole cohort, in log order, as arguments for `sim.games.play` of at most `size` members a group."""
        return [
            {group: range(first, min(first + size, total))}
            for group, total in self.sizes.items()
            for first in range(0, total, size)
        ]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: group.participants or self.participants for name, group in self.groups.items()}

    def with_participants(self, participants: int | None) -> Self:
        if participants is None:
            return self
        size = require_whole("The number of participants", participants, 1, MAX_PARTICIPANTS)
        unset = {("groups", name, "participants"): None for name in self.groups}
        return self.changed({("participants",): size, **unset})

    def changed(self, changes: Mapping[Any, Any]) -> Self:
        """Make a copy with some keys set.

        Parameters
        ----------
        changes : dict
            Values by dotted key. A key may be a tuple of its parts, for names that hold a dot.

        Returns
        -------
        Design
            The copy, checked as a design file is.

        Examples
        --------
        >>> careful = sim.load_design("null").changed({"groups.blue.population.slips": 0.05})
        >>> careful.groups["blue"].population["slips"].median
        0.05
        """
        data = self.model_dump(exclude_none=True)
        for key, value in changes.items():
            keys, table = tuple(key.split(".")) if isinstance(key, str) else key, data
            for depth in range(len(keys) - 1):
                table = _descend(table, keys, depth)
            value = value.item() if hasattr(value, "item") else value
            if not isinstance(table, dict):
                raise InputError(f"{'.'.join(keys)} is not a key of a design. Name a single setting.")
            if keys[-2:-1] == ("population",) and not isinstance(value, dict):
                # A bare number sets the median, and must not reset a spread that the design gives.
                value = {**table.get(keys[-1], {}), "median": value}
            table[keys[-1]] = value
        return self.checked(data, f"design {self.name!r}")

    def traits(self, group: str, members: range, seed: int) -> np.ndarray:
        """Each member's own parameters, a column for each of `TRAITS`."""
        from sim.support import streams

        keys = streams.stream_keys(members, seed, streams.TRAITS, list(self.groups).index(group))
        return draw_traits(self.TRAITS, self.layers(group), streams.normals(keys, len(self.TRAITS)))


def _descend(table: Any, keys: tuple[str, ...], depth: int) -> Any:
    key = keys[depth]
    if isinstance(table, list):
        table = {entry["name"]: entry for entry in table if isinstance(entry, dict)}
    elif isinstance(table, dict) and (key in _MAY_BE_ABSENT or keys[:depth][-1:] in (("population",), ("phases",))):
        return table.setdefault(key, {})
    if not isinstance(table, dict) or key not in table:
        choices = suggest(key, table) if isinstance(table, dict) else "Name a single setting."
        raise InputError(f"{'.'.join(keys)}: the design has no {key!r} there. {choices}")
    return table[key]


def check_labels(labels: Mapping[str, Keys]) -> None:
    """Refuse labels that the loader would tidy or merge, so that a log reads back as it was written."""
    seen = set()
    for label, keys in labels.items():
        if not label or label != " ".join(label.split()) or not label.isprintable():
            raise BadSetting(keys, f"{quoted(label)} is empty or has stray spaces. Rename it.")
        if label.casefold() in seen:
            raise BadSetting(keys, f"{quoted(label)} differs from another name only in case. Rename it.")
        seen.add(label.casefold())
