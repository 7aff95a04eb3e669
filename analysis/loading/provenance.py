"""A loaded log remembers its reading, so that a report can show the audit of the files behind it."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.loading.reading import Reading

_KEY = "ttt_origin"


class _Origin(str):
    """Text, because pandas saves attrs as JSON; in memory it also points to the reading."""

    reading: Reading

    def __deepcopy__(self, memo: Any) -> "_Origin":
        return self  # pandas deep-copies attrs in every operation

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def marked_log(reading: Reading) -> pd.DataFrame:
    files = [entry["file"] for entry in reading.audit.inputs[:5]]
    origin = _Origin(json.dumps({"files": files, "warnings": reading.audit.warnings}))
    origin.reading, log = reading, reading.log.copy()
    log.attrs[_KEY] = origin
    return log


def earlier_reading(source: object) -> Reading | None:
    """The reading that gave `source`, if every cell is still the same."""
    origin = source.attrs.get(_KEY) if isinstance(source, pd.DataFrame) else None
    return origin.reading if isinstance(origin, _Origin) and origin.reading.log.equals(source) else None


def with_history(source: object, reading: Reading) -> Reading:
    """The fresh `reading` of a log that was loaded and then changed keeps the warnings about its files."""
    if not isinstance(source, pd.DataFrame) or _KEY not in source.attrs:
        return reading
    origin, warnings = json.loads(source.attrs[_KEY]), reading.audit.warnings
    more = [f"The log was changed or saved after it was loaded from {', '.join(origin['files'])}."] * bool(
        origin["files"]
    )
    more += [f"When loaded: {text}" for text in origin["warnings"] if text not in warnings]
    return replace(reading, audit=replace(reading.audit, warnings=warnings + more))
