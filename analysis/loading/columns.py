"""Decide which of a sheet's columns are ours. Where two could be meant, ask."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.groups import is_colour
from analysis.loading import cells
from analysis.loading.formats.json_records import RESULT
from analysis.loading.formats.sheet import Sheet
from analysis.loading.messages import Notice
from analysis.loading.names import EXACT, POSSIBLE, USUAL, card_place, plain, time_unit
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS
from analysis.loading.programs.program import Program
from analysis.schema import HAND_COLUMNS, LABELS
from sim.support.caller import option
from sim.support.errors import InputError, quoted, suggest
from sim.support.writing import unescape

FILE, SHEET, RESULT_NUMBER = "@file", "@sheet", "@result"


@dataclass
class Columns:
    """A sheet, and for each of our columns the one or more of its own that make it."""

    sheet: Sheet
    options: Options
    chosen: dict[str, list[str]] = field(default_factory=dict)
    doubts: dict[str, list[str]] = field(default_factory=dict)
    not_found: dict[str, str] = field(default_factory=dict)
    _texts: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def program(self) -> Program:
        return PROGRAMS[self.sheet.program]

    def text(self, column: str) -> pd.Series:
        """One of the sheet's columns as trimmed text."""
        if column not in self._texts:
            sheet, index = self.sheet, self.sheet.frame.index
            if column in (FILE, SHEET):
                raw = cells.categories(
                    np.zeros(len(index), int), [sheet.file_stem if column == FILE else sheet.title], index
                )
            else:
                raw = sheet.frame[RESULT if column == RESULT_NUMBER else column]
            self._texts[column] = cells.clean(cells.as_categories(raw), self._tidy)
        return self._texts[column]

    def _tidy(self, text: str) -> str | None:
        if self.sheet.escaped:
            # ="007" is how some exports keep a spreadsheet from dropping the zeros.
            text = text[2:-1] if text.startswith('="') and text.endswith('"') else unescape(text)
        return None if text in self.program.missing else cells.trimmed(text)

    def column(self, ours: str) -> pd.Series:
        parts = [self.text(column) for column in self.chosen[ours]]
        if ours not in LABELS:
            parts = [cells.clean(part, self._unless_missing) for part in parts]
        if len(parts) == 1:
            return parts[0]
        if ours == "deal":
            joined = parts[0].astype("str").str.cat([part.astype("str") for part in parts[1:]], sep=" ", na_rep="")
            return cells.recode(cells.as_categories(joined), cells.trimmed)
        return cells.as_categories(parts[0].astype("str").str.cat([part.astype("str") for part in parts[1:]], sep="-"))

    def _unless_missing(self, text: str) -> str | None:
        return text if text in self.options.actions else cells.unless_missing(text)

    def is_numeric(self, column: str) -> bool:
        values = cells.recode(self.text(column), cells.unless_missing).dropna()
        return len(values) > 0 and np.isfinite(cells.decimals(values)).mean() > 0.5

    @property
    def time_unit(self) -> str | None:
        name = self.chosen["rt_ms"][0]
        return self.options.time_unit or time_unit(name) or self.program.time_unit

    def describe(self) -> str:
        parts = []
        for ours, theirs in self.chosen.items():
            unit = f" (in {self.time_unit})" if ours == "rt_ms" and self.time_unit else ""
            parts.append((ours if theirs == [ours] else f"{ours} = {' + '.join(theirs)}") + unit)
        return ", ".join(parts)

    def require(self, missing: list[str], advice: str = "") -> None:
        """Stop unless no column is in doubt and nothing is `missing`."""
        sheet, found = self.sheet, [name for name in self.sheet.frame.columns if name != RESULT]
        messages = [
            f"{sheet.header_place}: no column is named {quoted(theirs)}, which was given for {ours}. "
            f"{suggest(theirs, found[:60])}"
            for ours, theirs in self.not_found.items()
        ]
        messages += [
            f"{sheet.header_place}: {' and '.join(map(quoted, theirs))} could each be the {ours} column. "
            f"Say which with {option(f'--column {ours}=NAME')}."
            for ours, theirs in self.doubts.items()
            if ours in missing or not missing
        ]
        if missing := [name for name in missing if name not in self.doubts and name not in self.not_found]:
            shown = ", ".join(name[:60] for name in found[:80]) + (
                f" and {len(found) - 80:,} more" if len(found) > 80 else ""
            )
            messages.append(
                f"{sheet.header_place}: read as {sheet.format}.\n  Columns missing: {', '.join(missing)}.\n"
                f"  Columns found: {shown or 'none'}.\n  Taken as ours: {self.describe() or 'none'}.\n"
                f"  If they are there under other names, use {option(f'--column {missing[0]}=NAME')} or a mapping "
                f"file.{advice}"
            )
        if messages:
            raise InputError("\n".join(messages))


def match_columns(sheet: Sheet, options: Options) -> Columns:
    columns = Columns(sheet, options)
    for ours, theirs in options.columns.items():
        if theirs:
            whole = _find(sheet, theirs)
            parts = [whole] if whole else [_find(sheet, part) for part in theirs.split("+")]
            if all(parts):
                columns.chosen[ours] = [part for part in parts if part]
            else:
                columns.not_found[ours] = theirs
    taken = {parts[0] for parts in columns.chosen.values() if len(parts) == 1}
    candidates = _candidates(columns, [name for name in sheet.frame.columns if name not in taken])
    # Actions come first: the rows that have one show which time column is theirs.
    for ours in sorted(set(candidates) - set(options.columns), key=lambda name: name != "action"):
        has_actions = "action" in columns.chosen or "action" in columns.doubts
        if not (has_actions and ours in HAND_COLUMNS and (ours != "solved" or "deal" in candidates)):
            _choose(columns, ours, candidates[ours])
    if "deal" not in columns.chosen and "deal" not in options.columns:
        _choose_six_cards(columns)
    columns.program.complete_keys(sheet.frame, columns.chosen, options.columns)
    order = {name: index for index, name in enumerate(sheet.frame.columns)}
    columns.chosen = dict(sorted(columns.chosen.items(), key=lambda item: order.get(item[1][0], -1)))
    return columns


def _find(sheet: Sheet, name: str) -> str | None:
    name = name.strip()
    if name in sheet.frame or name in (FILE, SHEET) or (name == RESULT_NUMBER and RESULT in sheet.frame):
        return name
    alike = [
        c
        for c in sheet.frame.columns
        if plain(name) and plain(name) in (plain(c), plain(PROGRAMS[sheet.program].field_name(c)))
    ]
    return alike[0] if len(alike) == 1 else None


def _candidates(columns: Columns, names: list[str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for name in names:
        meant = columns.program.meaning(name, columns.is_numeric)
        if meant is None:
            continue
        ours, rank = meant
        if ours == "moves" and columns.text(name).notna().any() and not columns.is_numeric(name):
            ours, rank = "action", USUAL
        found.setdefault(ours, {})[name] = rank
    actions = found.get("action", {})
    for name in [name for name in actions if len(actions) > 1 and plain(name) in ("move", "mossa")]:
        if columns.is_numeric(name):  # beside a column of actions, a numeric "move" counts them
            found.setdefault("step", {})[name] = POSSIBLE
            del actions[name]
    return found


def _choose(columns: Columns, ours: str, ranks: dict[str, int]) -> None:
    if len(ranks) == 1 and (ours != "rt_ms" or EXACT in ranks.values()):
        columns.chosen[ours] = list(ranks)
        return
    rows = columns.column("action").notna() if ours == "rt_ms" and "action" in columns.chosen else slice(None)
    filled = {name: rank for name, rank in ranks.items() if columns.text(name)[rows].notna().any()}
    if not filled and ours == "rt_ms":
        return
    ranks = filled or {min(ranks, key=ranks.__getitem__): EXACT}
    best = min(ranks, key=ranks.__getitem__)
    rivals = [
        name for name, rank in ranks.items() if rank <= max(ranks[best], USUAL) and not _same(columns, ours, best, name)
    ]
    # Our own name wins, unless it looks like a matching group beside the real treatment.
    suspect = (
        ours == "group"
        and bool(rivals)
        and (columns.is_numeric(best) or _colours(columns, rivals[0]) > _colours(columns, best))
    )
    if rivals and (suspect or any(ranks[name] == ranks[best] for name in rivals)):
        columns.doubts[ours] = [best, *rivals]
        return
    columns.chosen[ours] = [best]
    if rivals:
        columns.sheet.notices.append(
            Notice.RIVAL_COLUMNS(name=columns.sheet.name, chosen=best, ours=ours, rivals=rivals)
        )


def _colours(columns: Columns, name: str) -> bool:
    return all(map(is_colour, cells.present(columns.text(name))))


def _same(columns: Columns, ours: str, first: str, second: str) -> bool:
    same_unit = ours != "rt_ms" or time_unit(first) == time_unit(second)
    return first == second or (
        same_unit and columns.text(first).astype("str").equals(columns.text(second).astype("str"))
    )


def _choose_six_cards(columns: Columns) -> None:
    places = {card_place(columns.program.field_name(name)): name for name in columns.sheet.frame.columns}
    for order in (columns.options.places, range(6), range(1, 7)):
        if all(place in places for place in order):
            columns.chosen["deal"] = [places[place] for place in order]
