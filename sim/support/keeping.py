"""Tell a file that we wrote, and that nobody has changed since, from any other. Only the first kind may be replaced."""

import hashlib
from itertools import count
from pathlib import Path

KEPT, CHECKSUMS = "kept-files", ".ttt-checksums"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def new_folder_of_kept_files(parent: Path) -> Path:
    return next(folder for number in count(1) if not (folder := parent / KEPT / str(number)).exists())


def put_in_place(new: Path, path: Path) -> None:
    """Move `new` to `path`. A file there that is not known to be ours and unchanged is moved aside first."""
    record, written = path.parent / CHECKSUMS / path.name, checksum(new)
    known = (written, record.read_text() if record.is_file() else None)
    if path.exists() and path.stat().st_size and checksum(path) not in known:
        kept = new_folder_of_kept_files(path.parent)
        kept.mkdir(parents=True)
        path.replace(kept / path.name)
        print(f"The earlier {path} may hold work of yours, and is now {kept / path.name}.")
    record.parent.mkdir(exist_ok=True)
    new.replace(path)
    record.write_text(written)
