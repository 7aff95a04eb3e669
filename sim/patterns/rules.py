"""The rules of PATTERNS. The game is too large for tables, so the rules are compiled as they stand.

A grid is 12 cards as their owner sees them, far row first. A hand's state is one array of integers.
"""

from itertools import permutations, product

import numpy as np

from sim.support.kernels import inlined, kernel

CARDS, COLUMNS, HANDS_IN_A_GAME = 12, 6, 4
FAMILIES = {
    "runs": ((1, 2, 3), (4, 5, 6), (7, 8, 9), (10, 11, 12)),
    "twos": ((1, 3, 5), (2, 4, 6), (7, 9, 11), (8, 10, 12)),
    "fours": ((1, 5, 9), (2, 6, 10), (3, 7, 11), (4, 8, 12)),
}
GOALS = np.array(
    [
        [card for cards, way in zip(order, ways) for card in cards[::way]]
        for sets in FAMILIES.values()
        for order in permutations(sets)
        for ways in product((1, -1), repeat=4)
    ]
)
_SETS = np.array(list(FAMILIES.values()))

MOVES = ("line", "top", "neighbor")
LINE, TOP, NEIGHBOR, UNRELATED, CANNOT_PAY, REPEATED = range(6)  # outcomes of an attempt: MOVES, then VIOLATIONS

REPEAT_READINGS = ("previous", "turn", "none")
REPEAT, OPENING_MOVES, OWN_CHIPS, POOL_CHIPS, STAKE = range(5)  # positions in the array of settings
_WITHIN_TURN, _NEVER = 1, 2

# Positions in the state, after the two grids. CHIPS and PREVIOUS have a place for each player.
CHIPS, POOL, PREVIOUS, TURN, MOVES_LEFT, FINISHER, STATE_SIZE = 24, 26, 27, 29, 30, 31, 32
NOBODY = -1


@inlined
def grid_of(state: np.ndarray, player: int) -> np.ndarray:
    return state[player * CARDS : (player + 1) * CARDS]


@kernel
def family_formed(grid: np.ndarray) -> int:
    """The index of the family whose four sets the grid shows, or -1."""
    for family in range(len(_SETS)):
        formed = 0
        for at in range(0, CARDS, 3):
            low, middle, high = min(grid[at], grid[at + 2]), grid[at + 1], max(grid[at], grid[at + 2])
            for index in range(4):
                formed += (
                    low == _SETS[family, index, 0]
                    and middle == _SETS[family, index, 1]
                    and high == _SETS[family, index, 2]
                )
            if formed * 3 <= at:
                break
        if formed == 4:
            return family
    return -1


@kernel
def starter(first: np.ndarray, second: np.ndarray) -> int:
    """Who starts: the higher lower-right card, then leftwards. NOBODY if the grids must be dealt again."""
    if family_formed(first) >= 0 or family_formed(second) >= 0:
        return NOBODY
    for at in range(CARDS - 1, -1, -1):
        if first[at] != second[at]:
            return 0 if first[at] > second[at] else 1
    return NOBODY


@kernel
def new_hand(first: np.ndarray, second: np.ndarray, settings: np.ndarray) -> np.ndarray:
    state = np.zeros(STATE_SIZE, np.int64)
    for at in range(CARDS):
        state[at], state[CARDS + at] = first[at], second[at]
    state[CHIPS] = state[CHIPS + 1] = settings[OWN_CHIPS]
    state[POOL], state[MOVES_LEFT] = settings[POOL_CHIPS], settings[OPENING_MOVES]
    state[TURN], state[FINISHER] = starter(first, second), NOBODY
    return state


@inlined
def are_neighbors(here: int, there: int) -> bool:
    return abs(here // COLUMNS - there // COLUMNS) + abs(here % COLUMNS - there % COLUMNS) == 1


@inlined
def _tops(card: int, at: int, theirs: np.ndarray) -> bool:
    facing = COLUMNS - 1 - at % COLUMNS
    return 1 <= (card - theirs[facing]) % CARDS <= 2 or 1 <= (card - theirs[facing + COLUMNS]) % CARDS <= 2


@inlined
def _pair(first: int, second: int) -> int:
    return (1 << first) | (1 << second)


@kernel
def kind_of_swap(mine: np.ndarray, theirs: np.ndarray, here: int, there: int) -> int:
    """The first of LINE, TOP and NEIGHBOR that a swap of the places `here` and `there` is; else UNRELATED."""
    for column in range(COLUMNS):
        if _pair(theirs[column], theirs[column + COLUMNS]) == _pair(mine[here], mine[there]):
            return LINE
    if _tops(mine[here], here, theirs) or _tops(mine[there], there, theirs):
        return TOP
    return NEIGHBOR if are_neighbors(here, there) else UNRELATED


@kernel
def judge(state: np.ndarray, settings: np.ndarray, here: int, there: int) -> int:
    """The outcome if the player whose turn it is tried this swap. Those up to NEIGHBOR are moves."""
    player = state[TURN]
    mine = grid_of(state, player)
    kind = kind_of_swap(mine, grid_of(state, 1 - player), here, there)
    if kind == UNRELATED:
        return kind
    if settings[REPEAT] != _NEVER and state[PREVIOUS + player] == _pair(mine[here], mine[there]):
        return REPEATED
    if kind == NEIGHBOR and state[CHIPS + player] < settings[STAKE]:
        after = mine.copy()
        after[here], after[there] = mine[there], mine[here]
        if state[CHIPS + player] < 1 or family_formed(after) >= 0:
            return CANNOT_PAY
    return kind


@kernel
def attempt(state: np.ndarray, settings: np.ndarray, here: int, there: int) -> int:
    """Try a swap, change `state` if it is allowed, and return the outcome."""
    outcome, player = judge(state, settings, here, there), state[TURN]
    if outcome > NEIGHBOR:
        return outcome
    mine = grid_of(state, player)
    mine[here], mine[there] = mine[there], mine[here]
    won = family_formed(mine) >= 0
    stake = settings[STAKE] if won else 1
    gain = min(stake, state[POOL]) if outcome == LINE else -stake if outcome == NEIGHBOR else 0
    state[CHIPS + player] += gain
    state[POOL] -= gain
    state[PREVIOUS + player] = _pair(mine[here], mine[there])
    state[MOVES_LEFT] -= 1
    if won:
        state[FINISHER] = player
    elif state[MOVES_LEFT] == 0:
        state[TURN], state[MOVES_LEFT] = 1 - player, 2
        if settings[REPEAT] == _WITHIN_TURN:
            state[PREVIOUS + player] = 0
    return outcome


@inlined
def place_of(grid: np.ndarray, card: int) -> int:
    at = 0
    while grid[at] != card:
        at += 1
    return at
