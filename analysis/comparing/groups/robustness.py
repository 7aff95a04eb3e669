"""A specification curve: one comparison of two groups under every combination of some defensible choices."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.contrasts import Evidence
from analysis.comparing.groups.stretches import ALL, FIRST_HALF, SECOND_HALF, Stretch, Values
from analysis.comparing.groups.whole_play import WholePlay
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat, Doubt, Failure
from analysis.comparing.study.plan import Choices, Exclusions
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts import PRIMARY, pair_claims
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.stats.registry import PRIMARY_TEST
from analysis.stats.rows import Row
from analysis.stats.samples import ALPHA
from analysis.stats.specifications import Versions, joint_p, share_as_extreme
from sim.support.caller import option
from sim.support.errors import InputError

MOST_SPECIFICATIONS, FEWEST_PEOPLE = 2000, 2
NONE, AS_PLANNED = "none", "as planned"
_SIZES = ["estimate", "ci_low", "ci_high"]


@dataclass(repr=False)
class RobustnessData:
    comparison: Comparison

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
            "covariates": {" + ".join(names) or NONE: names for names in [[], *listed.covariates]},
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
            covariates=[study.plan.covariates],
            summaries=["trimmed", "ranks"],
        )

    @property
    def varied(self) -> list[str]:
        return [name for name, options in self.choices.items() if len(options) > 1]

    def _versions(self, everyone: Study) -> tuple[pd.Index, Versions]:
        """Over all who are in any phase, so that one shuffle serves every specification."""
        whole = Comparison(
            replace(everyone, selection=replace(everyone.selection, compared=everyone.selection.included))
        )
        study, relabelling = whole.study, WholePlay(whole).relabelling
        firsts = np.unique(relabelling.owners, return_index=True)[1]
        owners = pd.Index(study.compared[study.unit].to_numpy()[study.by_unit.first_rows[firsts]])
        paired = self.comparison.layout.paired
        return owners, Versions(relabelling.groups[firsts] == 0, relabelling.strata[firsts], paired, study.plan.seed)

    @cached_property
    def _rows(self) -> list[Row]:
        study, choices = self.comparison.study, self.choices
        everyone = {
            label: replace(study, selection=study.selected(Exclusions(), phase))
            for label, phase in choices["phase"].items()
        }
        owners, versions = self._versions(next(iter(everyone.values())))

        @cache
        def stretch(phase: str, hands: str) -> Stretch:
            return Stretch.of(everyone[phase], hands, owners)

        @cache
        def evidence(name: str, phase: str, hands: str) -> Evidence:
            return stretch(phase, hands).evidence(self.measures[name])

        @cache
        def included(phase: str, exclusions: str) -> np.ndarray:
            return study.selected(choices["exclusions"][exclusions], choices["phase"][phase]).included

        @cache
        def values(name: str, phase: str, hands: str, exclusions: str, covariates: str) -> Values:
            kept, columns = included(phase, exclusions), choices["covariates"][covariates]
            return stretch(phase, hands).values(self.measures[name], kept, columns)

        rows: list[Row] = []
        with working("Crossing the choices"):
            for labels in counting(list(product(*choices.values())), "Testing specification"):
                row, known = dict(zip(choices, labels)), evidence(*labels[:3])
                doubts = known.doubts
                if obstacle := known.obstacle or (Doubt.UNFINISHED if Doubt.UNFINISHED in doubts else None):
                    rows.append(row | {"obstacle": obstacle})
                else:
                    rows.append(row | _tested(row, values(*labels[:5]), versions) | {"doubt": next(iter(doubts), None)})
        return rows

    @cached_property
    def main(self) -> Row:
        """The claim of the analysis itself, before Holm's adjustment."""
        rows = self.comparison.of_compared.rows(self.name, self.measures[self.name], [PRIMARY_TEST])
        return pair_claims(PRIMARY, rows)[0]

    @property
    def is_standardised(self) -> bool:
        return len(self.measures) > 1

    @cached_property
    def table(self) -> pd.DataFrame:
        rows, main = [dict(row) for row in self._rows], self.main
        if "p" in rows[0] and pd.notna(main["p_unadjusted"]):
            rows[0] |= {name: main[name] for name in _SIZES} | {"p": main["p_unadjusted"]}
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
        statistics = [row["statistics"] for row in self._rows if "p" in row]
        return joint_p(statistics) if statistics else np.nan

    @cached_property
    def claims(self) -> list[Row]:
        tested = [row for row in self._rows if "p" in row]
        row: Row = {"measure": "robustness", "effect": "groups", "test": "joint", "p": self.p}
        if not tested:
            return [row | {"obstacle": self._rows[0].get("obstacle"), "failure": Failure.TOO_FEW}]
        sure = [one["statistics"] for one in tested if not one["doubt"]]
        if self.p < ALPHA and len(sure) < len(tested) and not (sure and joint_p(sure) < ALPHA):
            row["doubt"] = Doubt.LEAVERS
        statistic = np.mean([one["statistics"][0] for one in tested])
        return [row | {"estimate": self.table["estimate"].median(), "statistic": statistic}]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    @property
    def caveats(self) -> list[Message]:
        reasons = pd.Series([str(row.get("obstacle", Failure.TOO_FEW)) for row in self._rows if "p" not in row])
        return [Caveat.UNTESTED_SPECIFICATIONS(count=n, reason=why) for why, n in reasons.value_counts().items()]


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
