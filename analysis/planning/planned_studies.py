"""Simulate whole studies and analyse each by a plan."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from analysis.comparing.study.looks import Look
from analysis.games.findings import Findings
from analysis.groups import in_order
from analysis.planning.claims import Verdicts, claims_of, exploratory_count
from analysis.planning.from_values import asked_by, verdicts_from
from analysis.planning.quick_way import can_go_the_quick_way, values_in
from analysis.planning.studies import Played, as_read, chunks_of, members_of
from analysis.planning.trials import Outcome, Trial
from analysis.planning.variants import matching_null, players_of_the_null, without_leaving
from sim.games import play
from sim.study.design import Design
from sim.support.errors import InputError, PlayerError, match_label
from sim.support.own_players import Players, name_of


@dataclass(frozen=True)
class PlannedTrial(Trial):
    design: Design
    players: Players = field(default_factory=dict)  # by group, in place of the design's own

    @cached_property
    def groups(self) -> list[str]:
        """The groups that are simulated."""
        plan, known = self.judging.plan, in_order(self.design.groups)
        if plan.groups and plan.needs_group:
            return [match_label("group", name, known, "design") for name in plan.groups]
        return known

    @property
    def hands_in_a_study(self) -> int:
        return sum(self.design.sizes[group] for group in self.groups) * self.design.hands_each

    @property
    def sizes(self) -> dict[str, int]:
        return {group: self.design.sizes[group] for group in self.groups}

    @property
    def source(self) -> Any:
        players = {group: name_of(player) for group, player in self.players.items()}
        return [type(self.design).__name__, self.design.model_dump(), players]

    def null(self) -> Self:
        """The same trial without its treatments."""
        return replace(self, design=matching_null(self.design), players=players_of_the_null(self.design, self.players))

    @cached_property
    def is_quick(self) -> bool:
        return can_go_the_quick_way(self.design, self.judging.plan, self.groups, self.players)

    def chunks(self, studies: int) -> range:
        return chunks_of(studies, self.hands_in_a_study, self.is_quick)

    def rehearsed(self) -> tuple[Self, Verdicts]:
        """Analyse one study from which nobody leaves, to learn what the plan claims or why it cannot be run.

        Returns this trial with its claims, and that study's verdicts.
        """
        registered = self.judging.registered
        try:
            result = replace(self, design=without_leaving(self.design)).analysis(0)
            explored = exploratory_count(result, registered) if registered else 1
            verdicts = claims_of(result, explored)
        except PlayerError:
            raise
        except InputError as error:
            what = "plan" if registered else "comparison"
            raise InputError(
                f"The {what} cannot be run on a log of design {self.design.name!r}. {error}\nA simulated log has "
                "the columns of its design: its factors and conditions, order, sitting and player_type."
            ) from None
        if not verdicts:
            raise InputError(
                "The plan compares nothing in this design. Give two groups or more, a factor or a formula."
            )
        return replace(self, claims=list(verdicts), explored=explored), verdicts

    def analysis(self, study: int, look: Look | None = None) -> Findings:
        """Take one study, as far as it has come at a `look`, through the very code that `analysis.compare` runs."""
        plan, members = self.judging.plan, members_of(self.design, study, self.groups)
        if plan.looks:
            look = look or Look.of(plan, len(plan.looks))
            members = {group: own[: look.planned] for group, own in members.items()}
            plan = plan.model_copy(update={"look": look.number})
        reading = as_read(play(self.design, members, self.seed, self.players), plan.needs_group)
        return Findings.of(reading, plan, functions=self.judging.functions, explores=False)

    def in_full(self, study: int, look: Look | None = None) -> Outcome:
        """The outcome of the whole analysis. A study that it refuses has no verdicts."""
        try:
            result = self.analysis(study, look)
            verdicts = claims_of(result, self.explored)
        except PlayerError:
            raise
        except InputError:  # such as a cell that everyone left; the plan itself has been rehearsed
            return Outcome({}, np.nan)
        hands_played = np.bincount(result.study.players)
        return Outcome(verdicts, float(np.mean(hands_played >= self.design.hands_each)))

    def outcomes(self, studies: range) -> list[Outcome]:
        played = Played(self.design, self.groups, studies, self.seed, self.players) if self.is_quick else None
        if played is None or played.lacks_hands:
            return self.through_the_looks(studies, lambda some, look: [self.in_full(study, look) for study in some])
        plan = self.judging.plan
        asked = asked_by(plan, played.game.primary, self.groups)
        needs_intervals = self.truth is not None  # they serve only for coverage

        def at_look(going_on: list[int], look: Look | None) -> list[Outcome]:
            share = look.planned / (plan.looks or [])[-1] if look else 1
            values = {study: values_in(played, asked, study - studies.start, share) for study in going_on}
            quick = {study: own for study, own in values.items() if own is not None}
            alpha = look.level if look else plan.alpha
            found = dict(zip(quick, verdicts_from(asked, list(quick.values()), alpha, self.explored, needs_intervals)))
            return [Outcome(found[study]) if study in found else self.in_full(study, look) for study in going_on]

        return self.through_the_looks(studies, at_look)
