"""Tables for Stata and SPSS, with a label for each column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyreadstat

from analysis.loading import cells
from sim.support.text_type import TEXT

LABELS = {
    "game": "The game",
    "table": "The table at which two participants played",
    "participant": "The participant",
    "group": "The group or condition",
    "group_in_log": "The group as the log has it",
    "hand": "The number of the hand, unique within the participant",
    "phase": "The phase of the study",
    "deal": "The starting cards, row by row",
    "step": "The order within the hand",
    "position": "The active place: color or number",
    "action": "What was attempted",
    "legal": "The rules allowed the action",
    "rt_ms": "Milliseconds since the previous action, or since the deal",
    "source": "Where the row came from; synthetic means a simulated player",
    "board": "All cards before the action",
    "known": "The cards that the player had seen; ?? is unknown",
    "best": "The best moves, given what had been seen",
    "violation": "The rule that the action would have broken",
    "regret": "Expected moves lost against best play, given what had been seen",
    "solved": "The hand was finished",
    "moves": "Allowed actions other than peeks",
    "passes": "Passes, which count among the moves",
    "violations": "Refused attempts",
    "peeks": "Looks at the active card",
    "optimal": "The deal's fewest moves with all cards open",
    "par": "The expected moves of a perfect player with hidden cards",
    "route": "422 or 442, for a solved hand that had both",
    "seconds": "The time that the hand took",
    "hands": "The number of compared hands",
    "included": "No exclusion removed the hand",
    "compared": "The hand is included, and in the compared phase",
    "kind": "The kind of move: line, top or neighbor",
    "chips": "The player's chips",
    "drawn": "The hand was finished without chips",
    "family": "The family of the winning sets",
    "started": "This player moved first",
    "won": "This player won the hand",
    "points": "This player's score in the hand",
    "fewest_swaps": "The fewest free swaps from the deal to a winning grid",
    "game_number": "Which game of four hands",
    "game_points": "The player's total in that game",
    **{kind: f"Moves of the kind {kind}" for kind in ("line", "top", "neighbor")},
}
_PREFIXES = {"violations_": "Refused attempts of the kind {}", "rule_": "The rule {}, which is not the default"}
# Words of Stata, SPSS and R that cannot name a column.
_RESERVED = re.compile(
    r"(?i)byte|double|float|if|in|int|long|str\d*|strl|using|with|all|and|by|eq|ge|gt|le|lt|ne|not|or|to|"
    r"else|for|while|repeat|function|next|break|true|false|null|inf|nan|na"
)


def label_of(name: str, others: Mapping[str, str]) -> str:
    if label := others.get(name) or LABELS.get(name):
        return label
    for prefix, label in _PREFIXES.items():
        if name.startswith(prefix):
            return label.format(name.removeprefix(prefix))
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
