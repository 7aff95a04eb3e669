"""In a lab that matches by seat: who waits for a neighbour in vain, and moving them to another desk."""

from sim.web.play.limits import Refusal
from sim.web.play.pairs import seat_beside
from sim.web.play.participants import TEST, Participant
from sim.web.state import StudyState


def needs_a_neighbour(study: StudyState, person: Participant) -> bool:
    has_seat = study.pairs.seat(person.outside_id) is not None
    return has_seat and not person.progress.pair and not person.progress.is_past_play


def _code_at(study: StudyState, seat: int) -> str | None:
    return next((code for code, own in study.roster.items() if own == seat), None)


def _holder_of(study: StudyState, code: str | None) -> Participant | None:
    return next((one for one in study.participants.values() if code and one.outside_id == code), None)


def _obstacle(study: StudyState, person: Participant, seat: int) -> str | None:
    """Why whoever has `seat` cannot become this person's partner. Someone who has not joined yet still can."""
    code = _code_at(study, seat)
    if seat > max(study.design.web.roster or 0, *study.roster.values()):
        return f"there is no seat {seat}"
    if code is None:
        return f"seat {seat} was erased or has no code"
    other = _holder_of(study, code)
    if other is None:
        return None
    if other.progress.pair:
        return f"seat {seat} has had a partner already"
    if other.progress.is_past_play:
        return f"the study has ended for seat {seat}"
    if other.mark != person.mark:
        return f"seat {seat} is a test run" if other.mark == TEST else f"seat {seat} is not a test run"
    if other.group_name != person.group_name:
        return f"seat {seat} is in another group"
    return None


def why_no_neighbour(study: StudyState, person: Participant) -> str | None:
    if not needs_a_neighbour(study, person):
        return None
    return _obstacle(study, person, seat_beside(study.roster[person.outside_id]))


def reseat(study: StudyState, person: Participant, beside: int | None) -> str:
    """Give them the other seat at the desk of `beside`. Any code that had that seat gets their old one."""
    if beside is None or not needs_a_neighbour(study, person):
        raise Refusal(409, "invalid", "Only someone who has a seat and still needs a partner can be reseated.")
    label, old_seat, new_seat = person.label(study.id), study.roster[person.outside_id], seat_beside(beside)
    if old_seat in (beside, new_seat):
        raise Refusal(409, "invalid", f"{label} is at that desk already. Name a seat at another desk.")
    if obstacle := _obstacle(study, person, beside):
        raise Refusal(409, "invalid", f"{label} cannot play with seat {beside}, because {obstacle}.")
    displaced = _code_at(study, new_seat)
    sitter = _holder_of(study, displaced)
    if sitter and needs_a_neighbour(study, sitter) and not why_no_neighbour(study, sitter):
        raise Refusal(409, "invalid", f"Seat {beside} has a neighbour already. Name a seat that has none.")

    said = f"{label} now has seat {new_seat}, and plays with seat {beside}. They can stay at their computer."
    _give_seat(study, person.outside_id, new_seat)
    if displaced:
        _give_seat(study, displaced, old_seat)
        said += f" The code {displaced}, which had seat {new_seat}, now has seat {old_seat}."
    return said


def _give_seat(study: StudyState, code: str | None, seat: int) -> None:
    study.connection.execute("UPDATE roster SET seat = ? WHERE code = ?", (seat, code))
    study.roster[code] = seat
