"""What the reader of workbooks leaves out: which rows are hidden, and which cells hold errors."""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree

NO_VALUE = "#NO_VALUE!"  # a formula that no spreadsheet has calculated
_TELLING = re.compile(rb"""\st=["']e["']|\shidden=|<(\w+:)?f[\s>/]""")
_TELLING_IN_ODS = re.compile(rb"""value-type=["']error|:visibility=|:formula=""")


@dataclass
class Details:
    """Rows and columns count from 0."""

    hidden_rows: list[int] = field(default_factory=list)
    errors: dict[tuple[int, int], str] = field(default_factory=dict)


def sheet_details(data: bytes) -> dict[str, Details]:
    """By the sheet's name."""
    if not data.startswith(b"PK"):
        return _of_xls(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"))
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        files = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")).lstrip("/") for link in links}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        # A program that writes formulas without calculating them stores 0, and asks the spreadsheet to do the work.
        is_uncalculated = any(
            about.get("fullCalcOnLoad") in ("1", "true") or about.get("calcOnSave") in ("0", "false")
            for about in book.iterfind("{*}calcPr")
        )
        return {
            sheet.get("name", ""): _of_xlsx(archive.read(files[_attributes(sheet)["id"]]), is_uncalculated)
            for sheet in book.iterfind(".//{*}sheet")
        }


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _of_xlsx(xml: bytes, is_uncalculated: bool) -> Details:
    details, row = Details(), -1
    zeros, with_results = dict[tuple[int, int], str](), set[int]()
    if not _TELLING.search(xml):
        return details
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if _local(element.tag) != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        if element.get("hidden") in ("1", "true"):
            details.hidden_rows.append(row)
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column, value = column_number(letters.encode()) - 1 if letters else column + 1, cell.findtext("{*}v")
            if cell.get("t") == "e":
                details.errors[row, column] = value or NO_VALUE
            elif (formula := cell.findtext("{*}f")) is not None:
                shown = f"{NO_VALUE} {cell.get('r', '')} ={formula}".removesuffix(" =")
                if not value and cell.get("t") not in ("str", "inlineStr"):
                    details.errors[row, column] = shown
                elif value in ("0", "", None):
                    zeros[row, column] = shown
                else:
                    with_results.add(column)
        element.clear()
    if is_uncalculated:
        details.errors |= {place: shown for place, shown in zeros.items() if place[1] not in with_results}
    return details


def _of_ods(xml: bytes) -> dict[str, Details]:
    if not _TELLING_IN_ODS.search(xml):
        return {}
    found, details, row = {}, Details(), 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if _local(element.tag) == "table":
            found[_attributes(element).get("name", "")], details, row = details, Details(), 0
        elif _local(element.tag) == "table-row":
            about, column = _attributes(element), 0
            rows = range(row, row := row + int(about.get("number-rows-repeated", 1)))
            filled = any("".join(cell.itertext()) for cell in element)
            if filled and about.get("visibility", "visible") != "visible":
                details.hidden_rows += rows
            for cell in element:
                columns = range(column, column := column + int(_attributes(cell).get("number-columns-repeated", 1)))
                if any(_local(name) == "value-type" and value == "error" for name, value in cell.items()):
                    details.errors |= dict.fromkeys(product(rows, columns), "".join(cell.itertext()) or NO_VALUE)
                elif "formula" in (stored := _attributes(cell)) and not len(cell) and "value-type" not in stored:
                    details.errors |= dict.fromkeys(product(rows, columns), f"{NO_VALUE} {stored['formula']}")
            element.clear()
    return found


def _of_xls(data: bytes) -> dict[str, Details]:
    import xlrd

    found = {}
    for sheet in xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO()).sheets():
        found[sheet.name] = details = Details(sorted(row for row, about in sheet.rowinfo_map.items() if about.hidden))
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_ERROR:
                    details.errors[row, column] = xlrd.error_text_from_code.get(sheet.cell_value(row, column), NO_VALUE)
    return found
