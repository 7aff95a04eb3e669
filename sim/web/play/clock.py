"""The study's time, which stands still during a pause and while the server is down."""

import sqlite3
import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Clock:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._read()

    def _read(self) -> None:
        self.pauses = self.connection.execute("SELECT from_ms, to_ms FROM pauses ORDER BY rowid").fetchall()
        self.paused = any(end is None for _, end in self.pauses)

    def since(self, start: int, now: int) -> int:
        """The milliseconds that count."""
        stood = sum(max(min(end or now, now) - max(begin, start), 0) for begin, end in self.pauses)
        return max(now - start - stood, 0)

    def set_paused(self, paused: bool) -> None:
        if paused and not self.paused:
            self.connection.execute("INSERT INTO pauses VALUES (?, NULL)", (now_ms(),))
        elif not paused:
            self.connection.execute("UPDATE pauses SET to_ms = ? WHERE to_ms IS NULL", (now_ms(),))
        self._read()

    def note_alive(self) -> None:
        self.connection.execute("UPDATE study SET alive_ms = ?", (now_ms(),))

    def discount_outage(self, last_heard_ms: int) -> None:
        """At a start: the time since the server last ran is nobody's to pay for."""
        (alive,) = self.connection.execute("SELECT alive_ms FROM study").fetchone()
        if not self.paused and last_heard_ms:
            down = max(alive, last_heard_ms, *(end for _, end in self.pauses))
            self.connection.execute("INSERT INTO pauses VALUES (?, ?)", (down, now_ms()))
            self._read()
