"""Read files as text, whichever program saved them."""

import codecs
from pathlib import Path

from sim.support.errors import InputError

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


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


def decode(data: bytes, name: str) -> tuple[str, str]:
    """Return the text, with ``\\n`` for every line end, and the name of its encoding."""
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    head = data[:2000]
    if encoding is None and head.count(0) > len(head) // 4:
        encoding = "utf-16-be" if head[0::2].count(0) > head[1::2].count(0) else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Valid UTF-8 beside invalid bytes is damage; read as Windows-1252, it would garble labels.
        if encoding or not data.decode("utf-8", "ignore").isascii():
            raise _damaged(name, data, error.start) from None
        encoding = "windows-1252"
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as second:
            raise _damaged(name, data, second.start) from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.removesuffix("\x1a").replace("\ufeff", "")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(f"{name}, line {line}: a zero byte. The file is damaged or is not text. Export it again.")
    return text, (encoding or "utf-8")


def _damaged(name: str, data: bytes, at: int) -> InputError:
    line = data.count(b"\n", 0, at) + 1
    return InputError(
        f"{name}, line {line}: the bytes {data[at : at + 4]!r} fit no encoding that the rest of the file "
        "fits. The file is damaged, mixes encodings or is not text. Save it again as UTF-8."
    )
