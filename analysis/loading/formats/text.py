"""A file's bytes as UTF-8. They stay in Arrow's memory, into which a large file is read several times as fast."""

import codecs
from typing import NamedTuple

import pyarrow as pa

from sim.support.text import decode

_PIECE = 1 << 16  # small enough to stay in the processor's cache


class Text(NamedTuple):
    utf8: pa.Buffer  # its lines may end in any one way
    encoding: str  # of the file
    has_quotes: bool
    has_short_lines: bool = False  # none is longer than two pieces; False where that was not looked at

    @classmethod
    def of(cls, text: str, encoding: str) -> "Text":
        return cls(pa.py_buffer(text.encode()), encoding, '"' in text)

    def head(self, size: int) -> bytes:
        return self.utf8[:size].to_pybytes()


def as_utf8(data: pa.Buffer, name: str) -> Text:
    """Plain text is not copied."""
    body = data[len(codecs.BOM_UTF8) :] if data[:3].to_pybytes() == codecs.BOM_UTF8 else data
    has_quotes, has_short_lines = False, True
    for start in range(0, len(body), _PIECE):
        piece = body[start : start + _PIECE + 1].to_pybytes()
        if not piece.isascii() or b"\0" in piece or b"\x1a" in piece or (b"\r" in piece and b"\r\r" in piece):
            return Text.of(*decode(data.to_pybytes(), name))
        has_quotes = has_quotes or b'"' in piece
        has_short_lines = has_short_lines and (b"\n" in piece or len(piece) < _PIECE)
    return Text(body, "utf-8", has_quotes, has_short_lines)
