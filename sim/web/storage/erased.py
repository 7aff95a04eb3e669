"""What a study remembers of those who were erased: hashes, which are linked to no row."""

import hashlib
import sqlite3


class Erased:
    def __init__(self, connection: sqlite3.Connection, study: str) -> None:
        self.connection, self.study = connection, study

    def add_id(self, outside_id: str) -> None:
        """So that their link starts no second game."""
        self.connection.execute("INSERT OR IGNORE INTO erased_ids VALUES (?)", (_digest(self.study, outside_id),))

    def has_id(self, outside_id: str) -> bool:
        query = "SELECT 1 FROM erased_ids WHERE hash = ?"
        return bool(self.connection.execute(query, (_digest(self.study, outside_id),)).fetchone())

    def add_secret(self, secret_hash: str) -> None:
        """So that a page of theirs that is still open can say what has happened."""
        self.add_id(f"secret:{secret_hash}")  # no outside id has a colon

    def has_secret(self, secret_hash: str) -> bool:
        return self.has_id(f"secret:{secret_hash}")

    def add_code(self, completion_code: str) -> None:
        """So that an export knows their row on an earlier payment sheet."""
        self.connection.execute(
            "INSERT OR IGNORE INTO erased_ids VALUES (?)", (code_hash(self.study, completion_code),)
        )

    def hashes(self) -> set[str]:
        return {digest for (digest,) in self.connection.execute("SELECT hash FROM erased_ids")}


def code_hash(study: str, completion_code: str) -> str:
    return _digest(study, f"code:{completion_code}")  # no outside id has a colon


def _digest(study: str, name: str) -> str:
    return hashlib.sha256(f"{study}:{name.lower()}".encode()).hexdigest()
