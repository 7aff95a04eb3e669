"""The tables of a study's database. A new one is made as version 1 and then upgraded, so there is one way to each."""

import sqlite3
from collections import Counter

APPLICATION_ID = 0x54545432  # "TTT2"
VERSION = 4
_VERSION_1 = (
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
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_VERSION_2 = (
    "ALTER TABLE study ADD COLUMN sitting TEXT",
    "ALTER TABLE study ADD COLUMN alive_ms INTEGER NOT NULL DEFAULT 0",  # when the server was last known to run
    "ALTER TABLE participants ADD COLUMN member INTEGER NOT NULL DEFAULT 0",  # in the group: fixes the order of phases
    "ALTER TABLE participants ADD COLUMN sitting TEXT",
    "ALTER TABLE participants ADD COLUMN recruiter TEXT",
    "ALTER TABLE participants ADD COLUMN recruiter_study TEXT",
    "ALTER TABLE participants ADD COLUMN recruiter_session TEXT",
    "ALTER TABLE participants ADD COLUMN freed_id TEXT",  # what was the outside_id
    "ALTER TABLE participants ADD COLUMN may_resume INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE participants ADD COLUMN mark TEXT",  # test or erased
    "ALTER TABLE actions ADD COLUMN paid_ms INTEGER",
    # All that a participant does or meets besides actions. `sequence` is the number of their actions before it.
    """CREATE TABLE events (
        participant INTEGER NOT NULL REFERENCES participants,
        turn INTEGER NOT NULL,
        sequence INTEGER NOT NULL,
        kind TEXT NOT NULL,
        answers TEXT NOT NULL,
        received_ms INTEGER NOT NULL,
        PRIMARY KEY (participant, turn)
    ) WITHOUT ROWID""",
    "CREATE TABLE pauses (from_ms INTEGER NOT NULL, to_ms INTEGER)",
    "CREATE TABLE roster (code TEXT NOT NULL UNIQUE)",
    "PRAGMA user_version = 2",
)
_VERSION_3 = (
    "ALTER TABLE actions ADD COLUMN language TEXT",  # empty where only the language at joining is known
    # Each member of a pair has the partner's actions too, so that their game and pay stand if the partner is erased.
    "ALTER TABLE actions ADD COLUMN by_partner INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE roster ADD COLUMN seat INTEGER",
    "UPDATE roster SET seat = rowid",
    # Each time that the rules were opened in play. `sequence` is the number of actions before it.
    """CREATE TABLE readings (
        participant INTEGER NOT NULL REFERENCES participants,
        number INTEGER NOT NULL,
        sequence INTEGER NOT NULL,
        hand INTEGER NOT NULL,
        received_ms INTEGER NOT NULL,
        PRIMARY KEY (participant, number)
    ) WITHOUT ROWID""",
    # Kept in the order of the hashes, so that nothing says whose each one is.
    "CREATE TABLE erased_ids (hash TEXT PRIMARY KEY) WITHOUT ROWID",
    "PRAGMA user_version = 3",
)
_VERSION_4 = (
    "ALTER TABLE actions ADD COLUMN away_ms INTEGER",  # empty where it was not measured
    # A limit has ended their game, and their page has not shown them the last page yet.
    "ALTER TABLE participants ADD COLUMN ended_unseen INTEGER NOT NULL DEFAULT 0",
    # The last other study on Prolific from which they came, and were turned away.
    "ALTER TABLE participants ADD COLUMN refused_study TEXT",
    # The row of an erased test run is deleted, so the rows do not tell which numbers have been given out.
    "ALTER TABLE study ADD COLUMN last_number INTEGER NOT NULL DEFAULT 0",
    "UPDATE study SET last_number = (SELECT coalesce(max(id), 0) FROM participants WHERE id > 0)",
    "PRAGMA user_version = 4",
)


def version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def create(connection: sqlite3.Connection) -> None:
    for statement in _VERSION_1:
        connection.execute(statement)
    _to_version_2(connection)
    upgrade(connection)


def upgrade(connection: sqlite3.Connection) -> None:
    """From any earlier version. The caller's transaction makes it all or nothing."""
    if version(connection) == 1:
        _to_version_2(connection)
    for earlier, statements in ((2, _VERSION_3), (3, _VERSION_4)):
        if version(connection) == earlier:
            for statement in statements:
                connection.execute(statement)


def _to_version_2(connection: sqlite3.Connection) -> None:
    for statement in _VERSION_2:
        connection.execute(statement)
    members = Counter[str]()
    for number, group in connection.execute("SELECT id, group_name FROM participants ORDER BY id").fetchall():
        connection.execute("UPDATE participants SET member = ? WHERE id = ?", (members[group], number))
        members[group] += 1
