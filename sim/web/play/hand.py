"""A hand in play, and what of it a browser may be told."""

from typing import Any, NamedTuple

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.game.rules import PLACES, Rules, State
from sim.web.play.course import Course


class Hand(NamedTuple):
    rules: Rules
    number: int  # from 1
    state: State
    made: tuple[str, ...] = ()  # the moves
    actions: int = 0
    shown: bool = False  # the active card has been looked at
    refused: str | None = None  # the violation that the last action was
    ended: str | None = None  # solved, limit or time

    @classmethod
    def dealt(cls, number: int, course: Course) -> "Hand":
        rules = course.stage(number).rules
        return cls(rules, number, rules.opening(course.deals[number - 1]), shown=rules.open)

    @property
    def moves(self) -> int:
        return len(self.made)

    def after(self, action: str, design: TargetTheTwoDesign) -> "Hand":
        rules, refused = self.rules, self.rules.violation(self.state, action)
        moved = action != "peek" and refused is None
        state, made, actions = rules.step(self.state, action), self.made + (action,) * moved, self.actions + 1
        shown = rules.open or (not moved and (self.shown or action == "peek"))
        at_limit = len(made) >= design.max_moves or actions >= design.max_actions
        ended = "solved" if rules.is_solved(state) else "limit" if at_limit else None
        return Hand(rules, self.number, state, made, actions, shown, refused, ended)

    def in_sight(self, own: str | None) -> dict[str, Any]:
        """The only place where cards leave the server. `own` is the place of a pair's member."""
        position = None if self.ended else self.state.position
        visible = PLACES if self.rules.open else ("target", "up", own or (position if self.shown else None))
        found = {
            "hand": self.number,
            "moves": self.moves,
            "position": position,
            "cards": {place: card if place in visible else None for place, card in zip(PLACES, self.state.board)},
            "refused": self.refused if own in (None, self.state.position) else None,  # it would tell of the card
            "ended": self.ended,
        }
        if own:
            found |= {"place": own, "partner_move": self._partners_move(own)}
        return found

    def _partners_move(self, own: str) -> str | None:
        """Their latest move. Once the hand is over, it is news only if it was the move that ended the hand."""
        partner_began = own != self.rules.first
        theirs = self.made[0::2] if partner_began else self.made[1::2]
        moved_last = partner_began == (self.moves % 2 == 1)
        if not theirs or self.ended == "time" or (self.ended and not moved_last):
            return None
        return theirs[-1]
