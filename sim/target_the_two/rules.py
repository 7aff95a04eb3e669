"""The rules of Target The Two. Everything else looks them up here or in tables compiled from here."""

from itertools import permutations
from typing import NamedTuple, TypeVar

CARDS = ("2H", "3H", "4H", "2C", "3C", "4C")
GOAL = "2H"
PLACES = ("color", "target", "number", "down_color", "up", "down_number")
PLACE_NAMES = ("Color", "Target", "Number", "DownColor", "Up", "DownNumber")
POSITIONS = ("color", "number")
MOVES = ("up", "down_color", "down_number", "target", "pass")
ACTIONS = (*MOVES, "direct", "peek")
VIOLATIONS = ("color", "number", "direct")
ROUTES = ("422", "442")
LAST_TO_MOVE = {"422": "number", "442": "color"}

_TARGET, _UP = PLACES.index("target"), PLACES.index("up")

Board = tuple[str, ...]
Card = TypeVar("Card")

BOARDS: tuple[Board, ...] = tuple(board for board in permutations(CARDS) if board[_TARGET] != GOAL)
DEALS = tuple(" ".join(board) for board in BOARDS)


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
    def solved(self) -> bool:
        return self.target == GOAL


class Knowledge(NamedTuple):
    """The cards that a player who forgets nothing can place, with None for the others."""

    cards: tuple[str | None, ...]
    position: str


def other(position: str) -> str:
    return "number" if position == "color" else "color"


def may_lay(card: str, target: str, position: str) -> bool:
    """Color lays a card of Target's colour; Number lays one of Target's number."""
    return card[1] == target[1] if position == "color" else card[0] == target[0]


def violation(state: State, action: str) -> str | None:
    """The kind of rule that `action` would break, if any."""
    if action == "direct":
        return "direct"
    if action == "target" and not may_lay(state.card, state.target, state.position):
        return state.position
    return None


def is_move(state: State, action: str) -> bool:
    return action != "peek" and violation(state, action) is None


def step(state: State, action: str) -> State:
    """The state after an attempt. A peek or a refused attempt changes nothing."""
    if not is_move(state, action):
        return state
    return State(_exchanged(state.board, state.position, action), other(state.position))


def has_two_routes(target: str) -> bool:
    return not any(may_lay(GOAL, target, position) for position in POSITIONS)


def glance(state: State) -> Knowledge:
    """What is in sight: Target, Up and the active card."""
    return _looking((None,) * len(PLACES), state)


def learn(knowledge: Knowledge, state: State, action: str) -> Knowledge:
    """What the player knows after attempting `action` in `state`."""
    if not is_move(state, action):
        return knowledge
    return _looking(_exchanged(knowledge.cards, state.position, action), step(state, action))


def _looking(cards: tuple[str | None, ...], state: State) -> Knowledge:
    seen = list(cards)
    for place in (_TARGET, _UP, PLACES.index(state.position)):
        seen[place] = state.board[place]
    # Five known cards give away the sixth.
    return Knowledge(state.board if seen.count(None) == 1 else tuple(seen), state.position)


def _exchanged(cards: tuple[Card, ...], position: str, move: str) -> tuple[Card, ...]:
    if move == "pass":
        return cards
    swapped = list(cards)
    here, there = PLACES.index(position), PLACES.index(move)
    swapped[here], swapped[there] = swapped[there], swapped[here]
    return tuple(swapped)
