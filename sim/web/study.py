"""A running study: joining, acting and answering. It knows nothing of HTTP but the status of a refusal."""

import json
from collections.abc import Mapping
from typing import Any

from sim.web import pairing
from sim.web.play import clock
from sim.web.play.course import END, QUESTIONNAIRE, QUIZ, Course
from sim.web.play.limits import MAX_PARTICIPANTS, Refusal
from sim.web.play.participants import ERASED, HIDDEN, SHOWN, Participant, new_code
from sim.web.play.progress import HAND_TIME, NEXT, STUDY_TIME
from sim.web.play.recruiting import Entry, entry_by, unknown_code
from sim.web.recruiters import ROSTER
from sim.web.state import StudyState, hashed
from sim.web.storage.erased import Erased


class Study(StudyState):
    @property
    def keeps_time(self) -> bool:
        web = self.design.web
        has_limits = self.design.limits_hands or web.study_minutes or web.refill_minutes or self.design.in_pairs
        return bool(self.design.pay or web.clock or has_limits)

    def open(self) -> None:
        """Just before requests are taken."""
        self.listening_since_ms = clock.now_ms()
        if self.keeps_time:
            self.clock.discount_outage(max((one.progress.last_ms for one in self.participants.values()), default=0))

    def check_link(self, link: Mapping[str, str], is_bot: bool = False) -> tuple[Entry, Participant | None]:
        """Refuse all that joining would refuse of this link. Also returns the participant whom it resumes."""
        entry = Entry() if is_bot else entry_by(link, self.design.web)
        if entry.outside_id and Erased(self.connection, self.id).has_id(entry.outside_id):
            raise Refusal(403, "withdrawn", "Whoever had this link has withdrawn from the study.")
        if entry.recruiter == ROSTER and entry.outside_id not in self.roster:  # an erased code has left it too
            raise unknown_code()
        for person in self.participants.values() if entry.outside_id else ():
            if person.has_id(str(entry.outside_id)):
                self._require_same_study(person, entry)
                if person.may_resume or person.recruiter == entry.recruiter == ROSTER:
                    return entry, person
                message = "This link has been used already. Go on where it was first opened, or ask the experimenter."
                raise Refusal(409, "taken", message)
        if len(self.participants) >= MAX_PARTICIPANTS:
            raise Refusal(403, "full", f"This study has reached the limit of {MAX_PARTICIPANTS:,} participants.")
        self.places(is_bot).open_to(entry.outside_id)
        self._require_running()
        return entry, None

    def _require_same_study(self, person: Participant, entry: Entry) -> None:
        """One game must not earn the rewards of two studies on Prolific."""
        first, now = person.recruiter_study, entry.recruiter_study
        if first and now and first.lower() != now.lower():
            self.update(person, refused_study=now)
            raise Refusal(409, "other_study", "This participant has come from another study on Prolific before.")

    def join(
        self, secret: str, group: str | None, link: Mapping[str, str], language: str, consent: bool, is_bot: bool
    ) -> Participant:
        """The browser makes the secret, so a repeated request finds the participant that the first one made."""
        if known := self.find(secret):
            return known
        entry, earlier = self.check_link(link, is_bot)
        if earlier:
            self.update(earlier, secret_hash=hashed(secret), may_resume=False)
            return earlier
        if self.design.web.consent and not consent:
            raise Refusal(400, "consent", "This study needs the participant's consent.")
        places = self.places(is_bot)
        group = places.group_for(entry.outside_id, group)
        member = places.member_in(group)
        row = entry._asdict() | {
            "id": self._next_number(is_bot),
            "secret_hash": hashed(secret),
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
        person = self.participants[hashed(secret)] = Participant.of(row, self.design)
        return person

    def _next_number(self, is_bot: bool) -> int:
        """A person's number is never given out again, since it is part of their label."""
        if is_bot:
            return min([0, *(one.id for one in self.participants.values())]) - 1
        self.connection.execute("UPDATE study SET last_number = last_number + 1")
        return self.connection.execute("SELECT last_number FROM study").fetchone()[0]

    def act(
        self,
        person: Participant,
        sequence: int,
        action: str,
        rt_ms: float,
        resumed: bool,
        turn: int,
        language: str | None,
        away_ms: float | None,
    ) -> None:
        """`sequence` and `turn` count the actions and events that the browser knows of, so a repeat is evident."""
        progress = person.progress
        if sequence < len(progress.actions) and progress.actions[sequence] == action:
            return
        has_run_out = progress.hand is not None and progress.hand.ended == "time"
        if sequence == len(progress.actions) and (has_run_out or progress.is_away):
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
        if away_ms is not None:
            away_ms = round(min(away_ms, rt_ms))
        own = rt_ms, resumed, now, paid_ms, language, False, away_ms
        of_partner = 0, False, now, paid_ms, None, True, None
        for member in self.with_partner(person):
            row = member.id, member.progress.recorded, hand.number, action, *(own if member is person else of_partner)
            self.connection.execute("INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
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
        pairing.bring_together(self, person)

    def hear_from(self, person: Participant, is_hidden: bool) -> None:
        """Before each of their requests is answered."""
        person.heard_ms, person.page = clock.now_ms(), HIDDEN if is_hidden else SHOWN
        self.apply_limits(person)
        pairing.bring_together(self, person)

    def show_the_end(self, person: Participant) -> None:
        """Before they are sent a screen. An end counts as soon as someone sees it, with no further click."""
        if not person.is_looking:
            return
        if person.progress.is_away_with_nothing_to_answer:  # the last page tells them why
            self.record([person], NEXT)
        if person.ended_unseen and person.progress.step.kind == END:
            self.update(person, ended_unseen=False)

    def apply_limits(self, person: Participant) -> None:
        progress = person.progress
        if progress.is_past_play or person.mark == ERASED:
            return
        if self._study_is_overdue(person):
            if progress.is_about_to_begin:
                pairing.give_up_on_start(self, person)
            else:
                self.record([one for one in self.with_partner(person) if not one.progress.is_past_play], STUDY_TIME)
        elif self._hand_is_overdue(person):
            self.record(self.with_partner(person), HAND_TIME)
        elif self.design.in_pairs:
            pairing.limit_waiting(self, person)

    def _study_is_overdue(self, person: Participant) -> bool:
        minutes = self.design.web.study_minutes
        if not minutes or (self.design.in_pairs and not person.progress.pair):  # a pair's time starts with the match
            return False
        return self.clock.since(person.progress.began_ms, clock.now_ms()) >= 60_000 * minutes

    def _hand_is_overdue(self, person: Participant) -> bool:
        hand = person.progress.hand
        if hand is None or hand.ended:
            return False
        seconds = person.progress.course.stage(hand.number).hand_seconds
        if not seconds:
            return False
        return self.clock.since(person.progress.dealt_ms, clock.now_ms()) >= 1000 * seconds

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
