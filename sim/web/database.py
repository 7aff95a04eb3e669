"""A study's SQLite file: its schema, and opening it for one design only."""

import json
import secrets
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path, PurePath

from sim.games import load_design
from sim.support.errors import InputError
from sim.target_the_two.design import TargetTheTwoDesign

APPLICATION_ID = 0x54545432  # "TTT2"
SCHEMA_VERSION = 1
_SCHEMA = (
    "CREATE TABLE study (id TEXT NOT NULL, design TEXT NOT NULL)",
    """CREATE TABLE participants (
        id INTEGER PRIMARY KEY,
        secret_hash TEXT NOT NULL UNIQUE,
        group_name TEXT NOT NULL,
        deals TEXT NOT NULL,
        outside_id TEXT UNIQUE,
        language TEXT NOT NULL,
        consented INTEGER NOT NULL,
        completion_code TEXT NOT NULL,
        joined_ms INTEGER NOT NULL
    )""",
    """CREATE TABLE actions (
        participant INTEGER NOT NULL REFERENCES participants,
        sequence INTEGER NOT NULL,
        hand INTEGER NOT NULL,
        action TEXT NOT NULL,
        rt_ms REAL NOT NULL,
        resumed INTEGER NOT NULL,
        received_ms INTEGER NOT NULL,
        PRIMARY KEY (participant, sequence)
    ) WITHOUT ROWID""",
)


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: cannot be used as a study database ({error}). Check the path, or restore a backup.")


def stored_study(connection: sqlite3.Connection, path: Path) -> tuple[str, TargetTheTwoDesign]:
    """The study's id and design."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path}: this is not a database of `ttt serve`. Give another file.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != SCHEMA_VERSION:
        raise InputError(
            f"{path}: schema version {version}, but this release reads version {SCHEMA_VERSION}. Upgrade the package."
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


def open_study(path: Path, design: TargetTheTwoDesign) -> tuple[sqlite3.Connection, str]:
    """Open the database for writing, making it if it is new. Returns the study's id too."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(
                closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False))
            )
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                _create(connection, design)
            study, stored = stored_study(connection, path)
            ours, theirs = design.model_dump(exclude={"name"}), stored.model_dump(exclude={"name"})
            differing = [
                key for key in ours if json.dumps(ours[key], sort_keys=True) != json.dumps(theirs[key], sort_keys=True)
            ]
            if not differing and list(design.groups) != list(stored.groups):
                differing = ["the order of groups"]
            if differing:
                raise InputError(
                    f"{path}: it holds the design {stored.name!r}, and this one differs from it in: "
                    f"{', '.join(differing)}. "
                    "Serve the original design, or give a new --db."
                )
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")  # a commit survives a power cut
            on_failure.pop_all()
            return connection, study
    except (sqlite3.Error, OSError) as error:
        raise _unreadable(path, error) from None


def _create(connection: sqlite3.Connection, design: TargetTheTwoDesign) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for statement in (
            *_SCHEMA,
            f"PRAGMA application_id = {APPLICATION_ID}",
            f"PRAGMA user_version = {SCHEMA_VERSION}",
        ):
            connection.execute(statement)
        connection.execute(
            "INSERT INTO study VALUES (?, ?)", (secrets.token_hex(8), design.model_dump_json(exclude_none=True))
        )


def participant_label(study: str, number: int) -> str:
    """With part of the study's id, so that the logs of several databases can be joined."""
    return f"p{number:03d}-{study[:4]}"
