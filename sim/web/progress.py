"""Where a participant is, and what their browser may be told."""

from typing import Any, NamedTuple

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.rules import PLACES, Rules, State


class Hand(NamedTuple):
    """A hand in play. Immutable, so that it changes only once an action is stored."""

    rules: Rules
    number: int  # from 1
    state: State
    moves: int = 0
    actions: int = 0
    shown: bool = False  # the active card has been looked at

    @classmethod
    def dealt(cls, number: int, deals: list[str], design: TargetTheTwoDesign) -> "Hand":
        return cls(design.rules.value, number, design.rules.value.opening(deals[number - 1]))

    def after(self, action: str) -> "Hand":
        moved = self.rules.is_move(self.state, action)
        shown = not moved and (self.shown or action == "peek")
        return Hand(
            self.rules, self.number, self.rules.step(self.state, action), self.moves + moved, self.actions + 1, shown
        )

    def is_over(self, design: TargetTheTwoDesign) -> bool:
        return self.rules.is_solved(self.state) or self.moves >= design.max_moves or self.actions >= design.max_actions

    def in_sight(self, design: TargetTheTwoDesign) -> dict[str, Any]:
        """The only place where cards leave the server."""
        over = self.is_over(design)
        visible = {"target", "up", *([self.state.position] if self.shown and not over else [])}
        return {
            "hand": self.number,
            "moves": self.moves,
            "position": None if over else self.state.position,
            "cards": {place: card if place in visible else None for place, card in zip(PLACES, self.state.board)},
            "ended": ("solved" if self.rules.is_solved(self.state) else "limit") if over else None,
        }
