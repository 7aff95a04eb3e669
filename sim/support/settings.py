"""TOML files checked against a model, with errors that name the line and the key."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from sim.support.errors import InputError, quoted, suggest
from sim.support.text import decode, read_bytes

MAX_BYTES = 1_000_000
Keys = Sequence[str | int]


class BadSetting(ValueError):
    """Raised by a validator that knows which key, below its own model, is at fault."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = tuple(keys)


class Settings(BaseModel):
    """A strict, immutable TOML table."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise BadSetting([key], f"unknown key. {suggest(key, cls.model_fields)}")
        return data

    @classmethod
    def checked(cls, data: Mapping[str, Any], name: str, text: str = "") -> Self:
        """Validate `data`; `text` is the TOML that it came from, for line numbers."""
        try:
            return cls.model_validate(dict(data))
        except ValidationError as error:
            messages = dict.fromkeys(_describe(fault, name, text) for fault in error.errors())
            raise InputError("\n".join(messages)) from None

    def to_toml(self, comment: str = "") -> str:
        heading = "".join(f"# {line}\n" for line in comment.splitlines())
        return heading + tomli_w.dumps(self.model_dump(exclude_none=True))


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    text, _ = decode(read_bytes(path, MAX_BYTES), str(path))
    if not text.strip():
        raise InputError(f"{path}: the file is empty. Check that it was saved.")
    try:
        return tomllib.loads(text), text
    except (ValueError, RecursionError) as error:
        found = re.search(r"line (\d+)", str(error))
        lines = text.split("\n")
        line = min(int(found[1]), len(lines)) if found else len(lines)
        raise InputError(
            f"{path}, line {line}: {quoted(lines[line - 1].strip())} is not valid TOML: {error}. "
            "Write key = value, with plain spaces, text in straight quotes and a point for decimals."
        ) from None


def place(name: str, text: str, keys: Keys) -> str:
    """The file and, where it can be found, the line that sets `keys` or their nearest parent."""
    wanted = [str(key) for key in keys]
    best_line, best_depth = 0, 0
    table: list[str] = []
    repeats: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if heading := re.match(r"\s*(\[\[?)([^\[\],]+)\]\]?\s*(#.*)?$", line):
            first, *rest = _dotted(heading[2])
            if heading[1] == "[[":
                repeats[first] = repeats.get(first, -1) + 1
            path = table = [first, *([str(repeats[first])] if first in repeats else []), *rest]
        elif "=" in line:
            path = table + _dotted(line.split("=")[0])
        else:
            continue
        depth = min(len(path), len(wanted))
        if depth > best_depth and path[:depth] == wanted[:depth]:
            best_line, best_depth = number, depth
    return f"{name}, line {best_line}" if best_line else name


def _dotted(key: str) -> list[str]:
    return [part.strip().strip("\"'") for part in key.split(".")]


def _describe(fault: Mapping[str, Any], name: str, text: str) -> str:
    keys = list(fault["loc"])
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, BadSetting):
        keys += cause.keys
    if cause is not None:
        message = str(cause)
    elif fault["type"] == "missing":
        message = "this key is missing. Add it."
    else:
        message = f"{quoted(fault['input'])} is not allowed. {fault['msg']}."
    key = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
    return f"{place(name, text, keys)}: {key + ': ' if key else ''}{message}"
