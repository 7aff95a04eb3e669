"""Commit before acknowledging, with one write to disk for all the requests that arrive together."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sim.web.play.limits import Refusal
from sim.web.study import Study

Answer = TypeVar("Answer")
CHECKPOINT_SECONDS = 2


class Commits:
    """Everything runs on the event loop's one thread, so no request sees another half done."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._pending: asyncio.Future[bool] | None = None
        self._checkpoint_due = False

    async def durably(self, work: Callable[[], Answer]) -> Answer:
        """Do `work`, and return its answer once all that it wrote or saw is on disk."""
        loop, connection = asyncio.get_running_loop(), self.study.connection
        try:
            if self._pending is None:
                connection.execute("BEGIN")
                self._pending = loop.create_future()
                loop.call_soon(self._commit, self._pending)
            pending, answer = self._pending, work()
        except sqlite3.Error:
            self._undo()
            raise _not_saved() from None
        if not await asyncio.shield(pending):
            raise _not_saved()
        return answer

    def scrub(self) -> None:
        """Leave nothing of deleted rows in the file or in its journal."""
        if self._pending is not None:
            self._commit(self._pending)
        try:
            self.study.connection.execute("VACUUM")
            is_held_up = self.study.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.Error:
            is_held_up = True
        if is_held_up:
            raise Refusal(503, "storage", "The rows are gone, but traces may remain in the file. Erase once more.")

    def _commit(self, pending: "asyncio.Future[bool]") -> None:
        if pending.done():
            return
        try:
            self.study.connection.execute("COMMIT")
        except sqlite3.Error:
            self._undo()
            return
        self._pending = None
        pending.set_result(True)
        if not self._checkpoint_due:
            self._checkpoint_due = True
            asyncio.get_running_loop().call_later(CHECKPOINT_SECONDS, self._checkpoint)

    def _undo(self) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            pending.set_result(False)
        self.study.connection.rollback()
        self.study.reload()

    def _checkpoint(self) -> None:
        """Keep the main file current, for whoever copies it without its journal."""
        self._checkpoint_due = False
        if self._pending is None:  # otherwise the coming commit asks again
            with suppress(sqlite3.Error):  # nothing is lost: the journal still has it all
                self.study.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _not_saved() -> Refusal:
    return Refusal(503, "storage", "The database cannot be written. Nothing was recorded; try again.")
