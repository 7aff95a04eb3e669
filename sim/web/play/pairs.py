"""Who plays with whom, and how long one person may be kept waiting for another."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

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

    def match(self, person: Participant, people: Iterable[Participant]) -> Participant | None:
        """Of those who could be their partner and whose page is open, the one who has waited longest."""

        def sort(one: Participant) -> tuple[Any, ...]:
            return one.group_name, one.is_bot, one.mark, self.desk(one.outside_id)

        waiting = (one for one in people if one.progress.step.kind == LOBBY and one is not person and one.is_there)
        return min(
            (one for one in waiting if sort(one) == sort(person)), key=lambda one: one.progress.turn_ms, default=None
        )
