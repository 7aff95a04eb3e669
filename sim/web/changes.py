"""What the experimenter can change in a running study, and what they are told of it."""

import secrets
from typing import Any

from sim.web import pairing, seating
from sim.web.play.course import LOBBY
from sim.web.play.limits import Refusal
from sim.web.play.participants import ERASED, TEST, Participant
from sim.web.play.progress import NO_PARTNER, STRANDED, Progress
from sim.web.state import StudyState
from sim.web.storage.erased import Erased


def name_sitting(study: StudyState, name: str | None) -> None:
    """For those who join from now on."""
    tidy = " ".join((name or "").split()) or None
    if tidy and (len(tidy) > 64 or not tidy.isprintable()):
        raise Refusal(422, "invalid", "A sitting's name has up to 64 printable characters.")
    study.connection.execute("UPDATE study SET sitting = ?", (tidy,))
    study.sitting = tidy


def change(study: StudyState, label: str, what: str, seat: int | None = None) -> str | None:
    """Returns what the experimenter must be told of it."""
    person = next((one for one in study.participants.values() if one.label(study.id) == label), None)
    if person is None or (person.mark == ERASED and what != "erase"):
        raise Refusal(404, "invalid", f"There is no participant {label!a}, or they were erased.")
    if what == "reseat":
        return seating.reseat(study, person, seat)
    if what == "release":
        return _release(study, person)
    effect = effects_on_partner(study, person).get(what)
    if what == "erase":
        _part_from_partner(study, person)
        _erase(study, person)
        return effect and f"{label} is erased. {effect}"
    if what in ("mark_test", "unmark_test"):
        _mark(study, person, TEST if what == "mark_test" else None)
        return effect and f"{label} is {'now' if person.mark else 'no longer'} a test run. {effect}"
    if person.outside_id is None:
        raise Refusal(409, "invalid", "This participant holds no outside id.")
    if what == "free_id":
        study.update(person, freed_id=person.outside_id, outside_id=None, may_resume=False)
    else:
        study.update(person, may_resume=True)
    return None


def effects_on_partner(study: StudyState, person: Participant) -> dict[str, str]:
    """For each change, what it does to their partner or neighbour. The page says it before and after."""
    partner = study.pairs.partner(person)
    if partner is None:
        return _effects_on_neighbour(study, person)
    label = partner.label(study.id)
    if person.progress.is_about_to_begin:
        requeued = f"The pair has not begun, so their partner {label} goes back to waiting for a partner."
        return dict.fromkeys(["erase", "mark_test", "unmark_test"], requeued)
    keeps = "keeps their pay, code, answers and own moves"
    if _has_hands_left(partner):
        keeps = f"cannot play on, is sent to the end of the study, and {keeps}"
    effects = {
        "erase": (
            f"Their partner {label} {keeps}. The pair is left out of the log. The record of {label} keeps the erased "
            "member's actions and when they came, since the pay rests on them, but nothing that names that member. "
            f"To remove the rest, erase {label}."
        )
    }
    if partner.mark:
        return effects | {"unmark_test": f"The pair stays out of the log, because their partner {label} is a test run."}
    return effects | {
        "mark_test": (
            f"Their partner {label} can play to the end and is paid, but the pair is left out of the log and the "
            f"quota. If {label} is a test run too, mark them as well."
        ),
        "unmark_test": f"Their pair with {label} is in the log again.",
    }


def _effects_on_neighbour(study: StudyState, person: Participant) -> dict[str, str]:
    neighbour = study.pairs.neighbour(person.outside_id, study.participants.values())
    if neighbour is None or not seating.needs_a_neighbour(study, neighbour):
        return {}
    alone = f"Their neighbour {neighbour.label(study.id)} is left without a partner. You can reseat or release them."
    return {"erase": alone, "unmark_test" if neighbour.mark else "mark_test": alone}


def _has_hands_left(person: Participant) -> bool:
    return not person.progress.is_past_play and person.progress.hands_ended < person.progress.design.hands_each


def can_release(person: Participant) -> bool:
    return person.progress.step.kind == LOBBY


def _release(study: StudyState, person: Participant) -> str:
    if not can_release(person):
        raise Refusal(409, "invalid", "Only someone who is waiting for a partner can be released.")
    study.record([person], NO_PARTNER)
    return f"{person.label(study.id)} has stopped waiting, and goes to the last page."


def _mark(study: StudyState, person: Participant, mark: str | None) -> None:
    if person.progress.is_about_to_begin:  # a test run plays only with another test run
        pairing.call_off(study, person)
    study.update(person, mark=mark)


def _part_from_partner(study: StudyState, person: Participant) -> None:
    partner = study.pairs.partner(person)
    if person.progress.is_about_to_begin:
        pairing.call_off(study, person)
    elif person.progress.pair:
        study.pairs.members[person.progress.pair] = [partner] if partner else []
        if partner and _has_hands_left(partner):
            study.record([partner], STRANDED)


def _forget_play(study: StudyState, whose: str, *values: Any) -> None:
    for table in ("actions", "events", "readings"):
        study.connection.execute(f"DELETE FROM {table} WHERE participant {whose}", values)


def _erase(study: StudyState, person: Participant) -> None:
    """All that stays is that someone joined this group, who counts as withdrawn. Of a test run, no row stays."""
    erased = Erased(study.connection, study.id)
    if person.code:
        erased.add_code(person.code)
    _forget_play(study, "= ?", person.id)
    study.connection.execute("DELETE FROM roster WHERE code = ?", (person.outside_id,))
    study.roster.pop(person.outside_id, None)
    if person.mark == TEST:
        study.connection.execute("DELETE FROM participants WHERE id = ?", (person.id,))
        del study.participants[person.secret_hash]
        return
    if person.mark != ERASED:
        erased.add_secret(person.secret_hash)
    if person.outside_id:
        erased.add_id(person.outside_id)
    of_recruiter = ["recruiter", "recruiter_study", "recruiter_session", "refused_study"]
    unknown = dict.fromkeys(["outside_id", "freed_id", "sitting", *of_recruiter])
    blank = {"language": "", "completion_code": "", "joined_ms": 0}
    false = dict.fromkeys(["consented", "may_resume", "ended_unseen"], False)
    study.update(person, **unknown, **blank, **false, secret_hash=secrets.token_hex(32), mark=ERASED)
    person.progress, person.readings = Progress(study.design, person.progress.course, 0), 0


def dismiss_bots(study: StudyState) -> None:
    """Those of an earlier rehearsal."""
    with study.connection:
        study.connection.execute("BEGIN")
        _forget_play(study, "< 0")
        study.connection.execute("DELETE FROM participants WHERE id < 0")
    study.reload()
