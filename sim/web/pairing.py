"""Bring two people together, and part them when one keeps the other waiting."""

import json
import secrets

from sim.target_the_two.game.rules import POSITIONS
from sim.web.play import clock
from sim.web.play.course import LOBBY, WAIT, Course
from sim.web.play.pairs import limit_ms
from sim.web.play.participants import THERE_MS, Participant
from sim.web.play.progress import DEALT, NO_PARTNER, PAIRED, STRANDED, UNPAIRED, WAS_AWAY
from sim.web.state import StudyState


def bring_together(study: StudyState, person: Participant) -> None:
    """Make a pair, or deal its next hand, as soon as both are ready."""
    step, both = person.progress.step, study.with_partner(person)
    if study.clock.paused or not all(one.progress.waits and one.progress.step == step for one in both):
        return
    if step.kind == WAIT:
        has_lost_one = person.progress.is_about_to_begin and not all(one.is_there for one in both)
        if not has_lost_one:
            study.record(both, DEALT)
    elif step.kind == LOBBY and person.is_looking:
        looking = [one for one in study.pairs.candidates(person, study.participants.values()) if one.is_looking]
        if looking:
            longest_waiting = min(looking, key=lambda one: one.progress.queued_ms or 0)
            _make_pair(study, [person, longest_waiting])


def _make_pair(study: StudyState, both: list[Participant]) -> None:
    """The odd seat plays Color. Without seats chance decides, or the quicker at the quiz would have one place."""
    both.sort(key=lambda one: study.pairs.seat(one.outside_id) or secrets.randbits(64))
    group, is_bot = both[0].group_name, both[0].is_bot
    number, member = study.pairs.next_number(is_bot), study.places(is_bot).member_in(group)
    course = Course.of(study.design, group, member)
    for person, place in zip(both, POSITIONS):
        query = "UPDATE participants SET member = ?, deals = ? WHERE id = ?"
        study.connection.execute(query, (member, json.dumps(course.deals), person.id))
        person.member, person.progress.course = member, course
        study.record([person], PAIRED, {"pair": number, "place": place})
    study.pairs.members[number] = both


def call_off(study: StudyState, person: Participant) -> None:
    """Send both members of a pair that has not begun back to the queue."""
    both = study.with_partner(person)
    study.pairs.members.pop(person.progress.pair or 0)
    study.record(both, UNPAIRED)


def give_up_on_start(study: StudyState, person: Participant) -> None:
    """A pair has not begun in time. Whoever was ready goes back to the queue, and whoever was not has been away."""
    not_ready = [one for one in study.with_partner(person) if not one.progress.waits]
    call_off(study, person)
    study.record(not_ready, WAS_AWAY)


def wait_left_ms(study: StudyState, person: Participant) -> float:
    return limit_ms(person) - study.clock.since(person.progress.turn_ms, clock.now_ms())


def limit_waiting(study: StudyState, person: Participant) -> None:
    progress = person.progress
    if progress.is_about_to_begin and _has_gone(study, person):
        call_off(study, person)
        return
    if progress.pair and not progress.is_about_to_begin:
        _limit_waiting_in_play(study, person)
        return
    is_kept_waiting = progress.waits and person.is_there  # before play, someone who has left waits for nothing
    if not is_kept_waiting or wait_left_ms(study, person) > 0:
        return
    if progress.is_about_to_begin:
        give_up_on_start(study, person)
    else:
        study.record([person], NO_PARTNER)


def _limit_waiting_in_play(study: StudyState, person: Participant) -> None:
    """The late member is shown a countdown, so the limit holds whichever pages are open, and whoever asks first."""
    for member in study.with_partner(person):
        if member.progress.waits and wait_left_ms(study, member) <= 0:
            study.record(study.with_partner(member)[1:], WAS_AWAY)
            study.record([member], STRANDED)
            return


def _has_gone(study: StudyState, person: Participant) -> bool:
    """Their page has been silent for longer than a reload takes."""
    silent_since = max(person.heard_ms, study.listening_since_ms)
    return study.clock.since(silent_since, clock.now_ms()) >= THERE_MS
