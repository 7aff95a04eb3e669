"""Who holds a place in which group, and where a newcomer goes."""

import secrets
from collections import Counter
from collections.abc import Iterable
from itertools import count

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play import clock
from sim.web.play.limits import Refusal
from sim.web.play.pairs import Pairs
from sim.web.play.participants import Participant
from sim.web.play.progress import FINISHED

BLOCK = 2  # how often each group comes in a block of random assignment


class Places:
    """As they are at this moment. A draw is for one person, for one desk, or for two who arrive after each other."""

    def __init__(
        self, design: TargetTheTwoDesign, people: Iterable[Participant], pairs: Pairs, study_clock: clock.Clock
    ) -> None:
        self.design, self.pairs, self.clock, self.now = design, pairs, study_clock, clock.now_ms()
        self.people = list(people)
        self.holders = Counter[str]()
        self.numbers: dict[str, set[int]] = {group: set() for group in design.groups}  # a pair has one for both
        self.desks: dict[str, set[int]] = {group: set() for group in design.groups}  # those without a pair yet
        self.unpaired = Counter[str]()  # people without a desk who still need a partner
        for person in self.people:
            if self.is_held_by(person) and not pairs.spoils_the_log(person):
                self._count(person)

    def _count(self, person: Participant) -> None:
        group = person.group_name
        self.holders[group] += 1
        if person.progress.pair or not self.design.in_pairs:
            self.numbers[group].add(person.member)
        elif desk := self.pairs.desk(person.outside_id):
            self.desks[group].add(desk)
        elif person.is_there and not person.progress.is_past_play and not person.freed_id:
            self.unpaired[group] += 1

    def is_held_by(self, person: Participant) -> bool:
        web, progress = self.design.web, person.progress
        if person.mark or (web.quota and (progress.cut_short or person.freed_id) and person.status != FINISHED):
            return False
        if web.refill_minutes is None or progress.is_past_play:
            return True
        return self.clock.since(progress.last_ms, self.now) < 60_000 * web.refill_minutes

    def _draws(self, group: str) -> int:
        return len(self.numbers[group]) + len(self.desks[group]) + self.unpaired[group] // 2

    def taken(self, group: str) -> int:
        """A desk takes both its places as soon as one of its two people has joined."""
        if self.pairs.by_seat:
            return 2 * self._draws(group) + self.unpaired[group] % 2
        return self.holders[group]

    @property
    def open_groups(self) -> list[str]:
        sizes, quota = self.design.sizes, self.design.web.quota
        return [group for group in self.design.groups if not quota or self.taken(group) < sizes[group]]

    def _group_of_desk(self, code: str | None) -> str | None:
        """The group that this code's neighbour drew for both, unless the desk has since lost its places."""
        neighbour = self.pairs.neighbour(code, self.people)
        if neighbour is None or neighbour.progress.pair:
            return None
        group = neighbour.group_name
        has_places = self.pairs.desk(code) in self.desks[group] or group in self.open_groups
        return group if has_places else None

    def open_to(self, code: str | None) -> list[str]:
        """The groups that a newcomer with this outside id could join. It refuses if there is none."""
        if group := self._group_of_desk(code):
            return [group]
        if not self.open_groups:
            raise Refusal(403, "full", "Every group has reached its quota.")
        return self.open_groups

    def group_for(self, code: str | None, chosen: str | None) -> str:
        groups = self.open_to(code)
        if self.design.web.assignment == "random":
            return self._draw(groups)
        if chosen is None or chosen not in self.design.groups:
            raise Refusal(400, "group", f"Choose one of the groups: {', '.join(self.design.groups)}.")
        if chosen not in groups:
            raise Refusal(403, "closed", "This group has reached its quota.")
        return chosen

    def _draw(self, groups: list[str]) -> str:
        lacking_one = [group for group in groups if self.unpaired[group] % 2]
        if lacking_one:
            return secrets.choice(lacking_one)
        drawn = {group: self._draws(group) for group in groups}
        end_of_block = BLOCK * (min(drawn.values()) // BLOCK + 1)
        left_in_block = Counter({group: end_of_block - times for group, times in drawn.items()})
        return secrets.choice(list(left_in_block.elements()))

    def member_in(self, group: str) -> int:
        """The first free number, so that whoever refills a place has its order of phases too."""
        return next(member for member in count() if member not in self.numbers[group])
