"""A study's SQLite file: opening it for one design only, and upgrading it."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any

from sim.games import load_design, shipped_designs
from sim.support.errors import InputError
from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.recruiters import require_fit_for_recruiters
from sim.web.storage import schema


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: cannot be used as a study database ({error}). Check the path, or restore a backup.")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into one plain error."""
    try:
        yield
    except InputError:
        raise
    except (sqlite3.Error, ValueError, TypeError, LookupError, OverflowError) as error:
        raise InputError(f"{path}: the database is damaged ({error}). Restore a backup.") from None


def stored_study(connection: sqlite3.Connection, path: Path) -> tuple[str, TargetTheTwoDesign]:
    """The study's id and design."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
        raise InputError(f"{path}: this is not a database of `ttt serve`. Give another file.")
    if (version := schema.version(connection)) not in range(1, schema.VERSION + 1):
        raise InputError(
            f"{path}: schema version {version}, but this release reads up to {schema.VERSION}. Upgrade the package."
        )
    try:
        study, text = connection.execute("SELECT id, design FROM study").fetchone()
        design = load_design(dict(json.loads(text)))
    except (TypeError, ValueError) as error:
        raise _unreadable(path, error) from None
    if not isinstance(design, TargetTheTwoDesign):
        raise InputError(f"{path}: its design is not of Target The Two. Restore a backup.")
    return study, design


def file_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a UNC path keeps its server in the path: ``file:////server/share``."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def snapshot(path: Path) -> sqlite3.Connection:
    """A consistent copy in memory. The file is not changed, and a server may be writing to it."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the file that `ttt serve --db` was given.")
    # Without a journal beside it the file is whole, and reading it as immutable leaves no side files.
    real = path.resolve()  # the journal lies beside the file itself, not beside a link to it
    mode = "mode=ro" if real.with_name(real.name + "-wal").exists() else "immutable=1"
    copy = sqlite3.connect(":memory:")
    try:
        with closing(sqlite3.connect(f"{file_uri(real)}?{mode}", uri=True)) as source:
            source.backup(copy)
    except sqlite3.Error as error:
        copy.close()
        raise _unreadable(path, error) from None
    return copy


def open_study(path: Path, design: TargetTheTwoDesign) -> tuple[sqlite3.Connection, str, TargetTheTwoDesign]:
    """Open the database for writing, making or upgrading it. Returns the study's id and its stored design too."""
    if not path.exists() or not path.stat().st_size:  # a study that has begun must be able to go on
        require_fit_for_recruiters(design)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(
                closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False))
            )
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                _create(connection, design)
            study, stored = stored_study(connection, path)
            if (differing := differences(design, stored)) and not _began_on_an_earlier_edition(design, stored):
                raise InputError(
                    f"{path}: it holds the design {stored.name!r}, and this one differs from it in: "
                    f"{', '.join(differing)}. Serve the original design, or give a new --db."
                )
            connection.execute("PRAGMA synchronous = FULL")  # a commit survives a power cut
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, only with this
            if (version := schema.version(connection)) < schema.VERSION:
                _upgrade(connection, path.with_name(f"{path.name}.schema-{version}-{study[:4]}.bak"))
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA secure_delete = ON")
            on_failure.pop_all()
            return connection, study, stored.model_copy(update={"name": design.name})
    except (sqlite3.Error, OSError) as error:
        raise _unreadable(path, error) from None


def differences(design: TargetTheTwoDesign, stored: TargetTheTwoDesign) -> list[str]:
    unserved: Any = {"name": True, "player": True, "groups": {"__all__": {"player"}}}
    ours, theirs = design.model_dump(exclude=unserved), stored.model_dump(exclude=unserved)
    differing = [key for key in ours if ours[key] != theirs[key]]
    return differing or (["the order of groups"] if list(design.groups) != list(stored.groups) else [])


def _began_on_an_earlier_edition(design: TargetTheTwoDesign, stored: TargetTheTwoDesign) -> bool:
    """A shipped design may change with a release. A study that began on it goes on as it began."""
    return design.name == stored.name and design.name in shipped_designs() and design == load_design(design.name)


def _create(connection: sqlite3.Connection, design: TargetTheTwoDesign) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        schema.create(connection)
        row = secrets.token_hex(8), design.model_dump_json(exclude_none=True)
        connection.execute("INSERT INTO study (id, design) VALUES (?, ?)", row)


def _upgrade(connection: sqlite3.Connection, backup: Path) -> None:
    """A kill at any point leaves the old version or the new, whole. A backup under its final name is whole too."""
    partial = backup.with_name(f".partial-{backup.name}")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(partial)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        connection.backup(copy)
    with partial.open("r+b") as file:
        os.fsync(file.fileno())
    partial.replace(backup)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        schema.upgrade(connection)
