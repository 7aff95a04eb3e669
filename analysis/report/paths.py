"""Checks on where results are to go, made before any work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from sim.support.errors import InputError


def require_folder(out: Path) -> None:
    nearest = next(path for path in [out, *out.absolute().parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"{out}: cannot be a folder of results, because {nearest} is a file or is read-only. Choose another."
        )


def require_not_input(target: Path, inputs: Iterable[str | Path]) -> None:
    if target.exists() and any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: this is an input, and would be overwritten. Write somewhere else.")
