"""A running study: joining, acting and answering. It knows nothing of HTTP but the status of a refusal."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.game.rules import POSITIONS
from sim.web.play import clock
from sim.web.play.course import LOBBY, QUESTIONNAIRE, QUIZ, WAIT, Course
from sim.web.play.limits import MAX_PARTICIPANTS, Refusal
from sim.web.play.pairs import Pairs, limit_ms, require_playable_in_pairs
from sim.web.play.participants import ERASED, Participant, new_code, read_participants
from sim.web.play.places import Places
from sim.web.play.progress import DEALT, HAND_TIME, NEXT, NO_PARTNER, PAIRED, STRANDED, STUDY_TIME, WAS_AWAY
from sim.web.play.recruiting import Entry, entry_by
from sim.web.recruiters import ROSTER
from sim.web.storage import database


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Study:
    """The database is the truth; memory holds its replay. Every change is stored first and applied second."""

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

    @property
    def keeps_time(self) -> bool:
        web = self.design.web
        has_limits = web.hand_seconds or web.study_minutes or web.refill_minutes or self.design.in_pairs
        return bool(self.design.pay or web.clock or has_limits)

    def open(self) -> None:
        """Just before requests are taken."""
        if self.keeps_time:
            self.clock.discount_outage(max((one.progress.last_ms for one in self.participants.values()), default=0))

    def add_codes(self, count: int) -> None:
        last = max(self.roster.values(), default=0)
        codes = {new_code(): seat for seat in range(last + 1, last + 1 + count)}
        self.connection.executemany("INSERT INTO roster VALUES (?, ?)", codes.items())
        self.roster |= codes

    def find(self, secret: str) -> Participant | None:
        return self.participants.get(_hashed(secret))

    def places(self, of_bots: bool = False) -> Places:
        return Places(self.design, (one for one in self.participants.values() if one.is_bot == of_bots), self.clock)

    def update(self, person: Participant, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.connection.execute(f"UPDATE participants SET {assignments} WHERE id = ?", (*columns.values(), person.id))
        if "secret_hash" in columns:
            self.participants[columns["secret_hash"]] = self.participants.pop(person.secret_hash)
        vars(person).update(columns)

    def check_link(self, link: Mapping[str, str], is_bot: bool = False) -> tuple[Entry, Participant | None]:
        """Refuse all that joining would refuse of this link. Also returns the participant whom it resumes."""
        entry = Entry() if is_bot else entry_by(link, self.design.web, self.roster)
        if entry.outside_id and self._was_erased(entry.outside_id):
            raise Refusal(403, "withdrawn", "Whoever had this link has withdrawn from the study.")
        for person in self.participants.values() if entry.outside_id else ():
            if person.has_id(str(entry.outside_id)):
                if person.may_resume or person.recruiter == entry.recruiter == ROSTER:
                    return entry, person
                message = "This link has been used already. Go on where it was first opened, or ask the experimenter."
                raise Refusal(409, "taken", message)
        if len(self.participants) >= MAX_PARTICIPANTS:
            raise Refusal(403, "full", f"This study has reached the limit of {MAX_PARTICIPANTS:,} participants.")
        self.places(is_bot).require_room()
        self._require_running()
        return entry, None

    def id_hash(self, outside_id: str) -> str:
        return _hashed(f"{self.id}:{outside_id.lower()}")

    def _was_erased(self, outside_id: str) -> bool:
        query = "SELECT 1 FROM erased_ids WHERE hash = ?"
        return bool(self.connection.execute(query, (self.id_hash(outside_id),)).fetchone())

    def join(
        self, secret: str, group: str | None, link: Mapping[str, str], language: str, consent: bool, is_bot: bool
    ) -> Participant:
        """The browser makes the secret, so a repeated request finds the participant that the first one made."""
        if known := self.find(secret):
            return known
        entry, earlier = self.check_link(link, is_bot)
        if earlier:
            self.update(earlier, secret_hash=_hashed(secret), may_resume=False)
            return earlier
        if self.design.web.consent and not consent:
            raise Refusal(400, "consent", "This study needs the participant's consent.")
        places = self.places(is_bot)
        neighbour = self.pairs.neighbour(entry.outside_id, self.participants.values())
        group = neighbour.group_name if neighbour else places.group_for(group)
        member = places.member_in(group)
        number = 1 + max((abs(one.id) for one in self.participants.values() if one.is_bot == is_bot), default=0)
        row = entry._asdict() | {
            "id": -number if is_bot else number,
            "secret_hash": _hashed(secret),
            "group_name": group,
            "member": member,
            "deals": json.dumps(Course.of(self.design, group, member).deals),
            "language": language,
            "consented": consent,
            "completion_code": new_code(),
            "joined_ms": clock.now_ms(),
            "sitting": self.sitting,
        }
        self.connection.execute(f"INSERT INTO participants ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        person = self.participants[_hashed(secret)] = Participant.of(row, self.design)
        return person

    def act(
        self,
        person: Participant,
        sequence: int,
        action: str,
        rt_ms: float,
        resumed: bool,
        turn: int,
        language: str | None,
    ) -> None:
        """`sequence` and `turn` count the actions and events that the browser knows of, so a repeat is evident."""
        progress = person.progress
        if sequence < len(progress.actions) and progress.actions[sequence] == action:
            return
        if sequence == len(progress.actions) and progress.hand and progress.hand.ended == "time":
            return  # too late, which the view says
        if sequence != len(progress.actions) or turn != progress.turn:
            raise Refusal(409, "stale", "The game has moved on, perhaps in another tab.")
        self._require_running()
        if (hand := progress.hand) is None or hand.ended:
            raise Refusal(409, "stale", "No hand is in play.")
        if progress.waits:
            raise Refusal(409, "stale", "It is the partner's turn.")
        if progress.place and action == "peek":
            raise Refusal(409, "invalid", "In a pair, one's own card is always in sight.")
        if action != "peek" and not (hand.shown or progress.place):
            raise Refusal(409, "look", "Look at the active card first.")
        now, paid_ms = clock.now_ms(), None
        if self.design.pay and progress.course.stage(hand.number).rates.per_second:
            by_server = round(rt_ms) if person.is_bot else self.clock.since(progress.last_ms, now)  # bots do not wait
            paid_ms = self.design.pay.counted_ms(rt_ms, by_server)
        for member in self.with_partner(person):
            own = (
                (rt_ms, resumed, now, paid_ms, language, False)
                if member is person
                else (0, 0, now, paid_ms, None, True)
            )
            row = member.id, member.progress.recorded, hand.number, action, *own
            self.connection.execute("INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            member.progress.act(action, rt_ms, paid_ms, now)
            if not hand.rules.violation(hand.state, action):  # a partner must not notice a refusal
                member.wake()

    def note_reading(self, person: Participant, number: int) -> None:
        """The rules were opened in play. `number` counts the earlier times, so a repeated request counts once."""
        if self.design.web.rules_in_play is False:
            raise Refusal(409, "invalid", "This study does not show the rules in play.")
        if (hand := person.progress.hand) and number == person.readings:
            row = person.id, number, person.progress.recorded, hand.number, clock.now_ms()
            self.connection.execute("INSERT INTO readings VALUES (?, ?, ?, ?, ?)", row)
            person.readings += 1

    def submit(self, person: Participant, turn: int, answers: Mapping[str, Any]) -> None:
        """Leave the screen that was shown at `turn`. A repeat changes nothing."""
        progress = person.progress
        if turn != progress.turn:
            return
        if not progress.is_past_play:
            self._require_running()
        if progress.can_go_on:
            self.record([person], NEXT)
        elif progress.step.kind in (QUIZ, QUESTIONNAIRE):
            questions = self.design.questions(progress.step.kind, person.group_name)
            for question in questions:
                if not question.takes(answers.get(question.name)):
                    raise Refusal(422, "invalid", f"The question {question.name!a} does not take this answer.")
            self.record([person], progress.step.kind, {one.name: answers.get(one.name) for one in questions})
        self._bring_together(person)

    def hear_from(self, person: Participant) -> None:
        """Before each of their requests is answered."""
        person.heard_ms = clock.now_ms()
        self.apply_limits(person)
        self._bring_together(person)

    def with_partner(self, person: Participant) -> list[Participant]:
        return [person, partner] if (partner := self.pairs.partner(person)) else [person]

    def wait_left_ms(self, person: Participant) -> float:
        return limit_ms(person) - self.clock.since(person.progress.turn_ms, clock.now_ms())

    def apply_limits(self, person: Participant) -> None:
        progress, web, now = person.progress, self.design.web, clock.now_ms()
        if progress.is_past_play or person.mark == ERASED:
            return
        if web.study_minutes and self.clock.since(progress.began_ms, now) >= 60_000 * web.study_minutes:
            self.record([one for one in self.with_partner(person) if not one.progress.is_past_play], STUDY_TIME)
        elif (
            web.hand_seconds
            and progress.in_play
            and self.clock.since(progress.dealt_ms, now) >= 1000 * web.hand_seconds
        ):
            self.record(self.with_partner(person), HAND_TIME)
        elif progress.waits and person.is_there and self.wait_left_ms(person) <= 0:  # who has left is not kept waiting
            self.record(self.with_partner(person)[1:], WAS_AWAY)
            self.record([person], STRANDED if progress.pair else NO_PARTNER)

    def _bring_together(self, person: Participant) -> None:
        """Make a pair, or deal its next hand, as soon as both are ready."""
        step, both = person.progress.step, self.with_partner(person)
        if self.clock.paused or not all(one.progress.waits and one.progress.step == step for one in both):
            return
        if step.kind == WAIT:
            self.record(both, DEALT)
        elif step.kind == LOBBY and (other := self.pairs.match(person, self.participants.values())):
            self._make_pair([person, other])

    def _make_pair(self, both: list[Participant]) -> None:
        """The odd seat plays Color. Without seats chance decides, or the quicker at the quiz would have one place."""
        both.sort(key=lambda one: self.pairs.seat(one.outside_id) or secrets.randbits(64))
        group, is_bot = both[0].group_name, both[0].is_bot
        number, member = self.pairs.next_number(is_bot), self.places(is_bot).member_in(group)
        course = Course.of(self.design, group, member)
        for person, place in zip(both, POSITIONS):
            query = "UPDATE participants SET member = ?, deals = ? WHERE id = ?"
            self.connection.execute(query, (member, json.dumps(course.deals), person.id))
            person.member, person.progress.course = member, course
            self.record([person], PAIRED, {"pair": number, "place": place})
        self.pairs.members[number] = both

    def tick(self) -> None:
        """Once a second, so that time runs out for those who have left too."""
        on_the_clock = [one for one in self.participants.values() if not one.progress.is_past_play]
        for person in on_the_clock:
            self.apply_limits(person)
        if on_the_clock:
            self.clock.note_alive()

    def _require_running(self) -> None:
        if self.clock.paused:
            raise Refusal(409, "paused", "The experimenter has paused the study.")

    def record(self, people: list[Participant], kind: str, answers: dict[str, Any] | None = None) -> None:
        now = clock.now_ms()
        for person in people:
            row = person.id, person.progress.turn, person.progress.recorded, kind, json.dumps(answers or {}), now
            self.connection.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row)
            person.progress.meet(kind, answers or {}, now)
            person.wake()
