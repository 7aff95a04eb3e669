"""From a design to a log."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sim.games import DesignSource, load_design, play
from sim.study.design import Design
from sim.support.errors import InputError, require_seed
from sim.support.frames import as_text
from sim.support.keeping import replacing_files
from sim.support.own_players import players_by_group
from sim.support.recorded import require_synthetic
from sim.support.writing import in_pieces, table_writer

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
    """Simulate a cohort, and return its synthetic move log.

    Parameters
    ----------
    design : str, path, dict or Design
        A shipped name such as ``"luiss"``, a TOML file, or what `load_design` returns.
    participants : int, optional
        The size of each group. By default, the sizes in the design.
    seed : int
        The same seed gives the same log. Adding participants leaves the earlier ones as they were.
    player : str, class or dict, optional
        Replaces the design's players: a built-in name or a class of your own (see docs/how-to/write-a-player.md),
        or a dictionary of these by group.

    Returns
    -------
    DataFrame
        A row for each attempted action, with ``source`` set to ``"synthetic"``. A hand whose time ran out before
        any action has one row without an action, as in a log of the server.

    Examples
    --------
    >>> log = sim.simulate("luiss", participants=2, seed=1)
    >>> log["participant"].unique().tolist()
    ['red-001', 'red-002', 'blue-001', 'blue-002']
    """
    study = load_design(design).with_participants(participants)
    hands = sum(study.sizes.values()) * study.hands_each
    if hands > MAX_HANDS_IN_MEMORY:
        raise InputError(
            f"This cohort plays {hands:,} hands, over the limit of {MAX_HANDS_IN_MEMORY:,} for a log in "
            "memory. Use fewer participants, or `ttt simulate`, which streams to a file."
        )
    play_batch = _batch_player(study, seed, player)
    batches = _batches(study)
    if len(batches) <= len(study.groups) or player is not None:  # a class of the user's may expect one thread
        return pd.concat(map(play_batch, batches), ignore_index=True)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:  # the kernels let threads run side by side
        return pd.concat(threads.map(play_batch, batches), ignore_index=True)


def save(log: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> int:
    """Write a simulated log to a file. An existing file is replaced only if all of its rows are synthetic.

    Parameters
    ----------
    log : DataFrame
        What `simulate` returns.
    path : str or path
        A name that ends with ``.csv`` or ``.parquet``.

    Returns
    -------
    int
        The number of rows.

    Examples
    --------
    >>> log = sim.simulate("null", participants=2)
    >>> sim.save(log, "cohort.csv") == len(log)
    True
    """
    path = Path(path)
    write = table_writer(path)
    with replacing_files({path: "logs"}) as new_files:
        require_synthetic(path)  # only now, when any file that a killed run had moved away is back
        with new_files[path].open("wb") as file:
            return write(in_pieces(log), file)


def stream(design: Design, seed: int, player: Any = None) -> Iterator[pd.DataFrame]:
    """The log in pieces of bounded size."""
    return map(_batch_player(design, seed, player), _batches(design))


def _batches(design: Design) -> list[dict[str, range]]:
    size = 4 * max(1, HANDS_IN_A_BATCH // design.hands_each // 4)  # so that no table, and no two pairs, are split
    return design.batches(size)


def _batch_player(design: Design, seed: int, player: Any) -> Callable[[dict[str, range]], pd.DataFrame]:
    """Check the seed and the players, and return a function that plays one batch of participants."""
    seed = require_seed(seed)
    players = players_by_group(player, design.groups, design.PLAYERS)
    return lambda members: as_text(play(design, members, seed, players))
