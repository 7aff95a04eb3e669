"""Each game's own measures and questions. The module ``analysis.games.NAME`` has ``GAME`` and ``ask``."""

from importlib import import_module
from typing import Any

from analysis.comparing.study.game import Game
from sim.games import GAMES


def get_game(name: str) -> Game:
    return import_module(f"analysis.games.{name}").GAME


def __getattr__(name: str) -> Any:
    if name in GAMES:
        return import_module(f"analysis.games.{name}")
    raise AttributeError(f"module 'analysis.games' has no attribute {name!r}")
