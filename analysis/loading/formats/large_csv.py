"""A quick way through large, tidy CSV files. Any doubt leaves the file to the careful reader."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis.loading.cells import categories
from analysis.loading.formats.delimited import describe_format, split_line
from analysis.loading.formats.sheet import SURELY_A_HEADER, IsKnown, Sheet, column_names, known_names
from analysis.loading.messages import Outcome

FROM_BYTES = 200_000
_HEAD_BYTES, _SAMPLE = 1 << 16, 1000


def _differs_from_above(cells: pa.ChunkedArray) -> np.ndarray:
    return np.append(True, pc.not_equal(cells[1:], cells[:-1]).to_numpy())


def _encoded(cells: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Codes and distinct values. Only the latter need checking for valid UTF-8."""
    starts = None
    if _differs_from_above(cells[:_SAMPLE]).mean() < 1 / 3:  # comparing with the row above is cheaper than hashing
        starts = _differs_from_above(cells)
    chunks = (cells if starts is None else cells.filter(starts)).dictionary_encode().chunks  # they share one dictionary
    labels = chunks[-1].dictionary
    labels.validate(full=True)
    kind = np.min_scalar_type(-len(labels) - 2)
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=kind, casting="same_kind")
    codes = codes if starts is None else np.repeat(codes, np.diff(np.flatnonzero(starts), append=len(cells)))
    return codes, pd.Index(pd.array(labels, dtype="str"))


def read_large_csv(path: Path, is_known: IsKnown) -> Sheet | None:
    """For UTF-8 with the header on line 1 and one full row on each further line; otherwise None."""
    try:
        if path.stat().st_size < FROM_BYTES:
            return None
        with path.open("rb") as file:
            first = file.readline(_HEAD_BYTES).decode("utf-8-sig")
        header = first.removesuffix("\n").removesuffix("\r")
        if not first.endswith("\n") or not header.replace("\t", "").isprintable() or header.lstrip()[:1] in "[{":
            return None
        separator = max(",;\t", key=header.count)
        names = column_names(split_line(header, separator), str(path))
        if known_names(names, is_known) < SURELY_A_HEADER:
            return None
        with pa.OSFile(str(path)) as source:
            table = pyarrow.csv.read_csv(
                source,
                pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=1 << 20),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
            )
        if table.num_rows < 2:
            return None
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            encoded = list(threads.map(_encoded, table.columns))
    except (pa.ArrowException, UnicodeDecodeError, OSError):
        return None
    index, columns = pd.RangeIndex(table.num_rows), {}
    for name, (codes, labels) in zip(names, encoded):
        if labels.str.contains('^ +"|[\r\n\0\x1a\ufeff]').any():  # Arrow and the careful reader differ on these
            return None
        columns[name] = categories(codes, labels.where(labels != ""), index)
    frame, lines = pd.DataFrame(columns, copy=False), np.arange(2, table.num_rows + 2)
    format = describe_format(separator, "utf-8")
    sheet = Sheet(str(path), format, frame, lines, header_line=1, escaped=True, skipped={Outcome.HEADER: [1]})
    sheet.texts = {name: pd.array(cells, dtype="str") for name, cells in zip(names, table.columns)}
    return sheet
