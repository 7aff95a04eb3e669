"""From power by sample size to the size that reaches a target, and from a size to the effect that it can detect."""

import math

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from analysis.planning.judging import Judging
from analysis.stats.basics.rows import Row

ALL_TOGETHER = "all hypotheses together"
_COLUMNS = ["smallest_swept", "estimate", "basis", "recruit", "recruit_in_all", "finishers", "saved_over_moves"]


def sample_size_table(
    powers: pd.DataFrame, swept: list[str], judging: Judging, target: float, players: int
) -> pd.DataFrame:
    """The table sample_sizes.csv. `powers` is power.csv, with each row's `people_in_all` groups.

    The sizes count those who start, so they allow for leaving already. They are multiples of `players`.
    """
    keys, rows = [*swept, "measure", "claim"], []
    powers = pd.concat([powers, _all_hypotheses(powers, swept)])
    for values, curve in powers.groupby(keys, sort=False):
        labels = dict(zip(keys, values))
        curves = {"difference": curve}
        hypothesis = (judging.plan.hypotheses or {}).get(curve["hypothesis"].fillna("").iloc[0])
        alpha = judging.alpha * (2 if hypothesis and hypothesis.is_one_sided else 1)
        if labels["claim"] == ALL_TOGETHER or (hypothesis and hypothesis.bound and not hypothesis.is_one_sided):
            curves = {"equivalence" if hypothesis else "all": curve.assign(ci_low=0.0)}  # see below
        elif not hypothesis and labels["measure"] in judging.plan.bounds and curve["equivalence_power"].notna().all():
            # This power does not start from α/2, so it cannot be extrapolated. A `ci_low` of 0 prevents that.
            curves["equivalence"] = curve.assign(power=curve["equivalence_power"], ci_low=0.0)
        for aim, of_aim in curves.items():
            row = labels | {"aim": aim, "target": target} | needed(of_aim, target, alpha, players)
            size = row["smallest_swept"]
            if size:  # only a size that was simulated is recommended
                row["recruit"] = size
                row["recruit_in_all"] = curve["people_in_all"][curve["participants"] == size].iloc[0]
                row["finishers"] = round(size * curve["finished"].mean())
            rows.append(row)
    _add_savings(rows, [*swept, "claim", "aim"])
    table = pd.DataFrame(rows, columns=[*keys, "aim", "target", *_COLUMNS])
    return table.astype({name: "Int64" for name in _COLUMNS if name != "basis"}).assign(source="synthetic")


def _all_hypotheses(powers: pd.DataFrame, swept: list[str]) -> pd.DataFrame:
    """Further rows, whose power is the chance that every hypothesis is supported. One alone needs none."""
    if powers["hypothesis"].nunique() < 2:
        return powers.iloc[:0]
    rows = powers.drop_duplicates([*swept, "participants"])
    return rows.assign(measure="all", claim=ALL_TOGETHER, hypothesis=None, power=rows["all_power"])


def _add_savings(rows: list[Row], keys: list[str]) -> None:
    """Add how many people each measure saves over `moves`, in the row that has the same `keys`."""
    needed_for_moves = {}
    for row in rows:
        if row["measure"] == "moves":
            needed_for_moves[tuple(row[key] for key in keys)] = row["estimate"]
    for row in rows:
        for_moves = needed_for_moves.get(tuple(row[key] for key in keys))
        if row["measure"] != "moves" and for_moves and row["estimate"]:
            row["saved_over_moves"] = for_moves - row["estimate"]


def needed(curve: pd.DataFrame, target: float, alpha: float, players: int = 1) -> Row:
    """The size of a group that reaches the `target`, from a `curve` with a row of power.csv for each size.

    The probit of power is close to linear in √N, starting from that of α/2 at N = 0. An estimate is rounded up to a
    multiple of `players`.
    """
    curve = curve.sort_values("participants")
    sizes = curve["participants"].to_numpy()
    powers = curve["power"].fillna(0).to_numpy()
    half_a_study = 0.5 / curve["studies"].iloc[0]  # a power of 0 or 1 has no probit
    probits = special.ndtri(powers.clip(half_a_study, 1 - half_a_study))
    goal = special.ndtri(target)

    def rounded_up(people: float) -> int:
        return players * math.ceil(people / players)

    too_small = np.flatnonzero(powers < target)
    if not len(too_small):
        return {"smallest_swept": sizes[0], "estimate": None, "basis": "sweep smaller sizes"}
    enough = too_small[-1] + 1  # from here on, every size reaches the target
    if enough < len(sizes):
        around = slice(enough - 1, enough + 1)
        root = np.interp(goal, probits[around], np.sqrt(sizes[around]))
        estimate = min(rounded_up(root**2), sizes[enough])
        return {"smallest_swept": sizes[enough], "estimate": estimate, "basis": "interpolated"}
    if not curve["ci_low"].iloc[-1] > 3 * alpha:
        return {"smallest_swept": None, "estimate": None, "basis": "too little power to say"}
    origin = special.ndtri(alpha / 2)
    estimate = rounded_up(sizes[-1] * ((goal - origin) / (probits[-1] - origin)) ** 2)
    return {"smallest_swept": None, "estimate": estimate, "basis": "extrapolated; sweep this size"}


def detectable(error: float, df: float, target: float, alpha: float) -> float:
    """The smallest true effect that a two-sided t test finds with the `target` power, given its standard `error`."""
    if not error > 0 or not df >= 1:
        return np.nan
    critical = stats.t.isf(alpha / 2, df)

    def shortfall(shift: float) -> float:
        return float(stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)) - target

    return float(error * optimize.brentq(shortfall, 0, 4 * critical + 6))
