"""Parse the text of each column, and record every cell that cannot be read."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from analysis.games import Game
from analysis.groups import is_colour
from analysis.loading import cells
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.options import Options
from sim.design import RULE_PREFIX
from sim.errors import InputError, quoted
from sim.target_the_two.notation import parse_word
from sim.target_the_two.rules import POSITIONS

_PHASES = {"training": "training", "test": "test", "allenamento": "training", "addestramento": "training"}


def parse_words(frame: pd.DataFrame, name: str, parse: Callable[[str], str], ledger: Ledger, more: str = "") -> None:
    column, mends = frame[name], {}

    def attempt(text: str) -> str | None:
        try:
            return parse(text)
        except ValueError as error:
            mends[text] = f"{error}{more}"
            return None

    parsed = cells.recode(column, attempt)
    if mends:
        bad = (parsed.isna() & column.notna()).to_numpy()
        ledger.problem(frame, bad, name, f"not a valid {name}", [mends[text] for text in column[bad]])
    frame[name] = parsed


def _parse_numbers(frame: pd.DataFrame, name: str, values: np.ndarray, problem: str, mend: str, ledger: Ledger) -> None:
    ledger.problem(frame, np.isnan(values) & frame[name].notna().to_numpy(), name, problem, mend)
    frame[name] = values


def unify_labels(tables: list[pd.DataFrame], options: Options, ledger: Ledger) -> None:
    """Give each group and phase one spelling across all tables."""
    for name, codes in (("group", options.groups), ("phase", options.phases)):
        having = [table for table in tables if name in table]
        given = {code.casefold(): label for code, label in codes.items()}
        spellings: dict[str, set[str]] = {}
        for label in {label for table in having for label in cells.present(table[name])}:
            spellings.setdefault(label.casefold(), set()).add(label)
        chosen = {}
        for key, labels in spellings.items():
            usual = _PHASES.get(key) if name == "phase" else key if is_colour(key) else None
            chosen[key] = given.get(key) or usual or (min(labels) if len(labels) == 1 else min(labels).lower())
            if len(labels) > 1:
                ledger.note(
                    f"The {name} labels {', '.join(map(quoted, sorted(labels)))} were all read as "
                    f"{quoted(chosen[key])}."
                )
        for table in having:
            table[name] = cells.recode(table[name], _by_folded(chosen))


def _by_folded(labels: Mapping[str, str]) -> Callable[[str], str | None]:
    return lambda text: labels.get(text.casefold())


def note_similar_participants(frame: pd.DataFrame, ledger: Ledger) -> None:
    alike: dict[str, list[str]] = {}
    for label in cells.present(frame["participant"]):
        alike.setdefault(label.casefold().lstrip("'0"), []).append(label)
    for labels in [labels for labels in alike.values() if len(labels) > 1][:10]:
        ledger.note(
            f"{' and '.join(map(quoted, labels))} were read as different participants. "
            "If they are one, make the labels equal."
        )


def parse_hands(frame: pd.DataFrame, renumber: bool, unit: str, ledger: Ledger) -> None:
    if not renumber:
        _parse_numbers(
            frame, "hand", cells.whole_numbers(frame["hand"]), "not a whole number", "Write the hand's number.", ledger
        )
        return
    keys = frame[[unit, "hand"]]
    order = keys.dropna().drop_duplicates()
    order["number"] = order.groupby(unit, observed=True).cumcount() + 1.0
    frame["hand"] = keys.merge(order, how="left")["number"].to_numpy()
    ledger.note("Hands are identified by several columns, and were numbered from 1 in the order of the file.")


def parse_values(frame: pd.DataFrame, game: Game, codes: dict[str, str], ledger: Ledger) -> None:
    if "action" in frame:
        more = " A mapping file can translate a lab's own codes."
        parse_words(frame, "action", lambda text: codes.get(text.casefold()) or game.parse_action(text), ledger, more)
    if "position" in frame:
        parse_words(
            frame,
            "position",
            lambda text: parse_word(text, POSITIONS),
            ledger,
            " To ignore the column, use --column position=",
        )
    if "source" in frame:
        frame["source"] = cells.recode(
            frame["source"], lambda text: "synthetic" if text.casefold() == "synthetic" else text
        )
    for name in [name for name in ("legal", "solved") if name in frame]:
        _parse_numbers(frame, name, cells.flags(frame[name]), "neither true nor false", "Write true or false.", ledger)
    for name in [name for name in ("step", "moves", "passes", "violations") if name in frame]:
        values = cells.whole_numbers(frame[name])
        _parse_numbers(
            frame, name, np.where(values < 0, np.nan, values), "not a whole number of 0 or more", "Correct it.", ledger
        )


def apply_rules(frame: pd.DataFrame, game: Game, options: Options, ledger: Ledger) -> None:
    """Leave a constant ``rule_`` column for each rule that departs from the default."""
    rules = {}
    for name in game.rules.model_fields:
        if (column := RULE_PREFIX + name) not in frame:
            continue
        # An empty cell is the default, as where logs with and without the column were joined.
        stated = frame.pop(column).astype("str").fillna(str(game.rules.model_fields[name].default)).str.lower()
        rules[name] = stated.iloc[0]
        if name not in options.rules and (differs := (stated != rules[name]).to_numpy()).any():
            raise InputError(
                f"{ledger.where(frame[ROW].iloc[differs.argmax()])}: {column} is {quoted(stated[differs].iloc[0])}, "
                f"but {quoted(rules[name])} in the first row. Analyse studies with different rules apart."
            )
    given = {name: str(value).lower() for name, value in (rules | options.rules).items()}
    typed = {name: int(value) if re.fullmatch(r"[0-9]{1,9}", value) else value for name, value in given.items()}
    for name, value in game.rules.checked(typed, f"rules of {game.title}").model_dump(exclude_defaults=True).items():
        frame[RULE_PREFIX + name] = value
