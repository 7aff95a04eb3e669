"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from analysis.loading import limits
from analysis.loading.cells import cell_text
from analysis.loading.formats.delimited import read_delimited, unwrapped
from analysis.loading.formats.grid import Grid, IsKnown, Record, is_blank
from analysis.loading.formats.sheet import require_size
from analysis.loading.formats.workbook_details import NO_VALUE, Details, column_number, is_ods, sheet_details
from analysis.loading.messages import Notice
from sim.support.errors import InputError

_CELL_COLUMN = re.compile(rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,4})\d""")
_CELL_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,4}(\d{1,12})["']""")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in the reader's Rust code is not an Exception
        raise InputError(
            f"{name}: cannot be opened as a workbook ({error}). If it is damaged or has a password, "
            "save it again as .xlsx or CSV."
        ) from None


def _check_size(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > limits.UNPACKED_WORKBOOK_BYTES:
            raise InputError(
                f"{name}: the workbook unpacks to {size:,} bytes, over the limit of "
                f"{limits.UNPACKED_WORKBOOK_BYTES:,}. Save it as CSV."
            )
        for part in archive.infolist():
            content = archive.read(part)  # fails if the part is larger than it says
            if "worksheets/" not in part.filename:
                continue
            # The reader allocates the whole rectangle, so one stray cell far away would exhaust memory.
            rows = max(map(int, set(_CELL_ROW.findall(content))), default=0)
            columns = max(map(column_number, set(_CELL_COLUMN.findall(content))), default=0)
            if rows * columns > limits.CELLS_IN_A_SHEET:
                raise InputError(
                    f"{name}: a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
                    f"{limits.CELLS_IN_A_SHEET:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _text(cell: object) -> str:
    return (cell.value or NO_VALUE) if isinstance(cell, CellError) else cell_text(cell)


def _sheets(data: bytes) -> Iterator[tuple[str, bool, list[list[str]], Details]]:
    book, details = CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet_details(data)
    knows_merges = not is_ods(data)
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=knows_merges)
        found = details.get(about.name, Details())
        if knows_merges:
            found.merged = sheet.merged_cell_ranges
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        yield about.name, about.visible != SheetVisibleEnum.Visible, rows, found


def _fill_in(rows: list[list[str]], details: Details, name: str) -> None:
    """Show the errors that the reader left blank, and give each row of a merged cell its value."""
    for (row, column), shown in details.errors.items():
        require_size(name, row + 1, column + 1)
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = shown
    for (top, left), (bottom, _) in details.merged:
        for cells in rows[top + 1 : bottom + 1]:
            cells[left : left + 1] = rows[top][left : left + 1]


def _numbered(rows: list[list[str]]) -> Iterator[Record]:
    return enumerate(rows, 1)


def read_workbook(data: bytes, name: str, is_known: IsKnown) -> list[Grid]:
    with _reading(name):
        if data.startswith(b"PK"):
            _check_size(data, name)
        sheets = list(_sheets(data))
    grids = []
    for title, hidden, rows, found in sheets:
        place = f"{name}, sheet {title}"
        _fill_in(rows, found, place)
        records = partial(_numbered, rows)
        if text := unwrapped(records()):
            grid = read_delimited(text.encode(), "in one column of a workbook", place, is_known)
        else:
            grid = Grid(place, records, "workbook", "workbook")
        grid.hidden_lines = [row + 1 for row in found.hidden_rows if row < len(rows) and not is_blank(rows[row])]
        grid.title = title
        if hidden:
            grid.notices.append(Notice.HIDDEN_SHEET(name=place))
        grids.append(grid)
    return grids
