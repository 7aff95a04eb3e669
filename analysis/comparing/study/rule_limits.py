"""The number in a rule, on the scale of the values that it is compared with: 80% is either 0.8 or 80."""

import re

import pandas as pd

from analysis.comparing.study.exclusion_rules import COMPARISONS, Rule
from sim.support.errors import InputError, quoted

_NAMES_A_PERCENTAGE = re.compile(r"%|percent(?!il)|prozent|(?<![a-z])(pct|perc)(?![a-z])", re.IGNORECASE)
_LEAST_PERCENTAGE = 5  # a smaller limit may well be a time in seconds, or a z score


def limit_of_a_share(rule: Rule) -> float:
    """For one of our own measures that runs from 0 to 1."""
    number = float(rule.value)
    limit = number / 100 if rule.in_percent else number
    if limit > 1:
        meant = number if number <= 100 else 20
        raise InputError(
            f"In the rule {quoted(rule.text)}, {rule.name} is a share from 0 to 1. Write {meant / 100:g} or {meant:g}%."
        )
    return limit


def percentage_among(rule: Rule, values: pd.Series) -> float:
    """The limit of a rule with %, where only a name and the `values` tell the scale.

    Values over 1 may as well be points in a quiz, so only the name makes them percentages.
    """
    number = float(rule.value)
    is_named_so = bool(_NAMES_A_PERCENTAGE.search(rule.name))
    is_up_to_1 = values.abs().max() <= 1
    if is_named_so and not is_up_to_1:
        return number
    if is_up_to_1 and not is_named_so:
        return number / 100
    raise InputError(
        f"The rule {quoted(rule.text)} has a percentage, but {_range_of(rule, values)}, so we cannot tell what "
        f"{number:g}% is. Write the limit without %, in the unit of those values: {number:g} if they are "
        f"percentages, or {number / 100:g} if they are shares of 1."
    )


def require_same_scale(rule: Rule, values: pd.Series) -> None:
    """Refuse a share as the limit of percentages, or the reverse. Such a limit lies beyond all the values."""
    number = float(rule.value)
    divides_them = COMPARISONS[rule.sign](values, number).nunique() > 1
    if rule.names_a_value or divides_them:
        return
    is_named_so = bool(_NAMES_A_PERCENTAGE.search(rule.name))
    if is_named_so and values.max() > 1 and 0 < number < 1:
        raise InputError(
            f"The rule {quoted(rule.text)} seems to give a share, but {_range_of(rule, values)}, as a percentage "
            f"does. Write {number * 100:g}%, or {number:g}% if you mean that little."
        )
    are_shares = values.between(0, 1).all() and not values.isin([0, 1]).all()
    if are_shares and _LEAST_PERCENTAGE <= number <= 100:
        raise InputError(
            f"The rule {quoted(rule.text)} seems to give a percentage, but {_range_of(rule, values)}, as a share "
            f"does. Write {number / 100:g}. If you do mean {number:g}, leave the rule out."
        )


def _range_of(rule: Rule, values: pd.Series) -> str:
    return f"{rule.name} runs from {values.min():g} to {values.max():g}"
