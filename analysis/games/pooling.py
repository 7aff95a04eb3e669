"""One difference of two groups, pooled over several studies that are each analysed by their own design."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.groups.contrasts import Evidence, Pair
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Doubt
from analysis.comparing.verdicts import PRIMARY, decide, verdict_table
from analysis.games.findings import Findings
from analysis.stats import meta
from analysis.stats.means import t_row
from analysis.stats.registry import PRIMARY_TEST
from analysis.stats.rows import Row, blank_unstorable
from analysis.stats.samples import ALPHA, Samples
from sim.support.errors import InputError, quoted

COMMON, RANDOM = "common", "random"
ENOUGH_FOR_RANDOM = 5


@dataclass(repr=False, eq=False)
class PoolData:
    results: Mapping[str, Findings]  # each compares the same two groups, in the same order
    name: str

    def __post_init__(self) -> None:
        for (first, one), (second, other) in combinations(self.results.items(), 2):
            if one.study.game.name != other.study.game.name:
                raise InputError(f"The studies {quoted(first)} and {quoted(second)} are of different games. Pool one.")
            if one.study.compared.equals(other.study.compared):
                raise InputError(f"The studies {quoted(first)} and {quoted(second)} have the same hands. Give one.")
        for study, evidence in self._evidence.items():
            if reason := evidence.obstacle or evidence.samples.defect:
                raise InputError(f"The study {quoted(study)} cannot be pooled: {reason}. Leave it out.")

    @property
    def _first(self) -> Findings:
        return next(iter(self.results.values()))

    @property
    def measure(self) -> Measure:
        return self._first.measure(self.name)

    @property
    def groups(self) -> Pair:
        return next(iter(self._first.pairs.matches))

    @property
    def synthetic(self) -> bool:
        return any(result.study.synthetic for result in self.results.values())

    @cached_property
    def _evidence(self) -> dict[str, Evidence]:
        return {
            study: result.pairs.of_compared.evidence(result.measure(self.name), next(iter(result.pairs.matches)))
            for study, result in self.results.items()
        }

    @cached_property
    def _numbers(self) -> np.ndarray:
        return _numbers([evidence.samples for evidence in self._evidence.values()])

    @cached_property
    def studies(self) -> pd.DataFrame:
        rows, weights = [], 1 / self._numbers[1]
        for (study, evidence), weight in zip(self._evidence.items(), weights / weights.sum()):
            samples = evidence.samples
            error, df = samples.cautious_welch()
            sizes = {"n_a": len(samples.a), "n_b": len(samples.b), "unit": self.results[study].study.unit}
            rows.append({"study": study, "se": error, "weight": weight} | t_row(samples.estimate, error, df) | sizes)
        return pd.DataFrame(rows)[
            ["study", "estimate", "se", "ci_low", "ci_high", "df", "n_a", "n_b", "unit", "weight"]
        ]

    @cached_property
    def pooled(self) -> pd.DataFrame:
        rows = [
            {"model": COMMON} | meta.common(*self._numbers[:2]),
            {"model": RANDOM} | meta.random(*self._numbers[:2]),
        ]
        return pd.DataFrame(rows)[["model", "estimate", "ci_low", "ci_high", "p", "tau2"]]

    @cached_property
    def heterogeneity(self) -> pd.DataFrame:
        return pd.DataFrame([meta.heterogeneity(*self._numbers[:2])])

    @property
    def leading(self) -> str:
        """With few studies, the variance between them is hardly known."""
        return RANDOM if len(self.results) >= ENOUGH_FOR_RANDOM else COMMON

    @cached_property
    def tested(self) -> dict[str, Row]:
        """What the verdicts and the figure show. A z test would take each small study's error as exact."""
        return {model: _pooled(model, self._numbers) for model in (COMMON, RANDOM)}

    def _doubt(self, row: Row) -> Doubt | None:
        """Whether unfinished hands or leavers could have made the result, if they were at their least favourable."""
        for doubt in (Doubt.UNFINISHED, Doubt.LEAVERS):
            studies, end = self._evidence.values(), int(row["estimate"] < 0)
            if any(doubt in one.extremes for one in studies) and (row["p"] < ALPHA or doubt is Doubt.UNFINISHED):
                worst = [one.extremes[doubt][end] if doubt in one.extremes else one.samples for one in studies]
                if any(samples.defect for samples in worst):
                    return doubt
                again = _pooled(self.leading, _numbers(worst))
                if again["p"] >= ALPHA or again["estimate"] * row["estimate"] < 0:
                    return doubt
        return None

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        row = blank_unstorable(dict(self.tested[self.leading]))
        doubt = self._doubt(row)
        claim = row | dict(zip(("group_a", "group_b"), self.groups)) | dict(self.studies[["n_a", "n_b"]].sum())
        claim |= {"question": PRIMARY, "measure": self.name, "test": PRIMARY_TEST, "adjusted": False, "doubt": doubt}
        claim |= dict.fromkeys(["p_unadjusted", "p_difference"], np.nan if doubt else row["p"])
        claim |= {"p_equivalence": np.nan, "basis": f", for the {self.leading} effect"}
        return verdict_table([decide([claim])[0] | {"test": self.leading}])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: getattr(self, name) for name in ("verdicts", "studies", "pooled", "heterogeneity")}
        return {name: table.assign(source="synthetic") if self.synthetic else table for name, table in tables.items()}


def _numbers(studies: list[Samples]) -> np.ndarray:
    """Rows of the estimates, their variances and their degrees of freedom."""
    errors, df = np.transpose([samples.cautious_welch() for samples in studies])
    return np.array([[samples.estimate for samples in studies], errors**2, df])


def _pooled(model: str, numbers: np.ndarray) -> Row:
    return meta.cautious_common(*numbers) if model == COMMON else meta.random(*numbers[:2])
