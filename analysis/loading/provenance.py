"""Recognise a log that was loaded here, so that a report can show the audit of the files behind it.

The frame's ``attrs`` hold only text: the files, their warnings and a token. The token finds the reading for as
long as that is kept; after that the frame is read again, and the text still tells where it came from.
"""

import json
import uuid
import weakref
from collections import deque
from dataclasses import replace

import pandas as pd

from analysis.loading.files import Source
from analysis.loading.messages import Notice
from analysis.loading.options import Options
from analysis.loading.reading import Reading, read

_KEY = "ttt_origin"
_SMALL_ROWS = 200_000
_readings: weakref.WeakValueDictionary[str, Reading] = weakref.WeakValueDictionary()
_recent: deque[Reading] = deque(maxlen=8)  # so that a copy of a small log outlives the frame that was returned


def marked_log(reading: Reading) -> pd.DataFrame:
    log, token = reading.log.copy(deep=False), uuid.uuid4().hex
    files = [entry["file"] for entry in reading.audit.inputs[:5]]
    log.attrs[_KEY] = json.dumps({"files": files, "warnings": reading.audit.warnings, "token": token})
    _readings[token] = reading
    weakref.finalize(log, lambda kept: None, reading)  # holds the reading until the frame is gone
    if len(log) <= _SMALL_ROWS:
        _recent.append(reading)
    return log


def read_or_recall(source: Source, options: Options) -> Reading:
    """As `read`. A loaded log whose cells are all unchanged is not read again."""
    if not isinstance(source, pd.DataFrame) or _KEY not in source.attrs:
        return read(source, options)
    origin = json.loads(source.attrs[_KEY])
    earlier = _readings.get(origin.get("token"))
    if earlier and options == Options() and earlier.log.equals(source):
        return earlier
    reading = read(source, options)
    history = [Notice.CHANGED_SINCE(files=origin["files"])] if origin["files"] else []
    history += [Notice.WHEN_LOADED(text=text) for text in origin["warnings"] if text not in reading.audit.warnings]
    return replace(reading, audit=replace(reading.audit, notices=reading.audit.notices + history))


def read_clean(source: Source, options: Options | None = None) -> Reading:
    reading = read_or_recall(source, options or Options())
    reading.require_clean()
    return reading
