"""Tell the user why a file could not be written, and what to do about it."""

import errno
from pathlib import Path

from sim.support.errors import InputError

# A full disk, a full share of a network drive, and a limit on the size of one file.
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cannot_write(path: Path, error: OSError) -> InputError:
    """The error that the user sees when the system has refused to write `path`."""
    if error.errno in _NO_SPACE:
        mend = "Free some space on that disk, and try again."
    elif isinstance(error, PermissionError):
        # Windows gives this error for a file that a program has open, and also for one that is read-only.
        mend = "If it is open in Excel or another program, close it and try again. Otherwise choose another place."
    else:
        mend = "Choose another place."
    return InputError(f"{path}: cannot be written ({error.strerror or error}). {mend}")
