"""Power, by simulating whole studies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.games import get_game
from analysis.messages import Message
from analysis.planning.messages import PlanningCaveat
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.sample_sizes import needed
from analysis.planning.studies import checked_measures, two_groups
from analysis.planning.totals import summary
from analysis.planning.workers import Running
from sim.study.design import MAX_HANDS, Design
from sim.study.phases import ALL_HANDS, phases_to_compare
from sim.support.errors import InputError, quoted, require_seed, require_whole

MAX_STUDIES, MAX_GROUP, MAX_CELLS = 1_000_000, 10_000, 1_000
MAX_HANDS_IN_A_STUDY, MAX_HANDS_IN_ALL = 2_000_000, 10_000_000_000


@dataclass(repr=False)
class PowerData:
    """`table` is power.csv, and `sample_sizes` has the smallest group that reaches the target."""

    table: pd.DataFrame
    sample_sizes: pd.DataFrame
    settings: dict[str, Any]
    caveats: Sequence[Message] = ()
    checkpoints: Sequence[Path] = ()  # they are kept until the results are saved

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.caveats)))


@dataclass
class Grid:
    """A design with each combination of the swept settings, and how many studies of each are simulated."""

    base: Design
    cells: list[dict[str, Any]]
    designs: list[Design]
    studies: int
    seed: int

    @property
    def swept(self) -> list[str]:
        return [key for key in self.cells[0] if key != "participants"]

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
            sizes = _values("participants", participants)
            axes["participants"] = sorted(require_whole("The number of participants", n, 2, MAX_GROUP) for n in sizes)
        if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
            raise InputError(
                f"The sweep has {count:,} combinations, over the limit of {MAX_CELLS:,}. Give fewer values."
            )
        cells, designs = [dict(zip(axes, values)) for values in product(*axes.values())], []
        for cell in cells:
            study = design.changed({key: value for key, value in cell.items() if key not in ("hands", "participants")})
            study = study.with_hands(cell["hands"], phase) if "hands" in cell else study
            designs.append(study.with_participants(cell.get("participants")))
        return cls(design, cells, designs, studies, require_seed(seed))

    def settings(self, target: float) -> dict[str, Any]:
        about = {"studies": self.studies, "seed": self.seed, "target": target, "swept": self.swept}
        return about | {"design": self.base.model_dump(exclude_none=True)}


def require_levels(alpha: float, target: float) -> None:
    if not 0.001 <= alpha < target < 1:
        raise InputError(f"alpha is {alpha!r} and the target power {target!r}. Give 0.001 ≤ alpha < target < 1.")


def sweep(
    grid: Grid,
    running: Running,
    *,
    measures: Sequence[str] | None,
    groups: Sequence[str] | None,
    phase: str | None,
    target: float,
    alpha: float,
    holm: bool,
) -> PowerData:
    """See `analysis.power`."""
    require_levels(alpha, target)
    base = grid.base
    game = get_game(base.game)
    pair, names = two_groups(base, groups), checked_measures(game, measures)
    compared = phases_to_compare(base.phase_names, phase, "design")
    trials = [PlannedTrial.by_default(design, pair, names, grid.seed, phase, holm) for design in grid.designs]
    trials = [replace(trial, alpha=alpha) for trial in trials]
    require_feasible(trials, grid.studies)
    totals = running.run(trials, grid.studies)
    rows = [
        {"participants": min(design.sizes[group] for group in pair), **cell, "measure": name}
        | summary(measured)
        | {"source": "synthetic"}
        for cell, design, by_measure in zip(grid.cells, grid.designs, totals)
        for name, measured in zip(names, by_measure)
    ]
    settings = grid.settings(target) | {
        "alpha": alpha,
        "holm": holm,
        "groups": pair,
        "phase": " and ".join(compared) if len(compared) == 1 or compared != base.phase_names else ALL_HANDS,
        "deals_differ": any(design.deals_differ(pair, phase) for design in grid.designs),
    }
    caveats = [PlanningCaveat.DEALS_DIFFER()] if settings["deals_differ"] else []
    table = pd.DataFrame(rows)
    sizes = _sample_sizes(table, grid, target, alpha)
    return PowerData(table, sizes, settings, caveats, running.checkpoints)


def group_sizes(design: Design, size: int) -> dict[str, int]:
    """Of a row of the sweep, whose `size` is that of its smallest group."""
    return design.sizes if min(design.sizes.values()) == size else dict.fromkeys(design.groups, size)


def about_sittings(design: Design) -> list[Message]:
    """For an analysis that is told not to allow for them."""
    sittings = getattr(design, "sittings", None)
    return [PlanningCaveat.SITTINGS()] if sittings and not sittings.mixed and any(sittings.spread.values()) else []


def _values(name: str, values: Any) -> list[Any]:
    listed = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not listed or not all(np.isscalar(value) for value in listed):
        raise InputError(f"{name} is {quoted(values)}. Give one or more single values.")
    return list(dict.fromkeys(listed))


def require_feasible(trials: Sequence[PlannedTrial], studies: int) -> None:
    largest, total = max(t.hands_in_a_study for t in trials), studies * sum(t.hands_in_a_study for t in trials)
    for what, hands, limit in (("One study", largest, MAX_HANDS_IN_A_STUDY), ("The sweep", total, MAX_HANDS_IN_ALL)):
        if hands > limit:
            raise InputError(
                f"{what} would play {hands:,} hands, over the limit of {limit:,}. "
                "Use fewer participants, hands or studies."
            )


def _sample_sizes(table: pd.DataFrame, grid: Grid, target: float, alpha: float) -> pd.DataFrame:
    swept, players = grid.swept, 1 + grid.base.in_pairs
    keys, rows = [*swept, "measure"], []
    for values, curve in table.groupby(keys, sort=False):
        rows.append({**dict(zip(keys, values)), "target": target, **needed(curve, target, alpha, players)})
    for row in rows:
        peers = [
            other for other in rows if other["measure"] == "moves" and all(other[key] == row[key] for key in swept)
        ]
        known = peers and row is not peers[0] and peers[0]["estimate"] and row["estimate"]
        row["saved_over_moves"] = peers[0]["estimate"] - row["estimate"] if known else None
    counts = dict.fromkeys(["smallest_swept", "estimate", "saved_over_moves"], "Int64")
    return pd.DataFrame(rows).astype(counts).assign(source="synthetic")
