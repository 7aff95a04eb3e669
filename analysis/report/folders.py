"""Folders of results: complete or untouched, and never a mix of two runs."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from analysis.report.paths import require_folder, require_not_input
from sim.support.errors import InputError
from sim.support.recorded import column_names, require_same_columns

_SCRATCH, _JOURNAL = ".partial-", "moving.json"


@contextmanager
def output_folder(out: Path, command: str, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move to `out` once all are written: all of them, or none.

    Files that the same `command` wrote there before, and did not write now, are removed: an old report
    beside new tables would mislead. Nothing else in `out` is touched.
    """
    require_folder(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        _clear_terminated_runs(out)
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=out))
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
    written = {path.relative_to(new).as_posix(): _digest(path) for path in sorted(new.rglob("*")) if path.is_file()}
    # A table that someone has changed since is theirs.
    ours = {name for name, digest in earlier.items() if _is_unchanged(out, name, digest)}
    stale = sorted(ours - set(written))
    for name in [*stale, *written]:
        require_not_input(out / name, inputs)
        if (out / name).is_dir():
            raise InputError(f"{out / name}: a folder is in the way of this file. Move it, or choose another folder.")
        if name.endswith(".csv") and name not in ours:
            require_same_columns(out / name, column_names(new / name))
    (new / listing).write_text(json.dumps(written))

    # The journal lets `_discard` undo a move that fails or is cut short, in this run or the next.
    (scratch / _JOURNAL).write_text(json.dumps([*written, listing]))
    for name in [*stale, *written, listing]:
        if os.path.lexists(out / name):
            _move(out / name, scratch / "old" / name)
    for name in [*written, listing]:
        _move(new / name, out / name)
    (scratch / _JOURNAL).unlink()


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


def _is_unchanged(out: Path, name: str, digest: str | None) -> bool:
    return _is_inside(out, name) and digest in (None, _digest(out / name))


def _digest(path: Path) -> str | None:
    """Only a table can be mistaken for data, so only tables are watched for changes."""
    if path.suffix != ".csv":
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listed(listing: Path) -> dict[str, str | None]:
    """File names with their digests. A plain list of names has none."""
    try:
        names = json.loads(listing.read_text())
        return names if isinstance(names, dict) else dict.fromkeys(map(str, names))
    except (OSError, ValueError, TypeError):
        return {}
