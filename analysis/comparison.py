"""Compare the groups of a log."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis import cautions, stats
from analysis import covariates as covariate_values
from analysis.attrition import attrition
from analysis.contrasts import Contrasts, Layout, adjust_primary
from analysis.loading import read_clean
from analysis.loading.audit import count_unfinished
from analysis.loading.options import Options
from analysis.loading.reading import Reading
from analysis.loading.sources import Source
from analysis.matching import Matches, match_hands
from analysis.measures import COMPLETION, Measure, Units
from analysis.plan import Plan, PlanSource, gather_plan
from analysis.selection import select
from analysis.stats.resampling import permutation_p
from analysis.stats.samples import ALPHA, Row
from analysis.verdicts import PRIMARY, SECONDARY, decide, verdict_table, with_exploratory_holm
from sim.errors import InputError, match_label, require_choice
from sim.phases import ALL_HANDS

if TYPE_CHECKING:
    from analysis.questions import Question


def compare(
    log: Source,
    measures: Sequence[str] | None = None,
    tests: Sequence[str] | None = None,
    seed: int | None = None,
    *,
    phase: str | None = None,
    groups: Sequence[str] | None = None,
    bounds: Mapping[str, float] | None = None,
    covariates: Sequence[str] | None = None,
    baseline: str | None = None,
    exclude: Mapping[str, Any] | None = None,
    plan: PlanSource = None,
) -> Result:
    """Compare groups, with the participant (in PATTERNS, the table) as the unit. See docs/statistics.md.

    Parameters
    ----------
    log
        What `load` returns, or anything that it reads without options.
    measures, tests
        By default, all.
    seed
        For random relabellings and the bootstrap; 1 by default.
    phase
        The phase to compare, or ``"all"``. By default ``test`` where the log has it, else all hands.
    groups
        Which groups, in which order. Differences are first minus second.
    bounds
        The smallest difference of interest of a measure, for ``tost``.
    covariates, baseline
        Columns of the log, and an earlier phase, to adjust for. They add the test ``adjusted``.
    exclude
        Any of ``participants``, ``min_hands``, ``min_seconds`` and ``max_seconds``.
    plan
        A TOML file with these settings.
    """
    settings, departures = gather_plan(
        plan,
        measures=measures,
        tests=tests,
        seed=seed,
        phase=phase,
        groups=groups,
        bounds=bounds,
        covariates=covariates,
        baseline=baseline,
        exclude=exclude,
    )
    return Result(read_clean(log, Options()), settings, departures)


class Result:
    """A comparison. `verdicts` has the conclusions, and `tests`, `participants` and `hands` the numbers;
    `save` writes the report.
    """

    def __init__(self, reading: Reading, plan: Plan, departures: Sequence[str] = ()) -> None:
        self.reading, self._departures = reading, list(departures)
        self.game, self.audit, self.hands = reading.game, reading.audit, reading.hands.copy()
        for name in [*(plan.measures or ()), *plan.bounds]:
            require_choice("measure", name, self.game.measures)
        self.selection = selection = select(self.hands, plan)
        self.groups, self.phase, self.flow = selection.groups, selection.phase, selection.flow
        self._compared = self.hands[selection.compared]
        self._units = Units(self._compared, [self.game.unit, "group"])
        self.layout = Layout.of(self._units.labels, self.game.unit, self.groups)
        measures = plan.measures or list(self.game.measures)
        bounds = {name: self.game.measures[name].bound for name in measures} | plan.bounds
        self.plan = plan.model_copy(
            update={
                "measures": measures,
                "groups": self.groups,
                "phase": self.phase or ALL_HANDS,
                "bounds": {name: bound for name, bound in bounds.items() if bound},
            }
        )
        self.matches = self.match(self._compared)
        self._uneven = not self.layout.paired and any(m.found and not m.even for m in self.matches.values())
        self._rows = self._run_tests(measures)
        self.tests = stats.tidy(row for rows in self._rows.values() for row in rows)

    def match(self, hands: pd.DataFrame, by_number_only: bool = False) -> Matches:
        traits = self.game.deal_traits(hands, self.game.rules_of(self.reading.frame))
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

    def _run_tests(self, asked: list[str]) -> dict[str, list[Row]]:
        plan, game = self.plan, self.game
        contrasts, units = self.contrasts(self._units, self.matches), self._units.labels[game.unit]
        fixed = earlier = None
        if plan.covariates or plan.baseline:
            if self.layout.paired:
                raise InputError("A paired comparison cannot be adjusted for covariates or a baseline. Leave them out.")
            fixed = covariate_values.from_log(self.reading.log, plan.covariates, game.unit, units)
        if plan.baseline:
            phase = match_label("phase", plan.baseline, self.hands["phase"].dropna().unique().tolist())
            if self.phase in (None, phase):
                raise InputError(
                    f"The baseline {phase!r} is among the compared hands. Compare another phase with --phase."
                )
            earlier = Units(self.hands[self.selection.included & (self.hands["phase"] == phase)], [game.unit])
        # Holm's family is always every primary measure, so that asking for fewer cannot lower a p-value.
        family = game.primary if set(asked) & set(game.primary) else []
        rows = {}
        for name in dict.fromkeys([*asked, *family]):
            measure, adjusting = game.measures[name], fixed
            if fixed is not None and earlier is not None:
                adjusting = fixed.assign(
                    **{f"{plan.baseline} {name}": covariate_values.baseline(earlier, measure, game.unit, units)}
                )
            rows[name] = contrasts.rows(name, measure, plan.tests, plan.bounds.get(name, measure.bound), adjusting)
        adjust_primary(rows, family)
        return {name: rows[name] for name in asked}

    @property
    def test_rows(self) -> list[Row]:
        """The rows of `tests`, with each one's caution and obstacle."""
        return [row for rows in self._rows.values() for row in rows]

    @cached_property
    def planned_verdicts(self) -> pd.DataFrame:
        """The verdicts on the primary and secondary measures."""
        return verdict_table(
            verdict
            for name, rows in self._rows.items()
            for verdict in decide(PRIMARY if name in self.game.primary else SECONDARY, rows, self.plan.bounds.get(name))
        )

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Every claim about the groups, as data. All sentences are made from it."""
        parts = [self.planned_verdicts, *(question.verdicts for question in self.questions.values())]
        return with_exploratory_holm(pd.concat(parts, ignore_index=True))

    @cached_property
    def attrition(self) -> pd.DataFrame:
        """By group, before any exclusion: who started, who finished, and where the others stopped."""
        hands, skipped = self.hands, self.audit.skipped_hands
        if len(skipped) and self.game.unit == "participant":  # a skipped hand was played all the same
            hands = pd.concat([hands, skipped], ignore_index=True).sort_values("hand", kind="stable")
            hands["phase"] = hands.groupby("hand")["phase"].transform("first")
        return attrition(hands, self.game.unit, self.groups, self.plan.seed)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """Each participant's measures over the compared hands."""
        return self._table(Units(self._compared, list(dict.fromkeys(["participant", "group", self.game.unit]))))

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values that were tested: by participant, or by table and group."""
        return self._table(self._units)

    def _table(self, units: Units) -> pd.DataFrame:
        return units.table(sorted(self.game.measures.items(), key=lambda item: item[0] != "completion"))

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """The compared hands that were not finished, by group."""
        return count_unfinished(self._compared).set_index("group").loc[self.groups].reset_index()

    @property
    def synthetic(self) -> bool:
        return self.reading.synthetic

    @cached_property
    def warnings(self) -> list[str]:
        measures = {name: self.game.measures[name] for name in self._rows}
        found = [
            *self._departures,
            *cautions.deal_warnings(self._compared, self.matches),
            *cautions.leaving_warnings(self.attrition, self._uneven, self._completion_differs),
            *self.selection.warnings,
            *cautions.missing_value_warnings(self.participants, self._compared, measures),
            *cautions.little_play_warnings(self._compared),
        ]
        if others := sorted(set(self.hands["group"]) - set(self.groups)):
            found.append(f"These groups are in the log but are not compared: {', '.join(others)}.")
        if self.synthetic and (self.reading.frame["source"] != "synthetic").any():
            found.append("The log mixes synthetic rows with others. The whole result is labelled synthetic.")
        if self.plan.baseline:
            found.append(
                f"Adjusting for phase {self.plan.baseline} is sound only if the groups were treated alike until "
                "it ended; "
                "otherwise it removes part of the effect."
            )
        return found + self.audit.warnings

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        return self.game.questions(self)

    def measure(self, name: str) -> Measure:
        """A measure of the game, or of one of its questions."""
        if name in self.game.measures:
            return self.game.measures[name]
        return next(question.measures[name] for question in self.questions.values() if name in question.measures)

    @property
    def answers(self) -> list[str]:
        """The answer for each primary measure, in plain words."""
        from analysis.report.wording import answers

        return [" ".join(filter(None, answer)) for answer in answers(self)]

    @property
    def apa(self) -> list[str]:
        """A sentence in APA style for each row of `tests`."""
        from analysis.report.apa import sentences

        return sentences(self)

    @property
    def methods(self) -> str:
        """A methods paragraph, written from the settings that were used."""
        from analysis.report.methods import methods

        return methods(self)

    def save(self, out: str | os.PathLike[str], tables_only: bool = False) -> Path:
        """Write the tables, and unless `tables_only` the figures, the report and the files for a paper."""
        from analysis.report.saving import save_result

        return save_result(self, Path(out), tables_only)

    def __repr__(self) -> str:
        from analysis.report.wording import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("result", result=self)
