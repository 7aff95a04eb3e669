"""A row for each person, with ``moves_1, moves_2, …``, as SPSS users keep it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations, groupby
from typing import NamedTuple

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet, reshaped, unfolded
from analysis.loading.messages import Notice
from analysis.loading.names import look_like_actions, meaning, plain
from analysis.schema import HAND_COLUMNS
from sim.study.phases import is_practice, is_test
from sim.support.errors import first_few, quoted

_PIECE = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_HAND_WORDS = {"hand", "round", "trial", "period", "game", "mano", "turno", "h", "r", "t"}
_PHASE_WORDS = {"phase", "block", "part", "session", "fase", "blocco", "parte", "b", "p", "s"}
_SUMMARY = re.compile(
    r"tot(al|ale|ali)?|sum|somma|mean|media|avg|average|median|sd|overall|all|min(imum)?|max(imum)?|optimal|best|par"
)
_OF_A_HAND = ("deal", "action", "phase", "legal", "position", "rt_ms", *HAND_COLUMNS)
_PLAY = ("moves", "action")


class _Name(NamedTuple):
    """A column's name in its parts. ``moves_test_2`` has the field moves, the word test and the number 2."""

    column: str
    field: str
    ours: str
    word: str
    numbers: tuple[int, ...]
    marks: tuple[str, ...]  # of each number: "hand" or "phase" where the name says which it is

    @property
    def shape(self) -> tuple[bool, int]:
        return bool(self.word), len(self.numbers)


def _ours(column: str, named: Mapping[str, str]) -> str:
    users = (ours for ours, theirs in named.items() if theirs and plain(theirs) == plain(column))
    return next(users, "") or (meaning(column) or [""])[0]


def _parse(column: str, named: Mapping[str, str]) -> _Name | None:
    """None unless the name has one of a hand's fields, and more."""
    pieces = list(_PIECE.finditer(column))
    if not 2 <= len(pieces) <= 8 or _ours(column, named):
        return None
    # The longest name wins: illegal_moves_1 counts violations.
    for first, last in sorted(combinations(range(len(pieces) + 1), 2), key=lambda span: span[0] - span[1]):
        field = column[pieces[first].start() : pieces[last - 1].end()]
        if (ours := _ours(field, named)) in _OF_A_HAND and not (ours == "phase" and _is_an_index(pieces, last)):
            return _Name(column, field, ours, *_indices([piece[0] for piece in pieces[:first] + pieces[last:]]))
    return None


def _is_an_index(pieces: list[re.Match[str]], after: int) -> bool:
    """In ``block1_moves_2``, block is no field."""
    return len([piece for piece in pieces if piece[0].lower() not in _HAND_WORDS]) > 2 and after < len(pieces)


def _indices(pieces: list[str]) -> tuple[str, tuple[int, ...], tuple[str, ...]]:
    words, numbers, marks, mark = [], [], [], ""
    for piece, following in zip(pieces, [*pieces[1:], ""]):
        if piece.isdecimal():
            numbers.append(int(piece))
            marks.append(mark)
            mark = ""
        elif following.isdecimal() and piece.lower() in _HAND_WORDS | _PHASE_WORDS:
            mark = "hand" if piece.lower() in _HAND_WORDS else "phase"
        elif piece.lower() not in ("phase", "fase", "hand", "mano"):
            words.append(piece.lower())
    return "_".join(words), tuple(numbers), tuple(marks)


def field_of(column: str, named: Mapping[str, str]) -> str | None:
    """``moves`` for ``moves_1``."""
    name = _parse(column, named)
    return name.field if name and name.numbers else None


def unfold_numbered_columns(sheet: Sheet, named: Mapping[str, str], field_name: Callable[[str], str]) -> Sheet:
    """A row for each hand, if `sheet` has no column for the hand but numbered ones for its play.

    `named` has the user's names for our columns; such a name may be that of numbered columns without their number.
    `field_name` takes off what a lab program puts around a name.
    """
    if "hand" in named or any(_ours(field_name(column), named) == "hand" for column in sheet.names):
        return sheet
    if {"status", "actions_made"} <= set(sheet.names):  # our server's file of people, where quiz_moves is a question
        return sheet
    names = [name for column in sheet.names if (name := _parse(column, named))]
    names = [name for name in names if not any(map(_SUMMARY.fullmatch, name.word.split("_")))]
    play = [name for name in names if name.ours == "moves"] or [name for name in names if name.ours == "action"]
    has_plain_play = any(_ours(column, named) in _PLAY for column in sheet.names)
    if has_plain_play and play and play[0].ours == "action" and not _hold_actions(sheet, play):
        return sheet  # they are the answers to other screens, such as response_instruction1
    shapes = [name.shape for name in play if 1 <= len(name.numbers) <= 2 - bool(name.word)]
    if not shapes:
        return sheet if not play or (has_plain_play and play[0].ours == "action") else _refused(sheet, _about(play))
    shape = max(dict.fromkeys(shapes), key=shapes.count)
    series = [name for name in play if name.shape == shape]
    places = _places([name for name in names if name.shape == shape], series)
    hands = {places[name.column]: dict[str, str]() for name in series}
    for name in names:
        if name.column in places and (places[name.column] in hands or not name.word):
            other = hands.setdefault(places[name.column], {}).setdefault(name.field, name.column)
            if other != name.column:
                both = f"{quoted(other)} and {quoted(name.column)}"
                return _refused(sheet, f"two columns, {both}, hold {name.field} of one hand. Remove or rename one.")
    return _unfolded(sheet, hands, [name for name in play if name.shape != shape])


def _hold_actions(sheet: Sheet, names: list[_Name]) -> bool:
    return any(look_like_actions(cells.present(cells.as_categories(sheet.column(name.column)))) for name in names)


def _places(names: list[_Name], series: list[_Name]) -> dict[str, tuple[str, int]]:
    """The phase and the hand of each column."""
    if len(series[0].numbers) == 1:
        return {name.column: (name.word, name.numbers[0]) for name in names}
    marks = series[0].marks
    changes = [len(list(groupby(name.numbers[at] for name in series))) for at in (0, 1)]
    if marks[0] != marks[1]:
        phase = marks.index("phase") if "phase" in marks else 1 - marks.index("hand")
    else:  # columns stand in the order of play, in which the phase changes more slowly than the hand
        phase = int(changes[1] < changes[0])
    has_phases = changes[phase] > 1
    return {name.column: (str(name.numbers[phase]) if has_phases else "", name.numbers[1 - phase]) for name in names}


def _unfolded(sheet: Sheet, hands: dict[tuple[str, int], dict[str, str]], strays: list[_Name]) -> Sheet:
    phases = list(dict.fromkeys(phase for phase, _ in hands))
    phases.sort(key=lambda phase: int(phase) if phase.isdecimal() else is_test(phase) - is_practice(phase))
    places = sorted(hands, key=lambda place: (phases.index(place[0]), place[1]))
    numbers = [number for _, number in places]
    if len(set(numbers)) < len(numbers):  # they restart in each phase
        numbers = list(range(1, len(places) + 1))
    labels = {"hand": list(map(str, numbers))} | ({"phase": [phase for phase, _ in places]} if any(phases) else {})
    fields = {name for hand in hands.values() for name in hand}
    refusal = _about(strays) if strays else ""
    for name in fields & set(sheet.names):
        if f"{name}.1" in sheet.names or (len(hands) == 1 and numbers != [1]):  # pandas and R so rename a repeated name
            refusal = (
                f"{quoted(name)} stands beside {quoted(hands[places[0]].get(name, name + '.1'))}, and may be the first "
                f"hand or a total. Name each hand's column as {name}_1, {name}_2, and so on."
            )
    if phases[-1].isdecimal():  # nothing but their order may tell the two numbers apart
        example = next(iter(hands[places[-1]].values()))
        sheet.notices.append(Notice.TWO_INDICES(name=sheet.name, column=example, phase=phases[-1], hand=numbers[-1]))
    overall = {name: f"{name}_overall" for name in (*fields, *labels)}
    sheet = reshaped(sheet, sheet.frame.rename(columns=overall), sheet.format)
    format = f"a row for each participant ({sheet.format}); each hand counts as a row"
    sheet = unfolded(sheet, [hands[place] for place in places], labels, format)
    return _refused(sheet, refusal) if refusal else sheet


def _about(strays: list[_Name]) -> str:
    field = strays[0].field
    return (
        f"{first_few([quoted(name.column) for name in strays], 3)} may hold a hand, but the name does not say which. "
        f"Number every hand alike, as in {field}_3 or {field}_test_3. If it is no hand, rename it to {field}_total, or "
        f"to something without {quoted(field)}."
    )


def _refused(sheet: Sheet, words: str) -> Sheet:
    return replace(sheet, refusal=f"{sheet.header_place}: {words}")
