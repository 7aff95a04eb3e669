"""A log, a plan and the hands that they select: what every kind of analysis starts from."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Units
from analysis.comparing.messages import Caveat
from analysis.comparing.study import caveats, people
from analysis.comparing.study.attrition import attrition
from analysis.comparing.study.exclusions import Judge, with_listed_people
from analysis.comparing.study.formula import Formula
from analysis.comparing.study.game import Game
from analysis.comparing.study.grouping import GROUP_IN_LOG, Grouping
from analysis.comparing.study.matching import Matches, hand_numbers, match_hands
from analysis.comparing.study.members import members_table
from analysis.comparing.study.mixing import studies_of, with_study, with_training
from analysis.comparing.study.own_measures import OfHands, require_no_codes, with_measures
from analysis.comparing.study.plan import Exclusions, Plan
from analysis.comparing.study.selection import Selection, changes_within_people, select
from analysis.comparing.study.sittings import treated_together
from analysis.comparing.study.variables import Variables
from analysis.loading.audit.account import count_unfinished
from analysis.loading.columns.people import ERASED
from analysis.loading.numerals import missing_codes
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import LINKED, MEMBER, PAIR, STUDY
from sim.study.phases import ALL_HANDS
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

T = TypeVar("T")


@dataclass(repr=False, eq=False)
class Study:
    """Every table follows from these fields, when first asked for."""

    reading: Reading
    game: Game
    plan: Plan  # with its defaults filled in
    variables: Variables
    grouping: Grouping
    selection: Selection
    departures: list[Message]
    functions: Mapping[str, Any]  # the measures and strategies that were given in Python
    # A guard changes these two, to test a claim again with what is missing filled in otherwise.
    leavers_keep_their_level: bool = False
    finished_within: np.ndarray | None = None  # a number for each hand: one is completed from those with its number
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
        game = replace(game, in_pairs=reading.pairing is not None)
        variables = Variables(reading, plan.levels or {}, plan.covariates, game.trained_on)
        formulas = [Formula.of(text) for text, _ in plan.models]
        known = {*game.measures, *game.on_request, *plan.define}
        outcomes = list(dict.fromkeys(f.outcome.column for f in formulas if f.outcome.column in known))
        only_models = not plan.compares_groups and not plan.factors
        if only_models and outcomes and not plan.measures and not plan.primary:
            plan = plan.model_copy(update={"primary": outcomes})
        game = with_measures(game, plan, reading, functions or {}, outcomes)
        measures = plan.measures or (list(game.measures) if plan.compares_groups else [*game.primary, *plan.define])
        measures = [*(name for name in plan.primary or () if name not in measures), *dict.fromkeys(measures)]
        require_no_codes(plan, variables)
        plan = with_training(plan, variables, any(game.measures[name].training != "ignored" for name in measures))
        plan = with_study(plan, variables)
        found_cluster = None if plan.cluster else treated_together(variables, plan)
        linked = LINKED if LINKED in reading.hands else None
        plan = plan.model_copy(update={"cluster": plan.cluster or found_cluster or linked})
        grouping = Grouping.of(variables, plan, game.unit)
        if found_cluster and grouping.clusters is not None:
            variables.caveats.insert(0, Caveat.CLUSTERED(name=found_cluster, count=grouping.clusters.nunique()))
        names_phase = only_models and all(formula.names("phase", variables) for formula in formulas)
        if plan.phase is None and (grouping.spans_phases or names_phase):
            plan = plan.model_copy(update={"phase": ALL_HANDS})
        plan = with_listed_people(plan, variables)
        selection = select(grouping.hands, grouping.levels, plan, Judge(game, variables))
        filled = {
            "measures": measures,
            "groups": selection.groups,
            "phase": None if selection.practice else selection.phase or ALL_HANDS,
            "missing": reading.options.missing or None,
            "real": reading.options.real or None,
        }
        study = cls(
            reading,
            game,
            plan.model_copy(update=filled),
            variables,
            grouping,
            selection,
            list(departures),
            functions or {},
        )
        study._require_clusters()
        return study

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

    def filled_otherwise(self, at_own_level: bool = False, finished_within: np.ndarray | None = None) -> "Study":
        def changed() -> Study:
            study = replace(self, leavers_keep_their_level=at_own_level, finished_within=finished_within)
            study._of_the_hands = self._of_the_hands
            return study

        return self.remember((at_own_level, None if finished_within is None else finished_within.tobytes()), changed)

    def selected(self, exclude: Exclusions, phase: str | None) -> Selection:
        """With other exclusions, or another phase."""
        plan = self.plan.model_copy(update={"exclude": exclude, "phase": phase})
        return select(self.hands, self.grouping.levels, plan, Judge(self.game, self.variables))

    def _require_clusters(self) -> None:
        if self.clusters is not None and self.clusters.hasnans:
            included = self.hands[self.selection.included]
            if names := included["participant"][included[self.clusters.name].isna()].unique().tolist():
                raise InputError(
                    f"The cluster {quoted(self.clusters.name)} is not known for {first_few(names)}. Fill it in, or "
                    f"exclude them. If people can be taken as independent, use {option('--cluster none')}."
                )

    @property
    def hands(self) -> pd.DataFrame:
        """Of every phase."""
        return self.grouping.hands

    @cached_property
    def detailed_hands(self) -> pd.DataFrame:
        """With the further columns that the game's own questions use."""
        if self.game.details is None:
            return self.hands
        more = self.game.details(self.reading)
        return self.hands.drop(columns=more.columns, errors="ignore").join(more)

    @cached_property
    def hand_numbers(self) -> np.ndarray:
        return self.remember_of_the_hands("numbers", lambda: hand_numbers(self.hands, self.game.unit))

    @cached_property
    def is_unfinished(self) -> np.ndarray:
        """For each hand. One of which the log cannot tell counts as finished."""
        return numbers(self.hands, "solved") == 0

    @cached_property
    def players(self) -> np.ndarray:
        """For each hand, a number for whoever played it. A new pair carries on the number of an old one."""
        pairing = self.reading.pairing
        return pd.factorize(pairing.lines(self.hands) if pairing else self.hands["participant"])[0]

    @cached_property
    def last_hands(self) -> np.ndarray:
        """For each hand, the number of its player's last."""
        return pd.Series(self.hand_numbers).groupby(self.players).transform("max").to_numpy()

    @property
    def left_midway(self) -> np.ndarray:
        """The unfinished last hand of someone who stopped early. It tells of the leaving more than of the play."""
        return self.is_unfinished & (self.hand_numbers == self.last_hands) & (self.last_hands < self.last_hands.max())

    @property
    def clusters(self) -> pd.Series | None:
        return self.grouping.clusters

    @property
    def training(self) -> pd.Series:
        return self.variables.training

    @cached_property
    def studies(self) -> pd.Series | None:
        """For each hand, its study, where the log joins several and the plan does not name them."""
        return None if STUDY in self.plan.columns else studies_of(self.variables)

    @property
    def owner(self) -> str:
        """The column that says whose each hand is."""
        return self.reading.owner

    @property
    def unit(self) -> str:
        """What the tests count."""
        return self.game.unit if self.clusters is None else str(self.clusters.name)

    @property
    def groups(self) -> list[str]:
        return self.selection.groups

    @property
    def phase(self) -> str | None:
        return self.selection.phase

    @property
    def flow(self) -> pd.DataFrame:
        """What is left of each group at each step of the selection."""
        return self.selection.flow

    @property
    def synthetic(self) -> bool:
        return self.reading.synthetic

    @cached_property
    def compared(self) -> pd.DataFrame:
        return self.hands[self.selection.compared]

    @cached_property
    def within_people(self) -> bool:
        return changes_within_people(self.compared)

    def match(self, hands: pd.DataFrame, by_number_only: bool = False, groups: Sequence[str] = ()) -> Matches:
        groups = groups or self.groups

        def matches() -> Matches:
            return match_hands(
                hands, self.game.unit, groups, self.game.deal_traits(hands), by_number_only, self.clusters
            )

        rows, sides = hands.index.to_numpy(), pd.Index(groups).get_indexer(hands["group"])
        return self.remember_of_the_hands((rows.tobytes(), sides.tobytes(), by_number_only, *groups), matches)

    @cached_property
    def attrition(self) -> pd.DataFrame:
        """By group, before any exclusion: who started, who finished, and where the others stopped."""
        hands, skipped = self.hands, self.reading.audit.skipped_hands
        if pairing := self.reading.pairing:
            skipped = skipped.assign(**{PAIR: skipped["participant"]})
        if len(skipped) and self.game.unit != "table":  # a skipped hand was played all the same
            if GROUP_IN_LOG in hands:
                last = hands.drop_duplicates("participant", keep="last").set_index("participant")["group"]
                skipped = skipped.assign(group=skipped["participant"].map(last))
            hands = pd.concat([hands, skipped], ignore_index=True).sort_values("hand", kind="stable")
            hands["phase"] = hands.groupby("hand")["phase"].transform("first")
        hands = pairing.carried_on(hands) if pairing else hands
        absent, clusters = self.without_moves, self.clusters
        absent = absent.assign(**{PAIR: absent["participant"]}) if pairing else absent
        if clusters is not None and len(absent) and self.plan.cluster in absent:
            clusters = pd.concat([clusters, absent.set_index("participant")[self.plan.cluster]])
            clusters = clusters[~clusters.index.duplicated()]
        table = attrition(hands, self.game.unit, self.groups, self.plan.seed, clusters, absent)
        withdrawn = self._not_in_log.loc[self._not_in_log["status"] == ERASED, "group"].value_counts()
        table.insert(5, "withdrawn", withdrawn.reindex(table["group"], fill_value=0).to_numpy(int))
        return table

    @cached_property
    def without_moves(self) -> pd.DataFrame:
        """Those who joined and never acted."""
        return self._not_in_log[self._not_in_log["status"] != ERASED]

    @cached_property
    def _not_in_log(self) -> pd.DataFrame:
        """People who never played or who withdrew, with the group in which each would have been compared."""
        absent = self.reading.without_moves
        if absent.empty:
            return pd.DataFrame(columns=["participant", "group", "status"])
        if GROUP_IN_LOG in self.hands:
            members = self.hands[[GROUP_IN_LOG, "group", "participant"]].drop_duplicates()
            in_log = members.groupby(GROUP_IN_LOG)["participant"].transform("nunique")
            holds_for_all = members.groupby([GROUP_IN_LOG, "group"])["participant"].transform("size") == in_log
            leads_to = members.loc[holds_for_all, [GROUP_IN_LOG, "group"]].drop_duplicates()
            absent = absent.rename(columns={"group": GROUP_IN_LOG}).merge(leads_to)
        return absent[absent["group"].isin(self.groups)]

    @cached_property
    def people(self) -> pd.DataFrame:
        """By participant: the columns of the file of people, and the log's own that the plan uses."""
        found = dict(self.reading.people.items())
        names = [name for name in self.plan.columns if name not in found and not self.variables.is_ours(name)]
        columns = {name: self.variables.as_loaded(name) for name in names}
        columns |= {name: self.hands[name] for name in self.hands if name not in self.reading.hands}
        for name, column in columns.items():
            by_person = column.groupby(self.hands["participant"])
            if name not in found and by_person.nunique().max() <= 1:
                found[name] = by_person.first()
        return pd.DataFrame(found, pd.Index(self.hands["participant"].unique(), name="participant"))

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's measures over the compared hands, and their own columns."""
        table = self._table(Units(self.compared, list(dict.fromkeys(["participant", "group", self.game.unit]))))
        own = self.people.rename(columns=lambda name: f"{name}_original" if name in table else name)
        return table.join(own, on="participant")

    @property
    def noun(self) -> str:
        """For whoever owns a hand."""
        return PAIR if self.game.in_pairs else "participant"

    @cached_property
    def persons(self) -> pd.DataFrame:
        """As `participants`; but in a study of pairs that names its people, with each person's own play."""
        return members_table(self.reading, self.compared) if MEMBER in self.reading.frame else self.participants

    @cached_property
    def by_unit(self) -> Units:
        return Units(self.compared, [self.game.unit, "group"])

    @cached_property
    def unit_values(self) -> pd.DataFrame:
        return self._table(self.by_unit)

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values that were observed: for each group's participants, tables or clusters."""
        return self.by_cluster(self.unit_values)

    def by_cluster(self, values: pd.DataFrame, along: Sequence[str] = ()) -> pd.DataFrame:
        """From a row for each unit and group to their means in each cluster, if there are clusters."""
        if self.clusters is None:
            return values
        keys = [self.unit, "group", *along]
        values = values.assign(**{self.unit: self.clusters.reindex(values[self.game.unit]).to_numpy()})
        means = {name: "sum" if name == "hands" else "mean" for name in values.select_dtypes("number")}
        return values.groupby(keys, sort=False).agg({n: how for n, how in means.items() if n not in keys}).reset_index()

    def _table(self, units: Units) -> pd.DataFrame:
        return units.table(sorted(self.game.measures.items(), key=lambda item: item[0] != "completion"))

    @cached_property
    def _group_of(self) -> pd.Series:
        return self.compared.drop_duplicates("participant").set_index("participant")["group"]

    @cached_property
    def balance(self) -> pd.DataFrame:
        """The people's own columns by group: means and shares, with the largest standardised difference."""
        design = [self.plan.by, *self.plan.factors, self.plan.cluster]
        if GROUP_IN_LOG in self.hands and self.hands.groupby(GROUP_IN_LOG)["group"].nunique().max() == 1:
            design.append(GROUP_IN_LOG)  # it is made of the factors
        columns = self.people.drop(columns=[name for name in design if name in self.people])
        columns = columns.assign(
            **{
                name: columns[name].mask(columns[name].isin(codes))
                for name, codes in self._codes.items()
                if name in columns
            }
        )
        if self.within_people:
            return people.balance(columns, pd.Series(ALL_HANDS, self._group_of.index), [ALL_HANDS])
        return people.balance(columns, self._group_of, self.groups)

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """The compared hands that were not finished, by group."""
        return count_unfinished(self.compared).set_index("group").loc[self.groups].reset_index()

    @cached_property
    def _codes(self) -> dict[str, list[float]]:
        """Values such as 999 in the people's columns. In one that the analysis uses they are refused."""
        columns = self.reading.people.select_dtypes("number")
        return {name: missing_codes(numbers(columns, name), self.reading.options.real) for name in columns}

    def caveats_of_the_sample(self) -> list[Message]:
        found = [*self.variables.caveats, *caveats.about_little_play(self.compared)]
        for name, codes in self._codes.items():
            found += [Caveat.CODE_NOT_IN_BALANCE(question=Caveat.MISSING_CODE(name=name, code=code)) for code in codes]
        if self.plan.compares_groups and len(self.groups) > 3 and not self.within_people:
            columns = people.shared_columns(self.reading).drop(columns=self.plan.factors, errors="ignore")
            found += people.about_crossed_groups(columns, self._group_of)
        if others := sorted(set(self.grouping.levels) - set(self.groups)):
            found.append(Caveat.OTHER_GROUPS(groups=others))
        if self.synthetic and (self.reading.frame["source"] != "synthetic").any():
            found.append(Caveat.PARTLY_SYNTHETIC())
        return found + [Caveat.LINKED_PAIRS()] * (self.plan.cluster == LINKED)
