"""JSON, JSON Lines, and the mixtures of both that online experiments write."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.loading import limits
from analysis.loading.cells import cell_text
from analysis.loading.formats.sheet import RESULT, Sheet, column_names, require_size, text_table
from analysis.loading.messages import Outcome
from sim.support.errors import InputError, quoted

_SPACE = re.compile(r"\s*")
_NOT_STRUCTURE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[^\[\]{}"\n]+')


class _Object(dict[str, Any]):
    """A JSON object that knows the line on which it opens."""

    line = 0


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\[\s*[\[\]{]|\{\s*["}])', text))


def read_json(text: str, name: str, encoding: str) -> list[Sheet]:
    records, lines, stray = [], [], []
    for number, (line, value) in enumerate(_values(text, name), 1):
        for record_line, record in _flatten(value, {}, line):
            if record is None:
                stray.append(record_line)
            else:
                records.append(record | {RESULT: number})
                lines.append(record_line)
    keys = list(dict.fromkeys(key for record in records for key in record))
    names = column_names([_encodable(key) for key in keys], name)
    require_size(name, len(records), len(keys))
    frame = text_table([[_encodable(cell_text(record.get(key))) for key in keys] for record in records], names)
    sheet = Sheet(name, f"JSON, {encoding}; each record counts as a row", frame, np.array(lines, int), typed=True)
    sheet.skip(Outcome.NOT_A_RECORD, stray)
    return [sheet]


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _closing_order_lines(text: str, name: str) -> Iterator[int]:
    """The line on which each object opens, in the order in which the decoder completes them."""
    line, open_lines, lines = 1, [], []
    for mark in _NOT_STRUCTURE.sub("", text):
        if mark == "\n":
            line += 1
        elif mark in "[{":
            open_lines.append(line)
            if len(open_lines) > limits.JSON_DEPTH:
                raise InputError(
                    f"{name}, line {line}: JSON is nested deeper than the limit of {limits.JSON_DEPTH}. "
                    "Export one record for each action."
                )
        elif open_lines:
            opened = open_lines.pop()
            if mark == "}":
                lines.append(opened)
    return iter(lines)


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    object_lines = _closing_order_lines(text, name)

    def make_object(pairs: list[tuple[str, Any]]) -> _Object:
        made = _Object(pairs)
        made.line = next(object_lines, 0)
        for key, value in pairs if len(made) < len(pairs) else ():
            if made[key] != value:
                raise InputError(f"{name}, line {made.line}: the key {quoted(key)} has two values. Keep one.")
        return made

    decoder = json.JSONDecoder(object_pairs_hook=make_object)
    at = counted = 0
    line = 1
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}: not valid JSON at {quoted(text[error.pos : error.pos + 30])} "
                f"({error.msg}). The file may be cut short or edited; export it again."
            ) from None
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{name}, line {line}: a number has too many digits. Correct it.") from None
        yield line, value


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _flatten(value: Any, inherited: dict[str, Any], line: int) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Records, each with the fields of the objects that enclose it."""
    if isinstance(value, list):
        for item in value:
            yield from _flatten(item, inherited, line)
        return
    if not isinstance(value, _Object):
        yield line, None
        return
    if rows := _table_rows(value):
        yield from ((value.line, inherited | row) for row in rows)
        return
    nested = [] if "trial_type" in value else [key for key, item in value.items() if _is_records(item)]
    fields = inherited | {key: item for key, item in value.items() if key not in nested}
    if not nested:
        yield value.line, fields
    for key in nested:
        yield from _flatten(value[key], fields, value.line)


def _table_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a whole table held by column, or as ``columns`` and ``data``, as pandas and R write it."""
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, names), row)) for row in data]
    columns = list(value.values())
    if len(columns) < 3:
        return []
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        if all(key.isdigit() for key in columns[0]):
            return [{name: column[key] for name, column in value.items()} for key in columns[0]]
        return columns if all(key.isdigit() for key in value) else []
    if all(isinstance(c, list) and not _is_records(c) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(value, row)) for row in zip(*columns)]
    return []
