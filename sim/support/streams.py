"""A random stream for each participant, usable inside kernels.

The generator is SplitMix64. NumPy's generators cost more to create than a participant costs to simulate,
and their output may change between releases, which would change the deals of a stored design.
"""

import math

import numpy as np

from sim.support.kernels import inlined, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)

# Separate streams, so that a change in one part of a design leaves the draws of the others alone.
TRAITS, PLAY, DEALS, TYPES, SITTINGS, LEAVING, DRIFT = range(7)


@inlined
def _scramble(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@inlined
def uniform(key: np.uint64, draw: int) -> float:
    """Number `draw` (from 0) of the stream `key`, in [0, 1)."""
    return float(_scramble(key + np.uint64(draw + 1) * _STEP) >> np.uint64(11)) * 2.0**-53


@inlined
def normal(key: np.uint64, draw: int) -> float:
    """A standard normal from the draws `draw` and `draw + 1` (Box-Muller)."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(key, draw)))
    return radius * math.cos(2.0 * math.pi * uniform(key, draw + 1))


@kernel
def _keys(path: np.ndarray, members: np.ndarray) -> np.ndarray:
    root = np.uint64(0)
    for part in path:
        root = _scramble((root ^ part) + _STEP)
    keys = np.empty(len(members), np.uint64)
    for index in range(len(members)):
        keys[index] = _scramble(root + (members[index] + np.uint64(1)) * _STEP)
    return keys


def stream_keys(members: range, *path: int) -> np.ndarray:
    """One key for each member, which depends on nothing but its number and `path` (seed, group, ...)."""
    return _keys(np.array(path, np.uint64), np.arange(members.start, members.stop, dtype=np.uint64))


@kernel
def uniforms(keys: np.ndarray, count: int) -> np.ndarray:
    values = np.empty((len(keys), count))
    for row in range(len(keys)):
        for draw in range(count):
            values[row, draw] = uniform(keys[row], draw)
    return values


@kernel
def normals(keys: np.ndarray, count: int) -> np.ndarray:
    values = np.empty((len(keys), count))
    for row in range(len(keys)):
        for draw in range(count):
            values[row, draw] = normal(keys[row], 2 * draw)
    return values
