"""A mapping file for a table whose columns could not be matched, filled in with guesses from its values."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import tomli_w

from analysis.arrays import run_starts
from analysis.loading import cells
from analysis.loading.columns.matching import holds_actions
from analysis.loading.columns.table import Columns, MissingColumns, UnmatchedColumns
from analysis.loading.numerals import whole_numbers
from analysis.schema import KEYS
from sim.support.caller import option
from sim.support.errors import first_few
from sim.target_the_two.game.notation import parse_deal
from sim.target_the_two.game.rules import ACTIONS

_MOST_COLUMNS, _MOST_VALUES, _MOST_GROUPS = 200, 20, 8
# What lab programs write for their own ends. It often looks like a group or a count.
_BOOKKEEPING = re.compile(
    r"id_in_|^participant\.(_|label|visited|time_|mturk)|payoff$|ClientNumber$|^(Total)?Profit$|^Group$|^Time[A-Z]|"
    r"\.this(RepN|TrialN|Index)$"
)


def offer_of_a_mapping(error: UnmatchedColumns) -> str:
    lead = f"Save the lines below as mapping.toml, correct them, and use {option('--mapping mapping.toml')}."
    return f"{lead}\n\n{suggest_mapping(error.columns)}"


def with_guesses(error: MissingColumns) -> MissingColumns:
    return MissingColumns(error.columns, error.missing, error.advice, _guess(error.columns)[1])


def _guess(columns: Columns) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The table's names for our columns: those that were recognised, and those that are guessed. Then its others."""
    names = [name for name in columns.visible[:_MOST_COLUMNS] if columns.has_values(name)]
    chosen = {ours: "+".join(theirs) for ours, theirs in columns.chosen.items() if ours not in columns.not_found}
    free = [name for name in names if not any(name in theirs for theirs in columns.chosen.values())]
    guesses: dict[str, str] = {}
    for ours, guess in _GUESSES.items():
        if ours in chosen or (ours in ("action", "moves") and {"action", "moves"} & {*chosen, *guesses}):
            continue
        known = {key: name for key, name in (chosen | guesses).items() if name in columns.sheet.names}
        doubted, likely = columns.doubts.get(ours, []), [name for name in free if not _BOOKKEEPING.search(name)]
        if found := next(
            (name for name in doubted or likely if guess(columns, name, known)), next(iter(doubted), None)
        ):
            guesses[ours] = found
            free = [name for name in free if name != found]
    return chosen, guesses, free


def suggest_mapping(columns: Columns) -> str:
    chosen, guesses, free = _guess(columns)
    known = chosen | guesses
    lines = [f"# For {_one_line(columns.sheet.name)}. Check each guess, and fill in what is missing.", "[columns]"]
    for ours in dict.fromkeys([*KEYS, *known, *([] if "moves" in known else ["deal", "action"])]):
        if ours not in known:
            lines.append(f'# {ours} = "?"  # not found')
        elif ours in guesses or known[ours] != ours:
            note = "a guess: " if ours in guesses else ""
            lines.append(f"{_line(ours, known[ours])}  # {note}{_seen(columns, known[ours])}".removesuffix("  # "))
    if known.get("action") in columns.sheet.names and not holds_actions(columns, known["action"]):
        lines += ["", "[actions]  # each of: up, down_color, down_number, target, pass, direct, peek"]
        lines += [f"# {_line(code, '?')}" for code in cells.present(columns.text(known["action"]))[:_MOST_VALUES]]
    if known.get("group") in columns.sheet.names:
        lines += ["", "[groups]  # to rename them"]
        lines += [f"# {_line(label, label)}" for label in cells.present(columns.text(known["group"]))[:_MOST_VALUES]]
    if free:
        lines += ["", "# The other columns:", *(f"#   {_one_line(name)}: {_seen(columns, name)}" for name in free[:40])]
    return "\n".join(lines) + "\n"


def _line(key: str, value: str) -> str:
    return tomli_w.dumps({key: value}).strip()


def _one_line(text: str) -> str:
    return "".join(mark if mark.isprintable() else " " for mark in text)


def _seen(columns: Columns, name: str) -> str:
    if name not in columns.sheet.names:
        return ""
    return _one_line(first_few([value[:30] for value in cells.present(columns.text(name))], 4))


def _is_deal(columns: Columns, name: str, known: dict[str, str]) -> bool:
    for text in cells.present(columns.text(name))[:3]:
        with suppress(ValueError):
            return bool(parse_deal(text, columns.options.cards))
    return False


def _is_whole(columns: Columns, name: str) -> bool:
    text = columns.text(name)
    return not np.isnan(whole_numbers(text)[text.notna()]).any()


def _is_participant(columns: Columns, name: str, known: dict[str, str]) -> bool:
    """Its values come in runs, and there are more of them than of any other such column."""

    def runs(column: str) -> int:
        codes = columns.text(column).array.codes
        count = len(run_starts(codes))
        return count if count == len(np.unique(codes)) and 1 < count <= len(codes) / 2 else 0

    return runs(name) > 0 and runs(name) == max(map(runs, columns.visible[:_MOST_COLUMNS]))


def _values_for_each_person(columns: Columns, name: str, known: dict[str, str]) -> pd.Series:
    people = columns.text(known["participant"]) if "participant" in known else np.zeros(len(columns.sheet.lines))
    return columns.text(name).groupby(people, observed=True).nunique()


def _is_group(columns: Columns, name: str, known: dict[str, str]) -> bool:
    few = 2 <= columns.text(name).nunique() <= _MOST_GROUPS
    return few and "participant" in known and bool((_values_for_each_person(columns, name, known) <= 1).all())


def _is_hand(columns: Columns, name: str, known: dict[str, str]) -> bool:
    """It counts up within each participant."""
    if "participant" not in known or not _is_whole(columns, name):
        return False
    steps = (
        pd.Series(whole_numbers(columns.text(name))).groupby(columns.text(known["participant"]), observed=True).diff()
    )
    return bool(steps.dropna().isin([0, 1]).all() and (steps == 1).any())


def _one_row_for_each_hand(columns: Columns, known: dict[str, str]) -> bool:
    keys = [columns.text(known[name]) for name in ("participant", "hand") if name in known]
    return len(keys) == 2 and not pd.concat(keys, axis=1).duplicated().any()


def _is_action(columns: Columns, name: str, known: dict[str, str]) -> bool:
    if holds_actions(columns, name):
        return True
    few = 3 <= columns.text(name).nunique() <= len(ACTIONS)
    return few and "deal" in known and not _one_row_for_each_hand(columns, known) and not _is_hand(columns, name, known)


def _is_moves(columns: Columns, name: str, known: dict[str, str]) -> bool:
    varies = (_values_for_each_person(columns, name, known) > 1).any()
    return bool(varies) and _is_whole(columns, name) and _one_row_for_each_hand(columns, known)


_GUESSES = {
    "deal": _is_deal,
    "participant": _is_participant,
    "group": _is_group,
    "hand": _is_hand,
    "action": _is_action,
    "moves": _is_moves,
}
