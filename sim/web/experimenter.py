"""What the experimenter sees of a running study."""

from typing import Any

from sim.web import changes, seating
from sim.web.payments import Due, bonus_lists, dues_by_number
from sim.web.play import clock
from sim.web.play.course import LOBBY, QUIZ
from sim.web.play.participants import ERASED, TEST, Participant
from sim.web.play.places import Places
from sim.web.play.progress import FINISHED, UNFINISHED
from sim.web.study import Study

STUCK_SECONDS, STUCK_ATTEMPTS, STUCK_MOVES, STUCK_REFUSALS = 120, 2, 15, 6


def overview(study: Study) -> dict[str, Any]:
    everyone = sorted(study.participants.values(), key=lambda person: (person.is_bot, abs(person.id)))
    counted, places = [one for one in everyone if not one.is_bot and one.mark != TEST], study.places()
    used = {person.outside_id for person in everyone}
    dues = dues_by_number(counted)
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
        "bonus_studies": list(bonus_lists(dues.values())),
        "groups": groups,
        "places_held": {group: places.taken(group) for group in study.design.groups}
        if study.design.web.quota
        else None,
        "unused_codes": [code for code in study.roster if code not in used] if study.design.web.roster else None,
        "seats": study.roster if study.pairs.by_seat else None,
        "pairs": _pairs(study, counted) if study.design.in_pairs else None,
        "participants": [_row(study, person, places, dues.get(person.id)) for person in everyone if not person.is_bot],
        "bots": sum(person.is_bot for person in everyone),
    }


def _pairs(study: Study, people: list[Participant]) -> dict[str, int]:
    waiting = sum(one.progress.step.kind == LOBBY and one.is_there for one in people)
    return {"waiting": waiting, "formed": len({one.progress.pair for one in people} - {None})}


def _row(study: Study, person: Participant, places: Places, due: Due | None) -> dict[str, Any]:
    progress = person.progress
    is_on_the_way = person.mark != ERASED and person.code is None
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
        "refused_study": person.refused_study,
        "may_resume": bool(person.may_resume),
        "status": "left" if has_left else person.status,
        "where": progress.where if is_on_the_way else None,
        "ended_unseen": bool(person.ended_unseen),
        "hands": progress.hands_played,
        "idle_seconds": idle,
        "stuck": _trouble(study, person, idle) if is_on_the_way and not has_left else None,
        "code": person.code,
        "payment": due.payment if due else None,
        "prolific_code": due.prolific_code if due else None,
        "note": due.note if due else None,
        "earnings": person.payment().get("earnings"),
        "can_release": person.mark != ERASED and changes.can_release(person),
        "can_reseat": seating.needs_a_neighbour(study, person),
        "effects": changes.effects_on_partner(study, person),
    }


def _trouble(study: Study, person: Participant, idle_seconds: int) -> str | None:
    progress, hand = person.progress, person.progress.hand
    if obstacle := seating.why_no_neighbour(study, person):
        return f"no partner can come, because {obstacle}"
    if progress.waits and not person.is_there:
        return "their page is closed"
    if progress.waits:
        return "their page is hidden" if progress.step.kind == LOBBY and not person.is_looking else None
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
