"""Read files as text, whichever program saved them."""

from pathlib import Path

from bs4 import UnicodeDammit

from sim.support.errors import InputError

UTF_8 = "utf-8"


def require_file(path: Path, limit: int) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a file. Give the path of a file.")
        with path.open("rb") as file:
            size = file.seek(0, 2)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if size > limit:
        raise InputError(
            f"{path}: the file has {size:,} bytes, over the limit of {limit:,}. "
            "Check that it is the right file, or split it."
        )


def read_bytes(path: Path, limit: int) -> bytes:
    require_file(path, limit)
    return path.read_bytes()


def decode(data: bytes, name: str, encoding: str | None = None, mend: str = "") -> tuple[str, str]:
    """Return the text, with ``\\n`` for every line end, and the name of its encoding."""
    if not data:
        return "", UTF_8
    expected = [encoding] if encoding else [UTF_8, "windows-1252"]
    read = UnicodeDammit(data, user_encodings=expected)
    text, used = read.unicode_markup or "", read.original_encoding or UTF_8
    is_sure = used in (read.detector.sniffed_encoding, *map(str.lower, expected))
    if not is_sure or read.contains_replacement_characters or "\0" in text:
        raise InputError(
            f"{name}: this is not text in {' or '.join(expected)}. If it is not damaged, save it again as UTF-8{mend}."
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a").replace("\ufeff", ""), used
