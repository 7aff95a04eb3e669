"""Folders of results: complete or untouched, and never a mix of two runs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.report.paths import require_folder, require_not_input
from sim.support.errors import first_few
from sim.support.keeping import PRIVATE, Changes, prepare_set
from sim.support.listings import LISTINGS_OF_RUNS, is_file_inside, kind_of_run, listing_of_run, read_listing
from sim.support.recorded import column_names, require_same_columns
from sim.support.scratch import scratch_in, undo_killed_runs
from sim.support.write_failures import blaming


def kinds_of_run_in(out: Path) -> list[str]:
    """The kinds of run, as they were given to `output_folder`, that still have a file in `out`."""
    kinds = []
    with blaming(out):
        undo_killed_runs(out)  # or a run whose files a killed run had moved away would be overlooked
        for listing in sorted(out.glob(LISTINGS_OF_RUNS)):
            results = [name for name in read_listing(listing) if not name.endswith(PRIVATE)]
            if any(is_file_inside(out, name) for name in results):
                kinds.append(kind_of_run(listing))
    return kinds


@contextmanager
def output_folder(out: Path, kind: str, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Give a scratch folder whose files move to `out` once all are written: all of them, or none.

    They replace all that the same `kind` of run wrote there before. Any other file, and any that was changed since, is
    kept: in its place, or in a folder of kept files if a new file needs that place. If one of the `inputs` is in the
    way, or a table that may hold recorded data, the run is refused.
    """
    require_folder(out)
    inputs = list(inputs)
    listing = listing_of_run(kind)
    changes = Changes()
    with scratch_in(out) as scratch:
        yield scratch.new

        prepare_set(scratch, scratch.new_files(), listing, changes)
        earlier = read_listing(out / listing)
        for name in changes.leaving:
            require_not_input(out / name, inputs)
            if name.endswith(".csv") and name not in earlier:
                require_same_columns(out / name, column_names(scratch.new / name))
        scratch.move_in(changes.leaving, changes.kept)
    if changes.staying:
        names = first_few(changes.staying, 10)
        print(f"These files of an earlier run were changed since, and stay in {out}: {names}.")
