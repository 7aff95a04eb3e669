"""What each option of a check of robustness means, however it is written. One that is listed twice counts once.

Two rules that happen to remove the same people are still two choices, since other data would tell them apart.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

import numpy as np

from analysis.comparing.measures import Measure
from analysis.comparing.study.adjusting import covariates_of
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.study import Study

T = TypeVar("T")


def distinct(options: Mapping[str, T], meaning: Callable[[T], Hashable]) -> dict[str, T]:
    """Of the options that mean the same, only the first."""
    first_labels: dict[Hashable, str] = {}
    for label, option in options.items():
        first_labels.setdefault(meaning(option), label)
    return {label: options[label] for label in first_labels.values()}


def distinct_measures(study: Study, measures: Mapping[str, Measure]) -> dict[str, Measure]:
    """A measure of the user's own may be one of the others under a new name. A minus sign makes it another."""
    kept: dict[str, Measure] = {}
    for name, measure in measures.items():
        is_repeated = False
        for earlier, other in kept.items():
            has_same_sign = name.startswith("-") == earlier.startswith("-")
            is_own = any(one.removeprefix("-") in study.plan.define for one in (name, earlier))
            if has_same_sign and is_own and _is_same_in_each_hand(study, measure, other):
                is_repeated = True
        if not is_repeated:
            kept[name] = measure
    return kept


def _is_same_in_each_hand(study: Study, first: Measure, second: Measure) -> bool:
    if not (first.fraction and second.fraction):
        return False
    return np.array_equal(first.parts(study.hands), second.parts(study.hands), equal_nan=True)


def meaning_of_covariates(study: Study, names: list[str]) -> Hashable:
    """The columns, in any order. With only two values, a factor and a slope are the same adjustment."""
    found = set()
    for name, values in covariates_of(study, names).items():
        is_a_factor = values.dtype.kind != "f" and values.nunique() > 2
        found.add((study.variables.column_name(str(name)), is_a_factor))
    return frozenset(found)


def meaning_of_exclusions(study: Study, exclusions: Exclusions) -> Hashable:
    """The limits and the rules, in any order. Everyone has one hand, and no hand takes under 0 seconds."""
    rules = frozenset(_meaning_of_rule(study, Rule.of(text)) for text in exclusions.rules)
    limits = exclusions.min_seconds or 0, exclusions.max_seconds, exclusions.min_hands or 1
    return frozenset(exclusions.participants), limits, rules


def _meaning_of_rule(study: Study, rule: Rule) -> Hashable:
    if isinstance(rule.value, str):
        return rule.name, rule.sign, rule.value.casefold()
    if rule.spread:
        return rule.name, rule.sign.removesuffix("="), rule.value, rule.spread
    met_by = (study.plan.met_by or {}).get(rule.text)
    if met_by is None:
        return rule.name, rule.sign, round(rule.value / 100 if rule.in_percent else rule.value, 12)
    # On a column, 80% is either 80 or 0.8. Who meets the rule tells which, without the private column itself.
    as_a_share = rule.value / 100 if rule.in_percent or rule.value > 1 else rule.value
    return rule.name, rule.sign, round(as_a_share, 12), frozenset(met_by)
