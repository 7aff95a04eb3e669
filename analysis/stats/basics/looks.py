"""Levels for a study that is analysed several times as it grows, such that all looks together keep to alpha.

Lan and DeMets (1983, Biometrika 70, 659-663) spend alpha over the share t of the final sample. With their function of
the O'Brien-Fleming type, each side has spent 2 - 2Φ(z / √t) by then, where z is the normal point for alpha / 4.
"""

from functools import cache

import numpy as np
from scipy import optimize, special

_GRID_POINTS = 801  # odd, as Simpson's rule needs
_LARGEST_Z = 8.0  # a look that comes too early to spend anything gets this boundary


@cache
def look_levels(sizes: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """Return the two-sided level for each of the increasing `sizes`.

    Under the null, z √t is a Brownian motion in t. We carry its density from look to look over the studies that have
    not stopped (Armitage, McPherson and Rowe 1969), and put each boundary where the newly spent alpha crosses it.
    """
    if len(sizes) == 1:
        return (alpha,)
    shares = np.array(sizes) / sizes[-1]
    spent = 4 * special.ndtr(special.ndtri(alpha / 4) / np.sqrt(shares))
    places = np.zeros(1)  # all studies start at 0
    chances = np.ones(1)
    levels = []
    for share, step, to_spend in zip(shares, np.diff(shares, prepend=0), np.diff(spent, prepend=0)):
        sd = np.sqrt(step)
        boundary = _boundary(places, chances, sd, to_spend, _LARGEST_Z * np.sqrt(share))
        levels.append(float(2 * special.ndtr(-boundary / np.sqrt(share))))
        places, chances = _still_going(places, chances, sd, boundary)
    return tuple(levels)


def _boundary(places: np.ndarray, chances: np.ndarray, sd: float, to_spend: float, furthest: float) -> float:
    """Find the distance from 0 that a share `to_spend` of all studies passes in a step of this `sd`."""

    def overspent(boundary: float) -> float:
        return float(2 * chances @ special.ndtr((places - boundary) / sd) - to_spend)

    if overspent(furthest) >= 0:
        return furthest
    return float(optimize.brentq(overspent, 0, furthest))


def _still_going(places: np.ndarray, chances: np.ndarray, sd: float, boundary: float) -> tuple[np.ndarray, np.ndarray]:
    """Take the step, and return a grid within the boundary, with the chance that each of its points stands for."""
    grid = np.linspace(-boundary, boundary, _GRID_POINTS)
    density = np.exp(-(((grid[:, None] - places) / sd) ** 2) / 2) @ chances / (sd * np.sqrt(2 * np.pi))
    simpsons_weights = np.where(np.arange(_GRID_POINTS) % 2, 4.0, 2.0)
    simpsons_weights[[0, -1]] = 1
    return grid, density * simpsons_weights * (grid[1] - grid[0]) / 3
