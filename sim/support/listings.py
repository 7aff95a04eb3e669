"""The hidden listings in which we remember the files that we wrote.

A listing is a JSON object that gives the checksum of each file, by the file's name within a folder. A file that still
has its listed checksum is ours, and nobody has changed it.

The results of one kind of run share a listing, such as ``.ttt-analyze-files``. A file that the user names, as in
``--out log.csv``, has a listing to itself, so that several commands can write into one folder at the same time.
"""

import hashlib
import json
from pathlib import Path
from typing import Literal

# What a single file holds. When a folder is read as logs, our own results in it are passed over.
Content = Literal["logs", "results"]
LISTINGS_OF_RUNS = ".ttt-*-files"


def listing_of_run(kind: str) -> str:
    return LISTINGS_OF_RUNS.replace("*", kind)


def kind_of_run(listing: Path) -> str:
    return listing.name.removeprefix(".ttt-").removesuffix("-files")


def listing_of_file(name: str, content: Content) -> str:
    return f".ttt-checksums/{content}/{name}"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_listing(text: bytes) -> dict[str, str]:
    """A damaged listing lists nothing. That is safe, because a file that is not listed is never deleted."""
    try:
        listed = json.loads(text)
    except ValueError:
        return {}
    return listed if isinstance(listed, dict) else {}


def read_listing(path: Path) -> dict[str, str]:
    return parse_listing(path.read_bytes()) if path.is_file() else {}


def write_listing(checksums: dict[str, str], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(checksums))


def is_file_inside(folder: Path, name: str) -> bool:
    """A folder may have come from someone else, so a name in its listing must not lead us out of it."""
    path = folder / name
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())
