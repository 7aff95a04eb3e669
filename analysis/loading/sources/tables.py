"""From files and DataFrames to sheets. The content decides the format, not the file's name."""

import hashlib
from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.loading.audit.ledger import Ledger
from analysis.loading.formats.delimited import read_delimited
from analysis.loading.formats.frames import from_frame, read_parquet
from analysis.loading.formats.grid import IsKnown
from analysis.loading.formats.json_records import looks_like_json, read_json
from analysis.loading.formats.labelled import read_labelled
from analysis.loading.formats.sheet import Sheet, joined
from analysis.loading.formats.unread import why_unread
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS, tables_in, with_program
from analysis.loading.sources.files import File, Source, files_of
from sim.support.caller import option
from sim.support.errors import InputError, quoted, suggest
from sim.support.text import UTF_8, decode

NO_FILE, STUDY_DATABASE, STUDY_PEOPLE = "DataFrame", "study database", "study database: its people"
SQLITE = b"SQLite format 3\0"


def read_sources(source: Source, options: Options, ledger: Ledger) -> list[Sheet]:
    named = {plain(part) for theirs in options.columns.values() for part in (theirs, *theirs.split("+"))} - {""}

    @cache
    def is_known(cell: str) -> bool:
        return plain(cell) in named or any(program.knows(cell.strip()) for program in PROGRAMS.values())

    sheets: list[Sheet] = []
    first_with_digest, encodings = dict[str, str](), Counter[str]()
    items = list(files_of(source, ledger.notices))
    for item in items:
        if isinstance(item, pd.DataFrame):
            sheets.append(from_frame(item, NO_FILE + (f" {len(sheets) + 1}" if sheets else ""), "DataFrame", 0))
            continue
        in_file, encoding, digest = _read_file(item, is_known, options)
        encodings[encoding] += 1
        ledger.hashes.append((item.name, digest))
        for sheet in (part for table in in_file for part in (table, *table.joined)):
            sheet.file_stem, sheet.run = item.stem, item.run
        # Two people may well answer a component of their runs alike.
        may_be_copy = not item.run and any(len(sheet.lines) for sheet in in_file)
        if may_be_copy and digest in first_with_digest:
            ledger.file_problem(in_file[0], first_with_digest[digest], Contradiction.COPIED_FILE())
            ledger.set_aside(in_file, Outcome.COPIED_FILE)
            continue
        sheets += in_file
        if may_be_copy:
            first_with_digest[digest] = item.name
    guessed = {name: count for name, count in encodings.items() if name not in (UTF_8, options.encoding)}
    ledger.notices += [Notice.NOT_UTF_8(count=count, encoding=name) for name, count in guessed.items()]
    sheets = _join_alike(_chosen_sheets(sheets, options, ledger))
    return [with_program(sheet, options) for sheet in sheets]


def _chosen_sheets(sheets: list[Sheet], options: Options, ledger: Ledger) -> list[Sheet]:
    if not options.sheets:
        return sheets
    titles = [sheet.title for sheet in sheets if sheet.title]
    for title in set(options.sheets) - set(titles):
        raise InputError(f"No sheet or table is named {quoted(title)}. {suggest(title, titles)}")

    def stays(sheet: Sheet) -> bool:
        return not sheet.title or sheet.title in options.sheets or PROGRAMS[sheet.program].has_other_tables

    ledger.set_aside([sheet for sheet in sheets if not stays(sheet)], Outcome.OTHER_SHEET)
    return list(filter(stays, sheets))


def _join_alike(sheets: list[Sheet]) -> list[Sheet]:
    """Make one table of neighbouring files with the same columns, and one of all runs' folders.

    Their columns are then matched once, and in the same way for all.
    """

    def likeness(sheet: Sheet) -> object:
        if sheet.title or sheet.refusal or isinstance(sheet.cells, pd.DataFrame):
            return id(sheet)
        if sheet.run:
            return "runs"
        return frozenset(sheet.names), sheet.format

    return [joined(list(alike)) for _, alike in groupby(sheets, likeness)]


def _sha256(data: bytes, path: Path) -> str:
    digest = hashlib.sha256(data)
    if data.startswith(SQLITE):
        with suppress(OSError):  # a running study keeps its latest actions in a journal
            digest.update(Path(f"{path.resolve()}-wal").read_bytes())
    return digest.hexdigest()


def _read_file(file: File, is_known: IsKnown, options: Options) -> tuple[list[Sheet], str, str]:
    """Its tables, its encoding and its SHA-256."""
    data = file.read()
    digest = _sha256(data, file.path)
    if (sheets := _unread(file) or _read_binary(file, data, is_known, options)) is not None:
        return sheets, UTF_8, digest
    mend = f", or name its encoding with {option('--encoding NAME')}"
    text, encoding = decode(data, file.name, options.encoding, mend)
    if sheets := _unread(file, text[:100]):
        return sheets, UTF_8, digest
    if looks_like_json(text) or (file.ending in (".json", ".jsonl", ".ndjson") and text[:10_000].strip()):
        return read_json(text, file.name, encoding), encoding, digest
    is_unchanged = encoding == UTF_8 and len(text) == len(data) and b"\r" not in data
    data, text = data if is_unchanged else text.encode(), ""  # a large file is then held only once
    return tables_in(read_delimited(data, encoding, file.name, is_known), is_known), encoding, digest


def _unread(file: File, text: str = "") -> list[Sheet] | None:
    if not (why := why_unread(file.ending, text)):
        return None
    return [Sheet(file.name, "not read", pa.table({}), np.empty(0, int), refusal=f"{file.name}: {why}")]


def _read_binary(file: File, data: bytes, is_known: IsKnown, options: Options) -> list[Sheet] | None:
    name, start = file.name, data[:100]
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from analysis.loading.formats.workbook import read_workbook

        grids = read_workbook(data, name, is_known)
        return [sheet for grid in grids for sheet in tables_in(grid, is_known)]
    if start.startswith(b"PAR1"):
        return [from_frame(read_parquet(data, name), name, "Parquet", 1)]
    if start.startswith((b"$FL2", b"$FL3", b"<stata_dta>")) or (file.ending == ".dta" and b"\0" in start[:10]):
        return [read_labelled(data, name, options)]
    if start.startswith(SQLITE):
        if file.in_archive:
            raise InputError(f"{name}: a study database cannot be read within an archive. Unpack it.")
        return _read_study(file)
    return None


def _read_study(file: File) -> list[Sheet]:
    from sim.web.export import export_study

    study = export_study(file.path)
    people = study.people.astype({name: float for name in ("fee", "earnings", "payment") if name in study.people})
    unused = [name for name in ("stopped_on", "sitting", "outside_id") if people[name].isna().all()]
    unused += ["source"] if people["id_freed"].any() else ["source", "id_freed"]
    return [
        from_frame(study.log, file.name, STUDY_DATABASE, 1),
        from_frame(people.drop(columns=unused), f"{file.name}, people", STUDY_PEOPLE, 1),
    ]
