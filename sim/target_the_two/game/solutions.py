"""Solved deals, as a table and as text."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from sim.support.errors import InputError, counted, quoted, require_choice
from sim.support.text_type import TEXT
from sim.target_the_two.game.notation import action_name, card_face, parse_deal, two_route_targets
from sim.target_the_two.game.rule_settings import given_rules
from sim.target_the_two.game.rules import LAYOUTS, MOVES, PLACE_NAMES, POSITIONS, ROUTES, Rules
from sim.target_the_two.game.tables import SOLVED, Tables, tables


def _index(deal: str, game: Tables) -> int:
    try:
        return game.opening_of(parse_deal(deal, goal=game.variants[0].goal))
    except ValueError as error:
        raise InputError(f"{quoted(deal)} is not a deal. {error}") from None


def _line(game: Tables, node: int, cost: np.ndarray) -> list[tuple[int, str]]:
    """The nodes and moves of a cheapest way to the goal."""
    line = []
    while node != SOLVED:
        move = int(cost[node].argmin())
        line.append((node, MOVES[move]))
        node = game.next_node[node, move]
    return line


def _route_names(is_422: np.ndarray, is_442: np.ndarray) -> pd.Series:
    return pd.Series(np.select([is_422, is_442], ROUTES, ""), dtype=TEXT).replace("", None)


def solve(
    deals: Sequence[str] | None = None,
    first: str = "color",
    *,
    goal: str = "2H",
    swap: bool = False,
    open: bool = False,
) -> pd.DataFrame:
    """Solve deals exactly, with open cards and with hidden ones.

    Parameters
    ----------
    deals : list of str, optional
        Each is six cards, row by row. By default, all 600.
    first : {"color", "number"}
        The place that moves first.
    goal : str
        The card that must reach Target.
    swap, open : bool
        Color and Number exchange their conditions; all six cards are in sight.

    Returns
    -------
    DataFrame
        For each deal: ``optimal``, ``par``, each route's length with open cards, the route that it ``favours``,
        and a ``best_line``. With hidden cards, ``par_422`` and ``par_442`` are par for a player who is bound to that
        route, and a perfect player surely takes the route that the deal ``leads`` to.

    Examples
    --------
    >>> sim.solve(["4H 3C 4C 3H 2H 2C"])[["optimal", "par", "favours"]]
       optimal  par favours
    0        4  5.0     422
    """
    require_choice("first place", first, POSITIONS)
    game = tables(given_rules(first=first, goal=goal, swap=swap, open=open))
    deals = [deals] if isinstance(deals, str) else deals
    at = np.arange(len(game.start)) if deals is None else np.array([_index(deal, game) for deal in deals], int)
    by_422, by_442 = game.route_length[:, at]
    return pd.DataFrame(
        {
            "deal": [LAYOUTS[layout] for layout in game.layout[at]],
            "optimal": game.optimal[at],
            "par": game.par[at],
            "target": [game.states[node].target for node in game.start[at]],
            "length_422": pd.array(by_422, "Int64"),
            "length_442": pd.array(by_442, "Int64"),
            "favours": _route_names(by_422 < by_442, by_442 < by_422),
            "best_line": [" ".join(move for _, move in _line(game, node, game.open_cost)) for node in game.start[at]],
            "par_422": game.route_par[0, at],
            "par_442": game.route_par[1, at],
            "leads": _route_names(game.chance_422[at] == 1, game.chance_422[at] == 0),
        }
    )


def describe(deal: str, rules: Rules) -> str:
    """The board, a best line with open cards, both routes, and how a perfect player who cannot see them fares."""
    row, game = solve([deal], **asdict(rules)).iloc[0], tables(rules)
    start = game.start[game.opening_of(row["deal"])]
    text = []
    for places in (slice(0, 3), slice(3, 6)):
        faces = [f"│ {card_face(card)} │" for card in row["deal"].split()[places]]
        for cells in (["┌────┐"] * 3, faces, ["└────┘"] * 3, PLACE_NAMES[places]):
            text.append("".join(cell.center(13) for cell in cells).rstrip())
    text += ["", f"optimal {row['optimal']} (all cards open), par {row['par']:.4g} (expected, with hidden cards)"]
    lines = {"Best line with open cards": game.open_cost}
    if pd.notna(row["length_422"]):
        lines |= {
            f"Route {route} (favoured)" if route == row["favours"] else f"Route {route}": cost
            for route, cost in zip(ROUTES, game.open_route_cost)
        }
    for title, cost in (lines | {"Best play with hidden cards": game.cost[game.knowledge]}).items():
        line = _line(game, start, cost)
        text += ["", f"{title}, {counted(len(line), 'move')}:"]
        for number, (node, move) in enumerate(line, 1):
            state = game.states[node]
            deed = "passes" if move == "pass" else f"exchanges {card_face(state.card)} with {action_name(move)}"
            text.append(f"  {number}. {state.position.title()} {deed}")
    if pd.isna(row["length_422"]):
        text += ["", f"Only a deal with {two_route_targets(rules)} in Target has two routes."]
    return "\n".join(text)
