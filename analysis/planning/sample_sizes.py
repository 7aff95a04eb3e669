"""From power by sample size to the size that reaches a target, and from a size to the effect that it can detect."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats


def needed(curve: pd.DataFrame, target: float, alpha: float, players: int = 1) -> dict[str, Any]:
    """The probit of power is close to linear in √N, starting from that of α/2 at N = 0."""
    sizes, edge = curve["participants"].to_numpy(), 0.5 / curve["studies"].iloc[0]
    powers = curve["power"].fillna(0).to_numpy()
    probit, goal, origin = special.ndtri(powers.clip(edge, 1 - edge)), special.ndtri(target), special.ndtri(alpha / 2)
    short = np.flatnonzero(powers < target)
    at = short[-1] + 1 if len(short) else 0  # from here on, every size reaches the target

    def in_whole_pairs(people: float) -> int:
        return players * math.ceil(people / players)

    if at == 0:
        return {"smallest_swept": sizes[0], "estimate": None, "basis": "sweep smaller sizes"}
    if at < len(sizes):
        root = np.interp(goal, probit[at - 1 : at + 1], np.sqrt(sizes[at - 1 : at + 1]))
        return {
            "smallest_swept": sizes[at],
            "estimate": min(in_whole_pairs(root**2), sizes[at]),
            "basis": "interpolated",
        }
    if not curve["ci_low"].iloc[-1] > 3 * alpha:
        return {"smallest_swept": None, "estimate": None, "basis": "too little power to say"}
    estimate = in_whole_pairs(sizes[-1] * ((goal - origin) / (probit[-1] - origin)) ** 2)
    return {"smallest_swept": None, "estimate": estimate, "basis": "extrapolated; sweep this size"}


def detectable(error: float, df: float, target: float, alpha: float) -> float:
    """The smallest true effect that a two-sided t test finds with the `target` power, given its standard `error`."""
    if not error > 0 or not df >= 1:
        return np.nan
    critical = stats.t.isf(alpha / 2, df)

    def shortfall(shift: float) -> float:
        return float(stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)) - target

    return float(error * optimize.brentq(shortfall, 0, 4 * critical + 6))
