"""Everyone who joined, as the database has them."""

import asyncio
import json
import secrets
import sqlite3
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play import clock
from sim.web.play.course import END, Course
from sim.web.play.limits import Allowance, participant_allowance
from sim.web.play.progress import UNFINISHED, Progress

TEST, ERASED = "test", "erased"
SHOWN, HIDDEN, CLOSED = "shown", "hidden", "closed"  # what we last learned of a page
THERE_MS = 10_000  # an open page is heard from every 4 seconds
_CODE_LETTERS = "ACDEFGHJKLMNPQRTUVWXY34679"  # none that is easily taken for another
# An event comes before the action that has its sequence.
_HISTORY = """
    SELECT participant, sequence, 0 AS is_action, turn, kind, answers, NULL, received_ms FROM events
    UNION ALL SELECT participant, sequence, 1, 0, action, rt_ms, paid_ms, received_ms FROM actions
    ORDER BY participant, sequence, is_action, turn
"""


def new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))


def label_of(number: int, study: str) -> str:
    """With part of the study's id, so that the logs of several databases can be joined."""
    return f"{'bot' if number < 0 else 'p'}{abs(number):03d}-{study[:4]}"


@dataclass
class Participant:
    """A row of the table `participants`, with its replay."""

    id: int  # negative for a bot
    secret_hash: str
    group_name: str
    member: int
    outside_id: str | None
    language: str
    consented: bool
    completion_code: str
    joined_ms: int
    sitting: str | None
    recruiter: str | None
    recruiter_study: str | None
    recruiter_session: str | None
    progress: Progress
    freed_id: str | None = None
    may_resume: bool = False
    mark: str | None = None
    ended_unseen: bool = False  # a limit has brought them to the end, which they have not been shown
    refused_study: str | None = None  # the last other study on Prolific from which they came, and were turned away
    readings: int = 0  # how often they opened the rules in play
    allowance: Allowance = field(default_factory=participant_allowance)
    heard_ms: int = 0  # when their page last made a request
    page: str = SHOWN
    news: asyncio.Event = field(default_factory=asyncio.Event)  # what a waiting page's request waits for

    @classmethod
    def of(cls, row: dict[str, Any], design: TargetTheTwoDesign) -> "Participant":
        course = Course.of(design, row["group_name"], row["member"], json.loads(row["deals"]))
        columns = {name: value for name, value in row.items() if name != "deals"}
        return cls(**columns, progress=Progress(design, course, row["joined_ms"]))

    def label(self, study: str) -> str:
        return label_of(self.id, study)

    def pair_label(self, study: str) -> str | None:
        return f"pair{abs(self.progress.pair):03d}-{study[:4]}" if self.progress.pair else None

    def has_id(self, outside_id: str) -> bool:
        return self.outside_id is not None and self.outside_id.lower() == outside_id.lower()

    def wake(self) -> None:
        self.news.set()
        self.news = asyncio.Event()

    @property
    def is_there(self) -> bool:
        return self.page != CLOSED and clock.now_ms() - self.heard_ms < THERE_MS

    @property
    def is_looking(self) -> bool:
        return self.is_there and self.page == SHOWN

    @property
    def is_bot(self) -> bool:
        return self.id < 0

    @property
    def source(self) -> str:
        return "synthetic" if self.is_bot else "browser"

    @property
    def known_as(self) -> str | None:
        return self.outside_id or self.freed_id

    @property
    def status(self) -> str:
        return self.mark or (UNFINISHED if self.ended_unseen else self.progress.status)

    @property
    def code(self) -> str | None:
        """Once they have come to the end."""
        return self.completion_code if self.progress.step.kind == END and not self.ended_unseen else None

    @property
    def is_due(self) -> bool:
        """Nothing is due before the end, and nothing to a test run."""
        return self.code is not None and not self.mark

    @property
    def fee(self) -> Decimal:
        return self.progress.design.fee(self.group_name)

    @property
    def earnings(self) -> Decimal:
        pay = self.progress.design.pay
        return pay.rounded(self.progress.earnings) if pay else Decimal(0)

    def payment(self) -> dict[str, str]:
        """What this game would pay now."""
        return {} if self.mark == ERASED else written_payment(self.progress.design, self.fee, self.earnings)


def written_payment(design: TargetTheTwoDesign, fee: Decimal, earnings: Decimal) -> dict[str, str]:
    """Empty in a study that does not pay."""
    if design.pay is None:
        return {}
    amounts = {"fee": fee, "earnings": earnings, "payment": fee + earnings}
    return {name: design.pay.written(amount) for name, amount in amounts.items()}


def read_participants(connection: sqlite3.Connection, design: TargetTheTwoDesign) -> list[Participant]:
    """In the order of joining."""
    cursor = connection.cursor()
    cursor.row_factory = sqlite3.Row
    rows = cursor.execute("SELECT * FROM participants ORDER BY id < 0, abs(id)")
    by_id = {row["id"]: Participant.of(dict(row), design) for row in rows}
    for number, _, is_action, _, name, detail, paid_ms, at in connection.execute(_HISTORY):
        if is_action:
            by_id[number].progress.act(name, detail, paid_ms, at)
        else:
            by_id[number].progress.meet(name, json.loads(detail), at)
    for number, count in connection.execute("SELECT participant, count(*) FROM readings GROUP BY participant"):
        by_id[number].readings = count
    return list(by_id.values())
