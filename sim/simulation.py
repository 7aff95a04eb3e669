"""From a design to a log."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sim.design import Design, DesignSource, load_design
from sim.errors import InputError, require_choice, require_seed
from sim.frames import as_text
from sim.recorded import require_synthetic
from sim.writing import write_table

DEFAULT_SEED = 1
HANDS_IN_A_BATCH = 20_000
MAX_HANDS_IN_MEMORY = 10_000_000


def simulate(
    design: DesignSource,
    participants: int | None = None,
    seed: int = DEFAULT_SEED,
    *,
    player: Any = None,
) -> pd.DataFrame:
    """Simulate a cohort and return its synthetic move log.

    Parameters
    ----------
    design
        A shipped name such as ``"luiss"``, a TOML file, or what `load_design` returns.
    participants
        The size of each group. By default, the sizes in the design.
    seed
        The same seed gives the same log. Adding participants leaves the earlier ones as they were.
    player
        Replaces the design's players: a built-in name or a class of your own (see docs/extending.md),
        or a dictionary of these by group.
    """
    study = load_design(design).with_participants(participants)
    if (hands := sum(study.sizes.values()) * study.hands_each) > MAX_HANDS_IN_MEMORY:
        raise InputError(
            f"This cohort plays {hands:,} hands, over the limit of {MAX_HANDS_IN_MEMORY:,} for a log in "
            "memory. Use fewer participants, or `ttt simulate`, which streams to a file."
        )
    return pd.concat(stream(study, seed, player), ignore_index=True)


def save(log: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> int:
    """Write a simulated log as CSV or Parquet, and return its number of rows.

    An existing file is replaced only if all of its rows are synthetic.
    """
    require_synthetic(Path(path))
    return write_table(log, Path(path))


def stream(design: Design, seed: int, player: Any = None) -> Iterator[pd.DataFrame]:
    """The log in pieces of bounded size."""
    seed = require_seed(seed)
    players = player if isinstance(player, Mapping) else dict.fromkeys(design.groups if player else (), player)
    for group, chosen in players.items():
        require_choice("group", group, design.groups)
        if not callable(chosen):
            require_choice("player", chosen, design.PLAYERS)
    size = 2 * max(1, HANDS_IN_A_BATCH // design.hands_each // 2)  # even, so that no table is split
    return (as_text(design.play(members, seed, players)) for members in design.batches(size))
