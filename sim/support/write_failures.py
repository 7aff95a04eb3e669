"""Tell the user why a file could not be written, and what to do about it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sim.support.errors import InputError

SCRATCH_PREFIX = ".partial-"  # of the hidden folders in which files are made
# A full disk, a full share of a network drive, and a limit on the size of one file.
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cannot_write(path: Path, error: OSError) -> InputError:
    """The error that the user sees when the system has refused to write `path`."""
    if error.errno in NO_SPACE:
        mend = "Free some space on that disk, and try again."
    elif isinstance(error, PermissionError):
        # Windows gives this error for a file that a program has open, and also for one that is read-only.
        mend = "If it is open in Excel or another program, close it and try again. Otherwise choose another place."
    else:
        mend = "Choose another place."
    return InputError(f"{path}: cannot be written ({error.strerror or error}). {mend}")


@contextmanager
def blaming(place: Path) -> Iterator[None]:
    """Turn the system's errors into ours. They name `place`, unless the system tells us which file is at fault."""
    try:
        yield
    except OSError as error:
        raise cannot_write(_file_at_fault(error) or place, error) from None


def _file_at_fault(error: OSError) -> Path | None:
    if error.errno in NO_SPACE:  # a copy that fails for lack of space names its source
        return None
    for name in (error.filename, error.filename2):
        if name and SCRATCH_PREFIX not in str(name):  # a scratch folder means nothing to the user
            return Path(str(name))
    return None
