"""Tests that shuffle people's groups under a statistic of any kind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from analysis.stats.basics.level import USUAL, Level
from analysis.stats.two_groups.draws import RESAMPLES

AT_ONCE = 250  # shuffles in a batch


@dataclass
class Relabelling:
    """Who may exchange groups with whom. Each array has a number from 0 for each unit."""

    groups: np.ndarray
    owners: np.ndarray  # the units of one owner, such as a sitting, are relabelled together
    strata: np.ndarray  # owners exchange their groups only within a stratum
    level: Level = USUAL  # a very strict one needs more shuffles

    def among(self, kept: np.ndarray) -> "Relabelling":
        """Restrict the relabelling to some of the units."""
        owners = np.unique(self.owners[kept], return_inverse=True)[1]
        return Relabelling(self.groups[kept], owners, self.strata[kept], self.level)

    def in_order_of(self, keys: np.ndarray) -> "Relabelling":
        """Number the owners anew by their units' `keys`, [unit, key], which say how each unit played.

        The shuffles then meet the same people, whatever their labels and their order in the log.
        """
        rows = np.column_stack([self.groups, self.strata, np.nan_to_num(keys, nan=np.inf)])
        unit_ranks = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
        ranks_by_owner: list[list[int]] = [[] for _ in range(self.owners.max() + 1)]
        for unit in np.argsort(unit_ranks):
            ranks_by_owner[self.owners[unit]].append(unit_ranks[unit])
        owners_in_order = sorted(range(len(ranks_by_owner)), key=lambda owner: ranks_by_owner[owner])
        new_numbers = np.argsort(owners_in_order)
        return Relabelling(self.groups, new_numbers[self.owners], self.strata, self.level)

    def shuffles(self, seed: int, count: int = RESAMPLES) -> Iterator[np.ndarray]:
        """Yield `count` shuffles of the groups, in batches of [shuffle, unit]."""
        rng = np.random.default_rng(seed)
        first_units = np.unique(self.owners, return_index=True)[1]
        owners_groups = self.groups[first_units]
        owners_strata = self.strata[first_units]
        is_paired = (self.groups != owners_groups[self.owners]).any()
        for done in range(0, count, AT_ONCE):
            size = min(AT_ONCE, count - done)
            if is_paired:
                # An owner is in several groups, and those exchange their names.
                names = np.tile(np.arange(self.groups.max() + 1), (size, len(first_units), 1))
                names = rng.permuted(names, axis=2)  # [shuffle, owner, group]
                yield names[:, self.owners, self.groups]
            else:
                labels = np.tile(owners_groups, (size, 1))  # [shuffle, owner]
                for stratum in np.unique(owners_strata):
                    inside = owners_strata == stratum
                    labels[:, inside] = rng.permuted(labels[:, inside], axis=1)
                yield labels[:, self.owners]

    def p(self, statistic: Callable[[np.ndarray], np.ndarray], seed: int, count: int = RESAMPLES) -> float:
        """Return the share of shuffles whose `statistic` is as large as the real one, which counts as one of them.

        `statistic` takes groups as [shuffle, unit], and returns a number for each shuffle.
        """
        observed = statistic(self.groups[None])[0]
        if not np.isfinite(observed):
            return np.nan
        threshold = observed - 1e-6 * abs(observed) - 1e-12  # so that ties count as extreme
        count *= self.level.rounds(count)
        as_large = 0
        for batch in self.shuffles(seed, count):
            as_large += int((statistic(batch) >= threshold).sum())
        return (as_large + 1) / (count + 1)
