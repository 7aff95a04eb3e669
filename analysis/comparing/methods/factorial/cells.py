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

# A weight before a cell, as in "0.5*a" or "1/3 * a". Its groups are the numerator, the denominator and the cell.
_WEIGHT = re.compile(r"(\d*\.?\d+)\s*(?:/\s*([1-9]\d*)\s*)?\*\s*(.+)")
# The sign before a cell. A hyphen within a level, as in "high-pay", is none.
_SIGN = re.compile(
    r"""
    (
        ^[-+−]                                # at the start,
        | (?<=[\s`]) [-+−] (?=[\s`]|(?<=`.))  # or between spaces or backticks, or right after a backtick
    )
    (?=[^`]*(?:`[^`]*`[^`]*)*$)               # an even number of backticks follows, so it is not inside a pair
    """,
    re.VERBOSE,
)
# One level of a cell such as "short:`a:b`": all up to a colon that is not between backticks.
_LEVEL = re.compile(r"(?:`[^`]*`|[^:])+")
_LETTER = re.compile(r"[^\W\d]")


class SimpleEffect(NamedTuple):
    """The difference of two levels of a factor, at some levels of other factors."""

    name: str
    weights: np.ndarray
    factors: tuple[str, ...]  # the one whose levels are compared, and those that are held
    where: dict[str, str]  # the levels at which they are held


@dataclass
class Grid:
    """All combinations of the factors' levels. Cells are numbered with the last factor changing fastest."""

    levels: dict[str, list[str]]

    @property
    def shape(self) -> list[int]:
        return [len(levels) for levels in self.levels.values()]

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        return list(product(*self.levels.values()))

    def mean_at(self, fixed: Mapping[str, str]) -> np.ndarray:
        """Return the weights of the mean over the cells that have the levels `fixed`, each cell counting alike."""
        wanted = set(fixed.items())
        inside = np.array([wanted.issubset(zip(self.levels, cell)) for cell in self.cells])
        return inside / inside.sum()

    def _difference(self, factor: str, a: str, b: str, fixed: dict[str, str]) -> np.ndarray:
        return self.mean_at(fixed | {factor: a}) - self.mean_at(fixed | {factor: b})

    def simple_effects(self) -> Iterator[SimpleEffect]:
        """Yield the difference of each two levels of each factor: overall, and at each level of any other factors."""
        for factor, levels in self.levels.items():
            for fixed in self._ways_to_hold_others(factor):
                place = ":".join(self.label(other, level) for other, level in fixed.items())
                for a, b in combinations(levels, 2):
                    name = f"{self.label(factor, a)} − {self.label(factor, b)}"
                    if fixed:
                        name += f" at {place}"
                    yield SimpleEffect(name, self._difference(factor, a, b, fixed), (factor, *fixed), fixed)

    def _ways_to_hold_others(self, factor: str) -> Iterator[dict[str, str]]:
        """Yield each choice of one level for each of some other factors, starting with none of them."""
        others = [name for name in self.levels if name != factor]
        for chosen in subsets(range(len(others))):
            names = [others[at] for at in chosen]
            for levels in product(*(self.levels[name] for name in names)):
                yield dict(zip(names, levels))

    def differences_in_differences(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the name and the weights of the interaction of each two factors that have two levels."""
        with_two_levels = [name for name, levels in self.levels.items() if len(levels) == 2]
        for first, second in combinations(with_two_levels, 2):
            a, b = self.levels[first]
            c, d = self.levels[second]
            gap = f"({self.label(first, a)} − {self.label(first, b)})"
            name = f"{gap} at {self.label(second, c)} − {gap} at {self.label(second, d)}"
            yield name, self._difference(first, a, b, {second: c}) - self._difference(first, a, b, {second: d})

    def label(self, factor: str, level: str) -> str:
        """Name a level: alone where that is clear, and as ``factor[level]`` if it is a number or not unique."""
        if self._is_shared(level) or not _LETTER.search(level):
            return f"{factor}[{level}]"
        return level

    def _is_shared(self, level: str) -> bool:
        return sum(level in levels for levels in self.levels.values()) > 1

    def planned(self, name: str, given: str | Mapping[str, float]) -> np.ndarray:
        """Read the weights of a contrast such as ``short:time - short:moves``, or of the same as a dictionary."""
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

    @cached_property
    def _spellings(self) -> dict[str, tuple[str, str]]:
        """The factor and the level that each way of writing a level means, in lower case."""
        in_full = {}
        alone = {}
        for factor, levels in self.levels.items():
            for level in levels:
                in_full[f"{factor}[{level}]".casefold()] = factor, level
                if not self._is_shared(level):
                    alone[level.casefold()] = factor, level
        return in_full | alone

    def _levels_in(self, contrast: str, cell: str) -> dict[str, str]:
        """Read a cell such as ``short:time`` as a level for each factor that it names."""
        is_one_level = cell.replace("`", "").casefold() in self._spellings  # which may hold a colon itself
        parts = [cell] if is_one_level else _LEVEL.findall(cell)
        found: dict[str, str] = {}
        for written in parts:
            part = written.strip().replace("`", "")
            if part.casefold() not in self._spellings:
                labels = [self.label(factor, level) for factor, levels in self.levels.items() for level in levels]
                raise InputError(
                    f"The contrast {quoted(contrast)} names {quoted(part)}, which is no level, or is one of several "
                    f"factors. {suggest(part, labels)} Put spaces around + and -, and backticks around a "
                    "level that holds one of those or a colon, as in `A - High` - `B - Low`."
                )
            factor, level = self._spellings[part.casefold()]
            if factor in found and found[factor] != level:
                raise InputError(
                    f"The contrast {quoted(contrast)}: {quoted(cell)} has two levels of {factor}. Give one."
                )
            found[factor] = level
        return found


def _weighted_parts(text: str) -> list[tuple[str, float]]:
    """Split a contrast into its cells and their weights: ``a - 0.5*b`` gives [("a", 1), ("b", -0.5)]."""
    pieces = ["+", *_SIGN.split(text.strip())]  # signs and cells take turns
    parts = []
    for sign, piece in zip(pieces[::2], pieces[1::2]):
        cell = piece.strip()
        weight = 1.0 if sign == "+" else -1.0
        weighted = _WEIGHT.fullmatch(cell)
        if weighted:
            numerator, denominator, cell = weighted.groups()
            weight = weight * float(numerator) / int(denominator or 1)
        if cell:  # nothing stands before a leading sign
            parts.append((cell, weight))
    return parts
