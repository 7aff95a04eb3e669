"""Read logs in the forms that labs have them: a reader for each format, then one shared clean-up."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.loading.audit import Audit
from analysis.loading.options import MappingSource, Options, gather_options
from analysis.loading.provenance import earlier_reading, marked_log, with_history
from analysis.loading.reading import Reading, read
from analysis.loading.sources import Source


def load(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    first: str | None = None,
    skip_bad_hands: bool = False,
) -> pd.DataFrame:
    """Read a move log, replay it under the rules, and return it in the standard form.

    Parameters
    ----------
    source
        A file, a folder, a DataFrame, or a list of these. docs/logs.md lists the formats.
    columns
        Our column names, each with the file's name for it: ``{"group": "Trattamento"}``.
    mapping
        A mapping file (TOML), or a dictionary with the same keys.
    first
        ``"number"`` if Number moved first.
    skip_bad_hands
        Go on without the hands that contradict the rules, instead of raising `InputError`.
    """
    return marked_log(read_clean(source, _options(columns, mapping, first, skip_bad_hands)))


def check(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    first: str | None = None,
) -> Audit:
    """Say how a log is read and what becomes of every row. Contradictions are listed, not raised."""
    return _read(source, _options(columns, mapping, first, False)).audit


def hands(log: Source) -> pd.DataFrame:
    """Score every hand of a log, as in hands.csv."""
    return read_clean(log, Options()).hands.copy()


def actions(log: Source) -> pd.DataFrame:
    """The log, with what the replay knows of each action: the board, the best moves, the regret."""
    return read_clean(log, Options()).actions.copy()


def _read(source: Source, options: Options) -> Reading:
    earlier = earlier_reading(source) if options == Options() else None
    return earlier or with_history(source, read(source, options))


def read_clean(source: Source, options: Options) -> Reading:
    reading = _read(source, options)
    reading.require_clean()
    return reading


def _options(columns: Any, mapping: MappingSource, first: str | None, skip_bad_hands: bool) -> Options:
    rules = {"first": first} if first else None
    return gather_options(mapping, columns=columns, rules=rules, skip_bad_hands=skip_bad_hands)
