"""The players that a caller puts in place of a design's own: built-in names, or classes that were written in Python."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from sim.support.errors import InputError, quoted, require_choice

MakePlayer = Callable[..., Any]  # a class, or any other function that returns a new player
Players = Mapping[str, str | MakePlayer]  # by group


def name_of(player: str | MakePlayer) -> str:
    if isinstance(player, str):
        return player
    if isinstance(player, partial):
        arguments = [*map(repr, player.args), *(f"{name}={value!r}" for name, value in player.keywords.items())]
        return f"{name_of(player.func)}({', '.join(arguments)})"
    return getattr(player, "__name__", type(player).__name__)


def require_class(player: Any) -> None:
    if not callable(player):
        raise InputError(
            f"A player of your own must be a class, because each participant gets a new one, but {quoted(player)} is "
            "none. Give the class without brackets. To set its arguments, use functools.partial(MyPlayer, pull=0.3)."
        )


def players_by_group(player: Any, groups: Collection[str], built_in: Collection[str]) -> Players:
    """Check the argument `player`, which is one player for all groups or a dictionary of them."""
    if not player:
        return {}
    players = dict(player) if isinstance(player, Mapping) else dict.fromkeys(groups, player)
    for group, chosen in players.items():
        require_choice("group", group, groups)
        if isinstance(chosen, str):
            require_choice("player", chosen, built_in)
        else:
            require_class(chosen)
    return players
