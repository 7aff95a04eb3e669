"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from analysis.loading import limits
from analysis.loading.cells import cell_text
from analysis.loading.formats.delimited import read_delimited, unwrapped
from analysis.loading.formats.sheet import Grid, IsKnown, Record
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
            "save it again as .xlsx or CSV. If it is a zip archive, unpack it."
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
            columns = max(map(_column_number, set(_CELL_COLUMN.findall(content))), default=0)
            if rows * columns > limits.CELLS_IN_A_SHEET:
                raise InputError(
                    f"{name}: a sheet spans {rows:,} rows and {columns:,} columns, over the limit of "
                    f"{limits.CELLS_IN_A_SHEET:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _sheets(data: bytes) -> Iterator[tuple[str, bool, list[Record]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name)
        grid = [[cell_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            for row in grid[top + 1 : bottom + 1]:
                row[left : left + 1] = grid[top][left : left + 1]
        yield about.name, about.visible != SheetVisibleEnum.Visible, list(enumerate(grid, 1))


def read_workbook(data: bytes, name: str, is_known: IsKnown) -> list[Grid]:
    with _reading(name):
        if data.startswith(b"PK"):
            _check_size(data, name)
        sheets = list(_sheets(data))
    grids = []
    for title, hidden, records in sheets:
        place = f"{name}, sheet {title}"
        if text := unwrapped(records):
            grid = read_delimited(text, place, "in one column of a workbook", is_known)
        else:
            grid = Grid(place, records, "workbook", "workbook", from_text=False)
        grid.title = title
        if hidden:
            grid.notices.append(Notice.HIDDEN_SHEET(name=place))
        grids.append(grid)
    return grids
