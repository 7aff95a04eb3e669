"""Folders of results: complete or untouched, and never a mix of two runs."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from analysis.report.paths import require_folder, require_not_input
from sim.support.errors import InputError, first_few
from sim.support.keeping import checksum, new_folder_of_kept_files
from sim.support.recorded import column_names, require_same_columns

PRIVATE = "keep-private.csv"  # the ending of a key to neutral labels
_SCRATCH, _JOURNAL = ".partial-", "moving.json"


def kinds_of_run_in(out: Path) -> list[str]:
    """The kinds of run, as they were given to `output_folder`, that still have a file in `out`."""
    kinds = []
    for listing in sorted(out.glob(".ttt-*-files")):
        if any(_is_inside(out, name) and not name.endswith(PRIVATE) for name in _listed(listing)):
            kinds.append(listing.name.removeprefix(".ttt-").removesuffix("-files"))
    return kinds


@contextmanager
def output_folder(out: Path, command: str, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move to `out` once all are written: all of them, or none.

    Files that the same `command` wrote there before, and did not write now, are removed: an old report beside new
    tables would mislead. Any other file, and any that was changed since, is kept: in its place, or if a new file
    needs that place, in a folder of kept files.
    """
    require_folder(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        _clear_terminated_runs(out)
        # On Windows, files from a folder of `mkdtemp` would stay readable by their owner alone.
        (scratch := out / f"{_SCRATCH}{uuid.uuid4().hex[:8]}").mkdir()
        try:
            with FileLock(scratch / "running"):
                (scratch / "new").mkdir()
                yield scratch / "new"
                _put_in_place(scratch, out, f".ttt-{command}-files", list(inputs))
        finally:
            _discard(scratch, out)
    except OSError as error:
        paths = [path for path in (error.filename, error.filename2) if path and _SCRATCH not in str(path)]
        raise InputError(
            f"{paths[0] if paths else out}: cannot be written ({error.strerror}). "
            "Close any program that has it open, or choose another folder."
        ) from None


def _put_in_place(scratch: Path, out: Path, listing: str, inputs: list[str | Path]) -> None:
    new, earlier = scratch / "new", _listed(out / listing)
    written = {path.relative_to(new).as_posix(): checksum(path) for path in sorted(new.rglob("*")) if path.is_file()}
    found = {name: checksum(out / name) for name in {*earlier, *written} if _is_inside(out, name)}
    # An earlier key may belong to results that have been published.
    removable = {name for name in found if found[name] == earlier.get(name) and not name.endswith(PRIVATE)}
    removable |= {name for name in found if found[name] == written.get(name)}
    unneeded = [name for name in earlier if name in found and name not in written and not name.endswith(PRIVATE)]
    changed = [name for name in unneeded if name not in removable and earlier[name]]
    leaving = [name for name in [*unneeded, *written] if name not in changed and os.path.lexists(out / name)]
    for name in leaving:
        require_not_input(out / name, inputs)
        if (out / name).is_dir():
            raise InputError(f"{out / name}: a folder is in the way of this file. Move it, or choose another folder.")
        if name.endswith(".csv") and name not in earlier:
            require_same_columns(out / name, column_names(new / name))
    (new / listing).write_text(json.dumps(written))

    # The journal lets `_discard` undo a move that fails or is cut short, in this run or the next.
    (scratch / _JOURNAL).write_text(json.dumps([*written, listing]))
    for name in [*leaving, *([listing] if os.path.lexists(out / listing) else [])]:
        _move(out / name, scratch / "old" / name)
    for name in [*written, listing]:
        _move(new / name, out / name)
    kept, folder = [name for name in leaving if name not in removable], new_folder_of_kept_files(out)
    for name in kept:  # copied, so that the journal can still bring each one back
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(scratch / "old" / name, folder / name, follow_symlinks=False)
    (scratch / _JOURNAL).unlink()
    if kept:
        print(f"These files may hold work of yours, and are now in {folder}: {first_few(kept, 10)}.")
    if changed:
        print(f"These files of an earlier run were changed since, and stay in {out}: {first_few(changed, 10)}.")


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _discard(scratch: Path, out: Path) -> None:
    """Remove a scratch folder. If its run was moving files when it ended, bring the run before it back first."""
    if (scratch / _JOURNAL).exists():
        for name in _listed(scratch / _JOURNAL):
            if not (scratch / "new" / name).exists() and _is_inside(out, name):
                _move(out / name, scratch / "new" / name)
        for path in list((scratch / "old").rglob("*")):
            if not path.is_dir():
                _move(path, out / path.relative_to(scratch / "old"))
    shutil.rmtree(scratch, ignore_errors=True)


def _clear_terminated_runs(out: Path) -> None:
    for scratch in out.glob(f"{_SCRATCH}*"):
        if scratch.is_dir() and not scratch.is_symlink():
            try:
                with FileLock(scratch / "running", timeout=0):
                    pass
            except Timeout:  # another run is still writing there
                continue
            _discard(scratch, out)


def _is_inside(out: Path, name: str) -> bool:
    return (out / name).is_file() and (out / name).resolve().is_relative_to(out.resolve())


def _listed(listing: Path) -> dict[str, str | None]:
    """File names with their checksums, where those are known."""
    try:
        names = json.loads(listing.read_text())
        return names if isinstance(names, dict) else dict.fromkeys(map(str, names))
    except (OSError, ValueError, TypeError):
        return {}
