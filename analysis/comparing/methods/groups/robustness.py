"""A specification curve: one comparison of two groups under every combination of some defensible choices."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.difference import Difference
from analysis.comparing.methods.groups.stretches import ALL, FIRST_HALF, SECOND_HALF, Stretch, Values
from analysis.comparing.methods.groups.whole_play import WholePlay
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.leavers import lineup
from analysis.comparing.study.plan import Choices, Exclusions
from analysis.comparing.study.selection import Selection
from analysis.comparing.study.study import Study
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.stats.basics.rows import Row
from analysis.stats.whole_play.specifications import Versions, joint_p, share_as_extreme
from sim.support.caller import option
from sim.support.errors import InputError

MOST_SPECIFICATIONS, FEWEST_PEOPLE = 2000, 2
NONE, AS_PLANNED = "none", "as planned"
_SIZES = ["estimate", "ci_low", "ci_high"]


@dataclass(repr=False)
class RobustnessData:
    comparison: Comparison
    obstacle_to: Callable[[Contrast], Why | None]  # the judge's, since a specification without a verdict is left out

    def __post_init__(self) -> None:
        study = self.comparison.study
        if not study.plan.compares_groups or len(study.groups) != 2:
            raise InputError(
                f"Robustness is about the difference of two groups, and this analysis has {len(study.groups)}. Choose "
                f"two with {option('--groups A B')}, or a column with {option('--by COLUMN')}."
            )
        if (count := math.prod(map(len, self.choices.values()))) > MOST_SPECIFICATIONS:
            raise InputError(
                f"These choices make {count:,} specifications, over the limit of {MOST_SPECIFICATIONS:,}. List fewer."
            )
        _ = self.table

    @property
    def _listed(self) -> Choices:
        return self.comparison.study.plan.robustness or Choices()

    @property
    def name(self) -> str:
        """Of the main analysis's measure."""
        return self._listed.measure or self.comparison.study.game.primary[0]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        study, names = self.comparison.study, [self.name, *self._listed.measures]
        return {name: study.game.measure(name.removeprefix("-"), study.reading) for name in names}

    @cached_property
    def choices(self) -> dict[str, dict[str, Any]]:
        """Each choice's options by their labels, with the main analysis's first."""
        plan, listed = self.comparison.study.plan, self._listed if self._listed.is_given else self._usual_choices()
        exclusions = {AS_PLANNED if plan.exclude != Exclusions() else NONE: plan.exclude}
        for one in listed.exclusions:
            rules = one.model_copy(update={"participants": plan.exclude.participants}) if one.in_words else one
            if rules not in exclusions.values():
                exclusions[one.in_words or NONE] = rules
        return {
            "measure": {name: name for name in self.measures},
            "phase": {plan.phase or "after practice": plan.phase} | {phase: phase for phase in listed.phases},
            "hands": {hands: hands for hands in [ALL, *listed.hands]},
            "exclusions": exclusions,
            "covariates": {" + ".join(names) or NONE: names for names in [plan.covariates, *listed.covariates]},
            "summary": {summary: summary for summary in ["mean", *listed.summaries]},
        }

    def _usual_choices(self) -> Choices:
        study, exclusions = self.comparison.study, [Exclusions()]
        for limit in ("3 SD", "2.5 MAD"):
            rules = Exclusions(rules=[f"{self.name} beyond {limit}"])
            with suppress(InputError):  # the MAD of a rare event is 0
                study.selected(rules, study.plan.phase)
                exclusions.append(rules)
        has_halves = study.compared["hand"].nunique() > 3 and not study.within_people
        return Choices(
            exclusions=exclusions,
            hands=[FIRST_HALF, SECOND_HALF] * has_halves,
            summaries=["trimmed", "ranks"],
        )

    @property
    def varied(self) -> list[str]:
        return [name for name, options in self.choices.items() if len(options) > 1]

    @cached_property
    def _everyone(self) -> dict[str, Study]:
        """By phase, without any exclusion."""
        study = self.comparison.study
        phases = self.choices["phase"].items()
        return {label: replace(study, selection=study.selected(Exclusions(), phase)) for label, phase in phases}

    @cached_property
    def _owners(self) -> pd.DataFrame:
        """All who are in any phase, so that one shuffle serves every specification."""
        everyone = next(iter(self._everyone.values()))
        study = replace(everyone, selection=replace(everyone.selection, compared=everyone.selection.included))
        relabelling = WholePlay(Comparison(study)).relabelling
        firsts = np.unique(relabelling.owners, return_index=True)[1]
        labels = study.compared[study.unit].to_numpy()[study.by_unit.first_rows[firsts]]
        return pd.DataFrame(
            {"in_first": relabelling.groups[firsts] == 0, "stratum": relabelling.strata[firsts]}, labels
        )

    def _specifications(self) -> Iterator[tuple[Row, Values | None]]:
        """Each one's labels, with its values or else with its `obstacle`."""
        study, choices = self.comparison.study, self.choices

        @cache
        def stretch(phase: str, hands: str) -> Stretch:
            return Stretch.of(self._everyone[phase], hands, self._owners.index)

        @cache
        def obstacle(name: str, phase: str, hands: str) -> Why | None:
            found = stretch(phase, hands).difference(self.measures[name])
            return found.obstacle or self.obstacle_to(found.contrast)

        @cache
        def selection(phase: str, exclusions: str) -> Selection:
            return study.selected(choices["exclusions"][exclusions], choices["phase"][phase])

        @cache
        def difference(name: str, phase: str, hands: str, exclusions: str) -> tuple[Stretch, Difference] | None:
            kept = stretch(phase, hands).among(selection(phase, exclusions))
            return None if kept is None else (kept, kept.difference(self.measures[name]))

        @cache
        def values(labels: tuple[str, ...], is_a_mean: bool) -> Values | None:
            found = difference(*labels[:4])
            return found and found[0].values(found[1], choices["covariates"][labels[4]], is_a_mean)

        for labels in counting(list(product(*choices.values())), "Testing specification"):
            row = dict(zip(choices, labels))
            if why := obstacle(*labels[:3]):
                yield row | {"obstacle": why}, None
            else:
                yield row, values(labels[:5], row["summary"] == "mean" or not self._fills_in_leavers)

    @cached_property
    def _fills_in_leavers(self) -> bool:
        return any(lineup(study).peers for study in self._everyone.values())

    @cached_property
    def _rows(self) -> list[Row]:
        with working("Crossing the choices"):
            found = list(self._specifications())
            keys = [np.zeros(len(self._owners)), *(values.blind.round(9) for _, values in found if values)]
            in_first, strata = (self._owners[name].to_numpy() for name in ("in_first", "stratum"))
            seed, paired = self.comparison.study.plan.seed, self.comparison.layout.paired
            versions = Versions(in_first, strata, paired, seed, np.transpose(keys))
            return [row | (_tested(row, values, versions) if values else {}) for row, values in found]

    @cached_property
    def _main(self) -> Difference:
        """That of the analysis itself."""
        return Stretch(self.comparison.hands, self._owners.index).difference(self.measures[self.name])

    @property
    def is_standardised(self) -> bool:
        return len(self.measures) > 1

    @cached_property
    def table(self) -> pd.DataFrame:
        rows, main = [dict(row) for row in self._rows], self._main
        if "p" in rows[0] and pd.notna(main.evidence.p):
            rows[0] |= {name: getattr(main.evidence, name) for name in _SIZES}
            rows[0]["p"] = max(main.evidence.p, main.deciding_row.get("p_over_hands", 0))
        table = pd.DataFrame(rows, columns=[*self.varied, *_SIZES, "p", "n_a", "n_b", "sd"])
        table = table.astype(dict.fromkeys([*_SIZES, "p", "sd"], float) | dict.fromkeys(["n_a", "n_b"], "Int64"))
        if self.is_standardised:
            table[_SIZES] = table[_SIZES].div(table["sd"].where(table["sd"] > 0), axis=0)
        return table.drop(columns="sd").assign(registered=table.index == 0)

    @cached_property
    def signs(self) -> np.ndarray:
        """Of each row's statistic. A shift of ranks can be 0 where they differ."""
        return np.array([np.sign(row["statistics"][0]) if "p" in row else np.nan for row in self._rows])

    @cached_property
    def p(self) -> float:
        """Trimmed means and ranks leave out the hands of leavers. So with leavers, the means must hold alone too."""
        tested = [row for row in self._rows if "p" in row]
        sets = [tested, *([[row for row in tested if row["summary"] == "mean"]] if self._fills_in_leavers else [])]
        if not all(sets):
            return np.nan
        if len({np.sign(_mean_statistic(rows)) for rows in sets}) > 1:
            return 1.0
        return max(joint_p([row["statistics"] for row in rows]) for rows in sets)

    @cached_property
    def claims(self) -> list[Claim]:
        tested, main = [row for row in self._rows if "p" in row], self._main
        if not tested:
            evidence, obstacle = Evidence("joint", failure=Reason.TOO_FEW), self._rows[0].get("obstacle")
            return [Claim("robustness", evidence, effect="groups", obstacle=obstacle)]
        statistic = _mean_statistic(tested)
        evidence = Evidence("joint", self.table["estimate"].median(), statistic=statistic, p=self.p)
        means = [row for row in tested if row["summary"] == "mean" or not self._fills_in_leavers]
        evidence.direction = np.array([_mean_statistic(means or tested)])
        evidence.shift_to_zero = main.evidence.shift_to_zero
        # The guards take the main analysis for all. If it has no verdict itself, they have no cells to look at.
        is_testable = "p" in self._rows[0]
        return [
            Claim(
                "robustness",
                evidence,
                effect="groups",
                contrasts=[main.contrast] if is_testable else [],
                finishes_hands=all(measure.if_unfinished in COMPLETED_KINDS for measure in self.measures.values()),
                fills_in_leavers=self._fills_in_leavers,
                scores=lambda: [main.scores(np.sign(statistic))] if is_testable else [],
            )
        ]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    @property
    def caveats(self) -> list[Message]:
        reasons = pd.Series([str(row.get("obstacle", Reason.TOO_FEW)) for row in self._rows if "p" not in row])
        found = [Caveat.UNTESTED_SPECIFICATIONS(count=n, reason=why) for why, n in reasons.value_counts().items()]
        return found + WholePlay(self.comparison).about_too_few


def _mean_statistic(rows: list[Row]) -> float:
    return float(np.mean([row["statistics"][0] for row in rows]))


def _tested(labels: Row, values: Values, versions: Versions) -> Row:
    samples, sign = versions.samples(values.plain), -1 if labels["measure"].startswith("-") else 1
    if samples.smaller < FEWEST_PEOPLE:
        return {}
    statistics = versions.statistics(sign * values.blind, labels["summary"])
    row = versions.estimate(sign * values.adjusted, labels["summary"])
    row["estimate"] = round(row["estimate"], 12)  # equal means would otherwise differ by 1e-17
    row |= {end: row["estimate"] + (row.get(end, np.nan) - row["estimate"]) * values.widening for end in _SIZES[1:]}
    sizes = {"n_a": len(samples.a), "n_b": len(samples.b), "sd": samples.sd}
    return row | sizes | {"p": share_as_extreme(statistics), "statistics": statistics}
