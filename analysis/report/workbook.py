"""Open an Excel workbook for writing, so that a full disk gives a clear message."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sim.support.write_failures import cannot_write


class _Buffer(io.BytesIO):
    def close(self) -> None:
        """Stay open. After a failure XlsxWriter abandons its zip file, which writes here whenever Python clears it."""


@contextmanager
def new_workbook(path: Path) -> Iterator[xlsxwriter.Workbook]:
    """Give a workbook that takes its rows from top to bottom, and write it to `path` once it is complete."""
    packed = _Buffer()
    # XlsxWriter holds the sheets among the system's temporary files, which may be on another disk than `path`.
    temporary = path.parent
    try:
        temporary = Path(tempfile.gettempdir())
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": folder}) as book,
        ):
            yield book
    except FileCreateError as error:
        raise cannot_write(temporary, error.args[0]) from None
    except OSError as error:
        raise cannot_write(temporary, error) from None
    path.write_bytes(packed.getvalue())
