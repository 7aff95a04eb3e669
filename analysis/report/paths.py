"""Checks on where results are to go, made before any work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from sim.support.errors import InputError


def require_folder(out: Path) -> None:
    """Refuse `out` unless it is a folder that we may write to, or can be made one."""
    for nearest in [out, *out.absolute().parents]:
        if os.path.exists(nearest):
            break
    if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK):
        raise InputError(
            f"{out}: cannot be a folder of results, because {nearest} is a file or is read-only. Choose another."
        )


def require_not_input(target: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse `target` if it is one of the `inputs`, even under another name."""
    if not os.path.exists(target):
        return
    for path in inputs:
        if os.path.exists(path) and target.samefile(path):
            raise InputError(f"{target}: this is an input, and would be overwritten. Write somewhere else.")
