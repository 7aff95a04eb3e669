"""The files behind a source: those named, those in folders and those in zip archives."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pandas as pd

from analysis.loading import limits
from analysis.loading.formats.unread import why_unread
from analysis.loading.messages import Notice
from analysis.loading.programs import jatos
from analysis.messages import Message
from sim.support.errors import InputError, first_few, quoted
from sim.support.text import read_bytes, require_file

OneSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Source: TypeAlias = OneSource | Sequence[OneSource]
_TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".jsonl", ".ndjson")
ENDINGS = (
    *_TEXT_ENDINGS,
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".sav",
    ".zsav",
    ".dta",
    ".parquet",
    ".pq",
    ".db",
    ".sqlite",
)
ARCHIVE_ENDINGS = (".zip", ".jrzip")


@dataclass
class File:
    name: str
    path: Path  # of the file, or of the archive that holds it
    read: Callable[[], bytes]
    stem: str
    ending: str
    in_archive: bool = False
    run: str = ""  # see `Sheet.run`


def files_of(source: Source, notices: list[Message]) -> Iterator[pd.DataFrame | File]:
    items = list(source) if isinstance(source, Sequence | Iterator) and not isinstance(source, str) else [source]
    if not items:
        raise InputError("No log was given. Give a file, a folder or a DataFrame.")
    for item in items:
        if isinstance(item, pd.DataFrame):
            yield item
        elif not isinstance(item, str | os.PathLike):
            raise InputError(f"{quoted(item)} is not a log. Give a file, a folder or a DataFrame.")
        elif (path := Path(item).expanduser()).is_dir():
            found = {file.relative_to(path).as_posix(): _on_disk(file) for file in path.rglob("*") if file.is_file()}
            yield from _logs_among(found, path, notices)
        elif not why_unread(path.suffix.lower()) and (members := _in_archive(path)):
            yield from _logs_among(members, path, notices)
        else:
            yield _on_disk(path)


def _on_disk(path: Path) -> File:
    file = File(str(path), path, partial(read_bytes, path, limits.FILE_BYTES), path.stem, path.suffix.lower())
    return _with_its_run(file, path.absolute().as_posix())


def _with_its_run(file: File, place: str) -> File:
    found = jatos.run_and_component(place)
    return replace(file, run=found[0], stem=found[1]) if found else file


def _in_archive(path: Path) -> dict[str, File]:
    """The members of a zip archive that is no workbook."""
    require_file(path, limits.FILE_BYTES)
    try:
        with path.open("rb") as file:
            if file.read(4) != b"PK\x03\x04":
                return {}
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if any(m.filename in ("[Content_Types].xml", "mimetype") or m.filename.startswith("xl/") for m in members):
                return {}
            wanted = [member for member in members if PurePosixPath(member.filename).suffix.lower() in ENDINGS]
            if (size := sum(member.file_size for member in wanted)) > limits.UNPACKED_ARCHIVE_BYTES:
                raise InputError(
                    f"{path}: its logs unpack to {size:,} bytes, over the limit of {limits.UNPACKED_ARCHIVE_BYTES:,}. "
                    "Unpack it, and give the folder."
                )
            contents = {member.filename: archive.read(member) for member in wanted}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"{path}: cannot be opened as a workbook or an archive ({error}). "
            "If it is damaged or has a password, save it again."
        ) from None
    found = {}
    for name in (member.filename for member in members):
        inner, read = PurePosixPath(name), partial(contents.__getitem__, name)
        found[name] = _with_its_run(File(f"{path}/{name}", path, read, inner.stem, inner.suffix.lower(), True), name)
    return found


def _logs_among(files: dict[str, File], folder: Path, notices: list[Message]) -> list[File]:
    """`files` are by their place within `folder`."""
    has_runs = any(file.run for file in files.values())
    logs, others = [], []
    for place in sorted(files, key=_in_numbered_order if has_runs else lambda place: place.split("/")):
        file = files[place]
        if any(part.startswith((".", "~$", "__MACOSX")) for part in place.split("/")):
            continue
        if has_runs and jatos.is_metadata(place):
            continue
        if file.ending in ENDINGS and not (file.run and jatos.is_upload_beside_data(place, files)):
            logs.append(file)
        elif file.ending in ARCHIVE_ENDINGS and not any(other.ending in ENDINGS for other in files.values()):
            logs += _logs_among(_in_archive(file.path), file.path, notices) if not file.in_archive else []
        else:
            others.append(PurePosixPath(place).name)
    if not logs:
        for file in (file for file in files.values() if why_unread(file.ending)):
            raise InputError(f"{file.name}: {why_unread(file.ending)}")
        raise InputError(f"{folder}: it holds no log. Logs end in {', '.join(ENDINGS)}.")
    if others:
        notices.append(Notice.OTHER_FILES(folder=folder, count=len(others), names=first_few(others, 3)))
    return logs


def _in_numbered_order(place: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", place)]
