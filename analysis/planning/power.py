"""Power, by simulating whole studies."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.games import get_game
from analysis.planning import studies as sums
from analysis.planning.messages import PlanningCaveat
from analysis.planning.studies import Trial, checked_measures, two_groups
from analysis.planning.workers import Progressing, run_trials
from analysis.stats.describe import share_interval
from sim.games import DesignSource, load_design
from sim.study.design import MAX_HANDS
from sim.study.phases import ALL_HANDS, phases_to_compare
from sim.support.errors import InputError, quoted, require_seed, require_whole

MAX_STUDIES, MAX_GROUP, MAX_CELLS, MAX_WORKERS = 1_000_000, 10_000, 1_000, 256
MAX_HANDS_IN_A_STUDY, MAX_HANDS_IN_ALL = 2_000_000, 10_000_000_000
CLEAR_EFFECT = 4  # Monte Carlo standard errors from 0


@dataclass(repr=False)
class PowerData:
    """`table` is power.csv, and `sample_sizes` has the smallest group that reaches the target."""

    table: pd.DataFrame
    sample_sizes: pd.DataFrame
    settings: dict[str, Any]

    @property
    def warnings(self) -> list[str]:
        return [str(PlanningCaveat.DEALS_DIFFER)] if self.settings["deals_differ"] else []


def sweep(
    design: DesignSource,
    participants: int | Sequence[int] | None,
    studies: int,
    seed: int,
    *,
    hands: int | Sequence[int] | None,
    vary: Mapping[str, Sequence[Any]] | None,
    measures: Sequence[str] | None,
    groups: Sequence[str] | None,
    phase: str | None,
    target: float,
    alpha: float,
    holm: bool,
    workers: int,
    scheduler: str | None,
    checkpoints: str | os.PathLike[str] | None,
    progress: Progressing,
) -> PowerData:
    """See `analysis.power`."""
    base, seed = load_design(design), require_seed(seed)
    studies, workers = (
        require_whole("The number of studies", studies, 1, MAX_STUDIES),
        require_whole("The number of workers", workers, 1, MAX_WORKERS),
    )
    if not 0.001 <= alpha < target < 1:
        raise InputError(f"alpha is {alpha!r} and the target power {target!r}. Give 0.001 ≤ alpha < target < 1.")
    axes = {key: _values(key, values) for key, values in (vary or {}).items()}
    if hands is not None:
        axes["hands"] = [require_whole("The number of hands", count, 1, MAX_HANDS) for count in _values("hands", hands)]
    if participants is not None:
        axes["participants"] = sorted(
            require_whole("The number of participants", n, 2, MAX_GROUP) for n in _values("participants", participants)
        )
    if (count := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"The sweep has {count:,} combinations, over the limit of {MAX_CELLS:,}. Give fewer values.")
    pair, names = two_groups(base, groups), checked_measures(get_game(base.game), measures)
    compared = phases_to_compare(base.phase_names, phase, "design")
    cells, trials = [dict(zip(axes, values)) for values in product(*axes.values())], []
    for cell in cells:
        study = base.changed({key: value for key, value in cell.items() if key not in ("hands", "participants")})
        study = (study.with_hands(cell["hands"], phase) if "hands" in cell else study).with_participants(
            cell.get("participants")
        )
        cell["participants"] = min(study.sizes[group] for group in pair)
        trials.append(Trial(study, pair, names, seed, alpha, holm, phase))
    _require_feasible(trials, studies)
    totals = run_trials(
        trials, studies, workers, scheduler, None if checkpoints is None else Path(checkpoints), progress
    )
    rows = [
        {"participants": cell["participants"], **cell, "measure": name, **_summary(measured), "source": "synthetic"}
        for cell, by_measure in zip(cells, totals)
        for name, measured in zip(names, by_measure)
    ]
    swept = [key for key in axes if key != "participants"]
    settings = {
        "studies": studies,
        "seed": seed,
        "alpha": alpha,
        "holm": holm,
        "target": target,
        "groups": pair,
        "phase": " and ".join(compared) if len(compared) == 1 or compared != base.phase_names else ALL_HANDS,
        "deals_differ": any(trial.design.deals_differ(pair, phase) for trial in trials),
        "swept": swept,
    }
    table = pd.DataFrame(rows)
    return PowerData(
        table, _sample_sizes(table, swept, target, alpha), settings | {"design": base.model_dump(exclude_none=True)}
    )


def _values(name: str, values: Any) -> list[Any]:
    listed = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not listed or not all(np.isscalar(value) for value in listed):
        raise InputError(f"{name} is {quoted(values)}. Give one or more single values.")
    return list(dict.fromkeys(listed))


def _require_feasible(trials: list[Trial], studies: int) -> None:
    largest, total = max(t.hands_in_a_study for t in trials), studies * sum(t.hands_in_a_study for t in trials)
    for what, hands, limit in (("One study", largest, MAX_HANDS_IN_A_STUDY), ("The sweep", total, MAX_HANDS_IN_ALL)):
        if hands > limit:
            raise InputError(
                f"{what} would play {hands:,} hands, over the limit of {limit:,}. "
                "Use fewer participants, hands or studies."
            )


def _summary(totals: np.ndarray) -> dict[str, Any]:
    studies, estimated, significant = (
        totals[sums.STUDIES],
        totals[sums.ESTIMATED],
        totals[sums.ABOVE] + totals[sums.BELOW],
    )
    row = dict.fromkeys(["power", "ci_low", "ci_high", "difference", "exaggeration", "wrong_sign"], np.nan)
    if estimated:
        row["power"] = significant / studies
        row["ci_low"], row["ci_high"] = share_interval(row["power"], studies)
        row["difference"] = mean = totals[sums.ESTIMATE] / estimated
        error = math.sqrt(max(totals[sums.SQUARES] / estimated - mean**2, 0) / max(estimated - 1, 1))
        # A ratio to a true difference that cannot be told from 0 would be noise.
        if significant and estimated > 1 and abs(mean) > CLEAR_EFFECT * error:
            row["exaggeration"] = totals[sums.SIGNIFICANT_SIZE] / significant / abs(mean)
            row["wrong_sign"] = totals[sums.BELOW if mean > 0 else sums.ABOVE] / significant
    return row | {"studies": int(studies), "untestable": int(studies - totals[sums.TESTED])}


def _needed(curve: pd.DataFrame, target: float, alpha: float) -> dict[str, Any]:
    """The probit of power is close to linear in √N, starting from that of α/2 at N = 0."""
    sizes, edge = curve["participants"].to_numpy(), 0.5 / curve["studies"].iloc[0]
    powers = curve["power"].fillna(0).to_numpy()
    probit, goal, origin = special.ndtri(powers.clip(edge, 1 - edge)), special.ndtri(target), special.ndtri(alpha / 2)
    short = np.flatnonzero(powers < target)
    at = short[-1] + 1 if len(short) else 0  # from here on, every size reaches the target
    if at == 0:
        return {"smallest_swept": sizes[0], "estimate": None, "basis": "sweep smaller sizes"}
    if at < len(sizes):
        root = np.interp(goal, probit[at - 1 : at + 1], np.sqrt(sizes[at - 1 : at + 1]))
        return {"smallest_swept": sizes[at], "estimate": min(math.ceil(root**2), sizes[at]), "basis": "interpolated"}
    if not curve["ci_low"].iloc[-1] > 3 * alpha:
        return {"smallest_swept": None, "estimate": None, "basis": "too little power to say"}
    estimate = math.ceil(sizes[-1] * ((goal - origin) / (probit[-1] - origin)) ** 2)
    return {"smallest_swept": None, "estimate": estimate, "basis": "extrapolated; sweep this size"}


def _sample_sizes(table: pd.DataFrame, swept: list[str], target: float, alpha: float) -> pd.DataFrame:
    keys, rows = [*swept, "measure"], []
    for values, curve in table.groupby(keys, sort=False):
        rows.append({**dict(zip(keys, values)), "target": target, **_needed(curve, target, alpha)})
    for row in rows:
        peers = [
            other for other in rows if other["measure"] == "moves" and all(other[key] == row[key] for key in swept)
        ]
        known = peers and row is not peers[0] and peers[0]["estimate"] and row["estimate"]
        row["saved_over_moves"] = peers[0]["estimate"] - row["estimate"] if known else None
    counts = dict.fromkeys(["smallest_swept", "estimate", "saved_over_moves"], "Int64")
    return pd.DataFrame(rows).astype(counts).assign(source="synthetic")
