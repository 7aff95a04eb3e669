"""The one list of games, and the way from a game's name to its design and its players.

A game NAME has ``sim.NAME.design.DESIGN`` and ``sim.NAME.playing.play_cohort``. They are imported on first use,
because the players need numba.
"""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from sim.study.design import DEFAULT_GAME, Design
from sim.support.errors import InputError, quoted, suggest
from sim.support.resources import shipped_designs
from sim.support.settings import place, read_toml

GAMES = ("target_the_two", "patterns")


DesignSource = Design | Mapping[str, Any] | str | os.PathLike[str]


def load_design(source: DesignSource) -> Design:
    """Load and check a design.

    Parameters
    ----------
    source : str, path, dict or Design
        A shipped name such as ``"luiss"``, a TOML file, or a dictionary with the same keys.

    Returns
    -------
    Design
        Its `changed` gives an altered copy.

    Examples
    --------
    >>> design = sim.load_design({"groups": {"red": {}, "blue": {}}, "phases": [{"name": "test", "hands": 6}]})
    >>> design.hands_each
    6
    """
    if isinstance(source, Design):
        return source
    if isinstance(source, Mapping):
        data, name, text = dict(source), "design", ""
    else:
        designs = shipped_designs()
        path = designs.get(source, Path(source)) if isinstance(source, str) else Path(source)
        if not path.exists():
            raise InputError(f"{source}: no such file or shipped design. {suggest(source, designs)}")
        data, text = read_toml(path)
        data, name = {"name": path.stem, **data}, str(source)
    game = data.get("game", DEFAULT_GAME)
    if game not in GAMES:
        raise InputError(f"{place(name, text, ['game'])}: unknown game {quoted(game)}. {suggest(game, GAMES)}")
    model: type[Design] = import_module(f"sim.{game}.design").DESIGN
    return model.checked(data, name, text)


def play(design: Design, members: Mapping[str, range], seed: int, players: Mapping[str, Any]) -> pd.DataFrame:
    """The log of the numbered members of some groups, with text as categories.

    A member's rows depend on the seed, its group and its number, and on nothing else.
    `players` replaces the design's player in the groups that it names.
    """
    return import_module(f"sim.{design.game}.playing").play_cohort(design, members, seed, players)
