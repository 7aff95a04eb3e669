"""A comparison of groups in a game's measures, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from analysis.comparing import caveats, covariates
from analysis.comparing.attrition import attrition
from analysis.comparing.contrasts import Contrasts, Layout, adjust_primary
from analysis.comparing.game import Game
from analysis.comparing.matching import Matches, match_hands
from analysis.comparing.measures import COMPLETION, Units
from analysis.comparing.messages import Caveat
from analysis.comparing.own_measures import OfHands, about_missing_codes, with_measures
from analysis.comparing.plan import Plan
from analysis.comparing.selection import Selection, select
from analysis.comparing.verdicts import PRIMARY, SECONDARY, decide, verdict_table
from analysis.loading.audit import count_unfinished
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.stats.resampling import permutation_p
from analysis.stats.rows import Row, tidy
from analysis.stats.samples import ALPHA
from sim.study.phases import ALL_HANDS
from sim.support.caller import option
from sim.support.errors import InputError, match_label


@dataclass(repr=False, eq=False)
class Comparison:
    """The log, the plan and the hands that they select. Every table follows from these, when first asked for."""

    reading: Reading
    game: Game
    plan: Plan  # with its defaults filled in
    hands: pd.DataFrame  # of every phase
    selection: Selection
    departures: list[Message]

    @classmethod
    def of(
        cls,
        reading: Reading,
        game: Game,
        plan: Plan,
        departures: Sequence[Message] = (),
        functions: Mapping[str, OfHands] | None = None,
    ) -> Self:
        game, hands = with_measures(game, plan, reading, functions or {}), reading.hands.copy()
        measures = plan.measures or list(game.measures)
        measures = [*(name for name in plan.primary or () if name not in measures), *measures]
        selection = select(hands, plan)
        bounds = {name: game.measures[name].bound for name in measures} | plan.bounds
        filled = {
            "measures": measures,
            "groups": selection.groups,
            "phase": None if selection.practice else selection.phase or ALL_HANDS,
            "bounds": {name: bound for name, bound in bounds.items() if bound},
        }
        comparison = cls(reading, game, plan.model_copy(update=filled), hands, selection, list(departures))
        _ = comparison.tests  # a plan that cannot be run fails here, not at some later look
        return comparison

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
    def _units(self) -> Units:
        return Units(self.compared, [self.game.unit, "group"])

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self._units.labels, self.game.unit, self.groups)

    @cached_property
    def matches(self) -> Matches:
        return self.match(self.compared)

    def match(self, hands: pd.DataFrame, by_number_only: bool = False) -> Matches:
        traits = self.game.deal_traits(hands, self.reading.rules)
        return match_hands(hands, self.game.unit, self.groups, traits, by_number_only)

    def contrasts(self, units: Units, matches: Matches) -> Contrasts:
        layout = self.layout if units is self._units else Layout.of(units.labels, self.game.unit, self.groups)
        same_hands = self._completion_differs or any(
            match.found and (match.other_deals or not (match.even or layout.paired)) for match in matches.values()
        )
        return Contrasts(units, layout, self.plan.seed, matches, same_hands)

    @cached_property
    def _completion_differs(self) -> bool:
        """Then means over solved hands are of different deals in each group."""
        shares = self._units.values(COMPLETION)
        if self.layout.paired or not (shares < 1).any():
            return False
        return any(permutation_p(self.layout.samples(shares, *pair), self.plan.seed) < ALPHA for pair in self.matches)

    @cached_property
    def _covariates_from_log(self) -> tuple[pd.DataFrame, list[Message]]:
        unit, reading = self.game.unit, self.reading
        return covariates.from_log(reading.log, self.plan.covariates, unit, self._units.labels[unit], reading.options)

    def _covariates(self, measures: list[str]) -> Mapping[str, pd.DataFrame]:
        """For each measure, a row of terms for each unit; nothing unless the plan adjusts."""
        plan, unit = self.plan, self.game.unit
        if not plan.covariates and not plan.baseline:
            return {}
        if self.layout.paired:
            raise InputError("A paired comparison cannot be adjusted for covariates or a baseline. Leave them out.")
        from_log = self._covariates_from_log[0]
        if not plan.baseline:
            return dict.fromkeys(measures, from_log)
        phase = match_label("phase", plan.baseline, self.hands["phase"].dropna().unique().tolist())
        if (self.compared["phase"] == phase).any():
            raise InputError(
                f"The baseline {phase!r} is among the compared hands. Compare another phase with {option('--phase')}."
            )
        earlier, terms = Units(self.hands[self.selection.included & (self.hands["phase"] == phase)], [unit]), {}
        for name in measures:
            values = covariates.baseline(earlier, self.game.measures[name], unit, self._units.labels[unit])
            terms[name] = from_log.assign(**{f"{plan.baseline} {name}": values})
        return terms

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        asked, contrasts = self.plan.measures or [], self.contrasts(self._units, self.matches)
        # Holm's family is always every primary measure, so that asking for fewer cannot lower a p-value.
        family = self.game.primary if set(asked) & set(self.game.primary) else []
        names = list(dict.fromkeys([*asked, *family]))
        terms, rows = self._covariates(names), {}
        for name in names:
            measure = self.game.measures[name]
            bound = self.plan.bounds.get(name, measure.bound)
            rows[name] = contrasts.rows(name, measure, self.plan.tests, bound, terms.get(name))
        adjust_primary(rows, family)
        return {name: rows[name] for name in asked}

    @property
    def test_rows(self) -> list[Row]:
        """The rows of `tests`, with each one's caution and obstacle."""
        return [row for rows in self._rows.values() for row in rows]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row for each measure and test, as in tests.csv."""
        return tidy(self.test_rows)

    @cached_property
    def planned_verdicts(self) -> pd.DataFrame:
        """The verdicts on the primary and secondary measures."""
        return verdict_table(
            verdict
            for name, rows in self._rows.items()
            for verdict in decide(PRIMARY if name in self.game.primary else SECONDARY, rows, self.plan.bounds.get(name))
        )

    @cached_property
    def attrition(self) -> pd.DataFrame:
        """By group, before any exclusion: who started, who finished, and where the others stopped."""
        hands, skipped = self.hands, self.reading.audit.skipped_hands
        if len(skipped) and self.game.unit == "participant":  # a skipped hand was played all the same
            hands = pd.concat([hands, skipped], ignore_index=True).sort_values("hand", kind="stable")
            hands["phase"] = hands.groupby("hand")["phase"].transform("first")
        return attrition(hands, self.game.unit, self.groups, self.plan.seed)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's measures over the compared hands."""
        return self._table(Units(self.compared, list(dict.fromkeys(["participant", "group", self.game.unit]))))

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values that were tested: by participant, or by table and group."""
        return self._table(self._units)

    def _table(self, units: Units) -> pd.DataFrame:
        return units.table(sorted(self.game.measures.items(), key=lambda item: item[0] != "completion"))

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """The compared hands that were not finished, by group."""
        return count_unfinished(self.compared).set_index("group").loc[self.groups].reset_index()

    @cached_property
    def caveats(self) -> list[Message]:
        measures = {name: self.game.measures[name] for name in self._rows}
        uneven = not self.layout.paired and any(match.found and not match.even for match in self.matches.values())
        found = [
            *self.departures,
            *caveats.about_deals(self.compared, self.matches),
            *caveats.about_leaving(self.attrition, uneven, self._completion_differs),
            *self.selection.caveats,
            *caveats.about_missing_values(self.participants, self.compared, measures),
            *caveats.about_little_play(self.compared),
            *about_missing_codes(self.plan, self.reading),
        ]
        if self.plan.covariates:
            found += self._covariates_from_log[1]
        if others := sorted(set(self.hands["group"]) - set(self.groups)):
            found.append(Caveat.OTHER_GROUPS(groups=others))
        if self.synthetic and (self.reading.frame["source"] != "synthetic").any():
            found.append(Caveat.PARTLY_SYNTHETIC())
        if self.plan.baseline:
            found.append(Caveat.BASELINE(phase=self.plan.baseline))
        return found

    @cached_property
    def warnings(self) -> list[str]:
        """The caveats of the comparison, then those of the log."""
        return [*map(str, self.caveats), *self.reading.audit.warnings]
