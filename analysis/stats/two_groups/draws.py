"""The relabellings and resamples behind the permutation test and the bootstrap.

They depend only on the samples' sizes and the seed, and drawing them costs more than the test itself. So they are kept
for the next measure or study. All come in batches of [draw, unit], so that a large study needs little memory at once.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, combinations

import numpy as np

RESAMPLES = 9_999
EXACT_UP_TO = 50_000  # if there are no more relabellings than this, all of them are used
_CELLS_AT_ONCE = 200_000
_KEPT_AS_FLOATS = 200  # units; for so few, converting the draws costs more than the test

Batches = Iterable[np.ndarray]


class KeptDraws:
    """A cache that forgets the draws that were used longest ago, once they are too many or too large.

    `functools.lru_cache` can limit only their number. Missing values give a small study dozens of different sizes,
    and so many entries would take gigabytes in a large one.
    """

    def __init__(self, most_bytes: int, most_entries: int) -> None:
        self.most_bytes = most_bytes
        self.most_entries = most_entries
        self._entries: dict[Hashable, list[np.ndarray]] = {}  # the most recently used last

    @property
    def bytes(self) -> int:
        return sum(batch.nbytes for batches in self._entries.values() for batch in batches)

    def get(self, key: Hashable, size: int, draw: Callable[[], Batches]) -> Batches:
        """Return the batches that `draw` gives, which take about `size` bytes. Very large ones are drawn each time."""
        if size > self.most_bytes / 2:
            return draw()
        batches = self._entries.pop(key, None)
        if batches is None:
            batches = list(draw())
            while len(self._entries) >= self.most_entries or self.bytes + size > self.most_bytes:
                oldest = next(iter(self._entries))
                del self._entries[oldest]
        self._entries[key] = batches
        return batches

    def clear(self) -> None:
        self._entries.clear()


kept = KeptDraws(most_bytes=130_000_000, most_entries=32)


def batch_sizes(units: int) -> list[int]:
    """Divide the resamples into batches, and return the number in each."""
    largest = max(1, _CELLS_AT_ONCE // units)
    return [min(largest, RESAMPLES - done) for done in range(0, RESAMPLES, largest)]


def shuffles(values: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Yield batches whose rows are the `values` in random orders."""
    rng = np.random.default_rng(seed)
    for rows in batch_sizes(len(values)):
        yield rng.permuted(np.tile(values, (rows, 1)), axis=1)


def relabellings(first: int, total: int, seed: int) -> Iterator[np.ndarray]:
    """Yield batches whose rows each mark `first` of the `total` units with a 1, as the first group."""

    def packed() -> Iterator[np.ndarray]:
        for marks in _draw_relabellings(first, total, seed):
            yield np.packbits(marks.astype(bool), axis=1)  # eight units in a byte

    for batch in kept.get(("relabellings", first, total, seed), RESAMPLES * total // 8, packed):
        yield np.unpackbits(batch, axis=1, count=total)


def _draw_relabellings(first: int, total: int, seed: int) -> Batches:
    if math.comb(total, first) > EXACT_UP_TO:
        real_marks = (np.arange(total) < first).astype(np.intp)  # NumPy shuffles this type fastest
        return shuffles(real_marks, seed)
    every_choice = combinations(range(total), first)
    members = np.fromiter(chain.from_iterable(every_choice), int).reshape(-1, first)
    marks = np.zeros((len(members), total), bool)
    np.put_along_axis(marks, members, True, axis=1)
    return [marks]


def relabellings_as_floats(first: int, total: int, seed: int) -> Batches:
    """Return the `relabellings`, ready for a matrix product."""
    return _as_floats(("relabellings", first, total, seed), total, lambda: relabellings(first, total, seed))


def sign_flips(pairs: int, seed: int) -> Batches:
    """Return batches whose rows have a 1 for each pair whose difference changes its sign."""
    if 2**pairs <= EXACT_UP_TO:
        # The binary digits of the numbers up to 2 ** pairs are all the ways to choose.
        numbers = np.arange(2**pairs)[:, None]
        return [(numbers >> np.arange(pairs)) & 1]

    def draw() -> Iterator[np.ndarray]:
        rng = np.random.default_rng(seed)
        for rows in batch_sizes(pairs):
            yield rng.integers(2, size=(rows, pairs)).astype(np.uint8)

    return kept.get(("flips", pairs, seed), RESAMPLES * pairs, draw)


def resample_counts(sizes: tuple[int, ...], seed: int) -> Batches:
    """Return batches whose rows say how often a resample holds each value: all of one sample, and then the next's."""

    def draw() -> Iterator[np.ndarray]:
        rng = np.random.default_rng(seed)
        for size in sizes:
            for rows in batch_sizes(size):
                drawn = rng.integers(size, size=(rows, size))
                # With a range of numbers for each row, one call counts all rows.
                drawn += size * np.arange(rows)[:, None]
                counts = np.bincount(drawn.ravel(), minlength=rows * size)
                yield counts.reshape(rows, size).astype(np.uint8)

    key = ("resamples", sizes, seed)
    return _as_floats(key, sum(sizes), lambda: kept.get(key, RESAMPLES * sum(sizes), draw))


def _as_floats(key: Hashable, units: int, draw: Callable[[], Batches]) -> Batches:
    def converted() -> Iterator[np.ndarray]:
        for batch in draw():
            yield batch.astype(float)

    if units > _KEPT_AS_FLOATS:
        return converted()
    return kept.get(("floats", key), 8 * RESAMPLES * units, converted)
