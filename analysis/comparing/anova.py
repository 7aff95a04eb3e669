"""An analysis of variance of one measure, with its means, simple effects and contrasts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.factorial import Factorial
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Caveat
from analysis.comparing.verdicts import ANOVA, CONTRAST, SIMPLE_EFFECT
from analysis.groups import plural
from analysis.messages import Kind, Message
from analysis.schema import ANOVA_TABLE, CONTRASTS_TABLE, table_of
from analysis.stats.anova import Cells, effect_contrasts
from analysis.stats.multiplicity import holm
from analysis.stats.notes import Caution
from analysis.stats.registry import FEWEST_CALIBRATED
from analysis.stats.rows import Row, blank_unstorable
from analysis.stats.samples import UNEQUAL
from analysis.stats.stratified import stratum_effects
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

_MEND = "Merge levels, or leave out a factor."


@dataclass(repr=False)
class AnovaData:
    design: Factorial
    name: str
    values: pd.DataFrame  # a row for each unit and cell
    plain: Cells
    lacking: list[Message]

    @classmethod
    def of(cls, design: Factorial, name: str) -> "AnovaData":
        units = Units(design.hands, [design.study.game.unit, "_cell"])
        values = units.values(design.study.game.measures[name])
        wide, lacking = _complete_units(design, name, units, values)
        anova = cls(design, name, _long(design, wide), _cells(design, wide), lacking)
        _ = anova.contrasts  # a contrast that cannot be read fails here
        return anova

    @property
    def measure(self) -> Measure:
        return self.design.study.game.measures[self.name]

    @cached_property
    def on_same_hands(self) -> Cells | None:
        """The same analysis with each hand's own effect taken out, where people played different hands."""
        design, fraction = self.design, self.measure.fraction
        if fraction is None or not design.uneven:
            return None
        units = Units(design.hands, [design.study.game.unit, "_cell"])
        top, bottom = np.broadcast_arrays(*fraction(design.hands))
        known = ~np.isnan(top) & (bottom > 0)
        owners = (
            design.strata,
            pd.factorize(design.hands[design.study.game.unit])[0],
            design.hands["_cell"].to_numpy(),
        )
        effects = stratum_effects(top[known] / bottom[known], bottom[known], *(codes[known] for codes in owners))
        parts = (top[known] - bottom[known] * effects, bottom[known])
        values = ratio(*(np.bincount(units.codes[known], part, len(units.labels)) for part in parts))
        return _cells(design, _complete_units(design, self.name, units, values)[0])

    def _effects(self, cells: Cells) -> list[Row]:
        names, shape = list(self.design.grid.levels), self.design.grid.shape
        return [
            {"effect": ":".join(names[at] for at in effect), "weights": effect_contrasts(shape, effect)}
            | blank_unstorable(cells.test(effect))
            for effect in cells.effects()
        ]

    def _simple_effects(self, cells: Cells) -> list[Row]:
        rows = []
        for factors, family in groupby(self.design.grid.simple_effects(), lambda effect: effect[0]):
            tested = _with_holm([_contrast(cells, name, weights) for _, name, weights in family])
            rows += [row | {"factors": factors} for row in tested]
        return rows

    def _contrasts(self, cells: Cells) -> list[Row]:
        grid, planned = self.design.grid, self.design.study.plan.contrasts or {}
        rows = _with_holm([_contrast(cells, name, grid.planned(name, given)) for name, given in planned.items()])
        rows = [row | {"planned": True} for row in rows]
        return rows + [_contrast(cells, *contrast) for contrast in grid.differences_in_differences()]

    @cached_property
    def table(self) -> pd.DataFrame:
        return table_of(self._effects(self.plain), ANOVA_TABLE)

    @cached_property
    def table_on_same_hands(self) -> pd.DataFrame | None:
        return None if self.on_same_hands is None else table_of(self._effects(self.on_same_hands), ANOVA_TABLE)

    @cached_property
    def simple_effects(self) -> pd.DataFrame:
        return table_of(self._simple_effects(self.plain), CONTRASTS_TABLE)

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        return table_of(self._contrasts(self.plain), CONTRASTS_TABLE)

    @cached_property
    def cells(self) -> pd.DataFrame:
        grid = self.design.grid
        means = pd.DataFrame([self.plain.contrast(weights) for weights in np.eye(len(grid.cells))])
        means = means.reindex(columns=["estimate", "se", "df", "ci_low", "ci_high"]).rename(
            columns={"estimate": "mean"}
        )
        spread = self.values.groupby("cell")["value"].agg(n="size", sd="std").reset_index(drop=True)
        numbers = spread.join(means)[["n", "mean", "sd", "se", "df", "ci_low", "ci_high"]]
        names = [f"{name}_level" if name in numbers else name for name in grid.levels]
        return pd.DataFrame(grid.cells, columns=names).join(numbers)

    @cached_property
    def _cautions(self) -> list[Kind]:
        sizes, design = self.plain.sizes, self.design
        hands = np.bincount(design.hands["_cell"] // design.width) / sizes
        troubles = {
            Caution.THIN_CELL: design.uneven and hands.max() >= UNEQUAL * hands.min(),
            Caution.UNEQUAL_CELLS: sizes.max() >= UNEQUAL * sizes.min(),
            Caution.TINY_GROUP: sizes.min() < FEWEST_CALIBRATED,
            Caution.ESTIMATED_ORDER: design.varied_order and self.on_same_hands is not None,
            Caution.UNEVEN_RUNS: design.uneven and self.on_same_hands is None,
        }
        return [caution for caution in troubles if troubles[caution]]

    @cached_property
    def claims(self) -> list[Row]:
        """What the verdicts rest on, before any adjustment over measures."""
        cells = self.on_same_hands or self.plain
        tests = {
            ANOVA: self._effects(cells),
            CONTRAST: self._contrasts(cells),
            SIMPLE_EFFECT: self._simple_effects(cells),
        }
        shared = {"measure": self.name, "n_a": cells.sizes.sum(), "cautions": self._cautions}
        claims = []
        for test, rows in tests.items():
            for row in rows:
                row = row | shared | {"test": test, "same_hands": cells is not self.plain}
                row |= {"df": row["df1"]} if test == ANOVA else {"effect": row["contrast"]}
                if self.design.spans_other_deals(row["weights"]):
                    row["cautions"] = [*row["cautions"], Caution.OTHER_DEALS]
                claims.append(row | {"obstacle": self.design.obstacle(row["weights"], self.measure.across_rules)})
        return claims


def _contrast(cells: Cells, name: str, weights: np.ndarray) -> Row:
    return {"contrast": name, "weights": weights} | blank_unstorable(cells.contrast(weights))


def _with_holm(rows: list[Row]) -> list[Row]:
    return [row | {"p_holm": p} for row, p in zip(rows, holm(np.array([row.get("p", np.nan) for row in rows], float)))]


def _complete_units(
    design: Factorial, name: str, units: Units, values: np.ndarray
) -> tuple[pd.DataFrame, list[Message]]:
    """A row for each unit or cluster with a value in all its cells, indexed by it and its between-cell."""
    study, unit = design.study, design.study.game.unit
    if np.isnan(values).all():
        raise InputError(f"The log does not give the measure {quoted(name)}. Choose another.")
    outer, inner = divmod(units.labels["_cell"].to_numpy(), design.width)
    rows, owners = pd.MultiIndex.from_arrays([units.labels[unit], outer]).factorize()
    table = np.full((len(owners), design.width), np.nan)
    table[rows, inner] = values
    wide = pd.DataFrame(table, owners)
    within_cells = [":".join(cell) for cell in product(*(design.grid.levels[factor] for factor in design.within))]
    lacking = []
    for label, (_, column) in zip(within_cells, wide.items()):
        if column.isna().all():
            raise InputError(f"The cell {quoted(label)} is empty, so the ANOVA of {name} is not defined. {_MEND}")
        if names := column.index[column.isna()].get_level_values(0).tolist():
            facts = {"measure": name, "level": label or "the compared hands", "units": plural(unit)}
            lacking.append(Caveat.LACKS_A_LEVEL(count=len(names), names=first_few(names), **facts))
    wide = wide.dropna()
    if study.clusters is not None:
        clusters = study.clusters.reindex(wide.index.get_level_values(0)).to_numpy()
        wide = wide.groupby([clusters, wide.index.get_level_values(1)]).mean()
        if (split := wide.index.get_level_values(0).duplicated()).any():
            raise InputError(
                f"The {study.unit} {quoted(wide.index[split][0][0])} has people of several cells, so it did not "
                f"get one treatment. Use a model with (1 | {study.unit}), through {option('--formula')}."
            )
    return wide, lacking


def _cells(design: Factorial, wide: pd.DataFrame) -> Cells:
    grid, cell = design.grid, wide.index.get_level_values(1).to_numpy(int)
    labels = [":".join(levels[: len(design.between)]) or "all" for levels in grid.cells[:: design.width]]
    if empty := [quoted(label) for at, label in enumerate(labels) if at not in cell]:
        raise InputError(f"The cell {first_few(empty, 6)} is empty, so the ANOVA is not defined. {_MEND}")
    if len(wide) == len(labels):
        raise InputError(f"Each cell has only one {design.study.unit}, so its spread is unknown. {_MEND}")
    return Cells(wide.to_numpy(), cell, grid.shape[: len(design.between)], grid.shape[len(design.between) :])


def _long(design: Factorial, wide: pd.DataFrame) -> pd.DataFrame:
    first_cells = wide.index.get_level_values(1).to_numpy(int) * design.width
    return pd.DataFrame(
        {"cell": np.add.outer(first_cells, range(design.width)).ravel(), "value": wide.to_numpy().ravel()}
    )
