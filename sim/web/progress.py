"""Where a participant is, and what their browser may be told."""

from typing import Any, NamedTuple

from sim.target_the_two.dealing import deal_hands
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.phases import Stage
from sim.target_the_two.rules import LAYOUTS, PLACES, Rules, State


class Course(NamedTuple):
    """A participant's hands, in the order of play."""

    deals: list[str]
    stages: list[Stage]
    order: int  # an index into the design's orders

    @classmethod
    def of(cls, design: TargetTheTwoDesign, group: str, member: int, deals: list[str] | None = None) -> "Course":
        """For the group's member of that number, from 0. `deals` are those that were stored for them."""
        order, stages = member % len(design.orders), design.stages(group)
        if deals is None:
            layouts = deal_hands(design, group, range(member, member + 1), design.deal_seed).layouts[0]
            deals = [LAYOUTS[layout] for layout in layouts]
        return cls(deals, [stages[at] for at in design.orders[order] for _ in range(stages[at].dealing.hands)], order)


class Hand(NamedTuple):
    """A hand in play. Immutable, so that it changes only once an action is stored."""

    rules: Rules
    number: int  # from 1
    state: State
    moves: int = 0
    actions: int = 0
    shown: bool = False  # the active card has been looked at

    @classmethod
    def dealt(cls, number: int, course: Course) -> "Hand":
        rules = course.stages[number - 1].rules
        return cls(rules, number, rules.opening(course.deals[number - 1]), shown=rules.open)

    def after(self, action: str) -> "Hand":
        moved = self.rules.is_move(self.state, action)
        shown = self.rules.open or (not moved and (self.shown or action == "peek"))
        return Hand(
            self.rules, self.number, self.rules.step(self.state, action), self.moves + moved, self.actions + 1, shown
        )

    def is_over(self, design: TargetTheTwoDesign) -> bool:
        return self.rules.is_solved(self.state) or self.moves >= design.max_moves or self.actions >= design.max_actions

    def in_sight(self, design: TargetTheTwoDesign) -> dict[str, Any]:
        """The only place where cards leave the server."""
        over = self.is_over(design)
        visible = {"target", "up", *([self.state.position] if self.shown and not over else [])}
        visible |= set(PLACES if self.rules.open else ())
        return {
            "hand": self.number,
            "moves": self.moves,
            "position": None if over else self.state.position,
            "cards": {place: card if place in visible else None for place, card in zip(PLACES, self.state.board)},
            "ended": ("solved" if self.rules.is_solved(self.state) else "limit") if over else None,
        }
