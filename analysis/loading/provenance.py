"""Recognise a log that was loaded here, so that a report can show the audit of the files behind it.

The frame's ``attrs`` hold only text: the files, their warnings and a token. The token finds the reading for as
long as that is kept; after that the frame is read again, and the text still tells where it came from.
"""

import json
import uuid
import weakref
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.loading.messages import Notice
from analysis.loading.options import Options
from analysis.loading.reading import Reading
from analysis.loading.sources.files import Source
from analysis.loading.steps import read
from analysis.schema import PAIR
from sim.support.columns import RULE_PREFIX
from sim.support.text_type import independent

_KEY = "ttt_origin"
_SMALL_ROWS = 200_000
_readings: weakref.WeakValueDictionary[str, Reading] = weakref.WeakValueDictionary()
_recent: deque[Reading] = deque(maxlen=8)  # so that a copy of a small log outlives the frame that was returned


def marked_log(reading: Reading) -> pd.DataFrame:
    log, token = independent(reading.recorded_log), uuid.uuid4().hex
    files = [entry["file"] for entry in reading.audit.inputs[:5]]
    origin: dict[str, Any] = {"files": files, "warnings": reading.audit.warnings, "token": token}
    origin["shared"] = [notice.shared for notice in reading.audit.shared().notices]
    origin["declared"] = reading.options.model_dump(include={"real", "rules", "times_from"})
    origin["declared"]["ignored"] = [name for name, theirs in reading.options.columns.items() if not theirs]
    if len(reading.without_moves):
        origin |= {
            "without_moves": json.loads(reading.without_moves.to_json(orient="records")),
            "count": log[reading.owner].nunique(),
        }
    log.attrs[_KEY] = json.dumps(origin | {"people": list(reading.people), "renamed": reading.renamed})
    _readings[token] = reading
    weakref.finalize(log, lambda kept: None, reading)  # holds the reading until the frame is gone
    if len(log) <= _SMALL_ROWS:
        _recent.append(reading)
    return log


def read_or_recall(source: Source, options: Options, people: Source | None = None, needs_group: bool = True) -> Reading:
    """As `read`. A loaded log whose cells are all unchanged is not read again."""
    if not isinstance(source, pd.DataFrame) or _KEY not in source.attrs:
        return read(source, options, people, needs_group)
    origin = json.loads(source.attrs[_KEY])
    earlier = _readings.get(origin.get("token"))
    unchanged = earlier is not None and earlier.recorded_log.equals(source)
    if earlier and unchanged and _has_all(earlier, options, people):
        return earlier
    if people is None:
        source, people = _apart_from_people(source, origin.get("people", []))
    reading = read(source, _as_declared(options, origin.get("declared", {}), source), people, needs_group)
    # Of a part of the participants, we cannot tell which of those without moves belong to it.
    if reading.without_moves.empty and origin.get("count") == reading.frame[reading.owner].nunique():
        reading = replace(reading, without_moves=pd.DataFrame(origin["without_moves"]))
    history = [Notice.CHANGED_SINCE(files=origin["files"])] if origin["files"] and not unchanged else []
    shared = origin.get("shared", [])
    history += [
        Notice.WHEN_LOADED(text=text, shared=shared[at] if len(shared) == len(origin["warnings"]) else "a warning.")
        for at, text in enumerate(origin["warnings"])
        if text not in reading.audit.warnings
    ]
    audit = replace(reading.audit, notices=reading.audit.notices + history)
    return replace(reading, audit=audit, renamed=origin.get("renamed", {}) | reading.renamed)


def _has_all(earlier: Reading, options: Options, people: Source | None) -> bool:
    """Whether a plan asks for no more than was done in loading."""
    read_already = [Path(entry["file"]).resolve() for entry in earlier.audit.inputs if people is not None]
    is_joined = people is None or (isinstance(people, str) and Path(people).resolve() in read_already)
    asked = options.model_dump(exclude_defaults=True)
    is_declared = all(
        key in ("missing", "real") and codes == getattr(earlier.options, key) for key, codes in asked.items()
    )
    return is_joined and is_declared


def _as_declared(options: Options, declared: dict[str, Any], log: pd.DataFrame) -> Options:
    """What the user confirmed when loading is not asked again."""
    rules = {name: value for name, value in declared.get("rules", {}).items() if RULE_PREFIX + name not in log}
    real = [code for code in declared.get("real", []) if not options.is_missing(code)]
    times_from = options.times_from or ("action" if declared.get("times_from") else None)  # as loading left them
    ignored = {name: "" for name in declared.get("ignored", []) if name in (PAIR, "solved") and name not in log}
    answers = {"rules": rules | options.rules, "real": options.real or real, "times_from": times_from}
    return options.model_copy(update=answers | {"columns": ignored | options.columns})


def _apart_from_people(log: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """So that the people's columns stay theirs, and none is taken for a column of the log."""
    if "participant" not in log or not (names := [name for name in names if name in log]):
        return log, None
    values_of_each = log.groupby("participant", observed=True)[names].nunique(dropna=False).max()
    names = [name for name in names if values_of_each[name] <= 1]
    return log.drop(columns=names), log.drop_duplicates("participant")[["participant", *names]] if names else None


def read_clean(
    source: Source, options: Options | None = None, people: Source | None = None, needs_group: bool = True
) -> Reading:
    reading = read_or_recall(source, options or Options(), people, needs_group)
    reading.require_clean()
    return reading
