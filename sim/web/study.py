"""A running study: joining, acting and reporting. It knows nothing of HTTP but the status of a refusal."""

import hashlib
import json
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web import database
from sim.web.limits import MAX_PARTICIPANTS, Allowance, Refusal, participant_allowance
from sim.web.progress import Course, Hand

_CODE_LETTERS = "ACDEFGHJKLMNPQRTUVWXY34679"  # none that is easily taken for another


@dataclass
class Participant:
    number: int
    group: str
    course: Course
    outside_id: str | None
    code: str
    hand: Hand | None  # None once all are played
    history: list[str] = field(default_factory=list)
    last_ms: int = 0
    allowance: Allowance = field(default_factory=participant_allowance)


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Study:
    """The database is the truth; memory holds its replay. Every change is stored first and applied second."""

    def __init__(self, path: Path, design: TargetTheTwoDesign) -> None:
        self.path, self.design = path, design
        self.connection, self.id = database.open_study(path, design)
        self.reload()
        Course.of(design, next(iter(design.groups)), 0)  # compiles now, and not while the first participant waits

    def reload(self) -> None:
        self.participants: dict[str, Participant] = {}
        query = (
            "SELECT secret_hash, id, group_name, deals, outside_id, completion_code, joined_ms FROM "
            "participants ORDER BY id"
        )
        by_number = {row[1]: self._admit(*row) for row in self.connection.execute(query).fetchall()}
        for number, action, at in self.connection.execute(
            "SELECT participant, action, received_ms FROM actions ORDER BY participant, sequence"
        ):
            self._apply(by_number[number], action, at)

    def _admit(
        self, secret_hash: str, number: int, group: str, deals: str, outside_id: str | None, code: str, at: int
    ) -> Participant:
        course = Course.of(self.design, group, self._members(group), json.loads(deals))
        participant = Participant(number, group, course, outside_id, code, Hand.dealt(1, course), last_ms=at)
        self.participants[secret_hash] = participant
        return participant

    def _members(self, group: str) -> int:
        return sum(other.group == group for other in self.participants.values())

    def find(self, secret: str) -> Participant | None:
        return self.participants.get(_hashed(secret))

    def _next_group(self) -> str:
        """From what is left of a block that has each group twice."""
        block = Counter(2 * list(self.design.groups))
        started = len(self.participants) % block.total()
        block.subtract(other.group for other in list(self.participants.values())[len(self.participants) - started :])
        return secrets.choice(list(block.elements()))

    def join(self, secret: str, group: str | None, outside_id: str | None, language: str, consent: bool) -> Participant:
        """The browser makes the secret, so a repeated request finds the participant that the first one made."""
        if known := self.find(secret):
            return known
        others = self.participants.values()
        if self.design.web.consent and not consent:
            raise Refusal(400, "consent", "This study needs the participant's consent.")
        if len(others) >= MAX_PARTICIPANTS:
            raise Refusal(403, "full", f"This study has reached the limit of {MAX_PARTICIPANTS:,} participants.")
        if outside_id and any(other.outside_id == outside_id for other in others):
            raise Refusal(
                409, "taken", "This link has been used in another browser. Go on there, or ask the experimenter."
            )
        if self.design.web.assignment == "random":
            group = self._next_group()
        elif group is None or group not in self.design.groups:
            raise Refusal(400, "group", f"Choose one of the groups: {', '.join(self.design.groups)}.")
        deals = json.dumps(Course.of(self.design, group, self._members(group)).deals)
        row = (
            _hashed(secret),
            len(others) + 1,
            group,
            deals,
            outside_id,
            "".join(secrets.choice(_CODE_LETTERS) for _ in range(8)),
            _now_ms(),
        )
        self.connection.execute(
            "INSERT INTO participants (secret_hash, id, group_name, deals, outside_id, completion_code, joined_ms, "
            "language, consented) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, language, consent),
        )
        return self._admit(*row)

    def act(self, participant: Participant, sequence: int, action: str, rt_ms: float, resumed: bool) -> dict[str, Any]:
        """`sequence` counts the actions that the browser knows of, which makes a repeat or a stale tab evident."""
        history, hand = participant.history, participant.hand
        if sequence < len(history) and history[sequence] == action:
            return self.view(participant)
        if sequence != len(history) or hand is None:
            raise Refusal(409, "stale", "The game has moved on, perhaps in another tab.")
        if action != "peek" and not hand.shown:
            raise Refusal(409, "look", "Look at the active card first.")
        now = _now_ms()
        row = participant.number, sequence, hand.number, action, rt_ms, resumed, now
        self.connection.execute("INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._apply(participant, action, now)
        # A finished hand stays on the table: the next deal is sent only when it is asked for.
        return self._view(participant, hand.after(action)) | {"refused": hand.rules.violation(hand.state, action)}

    def _apply(self, participant: Participant, action: str, at: int) -> None:
        if participant.hand is None:
            return
        hand = participant.hand.after(action)
        participant.hand, participant.last_ms = hand, at
        participant.history.append(action)
        if hand.is_over(self.design):
            more = hand.number < len(participant.course.deals)
            participant.hand = Hand.dealt(hand.number + 1, participant.course) if more else None

    def view(self, participant: Participant) -> dict[str, Any]:
        return self._view(participant, participant.hand)

    def _view(self, participant: Participant, hand: Hand | None) -> dict[str, Any]:
        common = {
            "group": participant.group,
            "sequence": len(participant.history),
            "hands": len(participant.course.deals),
        }
        if hand is None:
            return common | {"code": participant.code}
        return (
            common
            | hand.in_sight(self.design)
            | {"instructions": self.design.setting(participant.group, "instructions")}
        )

    def overview(self) -> dict[str, Any]:
        people = [
            {
                "participant": database.participant_label(self.id, person.number),
                "group": person.group,
                "outside_id": person.outside_id,
                "hands": len(person.course.deals) if person.hand is None else person.hand.number - 1,
                "idle_seconds": (_now_ms() - person.last_ms) // 1000,
                "code": person.code if person.hand is None else None,
            }
            for person in self.participants.values()
        ]
        groups = [
            {
                "group": group,
                "planned": size,
                "joined": sum(person["group"] == group for person in people),
                "finished": sum(person["group"] == group and person["code"] is not None for person in people),
            }
            for group, size in self.design.sizes.items()
        ]
        return {"name": self.design.name, "hands": self.design.hands_each, "groups": groups, "participants": people}
