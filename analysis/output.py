"""Folders of results: complete or untouched, and never a mix of two runs."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sim.errors import InputError


def require_folder(out: Path) -> None:
    """Fail before the work, not after it."""
    nearest = next(path for path in [out, *out.absolute().parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"{out}: cannot be a folder of results, because {nearest} is a file or is read-only. Choose another."
        )


def require_not_input(target: Path, inputs: Iterable[str | Path]) -> None:
    if target.exists() and any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: this is an input, and would be overwritten. Write somewhere else.")


@contextmanager
def output_folder(out: Path, command: str, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move to `out` once all are written.

    Files that the same `command` wrote there before, and did not write now, are removed: an old report
    beside new tables would mislead. Nothing else in `out` is touched.
    """
    require_folder(out)
    listing, inputs = out / f".ttt-{command}-files", list(inputs)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out) as scratch:
            yield Path(scratch)
            names = sorted(path.relative_to(scratch).as_posix() for path in Path(scratch).rglob("*") if path.is_file())
            stale = [out / name for name in _listed(listing) if name not in names]
            for target in [*stale, *(out / name for name in names)]:
                require_not_input(target, inputs)
            for name in names:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(scratch) / name).replace(out / name)
            for path in stale:
                if path.is_file() and path.resolve().is_relative_to(out.resolve()):
                    path.unlink()
            listing.write_text(json.dumps(names))
    except OSError as error:
        raise InputError(
            f"{error.filename2 or error.filename or out}: cannot be written ({error.strerror}). "
            "Close any program that has it open, or choose another folder."
        ) from None


def _listed(listing: Path) -> list[str]:
    try:
        return [str(name) for name in json.loads(listing.read_text())]
    except (OSError, ValueError, TypeError):
        return []
