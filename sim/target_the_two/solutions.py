"""Solved deals, as a table and as text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.errors import InputError, quoted, require_choice
from sim.target_the_two.notation import action_name, card_face, parse_deal
from sim.target_the_two.rules import DEALS, MOVES, PLACE_NAMES, POSITIONS, ROUTES
from sim.target_the_two.tables import DEAL_INDEX, SOLVED, tables


def _index(deal: str) -> int:
    try:
        return DEAL_INDEX[parse_deal(deal)]
    except ValueError as error:
        raise InputError(f"{quoted(deal)} is not a deal. {error}") from None


def _line(node: int, cost: np.ndarray) -> list[tuple[int, str]]:
    """The nodes and moves of a cheapest way to the goal."""
    line = []
    while node != SOLVED:
        move = int(cost[node].argmin())
        line.append((node, MOVES[move]))
        node = tables().next_node[node, move]
    return line


def solve(deals: Sequence[str] | None = None, first: str = "color") -> pd.DataFrame:
    """For each deal (all 600 by default): optimal, par, each route's length, the favoured route and a best line."""
    require_choice("first place", first, POSITIONS)
    game, opener = tables(), POSITIONS.index(first)
    deals = [deals] if isinstance(deals, str) else deals
    at = np.arange(len(DEALS)) if deals is None else np.array([_index(deal) for deal in deals], int)
    by_422, by_442 = game.route_length[:, opener, at]
    return pd.DataFrame(
        {
            "deal": [DEALS[index] for index in at],
            "optimal": game.optimal[opener, at],
            "par": game.par[opener, at],
            "target": [game.states[node].target for node in game.start[opener, at]],
            "length_422": pd.array(by_422, "Int64"),
            "length_442": pd.array(by_442, "Int64"),
            "favours": pd.Series(np.select([by_422 < by_442, by_442 < by_422], ROUTES, ""), dtype="str").replace(
                "", None
            ),
            "best_line": [" ".join(move for _, move in _line(node, game.open_cost)) for node in game.start[opener, at]],
        }
    )


def describe(deal: str, first: str = "color") -> str:
    """The board, a best line with open cards, both routes, and how a perfect player who cannot see them fares."""
    row, game = solve([deal], first).iloc[0], tables()
    start = game.start[POSITIONS.index(first), DEAL_INDEX[row["deal"]]]
    text = []
    for places in (slice(0, 3), slice(3, 6)):
        faces = [f"│ {card_face(card)} │" for card in row["deal"].split()[places]]
        for cells in (["┌────┐"] * 3, faces, ["└────┘"] * 3, PLACE_NAMES[places]):
            text.append("".join(cell.center(13) for cell in cells).rstrip())
    text += ["", f"optimal {row['optimal']} (all cards open), par {row['par']:.4g} (expected, with hidden cards)"]
    lines = {"Best line with open cards": game.open_cost}
    if pd.notna(row["favours"]):
        lines |= {
            f"Route {route}" + " (favoured)" * (route == row["favours"]): cost
            for route, cost in zip(ROUTES, game.open_route_cost)
        }
    for title, cost in (lines | {"Best play with hidden cards": game.cost[game.knowledge]}).items():
        line = _line(start, cost)
        text += ["", f"{title}, {len(line)} move{'s' * (len(line) > 1)}:"]
        for number, (node, move) in enumerate(line, 1):
            state = game.states[node]
            deed = "passes" if move == "pass" else f"exchanges {card_face(state.card)} with {action_name(move)}"
            text.append(f"  {number}. {state.position.title()} {deed}")
    return "\n".join(text + ["", "Only a deal with 3♣ or 4♣ in Target has two routes."] * bool(pd.isna(row["favours"])))
