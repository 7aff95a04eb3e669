"""A hand in play, and what of it a browser may be told."""

from typing import Any, NamedTuple

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.game.rules import PLACES, Rules, State
from sim.web.play.course import Course


class Hand(NamedTuple):
    rules: Rules
    number: int  # from 1
    state: State
    moves: int = 0
    actions: int = 0
    shown: bool = False  # the active card has been looked at
    refused: str | None = None  # the violation that the last action was
    ended: str | None = None  # solved, limit or time

    @classmethod
    def dealt(cls, number: int, course: Course) -> "Hand":
        rules = course.stage(number).rules
        return cls(rules, number, rules.opening(course.deals[number - 1]), shown=rules.open)

    def after(self, action: str, design: TargetTheTwoDesign) -> "Hand":
        rules, refused = self.rules, self.rules.violation(self.state, action)
        moved = action != "peek" and refused is None
        state, moves, actions = rules.step(self.state, action), self.moves + moved, self.actions + 1
        shown = rules.open or (not moved and (self.shown or action == "peek"))
        at_limit = moves >= design.max_moves or actions >= design.max_actions
        ended = "solved" if rules.is_solved(state) else "limit" if at_limit else None
        return Hand(rules, self.number, state, moves, actions, shown, refused, ended)

    def in_sight(self) -> dict[str, Any]:
        """The only place where cards leave the server."""
        position = None if self.ended else self.state.position
        visible = PLACES if self.rules.open else ("target", "up", position if self.shown else None)
        return {
            "hand": self.number,
            "moves": self.moves,
            "position": position,
            "cards": {place: card if place in visible else None for place, card in zip(PLACES, self.state.board)},
            "refused": self.refused,
            "ended": self.ended,
        }
