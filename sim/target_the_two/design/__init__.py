"""The design of a Target The Two study: its layout, checked, and the changes that planning makes to it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, Self

from pydantic import model_validator

from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError
from sim.target_the_two.design.checks import check_design
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.design.phases import Deals, Phase
from sim.target_the_two.design.treatments import Treatment
from sim.target_the_two.design.web_checks import check_web


class TargetTheTwoDesign(StudyLayout):
    @model_validator(mode="after")
    def _check(self) -> Self:
        check_design(self)
        check_web(self)
        return self

    def compared_phases(self, phase: str | None = None) -> list[Phase]:
        names = phases_to_compare(self.phase_names, phase, "design")
        return [part for part in self.phases if part.name in names]

    @property
    def hands_compared(self) -> int:
        return sum(self.source(phase).length for phase in self.compared_phases())

    def deals_differ(self, groups: Sequence[str], phase: str | None = None) -> bool:
        names = [part.name for part in self.compared_phases(phase)]
        dealt = [[(s.dealing.deals, s.rules) for s in self.stages(group) if s.name in names] for group in groups]
        return any(own != dealt[0] for own in dealt)

    def with_compared_phases(self, phase: str | None = None, **changes: Any) -> Self:
        names = [part.name for part in self.compared_phases(phase)]
        return self.changed({("phases", name, key): value for name in names for key, value in changes.items()})

    def with_hands(self, hands: int, phase: str | None = None) -> Self:
        """Listed deals are cut short or repeated. Several compared phases share the hands in proportion.

        A phase that repeats another changes together with it.
        """
        phases, changes = list(map(self.source, self.compared_phases(phase))), dict[tuple[Any, ...], Any]()
        for part, length in zip(phases, _shared_out(hands, phases)):
            deals = {group: _resized(part.deals_of(group), length) for group in self.groups}
            changes["phases", part.name, "deals"] = (
                deals if isinstance(part.deals, dict) else next(iter(deals.values()))
            )
            changes["phases", part.name, "hands"] = length
            for keys, table in self.parts():
                change = (table.phases or {}).get(part.name) if isinstance(table, Treatment) else None
                if change and change.deals:
                    changes[*keys, "phases", part.name, "deals"] = _resized(change.deals, length)
        return self.changed(changes)


class UncutDesign(TargetTheTwoDesign):
    """Its players hurry as their limits make them, but may finish every hand. That shows what the limits hide."""

    CUTS_HANDS = False


def _resized(deals: Deals, hands: int) -> Deals:
    return deals if isinstance(deals, str) else list(islice(cycle(deals), hands))


def _shared_out(hands: int, phases: list[Phase]) -> list[int]:
    """At least one hand for each phase, and each further hand for the phase that is furthest behind its share."""
    if hands < len(phases):
        raise InputError(
            f"No phase is named test, so {len(phases)} phases are compared together, and {hands} hands are too few for "
            f"them. Give more hands, or name the phase to compare with {option('--phase')}."
        )
    lengths = [1] * len(phases)
    for _ in range(hands - len(phases)):
        behind = [(length + 0.5) / phase.length for length, phase in zip(lengths, phases)]
        lengths[behind.index(min(behind))] += 1
    return lengths


DESIGN = TargetTheTwoDesign
