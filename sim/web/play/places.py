"""Who holds a place in which group, and where a newcomer goes."""

import secrets
from collections import Counter
from collections.abc import Iterable
from itertools import count

from sim.target_the_two.design import TargetTheTwoDesign
from sim.web.play import clock
from sim.web.play.limits import Refusal
from sim.web.play.participants import Participant
from sim.web.play.progress import FINISHED

BLOCK = 2  # how often each group comes in a block of random assignment, which for pairs is of two people at a time


class Places:
    """As they are at this moment."""

    def __init__(self, design: TargetTheTwoDesign, people: Iterable[Participant], study_clock: clock.Clock) -> None:
        self.design, self.clock, self.now = design, study_clock, clock.now_ms()
        self.members: dict[str, list[int]] = {group: [] for group in design.groups}
        self.numbers: dict[str, set[int]] = {group: set() for group in design.groups}  # a pair has one for both
        self.unpaired = Counter[str]()
        for person in filter(self.is_held_by, people):
            self.members[person.group_name].append(person.member)
            if person.progress.pair or not design.in_pairs:
                self.numbers[person.group_name].add(person.member)
            elif person.is_there and not person.progress.is_past_play:
                self.unpaired[person.group_name] += 1

    def is_held_by(self, person: Participant) -> bool:
        web, progress = self.design.web, person.progress
        if person.mark or (web.quota and (progress.cut_short or person.freed_id) and person.status != FINISHED):
            return False
        if web.refill_minutes is None or progress.is_past_play:
            return True
        return self.clock.since(progress.last_ms, self.now) < 60_000 * web.refill_minutes

    @property
    def open_groups(self) -> list[str]:
        sizes, quota = self.design.sizes, self.design.web.quota
        return [group for group, members in self.members.items() if not quota or len(members) < sizes[group]]

    def require_room(self) -> None:
        if not self.open_groups:
            raise Refusal(403, "full", "Every group has reached its quota.")

    def group_for(self, chosen: str | None) -> str:
        self.require_room()
        if self.design.web.assignment == "random":
            if lacking_one := [group for group in self.open_groups if self.unpaired[group] % 2]:
                return secrets.choice(lacking_one)
            held = {group: len(self.numbers[group]) + self.unpaired[group] // 2 for group in self.open_groups}
            end_of_block = BLOCK * (min(held.values()) // BLOCK + 1)
            return secrets.choice(list(Counter({group: end_of_block - n for group, n in held.items()}).elements()))
        if chosen is None or chosen not in self.members:
            raise Refusal(400, "group", f"Choose one of the groups: {', '.join(self.members)}.")
        if chosen not in self.open_groups:
            raise Refusal(403, "closed", "This group has reached its quota.")
        return chosen

    def member_in(self, group: str) -> int:
        """The first free number, so that whoever refills a place has its order of phases too."""
        return next(member for member in count() if member not in self.numbers[group])
