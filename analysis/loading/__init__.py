"""Read logs in the forms that labs have them: a reader for each format, then one shared clean-up."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.loading.audit import Audit
from analysis.loading.options import MappingSource, Options, gather_options
from analysis.loading.reading import Reading, read
from analysis.loading.sources import Source

_AUDIT = "ttt_audit"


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
    reading = read(source, _options(columns, mapping, first, skip_bad_hands))
    reading.require_clean()
    log = reading.log
    # Kept as text, because pandas deep-copies attrs in every operation.
    log.attrs[_AUDIT] = json.dumps({"fingerprint": _fingerprint(reading), "audit": reading.audit.to_dict()})
    return log


def check(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    first: str | None = None,
) -> Audit:
    """Say how a log is read and what becomes of every row. Contradictions are listed, not raised."""
    return _with_history(source, read(source, _options(columns, mapping, first, False))).audit


def hands(log: Source) -> pd.DataFrame:
    """Score every hand of a log, as in hands.csv."""
    return read_clean(log, Options()).hands


def actions(log: Source) -> pd.DataFrame:
    """The log, with what the replay knows of each action: the board, the best moves, the regret."""
    return read_clean(log, Options()).actions


def read_clean(source: Source, options: Options) -> Reading:
    reading = read(source, options)
    reading.require_clean()
    return reading


def read_with_history(source: Source, options: Options) -> Reading:
    """As `read_clean`; a DataFrame from `load` also brings the audit of its files."""
    return _with_history(source, read_clean(source, options))


def _options(columns: Any, mapping: MappingSource, first: str | None, skip_bad_hands: bool) -> Options:
    rules = {"first": first} if first else None
    return gather_options(mapping, columns=columns, rules=rules, skip_bad_hands=skip_bad_hands)


def _fingerprint(reading: Reading) -> int:
    return zlib.crc32(pd.util.hash_pandas_object(reading.replay.hands, index=False).to_numpy().tobytes())


def _with_history(source: Source, reading: Reading) -> Reading:
    if isinstance(source, pd.DataFrame) and _AUDIT in source.attrs and reading.audit.ok:
        stored = json.loads(source.attrs[_AUDIT])
        earlier = Audit.from_dict(stored["audit"])
        if stored["fingerprint"] == _fingerprint(reading):
            reading.audit = earlier
        else:
            files = ", ".join(entry["file"] for entry in earlier.inputs[:5]) or "a DataFrame"
            reading.audit.warnings += [f"The log was changed after it was loaded from {files}."]
            reading.audit.warnings += [
                f"When loaded: {text}" for text in earlier.warnings if text not in reading.audit.warnings
            ]
    return reading
