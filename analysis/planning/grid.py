"""The combinations of settings that a sweep goes through."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from sim.study.design import MAX_HANDS, Design
from sim.support.errors import InputError, quoted, require_seed, require_whole

MAX_STUDIES, MAX_GROUP, MAX_CELLS = 1_000_000, 10_000, 1_000
Cell = dict[str, Any]  # one value of each swept setting


@dataclass
class Grid:
    """A design with each combination of the swept settings, and how many studies of each are simulated."""

    base: Design
    cells: list[Cell]
    designs: list[Design]  # one for each cell
    studies: int
    seed: int

    @classmethod
    def of(
        cls,
        design: Design,
        participants: int | Sequence[int] | None,
        hands: int | Sequence[int] | None,
        vary: Mapping[str, Sequence[Any]] | None,
        phase: str | None,
        studies: int,
        seed: int,
    ) -> Self:
        studies = require_whole("The number of studies", studies, 1, MAX_STUDIES)
        axes = {key: _values(key, values) for key, values in (vary or {}).items()}
        if hands is not None:
            axes["hands"] = [require_whole("The number of hands", n, 1, MAX_HANDS) for n in _values("hands", hands)]
        if participants is not None:
            axes["participants"] = sizes_from(participants)
        count = math.prod(len(values) for values in axes.values())
        if count > MAX_CELLS:
            raise InputError(
                f"The sweep has {count:,} combinations, over the limit of {MAX_CELLS:,}. Give fewer values."
            )
        cells = [dict(zip(axes, values)) for values in product(*axes.values())]
        designs = [design_of_cell(design, cell, phase) for cell in cells]
        return cls(design, cells, designs, studies, require_seed(seed))

    @property
    def swept(self) -> list[str]:
        """The settings that are swept besides the size of the groups."""
        return [key for key in self.cells[0] if key != "participants"]


def design_of_cell(base: Design, cell: Cell, phase: str | None) -> Design:
    """The design with a cell's settings. Its `hands` are those of the compared `phase`."""
    design = base.changed({key: value for key, value in cell.items() if key not in ("hands", "participants")})
    if "hands" in cell:
        design = design.with_hands(int(cell["hands"]), phase)
    return design.with_participants(cell.get("participants"))


def sizes_from(participants: int | Sequence[int]) -> list[int]:
    sizes = _values("participants", participants)
    return sorted(require_whole("The number of participants", size, 2, MAX_GROUP) for size in sizes)


def _values(name: str, values: Any) -> list[Any]:
    """The distinct values of one setting, which may be given as a list or as a single one."""
    is_list = np.iterable(values) and not isinstance(values, str)
    listed = list(values) if is_list else [values]
    if not listed or not all(np.isscalar(value) for value in listed):
        raise InputError(f"{name} is {quoted(values)}. Give one or more single values.")
    return list(dict.fromkeys(listed))
