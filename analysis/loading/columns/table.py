"""A sheet's columns under our names, and the error when some cannot be matched."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.cells import SPREADSHEET_ERROR
from analysis.loading.formats.sheet import HIDDEN, RESULT, Sheet
from analysis.loading.names import plain, time_unit
from analysis.loading.numerals import decimals
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS, jatos
from analysis.loading.programs.program import Program
from analysis.schema import KEYS, LABELS
from analysis.scoring import get_scorer
from sim.games import GAMES
from sim.support.caller import columns_option, option
from sim.support.columns import RULE_PREFIX
from sim.support.errors import InputError, first_few, quoted, suggest
from sim.support.text_type import TEXT
from sim.support.writing import unescape

FILE, SHEET, RESULT_NUMBER, ONE_HAND = "@file", "@sheet", "@result", "@one"
_ADVICE = {
    "participant": "If each file or sheet is one person's, write @file or @sheet in place of the name.",
    "group": "A second table with participants and their groups will also do, as will @file or @sheet for the name.",
    "action": "A log needs actions, or a `moves` count for each hand.",
    "deal": "Without deals, a `legal` column lets moves be counted.",
}


class UnmatchedColumns(InputError):
    """It knows the table, so that a mapping can be suggested."""

    def __init__(self, message: str, columns: "Columns") -> None:
        super().__init__(message)
        self.columns = columns

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, (str(self),)  # for a worker process, which should not send the table back


class MissingColumns(UnmatchedColumns):
    def __init__(self, columns: "Columns", missing: list[str], advice: str, guesses: Mapping[str, str] = {}) -> None:
        self.missing, self.advice = missing, advice
        guessed = {ours: theirs for ours, theirs in guesses.items() if ours in missing or ours == "moves"}
        if "moves" in guessed:  # counts need no deals or actions
            missing = [name for name in missing if name not in ("deal", "action")] + ["moves"]
        lines = [
            f"{columns.sheet.header_place}: we did not recognise every column. Columns missing: {', '.join(missing)}.",
            f"  If they are there under other names, say so: {columns_option({n: guessed.get(n) for n in missing})}",
            f"  Columns found, read as {columns.sheet.format}: "
            f"{first_few([name[:40] for name in columns.visible], 15) or 'none'}.",
            *([f"  {advice}"] if advice and "moves" not in guessed else []),
        ]
        super().__init__("\n".join(lines), columns)


@dataclass(eq=False)
class Columns:
    """A sheet, and for each of our columns the one or more of its own that make it."""

    sheet: Sheet
    options: Options
    chosen: dict[str, list[str]] = field(default_factory=dict)
    doubts: dict[str, list[str]] = field(default_factory=dict)
    not_found: dict[str, str] = field(default_factory=dict)  # by our name: the user's, which the sheet lacks
    _texts: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def program(self) -> Program:
        return PROGRAMS[self.sheet.program]

    @property
    def visible(self) -> list[str]:
        return [name for name in self.sheet.names if name not in HIDDEN]

    @cached_property
    def result_column(self) -> str | None:
        """The column that ``@result`` stands for. Only the pieces of a joined file leave doubt who is who."""
        return jatos.run_column(self.sheet.names) or (RESULT if RESULT in self.sheet.names else None)

    def text(self, column: str) -> pd.Series:
        """One of the sheet's columns as trimmed text."""
        if column not in self._texts:
            self._texts[column] = cells.clean(cells.as_categories(self._raw(column)), self.tidy)
        return self._texts[column]

    def _raw(self, column: str) -> pd.Series:
        sheet = self.sheet
        label = {FILE: "file_stem", SHEET: "title", RESULT_NUMBER: "run"}.get(column)
        if column == RESULT_NUMBER and self.result_column and not sheet.run:
            return sheet.column(self.result_column)
        if column == ONE_HAND:
            return cells.categories(np.zeros(len(sheet.lines), int), ["1"], pd.RangeIndex(len(sheet.lines)))
        if label:
            parts = sheet.by_part(range(len(sheet.parts)))
            return cells.categories(parts, [getattr(part, label) for part in sheet.parts], pd.RangeIndex(len(parts)))
        return sheet.column(column)

    def tidy(self, text: str) -> str | None:
        if self.sheet.escaped:
            # ="007" is how some exports keep a spreadsheet from dropping the zeros.
            text = text[2:-1] if text.startswith('="') and text.endswith('"') else unescape(text)
        return None if self.program.is_empty(text) else cells.trimmed(text)

    def column(self, ours: str) -> pd.Series:
        parts = [self.text(column) for column in self.chosen[ours]]
        if ours not in LABELS:
            parts = [cells.clean(part, self._unless_missing) for part in parts]
        if len(parts) == 1:
            return parts[0]
        if ours == "deal":
            whole = parts[0].astype(TEXT).str.cat([part.astype(TEXT) for part in parts[1:]], sep=" ", na_rep="")
            return cells.recode(cells.as_categories(whole), cells.trimmed)
        return cells.as_categories(parts[0].astype(TEXT).str.cat([part.astype(TEXT) for part in parts[1:]], sep="-"))

    def _unless_missing(self, text: str) -> str | None:
        return text if text in self.options.actions or self.options.is_missing(text) else cells.unless_missing(text)

    def is_numeric(self, column: str) -> bool:
        text = self.text(column)
        filled = cells.recode(text, lambda cell: None if self._is_no_value(cell) else cell).dropna()
        return len(filled) > 0 and np.isfinite(decimals(filled)).mean() > 0.5

    def has_values(self, column: str) -> bool:
        return not all(map(self._is_no_value, cells.present(self.text(column))))

    def _is_no_value(self, text: str) -> bool:
        return bool(
            cells.unless_missing(text) is None or self.options.is_missing(text) or SPREADSHEET_ERROR.fullmatch(text)
        )

    @property
    def time_unit(self) -> str | None:
        name = self.chosen["rt_ms"][0]
        return self.options.time_unit or time_unit(name) or self.program.time_unit

    def describe(self) -> str:
        parts, order = [], {name: index for index, name in enumerate(self.sheet.names)}
        for ours, theirs in sorted(self.chosen.items(), key=lambda item: order.get(item[1][0], -1)):
            unit = f" (in {self.time_unit})" if ours == "rt_ms" and self.time_unit else ""
            parts.append((ours if theirs == [ours] else f"{ours} = {' + '.join(theirs)}") + unit)
        return ", ".join(parts)

    def require_a_log(self, supplied: Collection[str] = ()) -> None:
        """Stop unless the table has all that a log needs, apart from what other tables have `supplied`."""
        have = {*self.chosen, *({"moves"} & set(self.doubts)), *({"deal", "group"} & set(supplied))}
        missing = [name for name in KEYS if name not in have]
        if "action" in have or "moves" not in have:
            if not have & {"deal", "legal"}:
                missing.append("deal")
            if "action" not in have:
                missing.append("action")
        self.require(missing, _ADVICE.get(missing[0], "") if missing else "")

    def require(self, missing: list[str], advice: str = "") -> None:
        """Stop unless no column is in doubt and nothing is `missing`."""
        place, found = self.sheet.header_place, self.visible
        messages = [
            f"{place}: no column is named {quoted(theirs)}, which was given for {ours}. {suggest(theirs, found[:60])}"
            for ours, theirs in self.not_found.items()
        ]
        messages += [self._doubt(ours) for ours in self.doubts if ours in missing or not missing]
        if messages:
            raise UnmatchedColumns("\n".join(messages[:5]), self)
        if missing:
            raise MissingColumns(self, missing, advice)

    def _doubt(self, ours: str) -> str:
        place, theirs = self.sheet.header_place, self.doubts[ours]
        if len({name.split("'")[0] for name in theirs}) > 1:
            return (
                f"{place}: {' and '.join(map(quoted, theirs[:10]))} could each be the {ours} column. "
                f"Say which with {option(f'--column {ours}=NAME')}."
            )
        numbers = sorted(self.sheet.names.index(name) + 1 for name in theirs[:10])
        return (
            f"{place}: columns {' and '.join(map(str, numbers))} have the same name, {quoted(min(theirs))}, "
            f"but differ. Rename one, or choose by position, as in {option(f'--column {ours}=#{numbers[-1]}')}."
        )


def rule_columns(names: Sequence[str]) -> dict[str, str]:
    """Our name for each column that states a rule, with the table's own, such as ``Rule Swap``."""
    found = {name: name for name in names if name.startswith(RULE_PREFIX)}
    for name in (name for name in names if name not in found and plain(name).startswith("rule")):
        for ours in (RULE_PREFIX + rule for game in GAMES for rule in get_scorer(game).default_rules):
            if plain(ours) == plain(name):
                found.setdefault(ours, name)
    return found
