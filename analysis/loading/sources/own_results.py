"""Recognise our own results in a folder of logs, as after ``ttt analyze logs --out logs/results``."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from sim.support.listings import LISTINGS_OF_RUNS, listing_of_file, parse_listing
from sim.support.scratch import KEPT


def is_listing(place: str) -> bool:
    """Whether this is one of the hidden files in which we list the results that we wrote."""
    path = PurePosixPath(place)
    return path.match(LISTINGS_OF_RUNS) or path.match(listing_of_file("*", "results"))


class OwnResults:
    """What our listings say of the files in a folder or a zip archive.

    `readers` has a function that reads each file, by the file's place in that folder, such as ``results/tests.csv``.
    """

    def __init__(self, readers: Mapping[str, Callable[[], bytes]]) -> None:
        self._readers = readers
        self._checksums: dict[str, set[str]] = defaultdict(set)  # two kinds of run may list the same file
        self._of_runs: set[str] = set()
        self._subfolders: set[PurePosixPath] = set()  # that a run has made, such as results/archive
        for place, read in readers.items():
            if is_listing(place):
                self._add_listing(PurePosixPath(place), parse_listing(read()))

    def _add_listing(self, listing: PurePosixPath, checksums: dict[str, str]) -> None:
        is_of_run = listing.match(LISTINGS_OF_RUNS)
        # The listing of a single file lies two hidden folders below that file.
        folder = listing.parent if is_of_run else listing.parents[2]
        for name, checksum in checksums.items():
            path = folder / name
            self._checksums[str(path)].add(str(checksum))
            if is_of_run:
                self._of_runs.add(str(path))
                if "/" in name:
                    self._subfolders.add(path.parent)

    def is_unchanged(self, place: str) -> bool:
        """Whether the file is a result, exactly as we wrote it."""
        if place not in self._checksums:
            return False
        return hashlib.sha256(self._readers[place]()).hexdigest() in self._checksums[place]

    def lies_among_results(self, place: str) -> bool:
        """Whether the file has the name of a run's result, or lies in a subfolder of results or of kept files."""
        path = PurePosixPath(place)
        return place in self._of_runs or path.parent in self._subfolders or KEPT in path.parent.parts
