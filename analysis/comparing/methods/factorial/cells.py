"""The cells of a factorial design, and contrasts among them by name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from analysis.stats.factorial.anova import subsets
from sim.support.errors import InputError, quoted, suggest

_WEIGHT = re.compile(r"(\d*\.?\d+)\s*(?:/\s*([1-9]\d*)\s*)?\*\s*(.+)")


class SimpleEffect(NamedTuple):
    name: str
    weights: np.ndarray
    factors: tuple[str, ...]  # the one whose levels are compared, and those that are held
    where: dict[str, str]  # the levels at which they are held


@dataclass
class Grid:
    """Cells are numbered with the last factor changing fastest."""

    levels: dict[str, list[str]]

    @property
    def shape(self) -> list[int]:
        return [len(levels) for levels in self.levels.values()]

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        return list(product(*self.levels.values()))

    def mean_at(self, fixed: Mapping[str, str]) -> np.ndarray:
        """The weights of the mean over the cells that have the levels `fixed`, each cell counting alike."""
        wanted = set(fixed.items())
        inside = np.array([wanted <= set(zip(self.levels, cell)) for cell in self.cells])
        return inside / inside.sum()

    def simple_effects(self) -> Iterator[SimpleEffect]:
        """Each two levels of each factor, at each level of any others."""
        for factor, levels in self.levels.items():
            others = [name for name in self.levels if name != factor]
            for chosen in subsets(range(len(others))):
                names = [others[at] for at in chosen]
                for at in product(*(self.levels[name] for name in names)):
                    fixed = dict(zip(names, at))
                    for a, b in combinations(levels, 2):
                        weights = self.mean_at(fixed | {factor: a}) - self.mean_at(fixed | {factor: b})
                        place = f" at {':'.join(self.label(name, fixed[name]) for name in names)}" if names else ""
                        label = f"{self.label(factor, a)} − {self.label(factor, b)}{place}"
                        yield SimpleEffect(label, weights, (factor, *names), fixed)

    def differences_in_differences(self) -> Iterator[tuple[str, np.ndarray]]:
        """For each two factors with two levels."""
        for first, second in combinations([name for name, levels in self.levels.items() if len(levels) == 2], 2):
            (a, b), (c, d) = self.levels[first], self.levels[second]
            at_c, at_d = (self.mean_at({first: a, second: at}) - self.mean_at({first: b, second: at}) for at in (c, d))
            gap = f"({self.label(first, a)} − {self.label(first, b)})"
            yield (
                f"{gap} at {self.label(second, c)} − {gap} at {self.label(second, d)}",
                at_c - at_d,
            )

    def label(self, factor: str, level: str) -> str:
        """The level alone, where that is clear."""
        is_shared = sum(level in levels for levels in self.levels.values()) > 1
        return f"{factor}[{level}]" if is_shared or not re.search(r"[^\W\d]", level) else level

    def planned(self, name: str, given: str | Mapping[str, float]) -> np.ndarray:
        """From ``short:time - short:moves``, or the same as a dictionary of weights."""
        parts = _weighted_parts(given) if isinstance(given, str) else list(given.items())
        weights = np.zeros(len(self.cells))
        for cell, weight in parts:
            weights += weight * self.mean_at(self._levels_in(name, cell))
        if abs(weights.sum()) > 1e-9 * np.abs(weights).sum() or not weights.any():
            raise InputError(
                f"The contrast {quoted(name)} has weights that sum to {weights.sum():g}. They must sum to 0 without "
                "all being 0, as in 'a - 0.5*b - 0.5*c' or 'a - 1/3*b - 1/3*c - 1/3*d'."
            )
        return weights

    def _levels_in(self, contrast: str, cell: str) -> dict[str, str]:
        known = {f"{factor}[{level}]": (factor, level) for factor, levels in self.levels.items() for level in levels}
        short = {self.label(*place): place for place in known.values()}
        levels = [level for _, level in known.values()]
        bare = {level: (factor, level) for factor, level in known.values() if levels.count(level) == 1}
        places = {label.casefold(): place for label, place in (known | bare).items()}
        found: dict[str, str] = {}
        parts = [cell] if cell.replace("`", "").casefold() in places else re.findall(r"(?:`[^`]*`|[^:])+", cell)
        for part in (part.strip().replace("`", "") for part in parts):
            if part.casefold() not in places:
                raise InputError(
                    f"The contrast {quoted(contrast)} names {quoted(part)}, which is no level, or is one of several "
                    f"factors. {suggest(part, short)} Put spaces around + and -, and backticks around a "
                    "level that holds one of those or a colon, as in `A - High` - `B - Low`."
                )
            factor, level = places[part.casefold()]
            if found.setdefault(factor, level) != level:
                raise InputError(
                    f"The contrast {quoted(contrast)}: {quoted(cell)} has two levels of {factor}. Give one."
                )
        return found


def _weighted_parts(text: str) -> list[tuple[str, float]]:
    outside_backticks = r"(?=[^`]*(?:`[^`]*`[^`]*)*$)"
    pieces = re.split(rf"(?:^([-+−])|(?<=[\s`])([-+−])(?=[\s`]|(?<=`.))){outside_backticks}", text.strip())
    signs = ["+", *(first or second for first, second in zip(pieces[1::3], pieces[2::3]))]
    parts = []
    for sign, piece in zip(signs, map(str.strip, pieces[::3])):
        weight = 1.0 if sign == "+" else -1.0
        if weighted := _WEIGHT.fullmatch(piece):
            weight, piece = weight * float(weighted[1]) / int(weighted[2] or 1), weighted[3]
        parts += [(piece, weight)] if piece else []
    return parts
