"""Replace a set of files, and keep every file that may hold the user's work.

We delete a file only if its listing shows that we wrote it, and that nobody has changed it since. Any other file stays
where it is, or moves to a folder of kept files if a new file needs its place. A single file is a set of one.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sim.support.errors import InputError
from sim.support.listings import Content, checksum, is_file_inside, listing_of_file, read_listing, write_listing
from sim.support.scratch import Scratch, scratch_in
from sim.support.write_failures import blaming

# The ending of a key to neutral labels. We never delete a key, because its results may have been published.
PRIVATE = "keep-private.csv"


@dataclass
class Changes:
    """What becomes of the files that are in a folder now, when new ones arrive."""

    leaving: list[str] = field(default_factory=list)  # a new file needs their place, or they are out of date
    kept: list[str] = field(default_factory=list)  # those of the leaving files that may hold the user's work
    staying: list[str] = field(default_factory=list)  # out of date, but the user has changed them


def prepare_set(scratch: Scratch, names: list[str], listing: str, changes: Changes) -> None:
    """Write the listing of the new files `names`, and add to `changes` what becomes of the set that they replace."""
    folder = scratch.folder
    earlier = read_listing(folder / listing)
    listed = {name: scratch.checksum_of_new(name) for name in names}

    for name in names:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name}: a folder is in the way of this file. Move it, or choose another place.")
        if os.path.lexists(folder / name):
            changes.leaving.append(name)
            if _may_hold_work(folder, name, earlier.get(name), listed[name]):
                changes.kept.append(name)

    # An old report beside new tables would mislead, so the rest of the earlier set goes too. What has to stay remains
    # in the listing, so that it is never taken for a log.
    for name, earlier_checksum in earlier.items():
        if name in listed or not is_file_inside(folder, name):
            continue
        if name.endswith(PRIVATE):
            listed[name] = earlier_checksum
        elif checksum(folder / name) == earlier_checksum:
            changes.leaving.append(name)
        else:
            listed[name] = earlier_checksum
            changes.staying.append(name)

    write_listing(listed, scratch.new / listing)
    if (folder / listing).is_file():
        changes.leaving.append(listing)


def _may_hold_work(folder: Path, name: str, earlier_checksum: str | None, new_checksum: str) -> bool:
    """Whether anything would be lost if the new file simply took the place of this one."""
    if not is_file_inside(folder, name):  # a link to another place
        return True
    found = checksum(folder / name)
    if found == new_checksum or (folder / name).stat().st_size == 0:
        return False
    return found != earlier_checksum or name.endswith(PRIVATE)


@contextmanager
def replacing_files(contents: Mapping[Path, Content]) -> Iterator[dict[Path, Path]]:
    """Replace the files that the user has named, which may lie in different folders: all of them, or none.

    This gives, for each path, the place at which to write its new file.
    """
    with ExitStack() as stack:
        scratches: dict[Path, Scratch] = {}  # one in each folder, since a file can only be renamed within its disk
        new_files = {}
        for path in contents:
            _require_file_name(path)
            folder = path.parent.resolve()
            if folder not in scratches:
                scratches[folder] = stack.enter_context(scratch_in(path.parent, blamed=path))
            new_files[path] = scratches[folder].new / path.name

        yield new_files

        changes = {folder: Changes() for folder in scratches}
        for path, content in contents.items():
            folder = path.parent.resolve()
            with blaming(path):
                prepare_set(scratches[folder], [path.name], listing_of_file(path.name, content), changes[folder])
        for folder, scratch in scratches.items():
            with blaming(scratch.folder):
                scratch.move_in(changes[folder].leaving, changes[folder].kept)


def _require_file_name(path: Path) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path}: this is not a file. Give the name of a file to write.")
