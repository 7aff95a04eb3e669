"""What the reader of workbooks leaves out: hidden rows, uncalculated formulas, and in ODS merges and errors."""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree

NO_VALUE = "#NO_VALUE!"  # a formula that no spreadsheet has calculated
_ODS_CONTENT = "content.xml"
_TELLING = re.compile(rb"""\shidden=|<(\w+:)?f[\s>/]""")
_TELLING_IN_ODS = re.compile(rb"""value-type=["']error|:visibility=|:formula=|:number-rows-spanned=""")

Place = tuple[int, int]  # row and column


@dataclass
class Details:
    """Rows and columns count from 0."""

    hidden_rows: list[int] = field(default_factory=list)
    errors: dict[Place, str] = field(default_factory=dict)
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # the first and the last cell of each range


def is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and _ODS_CONTENT in zipfile.ZipFile(io.BytesIO(data)).namelist()


def sheet_details(data: bytes) -> dict[str, Details]:
    """By the sheet's name."""
    if not data.startswith(b"PK"):
        return _of_xls(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _ODS_CONTENT in archive.namelist():
            return _of_ods(archive.read(_ODS_CONTENT))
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
    zeros, with_results = dict[Place, str](), set[int]()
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
            if (formula := cell.findtext("{*}f")) is not None:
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
                stored = _attributes(cell)
                columns = range(column, column := column + int(stored.get("number-columns-repeated", 1)))
                # The reader knows this attribute only by LibreOffice's prefix, which other programs rename.
                if any(_local(name) == "value-type" and value == "error" for name, value in cell.items()):
                    details.errors |= dict.fromkeys(product(rows, columns), "".join(cell.itertext()) or NO_VALUE)
                elif "formula" in stored and not len(cell) and "value-type" not in stored:
                    details.errors |= dict.fromkeys(product(rows, columns), f"{NO_VALUE} {stored['formula']}")
                if (height := int(stored.get("number-rows-spanned", 1))) > 1:
                    details.merged.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0])))
            element.clear()
    return found


def _of_xls(data: bytes) -> dict[str, Details]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    return {
        sheet.name: Details(sorted(row for row, about in sheet.rowinfo_map.items() if about.hidden))
        for sheet in book.sheets()
    }
