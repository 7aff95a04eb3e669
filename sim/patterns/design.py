"""The design of a PATTERNS study."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sim.patterns.rules import HANDS_IN_A_GAME, REPEAT_READINGS
from sim.patterns.traits import PLAYERS, TRAITS
from sim.study.design import MAX_HANDS, Design
from sim.support.columns import RULE_PREFIX
from sim.support.errors import InputError
from sim.support.settings import BadSetting, Settings


class Rules(Settings):
    repeat: Literal["previous", "turn", "none"] = "previous"
    """`previous` forbids repeating one's last swap, `turn` only within a turn, and `none` never."""
    opening_moves: int = Field(default=1, ge=1, le=2)
    """The starter's moves in the first turn."""
    chips: int = Field(default=4, ge=0, le=1000)
    """Each player's chips at the start."""
    pool: int = Field(default=4, ge=0, le=1000)
    """The pool's chips at the start."""
    stake: int = Field(default=3, ge=1, le=1000)
    """What the winning move takes or pays."""

    def as_array(self) -> np.ndarray:
        return np.array([REPEAT_READINGS.index(self.repeat), self.opening_moves, self.chips, self.pool, self.stake])


class PatternsDesign(Design):
    TRAITS = TRAITS
    PLAYERS = PLAYERS

    rules: Rules = Rules()
    seating: Literal["same", "mixed"] = "same"
    """`same` gives each table one group, so sizes must be even. `mixed` seats red against blue."""
    games: int = Field(default=1, ge=1, le=MAX_HANDS // HANDS_IN_A_GAME)
    """How many games of four hands each table plays."""
    max_moves: int = Field(default=200, ge=1, le=1_000)
    """A hand ends unfinished after this many moves of both players."""

    @model_validator(mode="after")
    def _check_seating(self) -> Self:
        sizes = list(self.sizes.values())
        if self.seating == "same" and any(size % 2 for size in sizes):
            raise BadSetting(["participants"], f"groups of {sizes} cannot sit in twos. Give even numbers.")
        if self.seating == "mixed" and (len(sizes) != 2 or sizes[0] != sizes[1]):
            raise BadSetting(
                ["seating"], f"mixed tables need two groups of equal size, not {sizes}. Change the groups."
            )
        return self

    @property
    def hands_each(self) -> int:
        return self.games * HANDS_IN_A_GAME

    def with_hands(self, hands: int, phase: str | None = None) -> Self:
        if hands % HANDS_IN_A_GAME:
            raise InputError(f"{hands} hands are not whole games of PATTERNS. Give a multiple of {HANDS_IN_A_GAME}.")
        return self.changed({"games": hands // HANDS_IN_A_GAME})

    def rule_columns(self) -> dict[str, Any]:
        """The rules that depart from the default. A log carries them, so that it replays unaided."""
        return {RULE_PREFIX + name: value for name, value in self.rules.model_dump(exclude_defaults=True).items()}

    def batches(self, size: int) -> list[dict[str, range]]:
        batches = super().batches(size)
        if self.seating == "same":
            return batches
        half = len(batches) // 2
        return [first | second for first, second in zip(batches[:half], batches[half:])]


DESIGN = PatternsDesign
