"""Tests that shuffle people's groups under a statistic of any kind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from analysis.stats.two_groups.resampling import RESAMPLES

AT_ONCE = 250


@dataclass
class Relabelling:
    """Each array has a number from 0 for each unit."""

    groups: np.ndarray
    owners: np.ndarray  # the units of one owner, such as a sitting, are relabelled together
    strata: np.ndarray  # owners exchange labels only within one

    def among(self, kept: np.ndarray) -> "Relabelling":
        owners = np.unique(self.owners[kept], return_inverse=True)[1]
        return Relabelling(self.groups[kept], owners, self.strata[kept])

    def in_order_of(self, keys: np.ndarray) -> "Relabelling":
        """With the owners numbered by their units' `keys`, [unit, key], which say how each played.

        The shuffles then meet the same people, whatever their labels and their order in the log.
        """
        rows = np.column_stack([self.groups, self.strata, np.nan_to_num(keys, nan=np.inf)])
        ranks = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
        by_owner: list[list[int]] = [[] for _ in range(self.owners.max() + 1)]
        for unit in np.argsort(ranks):
            by_owner[self.owners[unit]].append(ranks[unit])
        numbers = np.argsort(sorted(range(len(by_owner)), key=by_owner.__getitem__))
        return Relabelling(self.groups, numbers[self.owners], self.strata)

    def shuffles(self, seed: int, count: int = RESAMPLES) -> Iterator[np.ndarray]:
        """In batches, each with a row of groups for each shuffle."""
        rng, firsts = np.random.default_rng(seed), np.unique(self.owners, return_index=True)[1]
        is_paired = (self.groups != self.groups[firsts][self.owners]).any()
        for size in np.diff([*range(0, count, AT_ONCE), count]):
            if is_paired:  # each owner's groups exchange their names
                names = rng.permuted(np.tile(np.arange(self.groups.max() + 1), (size, len(firsts), 1)), axis=2)
                yield names[:, self.owners, self.groups]
                continue
            labels = np.tile(self.groups[firsts], (size, 1))
            for stratum in np.unique(self.strata[firsts]):
                inside = self.strata[firsts] == stratum
                labels[:, inside] = rng.permuted(labels[:, inside], axis=1)
            yield labels[:, self.owners]

    def p(self, statistic: Callable[[np.ndarray], np.ndarray], seed: int, count: int = RESAMPLES) -> float:
        """The share of shuffles with as large a `statistic`, which takes a batch. Ties count as extreme."""
        observed = statistic(self.groups[None])[0]
        if not np.isfinite(observed):
            return np.nan
        least = observed - 1e-6 * abs(observed) - 1e-12
        return (1 + sum(int((statistic(batch) >= least).sum()) for batch in self.shuffles(seed, count))) / (count + 1)
