"""Who plays with whom, and how long one person may be kept waiting for another."""

from collections import defaultdict
from collections.abc import Iterable

from sim.support.errors import InputError, quoted
from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play.course import LOBBY
from sim.web.play.participants import Participant

WAIT_MINUTES = {"arrival": 5, "seats": 15}  # a neighbour in a lab may be slow with the quiz, but will come
PARTNER_SECONDS = 180
BOTS_WAIT_MS = 5_000


def require_playable_in_pairs(design: TargetTheTwoDesign) -> None:
    place = f"The design {quoted(design.name)}"
    if design.changes_partners:
        raise InputError(f"{place} has new_partners, but in a browser a pair stays together. Remove that key.")
    if design.web.partners == "seats" and design.web.assignment == "choice" and len(design.groups) > 1:
        raise InputError(f'{place} matches by seat, so two people share a group. Write assignment = "random" in [web].')
    for stages in map(design.stages, design.groups):
        counting = [[stages[at] for at in order if not stages[at].practice] for order in design.orders]
        rates = {own[0].rates for own in counting if own}
        if len(rates) > 1 or len({stages[order[0]].rules for order in design.orders}) > 1:
            raise InputError(
                f"{place} lets pairs begin with different rules or pay, but people read the instructions before they "
                "have a pair. Begin with a phase that is not counterbalanced."
            )


def wait_minutes(design: TargetTheTwoDesign) -> float:
    return design.web.wait_minutes or WAIT_MINUTES[design.web.partners or "arrival"]


def partner_seconds(design: TargetTheTwoDesign) -> float:
    return design.web.partner_seconds or PARTNER_SECONDS


def limit_ms(person: Participant) -> float:
    """Of the wait for a partner, or for the partner's next step."""
    design = person.progress.design
    if person.progress.step.kind == LOBBY:
        return BOTS_WAIT_MS if person.is_bot else 60_000 * wait_minutes(design)
    return 1000 * partner_seconds(design)


def seat_beside(seat: int) -> int:
    return seat + 1 if seat % 2 else seat - 1


class Pairs:
    """An index of the pairs. What it holds is stored in each member's events."""

    def __init__(self, design: TargetTheTwoDesign, people: Iterable[Participant], seats: dict[str, int]) -> None:
        self.seats, self.by_seat = seats, design.web.partners == "seats"
        self.members: dict[int, list[Participant]] = defaultdict(list)  # by the pair's number, negative for bots
        for person in people:
            if person.progress.pair:
                self.members[person.progress.pair].append(person)

    def partner(self, person: Participant) -> Participant | None:
        """None too if they were erased."""
        return next((one for one in self.members.get(person.progress.pair or 0, ()) if one is not person), None)

    def spoils_the_log(self, person: Participant) -> bool:
        """Whether their partner is a test run or was erased. A hand needs both sides, so the pair's hands are lost."""
        if not person.progress.pair:
            return False
        partner = self.partner(person)
        return partner is None or bool(partner.mark)

    def next_number(self, of_bots: bool) -> int:
        return min([0, *self.members]) - 1 if of_bots else max([0, *self.members]) + 1

    def seat(self, code: str | None) -> int | None:
        return self.seats.get(code or "") if self.by_seat else None

    def desk(self, code: str | None) -> int | None:
        """Seats 1 and 2 share the first, and so on."""
        return (seat := self.seat(code)) and (seat + 1) // 2

    def neighbour(self, code: str | None, people: Iterable[Participant]) -> Participant | None:
        """Whoever has the other seat of this code's desk."""
        others = (one for one in people if one.outside_id != code) if (desk := self.desk(code)) else ()
        return next((one for one in others if self.desk(one.outside_id) == desk), None)

    def candidates(self, person: Participant, people: Iterable[Participant]) -> list[Participant]:
        """Those who could be their partner, and who wait for one with their page open."""
        waiting = (one for one in people if one.progress.step.kind == LOBBY and one.is_there)
        return [one for one in waiting if self._may_meet(person, one)]

    def _may_meet(self, one: Participant, other: Participant) -> bool:
        if one is other or one.freed_id or other.freed_id:  # a freed id starts anew, and could meet its own old game
            return False
        is_alike = (one.group_name, one.is_bot, one.mark) == (other.group_name, other.is_bot, other.mark)
        return is_alike and self.desk(one.outside_id) == self.desk(other.outside_id)
