"""What a running study knows. The database is the truth, and memory holds its replay."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play import clock
from sim.web.play.course import END, Course
from sim.web.play.pairs import Pairs, require_playable_in_pairs
from sim.web.play.participants import Participant, new_code, read_participants
from sim.web.play.places import Places
from sim.web.play.progress import ENDINGS
from sim.web.storage import database
from sim.web.storage.erased import Erased


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class StudyState:
    """Every change is stored first and applied second."""

    def __init__(self, path: Path, design: TargetTheTwoDesign) -> None:
        if design.in_pairs:
            require_playable_in_pairs(design)
        self.path = path
        self.connection, self.id, self.design = database.open_study(path, design)
        Course.of(self.design, next(iter(design.groups)), 0)  # compiles now, and not while a participant waits
        with database.blaming(path):
            self.reload()
            if not self.roster and not self.participants:
                with self.connection:
                    self.connection.execute("BEGIN")
                    self.add_codes(self.design.web.roster or 0)

    def reload(self) -> None:
        self.participants = {person.secret_hash: person for person in read_participants(self.connection, self.design)}
        self.roster = dict(self.connection.execute("SELECT code, seat FROM roster ORDER BY seat"))
        self.pairs = Pairs(self.design, self.participants.values(), self.roster)
        (self.sitting,) = self.connection.execute("SELECT sitting FROM study").fetchone()
        self.clock = clock.Clock(self.connection)
        self.listening_since_ms = clock.now_ms()  # we do not know which pages were open before this

    def add_codes(self, count: int) -> None:
        last = max(self.roster.values(), default=0)
        codes = {new_code(): seat for seat in range(last + 1, last + 1 + count)}
        self.connection.executemany("INSERT INTO roster VALUES (?, ?)", codes.items())
        self.roster |= codes

    def find(self, secret: str) -> Participant | None:
        return self.participants.get(hashed(secret))

    def was_erased(self, secret: str) -> bool:
        return Erased(self.connection, self.id).has_secret(hashed(secret))

    def with_partner(self, person: Participant) -> list[Participant]:
        return [person, partner] if (partner := self.pairs.partner(person)) else [person]

    def places(self, of_bots: bool = False) -> Places:
        people = (one for one in self.participants.values() if one.is_bot == of_bots)
        return Places(self.design, people, self.pairs, self.clock)

    def update(self, person: Participant, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.connection.execute(f"UPDATE participants SET {assignments} WHERE id = ?", (*columns.values(), person.id))
        if "secret_hash" in columns:
            self.participants[columns["secret_hash"]] = self.participants.pop(person.secret_hash)
        vars(person).update(columns)

    def record(self, people: list[Participant], kind: str, answers: dict[str, Any] | None = None) -> None:
        """Store and apply an event."""
        now = clock.now_ms()
        for person in people:
            row = person.id, person.progress.turn, person.progress.recorded, kind, json.dumps(answers or {}), now
            self.connection.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row)
            person.progress.meet(kind, answers or {}, now)
            if kind in ENDINGS and person.progress.step.kind == END:
                self.update(person, ended_unseen=True)
            person.wake()
