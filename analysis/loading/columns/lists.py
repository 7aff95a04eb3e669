"""Read a file that lists participants: one on each line, or a table with a column of them."""

import re
from pathlib import Path

import pandas as pd

from analysis.loading import cells, limits
from analysis.loading.audit.ledger import Ledger
from analysis.loading.columns.people import by_loose_label, loose_label, read_people
from analysis.loading.names import meaning
from analysis.loading.options import Options
from sim.support.errors import InputError
from sim.support.text import decode, read_bytes


def read_list(file: str, options: Options) -> list[str]:
    if labels := _labels(file, options):
        return labels
    raise InputError(f"{file} lists nobody. Check that it is the right file. To exclude nobody, give no file.")


def _labels(file: str, options: Options) -> list[str]:
    path = Path(file).expanduser()
    if path.suffix.lower() in ("", ".txt", ".csv", ".tsv"):
        text = decode(read_bytes(path, limits.FILE_BYTES), file, options.encoding)[0]
        lines = [line.strip(" \t,;") for line in text.split("\n") if not re.match(r"\s*#|sep=.$", line)]
        lines = list(filter(None, lines))
        if not any(re.search(r"[,;\t]", line) for line in lines):
            labels = [line.strip('"').strip() for line in lines]
            return labels[bool(labels) and _is_a_heading(labels[0], options) :]
        if len(lines) == 1 and not any(_is_a_heading(cell, options) for cell in re.split(r"[,;\t]", lines[0])):
            return [label.strip(' "') for label in re.split(r"[,;\t]+", lines[0])]
    try:
        tables = read_people(path, [], options, Ledger())
    except InputError as error:
        raise InputError(f"{error}\nA list of exclusions is a column named participant, or one label a line.") from None
    return [label for table in tables for label in cells.present(table.column("participant"))]


def _is_a_heading(text: str, options: Options) -> bool:
    return text == options.columns.get("participant") or (meaning(text) or [""])[0] == "participant"


def among(labels: list[str], participants: pd.Series) -> tuple[list[str], list[str]]:
    """The log's spelling of those `labels` that it has, and the others. A spreadsheet may have made 7 of 007."""
    in_log = set(participants.unique())
    loose = by_loose_label(in_log)
    found = {label: label if label in in_log else loose.get(loose_label(label)) for label in labels}
    return list(filter(None, found.values())), [label for label in found if not found[label]]
