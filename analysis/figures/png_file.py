"""Write a figure as a PNG file whose rows are not filtered.

Pillow, through which matplotlib writes, tries several filters on every row and cannot be told not to. For line art
that takes three times as long, and gives no smaller file. The format: https://www.w3.org/TR/png-3/
"""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGBA, _NO_FILTER, _PER_METRE = 8, 6, b"\0", 1


def save_png(figure: Figure, path: Path, dpi: int) -> None:
    canvas = FigureCanvasAgg(figure)
    figure.savefig(os.devnull, format="rgba", dpi=dpi)  # unlike `canvas.draw`, it obeys the user's savefig settings
    pixels = np.asarray(canvas.buffer_rgba())
    (height, width, _), per_metre = pixels.shape, round(dpi / 0.0254)
    packer = zlib.compressobj(3)
    rows = b"".join(packer.compress(_NO_FILTER + row.tobytes()) for row in pixels)
    chunks = {
        b"IHDR": struct.pack(">IIBBxxx", width, height, _BITS, _RGBA),
        b"pHYs": struct.pack(">IIB", per_metre, per_metre, _PER_METRE),
        b"IDAT": rows + packer.flush(),
        b"IEND": b"",
    }
    path.write_bytes(_SIGNATURE + b"".join(_chunk(*entry) for entry in chunks.items()))


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
