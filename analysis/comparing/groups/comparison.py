"""A comparison of groups, two by two, in a game's measures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.comparing.groups import covariates
from analysis.comparing.groups.contrasts import Contrasts, Pair, adjust_primary
from analysis.comparing.groups.layout import Layout
from analysis.comparing.measures import NOT_UNFINISHED, Units
from analysis.comparing.messages import Caveat, Obstacle
from analysis.comparing.study import caveats
from analysis.comparing.study.matching import Alignment, Matches
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts import PRIMARY, SECONDARY, pair_claims
from analysis.comparing.worst_case import completion_differs
from analysis.messages import Kind, Message
from analysis.progress import counting, working
from analysis.stats.rows import Row, tidy
from analysis.stats.samples import ALPHA
from sim.support.caller import option
from sim.support.errors import InputError, match_label


@dataclass(repr=False, eq=False)
class Comparison:
    study: Study

    @property
    def has_pairs(self) -> bool:
        return self.study.plan.compares_groups and len(self.study.groups) > 1

    @cached_property
    def layout(self) -> Layout:
        return self._layout(self.study.by_unit)

    def _layout(self, units: Units) -> Layout:
        return Layout.of(units.labels, self.study.game.unit, self.study.groups, self.study.clusters)

    @cached_property
    def matches(self) -> Matches:
        return self.study.match(self.study.compared) if self.has_pairs else {}

    def contrasts(self, units: Units, matches: Matches) -> Contrasts:
        layout = self.layout if units is self.study.by_unit else self._layout(units)
        same_hands = bool(self.unequal_completion) or any(
            match.found and (match.other_deals or not (match.even or layout.opponents)) for match in matches.values()
        )
        named, started = self.study.plan.tests or (), self.study.started if self.study.leaving_differs else None
        return Contrasts(
            units,
            layout,
            self.study.plan.seed,
            matches,
            same_hands,
            self.study.training,
            self.study.studies,
            named,
            self.obstacles,
            self.unequal_completion,
            started,
        )

    @cached_property
    def of_compared(self) -> Contrasts:
        return self.contrasts(self.study.by_unit, self.matches)

    @cached_property
    def unequal_completion(self) -> list[Pair]:
        """In these, means over solved hands are of the easier hands in one group."""
        shares = self.study.by_unit.values(NOT_UNFINISHED)
        if not self.has_pairs or self.layout.opponents or not (shares < 1).any():
            return []
        by_pair = {pair: self.layout.samples(shares, *pair) for pair in self.matches}
        return [pair for pair, samples in by_pair.items() if completion_differs(samples, self.study.plan.seed)]

    @cached_property
    def obstacles(self) -> dict[Pair, Kind | Message]:
        found: dict[Pair, Kind | Message] = {}
        for pair, match in self.matches.items():
            in_one_order = self.study.within_people and match.alignment is not Alignment.NUMBER
            if self.layout.clustered and min(map(self.layout.count, pair)) < 2:
                found[pair] = Obstacle.ONE_CLUSTER(cluster=self.study.unit)
            elif in_one_order and not self.study.variables.marks_time(self.study.plan.by or "group", pair):
                found[pair] = Obstacle.FIXED_ORDER
        return found

    def _covariates(self, measures: list[str]) -> Mapping[str, pd.DataFrame]:
        """For each measure, a row of terms for each unit; nothing unless the plan adjusts."""
        plan, unit = self.study.plan, self.study.game.unit
        if not plan.covariates and not plan.baseline:
            return {}
        if self.layout.paired:
            raise InputError("A paired comparison cannot be adjusted for covariates or a baseline. Leave them out.")
        given = covariates.from_columns(self.study.variables, plan.covariates, unit, self.study.by_unit.labels[unit])
        if not plan.baseline:
            return dict.fromkeys(measures, given)
        phase = match_label("phase", plan.baseline, self.study.hands["phase"].dropna().unique().tolist())
        if (self.study.compared["phase"] == phase).any():
            raise InputError(
                f"The baseline {phase!r} is among the compared hands. Compare another phase with {option('--phase')}."
            )
        earlier, terms = (
            Units(self.study.hands[self.study.selection.included & (self.study.hands["phase"] == phase)], [unit]),
            {},
        )
        for name in measures:
            values = covariates.baseline(earlier, self.study.game.measures[name], unit, self.study.by_unit.labels[unit])
            terms[name] = given.assign(**{f"{plan.baseline} {name}": values})
        return terms

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        if not self.has_pairs:
            return {}
        with working("Matching the groups' hands"):
            asked, contrasts = self.study.plan.measures or [], self.of_compared
            # Holm's family is always every primary measure, so that asking for fewer cannot lower a p-value.
            family = self.study.game.primary if set(asked) & set(self.study.game.primary) else []
            names = list(dict.fromkeys([*asked, *family]))
            terms, rows = self._covariates(names), {}
            for name in counting(names, "Testing measure"):
                measure, bound = self.study.game.measures[name], self.study.plan.bounds.get(name)
                rows[name] = contrasts.rows(name, measure, self.study.plan.tests_to_run, bound, terms.get(name))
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
    def pair_claims(self) -> list[Row]:
        """About pairs of groups, in the primary and secondary measures."""
        return [
            claim
            for name, rows in self._rows.items()
            for claim in pair_claims(
                PRIMARY if name in self.study.game.primary else SECONDARY, rows, self.study.plan.bounds.get(name)
            )
        ]

    def _caveats_of_the_pairs(self) -> list[Message]:
        if not self.has_pairs:
            return []
        layout, found = self.layout, []
        uneven = not layout.opponents and any(match.found and not match.even for match in self.matches.values())
        if self.study.within_people:
            in_one_order = [pair for pair, obstacle in self.obstacles.items() if obstacle is Obstacle.FIXED_ORDER]
            found += [Caveat.FIXED_ORDER(pair=list(pair)) for pair in in_one_order]
            found += caveats.about_missing_conditions(self.study.compared, self.study.groups)
        if uneven and self.study.within_people:
            found.append(Caveat.CROSSOVER())
        elif uneven or self.unequal_completion:
            found.append(Caveat.SAME_HANDS(verb="played" if uneven else "solved"))
        if layout.clustered:
            family = sum(claim["question"] == PRIMARY and claim["p_difference"] >= 0 for claim in self.pair_claims)
            found += self._about_few_clusters(max(family, 1))
        return found

    def _about_few_clusters(self, family: int) -> list[Message]:
        counts = {group: self.layout.count(group) for group in self.study.groups}
        a, b = sorted(counts.values())[:2]
        # A relabelling and its mirror image are equally extreme.
        least = 2 / 2**a if self.layout.paired else (2 if a == b else 1) / math.comb(a + b, a)
        if least * family < ALPHA or a < 2:
            return []
        kind, least = ("p", least) if least >= ALPHA else ("Holm-adjusted p", min(least * family, 1))
        sizes = ", ".join(f"{count} in {group}" for group, count in counts.items())
        return [Caveat.FEW_CLUSTERS(counts=sizes, kind=kind, least=least)]

    @cached_property
    def caveats(self) -> list[Message]:
        measures = {name: self.study.game.measures[name] for name in self._rows}
        return [
            *self.study.departures,
            *(
                [Caveat.ONE_GROUP(group=self.study.groups[0])]
                if self.study.plan.compares_groups and len(self.study.grouping.levels) < 2
                else []
            ),
            *caveats.about_deals(self.study.compared, self.matches, self.study.within_people),
            *caveats.about_leaving(self.study.attrition, bool(self.unequal_completion)),
            *self._caveats_of_the_pairs(),
            *self.study.selection.caveats,
            *caveats.about_missing_values(self.study.participants, self.study.compared, measures),
            *self.study.caveats_of_the_sample(),
            *([Caveat.BASELINE(phase=self.study.plan.baseline)] if self.study.plan.baseline else []),
        ]
