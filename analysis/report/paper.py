"""Tables and text for a paper: LaTeX, Word and Excel."""

import io
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docx
import pandas as pd
from docx.enum.section import WD_ORIENT
from docx.oxml.ns import qn
from docx.shared import Pt

from analysis.report.words.text_table import Table
from analysis.report.words.wording import SYNTHETIC
from analysis.report.workbook import new_workbook

EXCEL_ROWS = 1_048_575
_ABOUT_THE_SHEETS = (
    "A row with an entry under verdict shows the test on which that verdict rests. The other rows are checks or "
    "descriptions. Each method's own numbers are in the CSV files beside this folder."
)
_TEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # after \\ these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "’": "'",
    "“": "``",
    "”": "''",
    "α": r"$\alpha$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "η": r"$\eta$",
    "χ": r"$\chi$",
    "²": "$^2$",
    "†": r"$\dagger$",
}
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=2cm]{geometry}
\usepackage{array,booktabs,longtable}
"""
_WRAPPED = {
    "Measure": "3.3cm",
    "Test": "3.2cm",
    "Groups": "2.6cm",
    "Group": "4cm",
    "Sequence": "10cm",
    "Option": "9cm",
    "Study": "7cm",
    "Hypothesis": "3.5cm",
    "Definition": "19cm",
}
_WRAPPED |= dict.fromkeys(["Variable", "Cell", "Effect", "Term", "Grouping"], "5.5cm") | {"Contrast": "8cm"}
_RAGGED = r">{\raggedright\arraybackslash}"  # the latter lets such a column end a row
_SYMBOL = re.compile(r"\b(M|SD|Mdn|n|t|p|g|r|F|U|V|OR|b|z)(?=\([\d., ]+\) =| [=<>] )")


def tex(text: str) -> str:
    """Text that pdfLaTeX sets as written. A character that it has no glyph for becomes its code point."""

    def character(mark: str) -> str:
        plain = unicodedata.normalize("NFD", mark)[0]
        safe = mark.isprintable() and (
            mark.isascii() or mark in "ßøØæÆœŒłŁ" or (mark <= "ž" and plain.isascii() and mark not in "ĄąĘęĮįŲų")
        )
        return _TEX.get(mark) or (mark if safe else f"(U+{ord(mark):04X})")

    return "".join(map(character, text))


def _latex_table(table: Table) -> str:
    columns = "".join(rf"{_RAGGED}p{{{_WRAPPED[name]}}}" if name in _WRAPPED else "r" for name in table.cells)
    header, *rows = (" & ".join(map(tex, row)) + r" \\" for row in [table.cells.columns, *table.cells.to_numpy()])
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{tex(table.caption)}}} \\",
            *(r"\toprule", header, r"\midrule", r"\endfirsthead", r"\toprule", header, r"\midrule", r"\endhead"),
            *rows,
            r"\bottomrule",
            r"\end{longtable}",
            rf"\noindent\emph{{Note.}} {tex(table.note)}" if table.note else "",
        ]
    )


def write_latex(tables: Iterable[Table], path: Path) -> None:
    body = "\n\n\\clearpage\n".join(map(_latex_table, tables))
    path.write_text(f"{_PREAMBLE}\\begin{{document}}\n\\small\n\n{body}\n\n\\end{{document}}\n", "utf-8")


def _xml_safe(text: str) -> str:
    return "".join(mark if mark.isprintable() else "\ufffd" for mark in text)


def _add_sentence(document: Any, text: str) -> None:
    paragraph = document.add_paragraph()
    for index, part in enumerate(_SYMBOL.split(_xml_safe(text))):
        paragraph.add_run(part).italic = index % 2 == 1


def _plain_look(grid: Any, cells: pd.DataFrame) -> None:
    """Rules only, as journals want, and columns as wide as their text needs."""
    look = grid._tbl.tblPr.find(qn("w:tblLook"))  # python-docx has no public way to these switches
    for switch, value in (("firstColumn", "0"), ("noHBand", "1"), ("val", "0620")):
        look.set(qn(f"w:{switch}"), value)
    letters = [min(max(len(name), column.str.len().max()), 30) + 3 for name, column in cells.items()]
    width = sum(column.width for column in grid.columns)
    for column, count in zip(grid.columns, letters):
        column.width = int(width * count / sum(letters))


def write_word(method: str, tables: Iterable[Table], results: Mapping[str, list[str]], path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, page.page_height, page.page_width
    document.add_heading("Methods", 1)
    for paragraph in method.split("\n\n"):
        _add_sentence(document, paragraph)
    for heading, sentences in results.items():
        document.add_heading(heading, 1)
        for sentence in sentences:
            _add_sentence(document, sentence)
    for index, table in enumerate(tables, 1):
        document.add_heading(f"Table {index}. {_xml_safe(table.caption)}", 2)
        grid = document.add_table(0, table.cells.shape[1], "Light Shading")
        _plain_look(grid, table.cells)
        for row in [table.cells.columns, *table.cells.to_numpy()]:
            for cell, text in zip(grid.add_row().cells, row):
                cell.paragraphs[0].add_run(_xml_safe(text)).font.size = Pt(9)
        if table.note:
            _add_sentence(document, f"Note. {table.note}")
    packed = io.BytesIO()  # on a full disk, a zip file that is left open would print a traceback as Python ends
    document.save(packed)
    path.write_bytes(packed.getvalue())


def write_excel(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Unrounded numbers as numbers, and all text as text."""
    with new_workbook(path) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            if len(frame) > EXCEL_ROWS:
                frame = pd.DataFrame({"note": [f"Too many rows for Excel. See {name}.csv."]})
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, max(frame.shape[1] - 1, 0), 16)
            sheet.write_row(0, 0, frame.columns, bold)
            for row, values in enumerate(frame.astype(object).itertuples(index=False), 1):
                for column, value in enumerate(values):
                    if isinstance(value, str):
                        sheet.write_string(row, column, value)
                    elif pd.notna(value):
                        sheet.write(row, column, value)


@dataclass
class Paper:
    """What the folder `paper` holds."""

    methods: str
    tables: list[Table]
    sections: dict[str, list[str]]  # paragraphs by their heading, ending with "Notes"
    sheets: Mapping[str, pd.DataFrame]  # unrounded
    synthetic: bool

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        write_latex(self.tables, folder / "tables.tex")
        write_word(self.methods, self.tables, self.sections, folder / "results.docx")

        about = [*self.methods.split("\n\n"), *self.sections["Notes"], _ABOUT_THE_SHEETS]
        if self.synthetic:
            about.insert(0, SYNTHETIC)
        write_excel({"about": pd.DataFrame({"about": about}), **self.sheets}, folder / "tables.xlsx")

        paragraphs = ["Methods", self.methods]
        for heading, texts in self.sections.items():
            paragraphs += [heading, *texts]
        (folder / "results.txt").write_text("\n\n".join(paragraphs) + "\n", "utf-8")
