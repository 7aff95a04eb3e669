"""Both games written again, slowly and from the rules' wording, as a check on the real code."""

SLOT = {"color": 0, "target": 1, "number": 2, "down_color": 3, "up": 4, "down_number": 5}


def target_the_two(deal, actions, first="color"):
    """For each action up to the hand's end: the place, whether it was allowed, the board and the cards seen before."""
    board, place, seen, rows = deal.split(), first, set(), []
    for action in actions:
        if board[1] == "2H":
            break
        seen |= {board[1], board[4], board[SLOT[place]]}
        mine, part = board[SLOT[place]], 1 if place == "color" else 0
        allowed = action != "direct" and (action != "target" or mine[part] == board[1][part])
        rows.append((place, allowed, tuple(board), tuple(card if card in seen else None for card in board)))
        if allowed and action != "peek":
            if action != "pass":
                board[SLOT[place]], board[SLOT[action]] = board[SLOT[action]], mine
            place = "number" if place == "color" else "color"
    return rows, board[1] == "2H"


FAMILIES = [
    [(1, 2, 3), (4, 5, 6), (7, 8, 9), (10, 11, 12)],
    [(1, 3, 5), (2, 4, 6), (7, 9, 11), (8, 10, 12)],
    [(1, 5, 9), (2, 6, 10), (3, 7, 11), (4, 8, 12)],
]


def has_won(grid):
    halves = [tuple(grid[at : at + 3]) for at in (0, 3, 6, 9)]
    return any(all(half in family or half[::-1] in family for half in halves) for family in FAMILIES)


def kind_of(own, theirs, first, second):
    (row_a, column_a), (row_b, column_b) = divmod(own.index(first), 6), divmod(own.index(second), 6)
    if any({theirs[c], theirs[c + 6]} == {first, second} for c in range(6)):
        return "line"
    for card, column in ((first, column_a), (second, column_b)):
        beaten = {1: (12, 11), 2: (1, 12)}.get(card, (card - 1, card - 2))
        if theirs[5 - column] in beaten or theirs[11 - column] in beaten:
            return "top"
    return "neighbor" if abs(row_a - row_b) + abs(column_a - column_b) == 1 else "unrelated"


class Patterns:
    def __init__(self, grids, repeat="previous", opening_moves=1, chips=4, pool=4, stake=3):
        self.grids, self.chips, self.pool = [list(grid) for grid in grids], [chips, chips], pool
        self.repeat, self.left, self.stake = repeat, opening_moves, stake
        self.turn = 0 if self.grids[0][::-1] > self.grids[1][::-1] else 1
        self.last, self.finisher = [None, None], None

    def judge(self, first, second):
        own = self.grids[self.turn]
        kind = kind_of(own, self.grids[1 - self.turn], first, second)
        after = [{first: second, second: first}.get(card, card) for card in own]
        amount = self.stake if has_won(after) else 1
        if kind != "unrelated" and self.repeat != "none" and self.last[self.turn] == {first, second}:
            kind = "repeat"
        elif kind == "neighbor" and self.chips[self.turn] < amount:
            kind = "chips"
        return kind, after, amount

    def attempt(self, first, second):
        me, (kind, after, amount) = self.turn, self.judge(first, second)
        if kind in ("line", "top", "neighbor"):
            gain = {"line": min(amount, self.pool), "top": 0, "neighbor": -amount}[kind]
            self.grids[me], self.last[me], self.left = after, {first, second}, self.left - 1
            self.chips[me] += gain
            self.pool -= gain
            if has_won(after):
                self.finisher = me
            elif self.left == 0:
                self.turn, self.left = 1 - me, 2
                self.last[me] = None if self.repeat == "turn" else self.last[me]
        return kind
