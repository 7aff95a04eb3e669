"""Tables for Stata and SPSS, with a label for each column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyreadstat

from analysis.loading import cells
from analysis.scoring.action_columns import FOR_MODELS
from sim.support.columns import MEANINGS, RULE_PREFIX
from sim.support.text_type import TEXT

# Words of Stata, SPSS and R that cannot name a column.
_RESERVED = re.compile(
    r"(?i)byte|double|float|if|in|int|long|str\d*|strl|using|with|all|and|by|eq|ge|gt|le|lt|ne|not|or|to|"
    r"else|for|while|repeat|function|next|break|true|false|null|inf|nan|na"
)


def label_of(name: str, others: Mapping[str, str]) -> str:
    if label := others.get(name) or MEANINGS.get(name) or FOR_MODELS.get(name):
        return label
    if name.startswith(RULE_PREFIX):
        return f"The rule {name.removeprefix(RULE_PREFIX)}, which is not the default"
    return f"The authors' column {name}"


def plain_names(names: Iterable[str]) -> dict[str, str]:
    """Names that all three programs accept, and that differ in more than case."""
    found: dict[str, str] = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"\W+", "_", letters).strip("_")
        stem = (f"v_{stem}" if not stem[:1].isalpha() or _RESERVED.fullmatch(stem) else stem)[:32].rstrip("_")
        plain, number = stem, 1
        while plain.casefold() in map(str.casefold, found.values()):
            number += 1
            plain = f"{stem[:27]}_{number}"
        found[name] = plain
    return found


def write_labelled(table: pd.DataFrame, labels: Mapping[str, str], title: str, stem: Path) -> None:
    names, columns = plain_names(table), {}
    value_labels: dict[str, dict[int | float, str]] = {}
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[names[name]] = column.astype(float)
        else:
            columns[names[name]] = cells.as_categories(column).astype(TEXT).fillna("").astype(object)
        if pd.api.types.is_bool_dtype(column):
            value_labels[names[name]] = {0: "no", 1: "yes"}
    frame = pd.DataFrame(columns)
    for write, ending in ((pyreadstat.write_dta, ".dta"), (pyreadstat.write_sav, ".sav")):
        longest = 80 if ending == ".dta" else 250
        texts: list[str | None] = [labels[name].encode()[:longest].decode(errors="ignore") for name in table]
        write(frame, stem.with_suffix(ending), title, texts, variable_value_labels=value_labels)
