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
from analysis.loading.sources.own_results import OwnResults, is_listing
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
    """Each DataFrame and file that is to be read. A file that the user names is always read."""
    items = list(source) if isinstance(source, Sequence | Iterator) and not isinstance(source, str) else [source]
    if not items:
        raise InputError("No log was given. Give a file, a folder or a DataFrame.")
    for item in items:
        if isinstance(item, pd.DataFrame):
            yield item
        elif isinstance(item, str | os.PathLike):
            yield from _logs_at(Path(item).expanduser(), notices)
        else:
            raise InputError(f"{quoted(item)} is not a log. Give a file, a folder or a DataFrame.")


def _logs_at(path: Path, notices: list[Message]) -> list[File]:
    if path.is_dir():
        return _logs_among(_in_folder(path), path, notices)
    if not why_unread(path.suffix.lower()):
        members = _in_archive(path)
        if members:
            return _logs_among(members, path, notices)
    return [_on_disk(path)]


def _on_disk(path: Path) -> File:
    file = File(str(path), path, partial(read_bytes, path, limits.FILE_BYTES), path.stem, path.suffix.lower())
    return _with_its_run(file, path.absolute().as_posix())


def _with_its_run(file: File, place: str) -> File:
    found = jatos.run_and_component(place)
    return replace(file, run=found[0], stem=found[1]) if found else file


def _in_folder(folder: Path) -> dict[str, File]:
    """The files in a folder and its subfolders, by their place within it."""
    files = {}
    for path in folder.rglob("*"):
        if path.is_file():
            files[path.relative_to(folder).as_posix()] = _on_disk(path)
    return files


def _in_archive(path: Path) -> dict[str, File]:
    """The members of a zip archive, by their place within it. A workbook, or any other file, has none."""
    require_file(path, limits.FILE_BYTES)
    try:
        with path.open("rb") as file:
            if file.read(4) != b"PK\x03\x04":
                return {}
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if any(_is_part_of_workbook(member.filename) for member in members):
                return {}
            contents = _unpack(archive, members, path)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"{path}: cannot be opened as a workbook or an archive ({error}). "
            "If it is damaged or has a password, save it again."
        ) from None
    files = {}
    for member in members:
        place = member.filename
        inner = PurePosixPath(place)
        read = partial(contents.__getitem__, place)
        packed = File(f"{path}/{place}", path, read, inner.stem, inner.suffix.lower(), in_archive=True)
        files[place] = _with_its_run(packed, place)
    return files


def _is_part_of_workbook(place: str) -> bool:
    return place in ("[Content_Types].xml", "mimetype") or place.startswith("xl/")


def _unpack(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], path: Path) -> dict[str, bytes]:
    """The contents of the members that we may have to read."""
    wanted = []
    for member in members:
        if PurePosixPath(member.filename).suffix.lower() in ENDINGS or is_listing(member.filename):
            wanted.append(member)
    size = sum(member.file_size for member in wanted)
    if size > limits.UNPACKED_ARCHIVE_BYTES:
        raise InputError(
            f"{path}: its logs unpack to {size:,} bytes, over the limit of {limits.UNPACKED_ARCHIVE_BYTES:,}. "
            "Unpack it, and give the folder."
        )
    return {member.filename: archive.read(member) for member in wanted}


def _logs_among(files: dict[str, File], folder: Path, notices: list[Message]) -> list[File]:
    """Choose the logs among `files`, which are by their place within `folder`, and give notice of the others."""
    candidates, others = _without_results(files)
    has_runs = any(file.run for file in candidates.values())
    # A zip archive beside logs is most likely a copy of them.
    has_loose_logs = any(file.ending in ENDINGS for file in candidates.values())
    logs = []
    for place in sorted(candidates, key=_in_numbered_order if has_runs else lambda place: place.split("/")):
        file = candidates[place]
        if has_runs and jatos.is_metadata(place):
            continue
        if file.ending in ENDINGS and not (file.run and jatos.is_upload_beside_data(place, candidates)):
            logs.append(file)
        elif file.ending in ARCHIVE_ENDINGS and not has_loose_logs:
            if not file.in_archive:
                logs += _logs_among(_in_archive(file.path), file.path, notices)
        else:
            others.append(PurePosixPath(place).name)
    if not logs:
        raise _no_log_among(files, candidates, folder)
    if others:
        notices.append(Notice.OTHER_FILES(folder=folder, count=len(others), names=first_few(others, 3)))
    return logs


def _without_results(files: dict[str, File]) -> tuple[dict[str, File], list[str]]:
    """Leave out hidden files, and the results that we wrote.

    Our own results go without remark, so that a second run says the same as the first. But a table among them that the
    user has changed or added might have been meant as a log, so the names of those are returned too.
    """
    results = OwnResults({place: file.read for place, file in files.items()})
    candidates = {}
    doubtful = []
    for place, file in files.items():
        if _is_hidden(place):
            continue
        may_be_log = file.ending in ENDINGS
        if may_be_log and results.is_unchanged(place):
            continue
        if not results.lies_among_results(place):
            candidates[place] = file
        elif may_be_log:
            doubtful.append(PurePosixPath(place).name)
    return candidates, sorted(doubtful)


def _is_hidden(place: str) -> bool:
    """Hidden files, the locks of Excel, and what macOS adds to an archive."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in place.split("/"))


def _no_log_among(files: dict[str, File], candidates: dict[str, File], folder: Path) -> InputError:
    for file in candidates.values():
        if why_unread(file.ending):
            return InputError(f"{file.name}: {why_unread(file.ending)}")
    if any(is_listing(place) for place in files):
        return InputError(
            f"{folder}: it holds results that we wrote, and no log. Give the folder of your logs. "
            "To read the log of an archive, give the file itself: archive/data/log.csv."
        )
    return InputError(f"{folder}: it holds no log. Logs end in {', '.join(ENDINGS)}.")


def _in_numbered_order(place: str) -> list[str]:
    """A key by which run 2 comes before run 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", place)]
