"""The measures of one comparison: the game's, those that it has on request, and the user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Fraction, Measure, Units
from analysis.comparing.study.game import Game
from analysis.comparing.study.plan import PARTS, Definition, Plan
from analysis.comparing.study.variables import Variables, name_of_hand, row_finder, why_not_given
from analysis.loading.reading import Reading
from analysis.schema import has_actions
from analysis.scoring.action_columns import FOR_MODELS
from sim.support.caller import option
from sim.support.errors import InputError, quoted, require_choice, suggest

OfHands = Callable[[pd.DataFrame], Any]  # from one participant's or pair's hands to a number
_GROW_WITH_A_HAND = ("moves", "passes", "violations", "peeks", "regret", "seconds", "line", "top", "neighbor")
# A user's measure becomes a column and a figure, so it cannot have the name of one of ours.
_TAKEN = (
    *("participant", "group", "table", "pair", "hands", "source"),
    *("main", "time", "routes", "kinds", "attrition", "interaction", "coefficients", "marks", "flow", "means"),
    *PARTS,
)


@dataclass(frozen=True)
class OfActions:
    """Marks a user's function that takes one participant's or pair's actions, in place of their hands."""

    function: OfHands

    def __call__(self, actions: pd.DataFrame) -> Any:
        return self.function(actions)


def with_measures(
    game: Game, plan: Plan, reading: Reading, functions: Mapping[str, OfHands], modelled: Sequence[str] = ()
) -> Game:
    """`game`, with the measures that `plan` adds and its choice of primary ones."""
    asked, measures = [*(plan.measures or ()), *(plan.primary or ())], dict(game.measures)
    measures |= {name: make(reading) for name, make in game.on_request.items() if name in (*asked, *modelled)}
    for name, definition in plan.define.items():
        require_free(name, [*_TAKEN, *measures, *game.on_request])
        measures[name] = _defined(name, definition, game, reading, functions.get(name))
    for name in [*asked, *plan.bounds]:
        require_choice("measure", name, measures if name in plan.bounds else [*measures, *game.on_request])
    primary = plan.primary or primary_among(asked, game.primary)
    if primary:  # they come first, and take the place of the game's own primary ones
        measures = {name: replace(measures[name], primary=name in primary) for name in [*primary, *measures]}
    return replace(game, measures=measures)


def primary_among(asked: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The usual primary measures among those that were asked for, or else all of those."""
    return [name for name in asked if name in usual] or list(asked)


def require_no_codes(plan: Plan, variables: Variables) -> None:
    """Loading looks for codes such as 999 in our columns only."""
    used = set(plan.summed_columns)
    for column in sorted(used - set(variables.reading.hands)):
        if not _is_summed_over_actions(column, variables.reading):
            variables.require_no_code(column, numbers(variables.reading.log, column))


def require_free(name: str, taken: Sequence[str]) -> None:
    if name.casefold() in map(str.casefold, taken):
        raise InputError(f"The name {quoted(name)} is taken by another measure, a column or a figure. Choose another.")


def _defined(name: str, definition: Definition, game: Game, reading: Reading, function: OfHands | None) -> Measure:
    label = definition.label or name.replace("_", " ").capitalize()
    if definition.pattern:
        if game.pattern is None:
            raise InputError(f"The measure {quoted(name)} is a pattern of moves, which {game.title} does not have.")
        return game.pattern(reading, label, definition.pattern)
    if not definition.in_python:
        fraction = _ratio_of_columns(name, definition, reading)
        measure = Measure(label, fraction, definition.kind, definition.in_words)
        return of_columns(measure, [*definition.numerator, *definition.denominator], reading)
    if function is None:
        raise InputError(
            f"The measure {quoted(name)} is a Python function, which a plan cannot hold. "
            f"In Python, give it again: measures=[analysis.Measure({name!r}, FUNCTION)]."
        )
    if isinstance(function, OfActions) and not has_actions(reading.frame):
        raise InputError(f"The measure {quoted(name)} needs single actions, and the log has only counts for each hand.")
    return Measure(label, None, "other", definition.in_words, compute=partial(_apply, name, function, reading))


def of_columns(measure: Measure, columns: Sequence[str], reading: Reading) -> Measure:
    """The measure, with what an unfinished hand gives of the `columns` that it is made of."""
    hands = reading.hands
    top, bottom = measure.parts(hands)
    # A sum over a hand's actions grows with the hand, as its time or its moves do.
    as_scores = {
        name: "seconds" if name == "rt_ms" else "moves" for name in columns if _is_summed_over_actions(name, reading)
    }
    columns = [as_scores.get(name, name) for name in columns]
    scores = [name for name in columns if name in hands and hands[name].notna().any()]
    if not any(name.startswith(_GROW_WITH_A_HAND) for name in scores):
        is_blank = np.isnan(top + bottom)[numbers(hands, "solved") == 0].any()
        return measure if is_blank else replace(measure, if_unfinished="known")
    if len(scores) < len(columns) or not (bottom == 1).all():  # a rate has a value in an unfinished hand too
        return measure
    return replace(measure, if_unfinished="own_pace" if "seconds" in scores else "completed")


def _ratio_of_columns(name: str, definition: Definition, reading: Reading) -> Callable[[pd.DataFrame], Fraction]:
    top = sum(_column(name, column, reading) for column in definition.numerator)
    bottom = sum(_column(name, column, reading) for column in definition.denominator) if definition.denominator else 1
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    for is_wrong, fault in (
        (bottom < 0, "its denominator is negative"),
        ((top < 0) & (definition.kind == "count"), "it is a count, but is negative"),
        (((top < 0) | (top > bottom)) & (definition.kind == "share"), "it is a share, but is not from 0 to 1"),
    ):
        if is_wrong.any():
            raise InputError(f"The measure {quoted(name)}: {fault} {_in_hand(reading, is_wrong)}. Define it otherwise.")
    find = row_finder(reading)

    def fraction(hands: pd.DataFrame) -> Fraction:
        rows = find(hands)
        return top[rows], bottom[rows]

    return fraction


def _in_hand(reading: Reading, chosen: np.ndarray) -> str:
    return f"in {name_of_hand(reading.hands, int(chosen.argmax()))}"


def _is_summed_over_actions(column: str, reading: Reading) -> bool:
    """Whether it is one of our own numbers for each action."""
    if column == "rt_ms":
        return has_actions(reading.frame) and column in reading.frame
    return column in FOR_MODELS and column not in reading.log and column in reading.actions


def _column(name: str, column: str, reading: Reading) -> np.ndarray:
    """A number for each hand: one of our scores, a sum over its actions, or a column that is constant within it."""
    hands, log, lead = reading.hands, reading.log, f"The measure {quoted(name)}:"
    if _is_summed_over_actions(column, reading):
        return np.bincount(row_finder(reading)(log), numbers(reading.actions, column), len(hands))
    if column not in hands and column not in log:
        if reason := why_not_given(column, reading):
            raise InputError(f"{lead} {reason[0].lower()}{reason[1:]}")
        choices = [*hands.select_dtypes(["number", "bool"]), *reading.people, *reading.carried]
        raise InputError(f"{lead} no column is named {quoted(column)}. {suggest(column, choices)}")
    is_ours = column in hands and (column not in log or hands[column].notna().any())
    table = hands if is_ours else log
    if not pd.api.types.is_numeric_dtype(table[column]):
        raise InputError(
            f"{lead} the column {quoted(column)} holds text, or numbers that could be read in two ways. "
            f"Write plain numbers, or name the decimal mark with {option('--decimal .')}."
        )
    if table is hands:
        return numbers(hands, column)
    by_hand = pd.Series(numbers(log, column)).groupby(row_finder(reading)(log))
    values, highest = (by_hand.agg(end).reindex(range(len(hands))).to_numpy() for end in ("min", "max"))
    varies = values < highest
    if varies.any():
        raise InputError(
            f"{lead} {quoted(column)} has several values {_in_hand(reading, varies)}. "
            "Give it once for each hand, or the same on each of its rows. To use each action's value, give the measure "
            'a function and rows="actions".'
        )
    infinite = np.isinf(values)
    if infinite.any():
        raise InputError(f"{lead} {quoted(column)} is infinite {_in_hand(reading, infinite)}. Correct it.")
    return values


def _rows_for(function: OfHands, reading: Reading, units: Units) -> tuple[pd.DataFrame, np.ndarray]:
    """The hands or the actions that a function takes, with the number of each one's unit."""
    if not isinstance(function, OfActions):
        return units.hands, units.codes
    find = row_finder(reading)
    unit_of_hand = np.full(len(reading.hands), -1)
    unit_of_hand[find(units.hands)] = units.codes
    codes = unit_of_hand[find(reading.actions)]
    return reading.actions[codes >= 0], codes[codes >= 0]


def _about_a_missing_column(name: str, column: str, function: OfHands, reading: Reading, given: pd.Index) -> str:
    lead = f"The function of the measure {quoted(name)} asks for {quoted(column)}"
    if column in reading.actions and has_actions(reading.frame) and not isinstance(function, OfActions):
        return (
            f"{lead}, but it gets a row for each hand, without that column. To give it a row for each action, write "
            f'analysis.Measure({name!r}, FUNCTION, rows="actions").'
        )
    return f"{lead}, which it does not get. {why_not_given(column, reading) or suggest(column, list(given))}"


def _asked_for(error: KeyError | AttributeError) -> object:
    """The name in ``hands["name"]`` or ``hands.name``, if that is what failed."""
    if isinstance(error, AttributeError):
        return error.name if isinstance(error.obj, pd.DataFrame) else None
    return error.args[0] if error.args else None


def _apply(name: str, function: OfHands, reading: Reading, units: Units) -> np.ndarray:
    values = np.full(len(units.labels), np.nan)
    table, codes = _rows_for(function, reading, units)
    for unit, rows in table.groupby(codes):
        try:
            value = function(rows.reset_index(drop=True))
        except (KeyError, AttributeError) as error:
            column = _asked_for(error)
            if not isinstance(column, str) or column in table:
                raise
            raise InputError(_about_a_missing_column(name, column, function, reading, table.columns)) from error
        if value is None or value is pd.NA:
            continue
        if not isinstance(value, Real | np.bool_) or np.isinf(float(value)):
            raise InputError(
                f"The measure {quoted(name)}: its function gave {quoted(value)} for "
                f"{quoted(units.labels.iat[unit, 0])}. It must return one finite number, or NaN where there is none."
            )
        values[unit] = value
    return values
