"""Move new files into a folder: all of them, or none.

The files are first written to a hidden scratch folder inside that folder, which holds::

    new/          the new files, until they move into place
    old/          the files that have made way for them
    moving.json   the journal: a listing of the new files, which exists only while their move can be undone
    running       a lock, which the system releases even if the run is killed

A run that fails undoes its own moves. The moves of a run that was killed are undone by the next run that writes into
the same folder. keeping.py decides which files have to make way.
"""

import os
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from sim.support.errors import InputError, first_few
from sim.support.listings import checksum, is_file_inside, read_listing, write_listing
from sim.support.write_failures import SCRATCH_PREFIX, blaming

KEPT = "kept-files"
_SPARE_BYTES = 65_536
_SECONDS_TO_START = 60


class Scratch:
    """The scratch folder of one run. Files are named by their place within `folder`, as in ``figures/moves.png``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        self.new = path / "new"
        self.old = path / "old"
        self.journal = path / "moving.json"
        self.lock = FileLock(path / "running")
        self._checksums: dict[str, str] = {}
        self._made_folders: list[Path] = []
        self._kept: list[str] = []
        self._kept_in = ""

    def new_files(self) -> list[str]:
        return _files_in(self.new)

    def checksum_of_new(self, name: str) -> str:
        if name not in self._checksums:  # a log can be too large to read twice
            self._checksums[name] = checksum(self.new / name)
        return self._checksums[name]

    def move_in(self, leaving: Sequence[str] = (), kept: Sequence[str] = ()) -> None:
        """Take the files `leaving` out of the folder, and put every new file in its place.

        Those of the leaving files that are also in `kept` end up in a folder of kept files. The others are deleted,
        but only when the whole run has succeeded.
        """
        self.require_room()
        if kept:
            self._copy_to_keep(kept)
        arriving = self.new_files()
        journal = {}
        for name in arriving:
            if not (self.new / name).is_symlink():
                journal[name] = self.checksum_of_new(name)
        write_listing(journal, self.journal)

        for name in leaving:
            _move(self.folder / name, self.old / name)
        for name in arriving:
            self.make_folder((self.folder / name).parent)
            _move(self.new / name, self.folder / name)

    def _copy_to_keep(self, names: Sequence[str]) -> None:
        """The copies count as new files, so they too arrive only if all others do."""
        self._kept = list(names)
        self._kept_in = _next_folder_of_kept_files(self.folder)
        for name in names:
            copy = self.new / self._kept_in / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.folder / name, copy, follow_symlinks=False)

    def require_room(self) -> None:
        """Raise the system's own error if the largest new file could not have been any longer.

        On a full disk, pyreadstat and Pillow can leave a cut file in silence, or raise an error that names no cause.
        """
        paths = []
        for name in self.new_files():
            if not (self.new / name).is_symlink() and os.access(self.new / name, os.W_OK):
                paths.append(self.new / name)
        if not paths:
            return
        largest = max(paths, key=os.path.getsize)
        size = os.path.getsize(largest)
        with largest.open("ab") as file:
            file.write(bytes(_SPARE_BYTES))
        os.truncate(largest, size)

    def make_folder(self, folder: Path) -> None:
        """Make `folder` and those above it, and remember which were new, so that a run that fails leaves none."""
        for path in [*reversed(folder.parents), folder]:
            if not path.exists():
                path.mkdir(exist_ok=True)
                self._made_folders.append(path)

    def confirm(self) -> None:
        """Make the move final."""
        self.journal.unlink(missing_ok=True)
        self._made_folders.clear()
        if self._kept:
            _tell_of_kept_files(self.folder / self._kept_in, self._kept)

    def undo(self) -> None:
        """Bring back what the folder held before a move that was not confirmed. It is safe to do this twice."""
        if not self.journal.exists():
            return
        for name, written in read_listing(self.journal).items():
            has_arrived = not (self.new / name).exists() and is_file_inside(self.folder, name)
            if has_arrived and checksum(self.folder / name) == written:
                _move(self.folder / name, self.new / name)

        # After a run was killed, the user may have worked on its files for days.
        returning = _files_in(self.old)
        in_the_way = [name for name in returning if os.path.lexists(self.folder / name)]
        if in_the_way:
            kept_in = self.folder / _next_folder_of_kept_files(self.folder)
            for name in in_the_way:
                _move(self.folder / name, kept_in / name)
            _tell_of_kept_files(kept_in, in_the_way)

        for name in returning:
            _move(self.old / name, self.folder / name)
        self.journal.unlink()

    def remove(self) -> None:
        """Delete the scratch folder, unless it holds files that have yet to be brought back."""
        if os.path.exists(self.journal):
            return
        shutil.rmtree(self.path, ignore_errors=True)
        for folder in reversed(self._made_folders):
            with suppress(OSError):  # another run has put something there
                folder.rmdir()


@contextmanager
def scratch_in(folder: Path, blamed: Path | None = None) -> Iterator[Scratch]:
    """Give a scratch folder. Write files to its `new`, and then call its `move_in`.

    If the ``with`` block ends in an error, `folder` is left as it was. A write that fails becomes an InputError, which
    names the file at fault, or else `blamed` or the folder.
    """
    # Not `tempfile.mkdtemp`: on Windows, files from such a folder stay readable by their owner alone.
    scratch = Scratch(folder / f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:8]}")
    with blaming(blamed or folder), ExitStack() as at_the_end:
        undo_killed_runs(folder)
        # These steps are taken back in the opposite order: undo, release the lock, remove the scratch folder.
        at_the_end.callback(scratch.remove)
        scratch.make_folder(scratch.path)
        at_the_end.enter_context(scratch.lock)
        scratch.new.mkdir()
        at_the_end.callback(scratch.undo)
        try:
            yield scratch
        except (InputError, OSError):
            raise
        except Exception:
            scratch.require_room()  # a full disk may be what lies behind a library's own error
            raise
        scratch.confirm()


def undo_killed_runs(folder: Path) -> None:
    for path in folder.glob(f"{SCRATCH_PREFIX}*"):
        scratch = Scratch(path)
        try:
            if path.is_symlink() or not path.is_dir() or _may_be_starting(scratch):
                continue
            scratch.lock.acquire(timeout=0)
        except OSError:  # the run is still going on, or it is another user's
            continue
        try:
            scratch.undo()
        finally:
            scratch.lock.release()
        scratch.remove()


def _may_be_starting(scratch: Scratch) -> bool:
    """A run makes its scratch folder, then takes the lock, and only then makes `new`."""
    return not scratch.new.exists() and time.time() - scratch.path.stat().st_mtime < _SECONDS_TO_START


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _next_folder_of_kept_files(folder: Path) -> str:
    number = 1
    while (folder / KEPT / str(number)).exists():
        number += 1
    return f"{KEPT}/{number}"


def _tell_of_kept_files(kept_in: Path, names: Sequence[str]) -> None:
    print(f"These files may hold work of yours, and are now in {kept_in}: {first_few(names, 10)}.")
