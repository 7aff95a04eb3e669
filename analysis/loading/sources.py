"""From files, folders and DataFrames to sheets. The content decides the format, not the file's name."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from analysis.loading import limits
from analysis.loading.formats.delimited import read_delimited
from analysis.loading.formats.frames import from_frame, read_parquet
from analysis.loading.formats.json_records import looks_like_json, read_json
from analysis.loading.formats.large_csv import read_large_csv
from analysis.loading.formats.sheet import IsKnown, Sheet
from analysis.loading.ledger import Ledger
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS, tables_in, with_program
from sim.support.errors import InputError, quoted, suggest
from sim.support.text import decode, read_bytes, require_file

OneSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Source: TypeAlias = OneSource | Sequence[OneSource]
_TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".jsonl", ".ndjson")
ENDINGS = (*_TEXT_ENDINGS, ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".db", ".sqlite")
NO_FILE = "DataFrame"


def read_sources(source: Source, options: Options, ledger: Ledger) -> list[Sheet]:
    named = {part.strip() for theirs in options.columns.values() for part in (theirs, *theirs.split("+"))}
    plain_named = {plain(name) for name in named} - {""}

    @cache
    def is_known(cell: str) -> bool:
        return plain(cell) in plain_named or any(program.knows(cell.strip()) for program in PROGRAMS.values())

    sheets: list[Sheet] = []
    digests: dict[str, str] = {}
    items = list(_items(source, ledger))
    for item in items:
        if isinstance(item, pd.DataFrame):
            sheets.append(from_frame(item, NO_FILE + (f" {len(sheets) + 1}" if sheets else ""), "DataFrame", 0))
            continue
        require_file(item, limits.FILE_BYTES)
        in_file, beside = _read_file(item, is_known), ThreadPoolExecutor(1)
        ledger.hashes.append((str(item), beside.submit(_sha256, item)))
        beside.shutdown(wait=False)
        # A lone file can be no copy, so its hash is taken while its rows are checked.
        digest = ledger.hashes[-1][1].result() if len(items) > 1 else ""
        for sheet in in_file:
            sheet.file_stem = item.stem
        if digest in digests and any(len(sheet.frame) for sheet in in_file):
            ledger.file_problem(in_file[0], digests[digest], Contradiction.COPIED_FILE())
            ledger.set_aside(in_file, Outcome.COPIED_FILE)
        else:
            sheets += in_file
        digests.setdefault(digest, str(item))
    if options.sheets:
        titles = [sheet.title for sheet in sheets if sheet.title]
        for title in set(options.sheets) - set(titles):
            raise InputError(f"No sheet or table is named {quoted(title)}. {suggest(title, titles)}")
        ledger.set_aside([s for s in sheets if s.title and s.title not in options.sheets], Outcome.OTHER_SHEET)
        sheets = [sheet for sheet in sheets if not sheet.title or sheet.title in options.sheets]
    return [with_program(sheet, named) for sheet in sheets]


def _items(source: Source, ledger: Ledger) -> Iterator[pd.DataFrame | Path]:
    items = list(source) if isinstance(source, Sequence | Iterator) and not isinstance(source, str) else [source]
    if not items:
        raise InputError("No log was given. Give a file, a folder or a DataFrame.")
    for item in items:
        if isinstance(item, pd.DataFrame):
            yield item
        elif not isinstance(item, str | os.PathLike):
            raise InputError(f"{quoted(item)} is not a log. Give a file, a folder or a DataFrame.")
        elif (path := Path(item).expanduser()).is_dir():
            yield from _folder(path, ledger)
        else:
            yield path


def _folder(folder: Path, ledger: Ledger) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    logs = [path for path in files if path.suffix.lower() in ENDINGS]
    if not logs:
        raise InputError(f"{folder}: the folder holds no log. Logs end in {', '.join(ENDINGS)}.")
    if others := [path.name for path in files if path.suffix.lower() not in ENDINGS]:
        shown = [*others[:10], "…"] if len(others) > 10 else others
        ledger.notice(Notice.OTHER_FILES(folder=folder, count=len(others), names=shown))
    return logs


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    with suppress(OSError):  # a running study keeps its latest actions in a journal
        digest.update(path.with_name(path.name + "-wal").read_bytes())
    return digest.hexdigest()


def _read_file(path: Path, is_known: IsKnown) -> list[Sheet]:
    if sheet := read_large_csv(path, is_known):
        return [sheet]
    name, data = str(path), read_bytes(path, limits.FILE_BYTES)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from analysis.loading.formats.workbook import read_workbook

        return [sheet for grid in read_workbook(data, name, is_known) for sheet in tables_in(grid, is_known)]
    if data.startswith(b"PAR1"):
        return [from_frame(read_parquet(data, name), name, "Parquet", 1)]
    if data.startswith(b"SQLite format 3\0"):
        from sim.web.export import export_log

        return [from_frame(export_log(path), name, "study database", 1)]
    text, encoding = decode(data, name)
    if looks_like_json(text) or (path.suffix.lower() in (".json", ".jsonl", ".ndjson") and text.strip()):
        return read_json(text, name, encoding)
    return tables_in(read_delimited(text, name, encoding, is_known), is_known)
