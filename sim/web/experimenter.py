"""What the experimenter sees of a running study, and can change in it."""

import secrets
from typing import Any

from sim.web.play import clock
from sim.web.play.course import LOBBY, QUIZ
from sim.web.play.limits import Refusal
from sim.web.play.participants import ERASED, TEST, Participant
from sim.web.play.places import Places
from sim.web.play.progress import FINISHED, STRANDED, UNFINISHED, Progress
from sim.web.study import Study

STUCK_SECONDS, STUCK_ATTEMPTS, STUCK_MOVES, STUCK_REFUSALS = 120, 2, 15, 6


def overview(study: Study) -> dict[str, Any]:
    everyone = sorted(study.participants.values(), key=lambda person: (person.is_bot, abs(person.id)))
    counted, places = [one for one in everyone if not one.is_bot and one.mark != TEST], study.places()
    used = {person.outside_id for person in everyone}
    groups = [
        {
            "group": group,
            "planned": size,
            "joined": sum(person.group_name == group for person in counted),
            "withdrawn": sum(person.group_name == group and person.mark == ERASED for person in counted),
            "finished": sum(person.group_name == group and person.status == FINISHED for person in counted),
        }
        for group, size in study.design.sizes.items()
    ]
    return {
        "name": study.design.name,
        "hands": study.design.hands_each,
        "paused": study.clock.paused,
        "sitting": study.sitting,
        "currency": study.design.pay and study.design.pay.currency,
        "has_bonuses": bool(study.design.pay and study.design.web.prolific),
        "groups": groups,
        "places_held": {group: len(held) for group, held in places.members.items()} if study.design.web.quota else None,
        "unused_codes": [code for code in study.roster if code not in used] if study.design.web.roster else None,
        "seats": study.roster if study.pairs.by_seat else None,
        "pairs": _pairs(study, counted) if study.design.in_pairs else None,
        "participants": [_row(study, person, places) for person in everyone if not person.is_bot],
        "bots": sum(person.is_bot for person in everyone),
    }


def _pairs(study: Study, people: list[Participant]) -> dict[str, int]:
    waiting = sum(one.progress.step.kind == LOBBY and one.is_there for one in people)
    return {"waiting": waiting, "formed": len({one.progress.pair for one in people} - {None})}


def _row(study: Study, person: Participant, places: Places) -> dict[str, Any]:
    progress, is_on_the_way = person.progress, person.mark != ERASED and person.progress.status == UNFINISHED
    idle = 0 if person.mark == ERASED else study.clock.since(progress.last_ms, clock.now_ms()) // 1000
    has_left = person.status == UNFINISHED and not places.is_held_by(person)
    return {
        "participant": person.label(study.id),
        "group": person.group_name,
        "sitting": person.sitting,
        "outside_id": person.known_as,
        "seat": study.pairs.seat(person.outside_id),
        "pair": person.pair_label(study.id),
        "place": progress.place,
        "id_freed": bool(person.freed_id),
        "may_resume": bool(person.may_resume),
        "status": "left" if has_left else person.status,
        "where": progress.where if is_on_the_way else None,
        "hands": progress.hands_played,
        "idle_seconds": idle,
        "stuck": _trouble(person, idle) if is_on_the_way and not has_left else None,
        "code": person.code,
        "payment": person.payment().get("payment"),
        "earnings": person.payment().get("earnings"),
    }


def _trouble(person: Participant, idle_seconds: int) -> str | None:
    progress, hand = person.progress, person.progress.hand
    if progress.waits:
        return None if person.is_there else "their page is closed"
    if idle_seconds >= STUCK_SECONDS:
        return "idle"
    if progress.step.kind == QUIZ and len(progress.quiz_mistakes) >= STUCK_ATTEMPTS:
        return f"{len(progress.quiz_mistakes)} failed attempts"
    if hand is None or hand.ended:
        return None
    if hand.moves >= STUCK_MOVES:
        return f"{hand.moves} moves in this hand"
    last = progress.actions[len(progress.actions) - hand.actions :]
    attempts = hand.actions if progress.pair else sum(action != "peek" for action in last)
    return f"{attempts - hand.moves} refusals in this hand" if attempts - hand.moves >= STUCK_REFUSALS else None


def name_sitting(study: Study, name: str | None) -> None:
    """For those who join from now on."""
    tidy = " ".join((name or "").split()) or None
    if tidy and (len(tidy) > 64 or not tidy.isprintable()):
        raise Refusal(422, "invalid", "A sitting's name has up to 64 printable characters.")
    study.connection.execute("UPDATE study SET sitting = ?", (tidy,))
    study.sitting = tidy


def change(study: Study, label: str, what: str) -> str | None:
    """Returns what the experimenter must be told of it."""
    person = next((one for one in study.participants.values() if one.label(study.id) == label), None)
    if person is None or (person.mark == ERASED and what != "erase"):
        raise Refusal(404, "invalid", f"There is no participant {label!a}, or they were erased.")
    if what == "erase":
        remains = _part_from_partner(study, person)
        _erase(study, person)
        return remains
    if what in ("mark_test", "unmark_test"):
        study.update(person, mark=TEST if what == "mark_test" else None)
    elif person.outside_id is None:
        raise Refusal(409, "invalid", "This participant holds no outside id.")
    elif what == "free_id":
        study.update(person, freed_id=person.outside_id, outside_id=None, may_resume=False)
    else:
        study.update(person, may_resume=True)
    return None


def _part_from_partner(study: Study, person: Participant) -> str | None:
    partner = study.pairs.partner(person)
    if person.progress.pair:
        study.pairs.members[person.progress.pair] = [partner] if partner else []
    if partner is None:
        return None
    label = partner.label(study.id)
    if not partner.progress.is_past_play and partner.progress.hands_played < study.design.hands_each:
        study.record([partner], STRANDED)
    return (
        f"{person.label(study.id)} is erased. Their partner {label} keeps their pay, code, answers and own moves. "
        f"The record of {label} also keeps the erased member's actions and when they came, since the pay rests on "
        f"them, but nothing that names that member. The pair is left out of the log. To remove the rest, erase {label}."
    )


def _forget_play(study: Study, whose: str, *values: Any) -> None:
    for table in ("actions", "events", "readings"):
        study.connection.execute(f"DELETE FROM {table} WHERE participant {whose}", values)


def _erase(study: Study, person: Participant) -> None:
    """All that stays is that someone joined this group, who counts as withdrawn. Of a test run, nothing stays."""
    _forget_play(study, "= ?", person.id)
    study.connection.execute("DELETE FROM roster WHERE code = ?", (person.outside_id,))
    study.roster.pop(person.outside_id, None)
    if person.mark == TEST:
        study.connection.execute("DELETE FROM participants WHERE id = ?", (person.id,))
        del study.participants[person.secret_hash]
        return
    if person.outside_id:  # so that their link starts no second game
        study.connection.execute("INSERT OR IGNORE INTO erased_ids VALUES (?)", (study.id_hash(person.outside_id),))
    unknown = dict.fromkeys(["outside_id", "freed_id", "sitting", "recruiter", "recruiter_study", "recruiter_session"])
    blank = {"language": "", "completion_code": "", "joined_ms": 0, "consented": False, "may_resume": False}
    study.update(person, **unknown, **blank, secret_hash=secrets.token_hex(32), mark=ERASED)
    person.progress, person.readings = Progress(study.design, person.progress.course, 0), 0


def dismiss_bots(study: Study) -> None:
    """Those of an earlier rehearsal."""
    with study.connection:
        study.connection.execute("BEGIN")
        _forget_play(study, "< 0")
        study.connection.execute("DELETE FROM participants WHERE id < 0")
    study.reload()
