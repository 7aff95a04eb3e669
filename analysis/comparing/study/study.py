"""What every kind of analysis starts from: a sample, with what is missing in it and what is known of its people."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.messages import Caveat
from analysis.comparing.study import caveats, defaults
from analysis.comparing.study.attrition import attrition_of, not_in_log
from analysis.comparing.study.cluster_labels import cluster_columns
from analysis.comparing.study.exclusions import Judge, with_listed_people
from analysis.comparing.study.game import Game
from analysis.comparing.study.grouping import Grouping
from analysis.comparing.study.looks import Look
from analysis.comparing.study.matching import Matches, hand_numbers, match_hands
from analysis.comparing.study.members import members_table
from analysis.comparing.study.mixing import with_study, with_training
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.own_measures import OfHands, require_no_codes, with_measures
from analysis.comparing.study.people import ParticipantParts, balance_of, columns_by_owner
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.private_rules import PrivateRules
from analysis.comparing.study.sample import Sample
from analysis.comparing.study.selection import Selection, select
from analysis.comparing.study.sittings import treated_together
from analysis.comparing.study.sizes_of_effects import Size
from analysis.comparing.study.variables import Variables
from analysis.comparing.study.withholding import Withholding
from analysis.groups import LINKED
from analysis.loading.audit.account import count_unfinished
from analysis.loading.columns.people import ERASED
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.stats.basics.level import Level
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

T = TypeVar("T")


@dataclass(repr=False, eq=False)
class Study(Sample):
    """Every table follows from these fields, and is made when it is first asked for."""

    departures: list[Message]
    functions: Mapping[str, Any]  # the measures and strategies that were given in Python
    asked: Plan  # as the user gave it
    # Where a list or a column excludes people, all other fields are without them. This one is never for sharing.
    withholding: Withholding | None = None
    # A guard changes these two, to test a claim again with what is missing filled in otherwise.
    leavers_keep_their_level: bool = False
    finished_within: np.ndarray | None = None  # a number for each hand: one is completed from those with its number
    finished_beyond: float = 0  # by so many SDs of the solved hands, a completed one is taken to be longer
    # These two are set for the study of one hypothesis.
    one_sided: bool = False
    hypotheses_in_all: int = 0
    _remembered: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _of_the_hands: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        reading: Reading,
        game: Game,
        plan: Plan,
        departures: Sequence[Message] = (),
        functions: Mapping[str, OfHands] | None = None,
    ) -> Self:
        """Settle what the plan leaves open, and select the hands among those of the people who are not withheld."""
        everyone = cls._of_all(reading, game, plan, departures, functions or {})
        withholding = Withholding(everyone, PrivateRules.of(everyone))
        if not withholding.is_needed:
            return everyone

        rest, plan_for_rest = withholding.reading_of_the_rest(), withholding.plan_for_the_rest(plan)
        sittings = everyone.plan.cluster if everyone.plan.cluster not in (plan.cluster, LINKED) else None
        study = cls._of_all(rest, game, plan_for_rest, departures, everyone.functions, sittings)
        study.asked, study.withholding = plan, withholding
        study.variables.caveats += withholding.caveats
        if withholding.exclusions != Exclusions():
            withheld, warnings = withholding.counted(study.plan)
            study.plan = study.plan.model_copy(update={"withheld": withheld})
            study.selection = study.selection.after(withheld)
            study.variables.caveats += warnings
        return study

    @classmethod
    def _of_all(
        cls,
        reading: Reading,
        game: Game,
        asked: Plan,
        departures: Sequence[Message],
        functions: Mapping[str, OfHands],
        sittings: str | None = None,
    ) -> Self:
        """The study of all who are in `reading`. `sittings` is a column that is known already to mark those."""
        plan = asked
        game = replace(game, scorer=reading.scorer)  # which knows whether pairs played
        variables = Variables(reading, plan.levels or {}, plan.covariates, game.trained_on)
        variables.time_factors = [variables.column_name(name) for name in plan.time_factors or ()]

        # 1. The measures.
        modelled = defaults.modelled_measures(plan, game)
        plan = defaults.with_primary(plan, modelled)
        game = with_measures(game, plan, reading, functions, modelled)
        measures = defaults.measures_to_compare(plan, game)
        require_no_codes(plan, variables)
        variables.measures = {*game.measures, *game.on_request}

        # 2. The groups, the factors and the clusters.
        depends_on_training = any(game.measures[name].training != "ignored" for name in measures)
        plan = with_training(plan, variables, depends_on_training)
        plan = with_study(plan, variables)
        sittings = None if plan.cluster else sittings or treated_together(variables, plan)
        plan = defaults.with_cluster(plan, sittings, reading)
        grouping = Grouping.of(variables, plan, game.unit)
        if sittings and grouping.clusters is not None:
            caveat = Caveat.CLUSTERED(name=sittings, count=grouping.clusters.nunique(), owner=reading.owner)
            variables.caveats.insert(0, caveat)
        variables.clusters = cluster_columns(plan, variables)
        variables.is_archived = plan.withheld is not None

        # 3. The hands.
        plan = defaults.with_phase(plan, grouping, variables)
        plan = with_listed_people(plan, variables)
        selection = select(grouping.hands, grouping.levels, plan, Judge(game, variables, plan))
        if plan.withheld:
            selection = selection.after(plan.withheld)

        plan = defaults.as_used(plan, measures, selection, reading)
        study = cls(reading, game, plan, variables, grouping, selection, list(departures), functions, asked)
        study._require_clusters()
        return study

    def _require_clusters(self) -> None:
        if self.clusters is None or not self.clusters.hasnans:
            return
        included = self.hands[self.selection.included]
        without_cluster = included[self.owner][included[self.unit].isna()].unique().tolist()
        if without_cluster:
            raise InputError(
                f"The cluster {quoted(self.unit)} is not known for {first_few(without_cluster)}. Fill it in, or "
                f"exclude them. If people can be taken as independent, use {option('--cluster none')}."
            )

    # What a claim must reach.

    @property
    def size_of_a_group(self) -> float:
        """The mean number of people who started, which is what a plan's looks count."""
        return float(self.attrition["started"].mean()) * (2 if self.game.in_pairs else 1)

    @cached_property
    def look(self) -> Look | None:
        if not self.plan.looks:
            return None
        return Look.of(self.plan, self.plan.look) if self.plan.look else Look.nearest(self.plan, self.size_of_a_group)

    @cached_property
    def level(self) -> Level:
        return Level(self.look.level if self.look else self.plan.alpha, self.one_sided)

    @cached_property
    def bounds(self) -> dict[str, float]:
        """The plan's bounds, each in its measure's unit. One in SDs is left out where the values have no spread."""
        found = {}
        for name, given in self.plan.bounds.items():
            size = Size.of(given)
            bound = size.in_unit(self.sd_of(name) if size.in_sds else np.nan, self.game.measures[name].kind)
            if bound > 0:
                found[name] = bound
        return found

    def sd_of(self, measure: str) -> float:
        """How much people differ within a group, pooled over the groups, as observed and without any adjustment."""
        values = self.unit_values.dropna(subset=measure)
        deviations = values[measure] - values.groupby("group")[measure].transform("mean")
        df = len(values) - values["group"].nunique()
        return float(np.sqrt((deviations**2).sum() / df)) if df > 0 else np.nan

    # What only the researcher sees.

    @property
    def everyone(self) -> Sample:
        """The sample with those who are withheld."""
        return self.withholding.everyone if self.withholding else self

    @property
    def own_plan(self) -> Plan:
        """The plan that gives this study from the whole log. It has the exclusions as the user gave them."""
        if self.withholding is None:
            return self.plan
        given = self.everyone.plan
        changes = {key: getattr(given, key) for key in ("exclude", "robustness", "withheld", "met_by")}
        levels = (self.plan.levels or {}) | (given.levels or {})
        return self.plan.model_copy(update=changes | {"levels": levels or None})

    # The same study under other assumptions.

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made only once for this study."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return self._remembered[key]

    def remember_of_the_hands(self, key: Hashable, make: Callable[[], T]) -> T:
        """As `remember`, for what stays the same however the missing values are filled in."""
        if key not in self._of_the_hands:
            self._of_the_hands[key] = make()
        return self._of_the_hands[key]

    def filled_otherwise(
        self, at_own_level: bool = False, finished_within: np.ndarray | None = None, finished_beyond: float = 0
    ) -> "Study":
        """The same study, with the hands that are missing or unfinished filled in by another assumption."""

        def changed() -> Study:
            study = replace(self, leavers_keep_their_level=at_own_level, finished_within=finished_within)
            study.finished_beyond = finished_beyond
            study._of_the_hands = self._of_the_hands
            return study

        blocks = None if finished_within is None else finished_within.tobytes()
        return self.remember((at_own_level, blocks, finished_beyond), changed)

    def selected(self, exclude: Exclusions, phase: str | None) -> Selection:
        """The hands that other exclusions, or another phase, would select."""
        plan = self.plan.model_copy(update={"exclude": exclude, "phase": phase})
        return select(self.hands, self.grouping.levels, plan, Judge(self.game, self.variables, plan))

    # Which hands count as the same.

    @cached_property
    def hand_numbers(self) -> np.ndarray:
        return self.remember_of_the_hands("numbers", lambda: hand_numbers(self.hands, self.game.unit))

    def match(self, hands: pd.DataFrame, by_number_only: bool = False, groups: Sequence[str] = ()) -> Matches:
        """For each two groups, which of some hands count as the same hand in both."""
        groups = groups or self.groups

        def matches() -> Matches:
            traits = self.game.deal_traits(hands)
            return match_hands(hands, self.game.unit, groups, traits, by_number_only, self.clusters)

        rows, sides = hands.index.to_numpy(), pd.Index(groups).get_indexer(hands["group"])
        return self.remember_of_the_hands((rows.tobytes(), sides.tobytes(), by_number_only, *groups), matches)

    # What is missing.

    @cached_property
    def is_unfinished(self) -> np.ndarray:
        """For each hand, whether it was left unfinished. One of which the log cannot tell counts as finished."""
        return numbers(self.hands, "solved") == 0

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """How many of the compared hands were not finished, by group."""
        return count_unfinished(self.compared, self.owner).set_index("group").loc[self.groups].reset_index()

    @cached_property
    def players(self) -> np.ndarray:
        """For each hand, a number for whoever played it. A new pair carries on the number of an old one."""
        return pd.factorize(self.reading.lines(self.hands))[0]

    @cached_property
    def last_hands(self) -> np.ndarray:
        """For each hand, the number of its player's last."""
        return pd.Series(self.hand_numbers).groupby(self.players).transform("max").to_numpy()

    @property
    def left_midway(self) -> np.ndarray:
        """The unfinished last hand of someone who stopped early. It tells of the leaving more than of the play."""
        return self.is_unfinished & (self.hand_numbers == self.last_hands) & (self.last_hands < self.last_hands.max())

    @cached_property
    def attrition(self) -> pd.DataFrame:
        """By group, before any exclusion: who started, who finished, and where the others stopped."""
        return self.plan.withheld.attrition_table if self.plan.withheld else attrition_of(self)

    @cached_property
    def without_moves(self) -> pd.DataFrame:
        """Those who joined and never acted."""
        absent = not_in_log(self)
        return absent[absent["status"] != ERASED]

    # The people.

    @cached_property
    def people(self) -> pd.DataFrame:
        """By owner: the columns of the file of people, and those of the log that the plan uses."""
        return columns_by_owner(self)

    @cached_property
    def participant_parts(self) -> ParticipantParts:
        """What we computed of each participant, apart from what the user knows of them."""
        pairing = self.reading.pairing
        if pairing and pairing.names_people:
            play = members_table(self.reading, pairing.seats, self.compared)
            return ParticipantParts("participant", play, pairing.people)
        return ParticipantParts(self.owner, self.owner_values, self.people)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each person's play over the compared hands, and their own columns.

        If a log of pairs names no people, this has a row for each pair.
        """
        return self.participant_parts.joined()

    @cached_property
    def balance(self) -> pd.DataFrame:
        """The people's own columns by group: means and shares, with the largest standardised difference."""
        return balance_of(self, self.people)

    def caveats_of_the_sample(self) -> list[Message]:
        return caveats.about_the_sample(self)
