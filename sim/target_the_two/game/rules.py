"""The rules of Target The Two. Everything else asks a `Rules` value, or the tables compiled from it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple, TypeVar

CARDS = ("2H", "3H", "4H", "2C", "3C", "4C")
PLACES = ("color", "target", "number", "down_color", "up", "down_number")
PLACE_NAMES = ("Color", "Target", "Number", "DownColor", "Up", "DownNumber")
POSITIONS = ("color", "number")
MOVES = ("up", "down_color", "down_number", "target", "pass")
ACTIONS = (*MOVES, "direct", "peek")
VIOLATIONS = ("color", "number", "direct")
ROUTES = ("422", "442")

_TARGET, _UP = PLACES.index("target"), PLACES.index("up")

Board = tuple[str, ...]
Card = TypeVar("Card")
# All 720 ways to lay the cards out. Each goal rules out the 120 that have it in Target.
LAYOUTS = tuple(" ".join(board) for board in permutations(CARDS))


class State(NamedTuple):
    """The cards in the order of `PLACES`, and the place that moves next."""

    board: Board
    position: str

    @property
    def card(self) -> str:
        return self.board[PLACES.index(self.position)]

    @property
    def target(self) -> str:
        return self.board[_TARGET]

    @property
    def up(self) -> str:
        return self.board[_UP]


class Knowledge(NamedTuple):
    """The cards that a player who forgets nothing can place, with None for the others."""

    cards: tuple[str | None, ...]
    position: str


def other(position: str) -> str:
    return "number" if position == "color" else "color"


@dataclass(frozen=True, order=True)
class Rules:
    """One variant of the game. The defaults are those of the 2014 experiment, as far as they are known."""

    goal: str = "2H"  # the card that must reach Target
    first: str = "color"  # the place that moves first
    swap: bool = False  # Color needs the same number, and Number the same colour
    open: bool = False  # all six cards are in sight

    @cached_property
    def boards(self) -> tuple[Board, ...]:
        """The 600 ways in which a hand can start."""
        return tuple(board for board in permutations(CARDS) if board[_TARGET] != self.goal)

    @cached_property
    def deals(self) -> tuple[str, ...]:
        return tuple(" ".join(board) for board in self.boards)

    @property
    def in_words(self) -> str:
        """How these rules depart from the standard ones."""
        changes = {
            f"goal {self.goal}": self.goal != STANDARD.goal,
            f"{self.first.title()} first": self.first != STANDARD.first,
            "swapped conditions": self.swap,
            "open cards": self.open,
        }
        return ", ".join(change for change, applies in changes.items() if applies) or "standard rules"

    def opening(self, deal: str) -> State:
        return State(tuple(deal.split()), self.first)

    def is_solved(self, state: State) -> bool:
        return state.target == self.goal

    def needs_colour(self, position: str) -> bool:
        """Whether `position` lays a card of Target's colour. The other place lays one of Target's number."""
        return (position == "color") != self.swap

    def may_lay(self, card: str, target: str, position: str) -> bool:
        return card[1] == target[1] if self.needs_colour(position) else card[0] == target[0]

    def violation(self, state: State, action: str) -> str | None:
        """The kind of rule that `action` would break, if any."""
        if action == "direct":
            return "direct"
        if action == "target" and not self.may_lay(state.card, state.target, state.position):
            return state.position
        return None

    def is_move(self, state: State, action: str) -> bool:
        return action != "peek" and self.violation(state, action) is None

    def step(self, state: State, action: str) -> State:
        """The state after an attempt. A peek or a refused attempt changes nothing."""
        if not self.is_move(state, action):
            return state
        return State(exchanged(state.board, state.position, action), other(state.position))

    def has_two_routes(self, target: str) -> bool:
        return not any(self.may_lay(self.goal, target, position) for position in POSITIONS)

    def route_ended_by(self, position: str) -> str:
        """In 422 the goal is laid on a card of its number, and in 442 on a card of its colour."""
        return "442" if self.needs_colour(position) else "422"

    def glance(self, state: State) -> Knowledge:
        """What is in sight: Target, Up and the active card."""
        return self._looking((None,) * len(PLACES), state)

    def learn(self, knowledge: Knowledge, move: str, after: State) -> Knowledge:
        """What the player knows once `move` has led to the state `after`."""
        return self._looking(exchanged(knowledge.cards, knowledge.position, move), after)

    def _looking(self, cards: tuple[str | None, ...], state: State) -> Knowledge:
        seen = list(cards)
        for place in (_TARGET, _UP, PLACES.index(state.position)):
            seen[place] = state.board[place]
        # Five known cards give away the sixth.
        return Knowledge(state.board if self.open or seen.count(None) == 1 else tuple(seen), state.position)


STANDARD = Rules()


def exchanged(cards: tuple[Card, ...], position: str, move: str) -> tuple[Card, ...]:
    if move == "pass":
        return cards
    swapped = list(cards)
    here, there = PLACES.index(position), PLACES.index(move)
    swapped[here], swapped[there] = swapped[there], swapped[here]
    return tuple(swapped)
