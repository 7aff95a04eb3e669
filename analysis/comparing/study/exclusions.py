"""Who meets a rule of exclusion, or is named in a file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.measures import Units
from analysis.comparing.messages import Caveat, Exclusion
from analysis.comparing.study.exclusion_rules import COMPARISONS, Rule
from analysis.comparing.study.game import Game
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.variables import Variables
from analysis.loading.columns.lists import among, read_list
from analysis.messages import Message
from analysis.schema import MEMBER
from sim.support.errors import InputError, first_few, quoted
from sim.support.text_type import TEXT


def with_listed_people(plan: Plan, variables: Variables) -> Plan:
    """The plan then holds the labels themselves, and gives the same result if the file changes."""
    reading, listed = variables.reading, plan.exclude.participants
    if file := plan.exclude.file:
        labels = [reading.hands["participant"], *([reading.pairing.seats[MEMBER]] if reading.pairing else [])]
        found, unknown = among(read_list(file, reading.options), pd.concat(labels))
        if unknown:
            variables.caveats.append(Caveat.LISTED_NOT_IN_LOG(count=len(unknown), people=unknown))
        listed = list(dict.fromkeys([*listed, *found]))
    if reading.pairing:
        listed = reading.pairing.pairs_of(listed)
    return plan.model_copy(update={"exclude": plan.exclude.model_copy(update={"participants": listed, "file": None})})


@dataclass
class Judged:
    rule: Message
    removed: list[str]
    without_value: list[str]


@dataclass
class Judge:
    game: Game
    variables: Variables

    def __call__(self, rule: Rule, hands: pd.DataFrame) -> Judged:
        """Over `hands`, whatever their group: limits for each group would make the groups differ."""
        values = self._values(rule, hands)
        known, words = values.dropna(), Exclusion.RULE(rule=rule.text)
        if known.empty:
            raise InputError(f"The rule {quoted(rule.text)} cannot be applied: nobody has a value of {rule.name}.")
        if rule.spread:
            low, high = _limits(rule, known)
            middle = "mean" if rule.spread == "SD" else "median"
            meets, words = ~known.between(low, high), Exclusion.OUTLIERS(rule=rule.text, middle=middle)
        elif isinstance(rule.value, str):
            meets = COMPARISONS[rule.sign](known.str.casefold(), rule.value.casefold())
        else:
            meets = COMPARISONS[rule.sign](known.round(12), round(rule.value, 12))
        removed, without_value = list(known.index[meets]), list(values.index[values.isna()])
        if pairing := self.variables.reading.pairing:  # a pair goes if either member meets the rule
            removed, without_value = pairing.pairs_of(removed), pairing.pairs_of(without_value)
        return Judged(words, removed, without_value)

    def is_about_play(self, rule: Rule) -> bool:
        """Then the treatment may decide who meets it."""
        return self.game.has_measure(rule.name) or self.variables.is_score(rule.name)

    def _values(self, rule: Rule, hands: pd.DataFrame) -> pd.Series:
        """By participant."""
        name, variables = rule.name, self.variables
        if self.game.has_measure(name):
            measure, units = self.game.measure(name, variables.reading), Units(hands, ["participant"])
            if isinstance(rule.value, str) or (measure.kind == "share" and not rule.spread and rule.value > 1):
                mend = "a share from 0 to 1. Write 0.2 or 20%" if measure.kind == "share" else "a number. Write one"
                raise InputError(f"In the rule {quoted(rule.text)}, {name} is {mend}.")
            return pd.Series(units.values(measure), units.labels["participant"])
        if variables.column_name(name) in ("participant", "pair", "member"):
            raise InputError(f"The rule {quoted(rule.text)} names a person. List them under participants instead.")
        own = variables.of_members(name)
        if own is not None and (isinstance(rule.value, str) or pd.api.types.is_numeric_dtype(own)):
            variables.require_no_code(name, pd.to_numeric(own, errors="coerce").to_numpy(float, na_value=np.nan))
            return own.astype(TEXT if isinstance(rule.value, str) else float)
        values = variables.labels(name).astype(TEXT) if isinstance(rule.value, str) else variables.numbers(name)
        if values is None:
            raise InputError(f"In the rule {quoted(rule.text)}, {name} holds labels. Write {name} == `LABEL`.")
        if (
            isinstance(rule.value, str)
            and rule.value.casefold() not in (labels := values.dropna().str.casefold()).array
        ):
            variables.caveats.append(Caveat.LABEL_OF_NOBODY(rule=rule.text, labels=first_few(list(labels.unique()), 5)))
        by_person = variables.by_unit(name, values, "participant", ", or define a measure of it")
        return by_person.reindex(hands["participant"].unique())


def _limits(rule: Rule, values: pd.Series) -> tuple[float, float]:
    """The MAD is scaled to equal the SD of normal data (Leys, Ley, Klein, Bernard and Licata 2013)."""
    middle, spread = values.mean(), values.std()
    if rule.spread == "MAD":
        middle, spread = values.median(), stats.median_abs_deviation(values, scale="normal")
        if spread < 1e-12:
            raise InputError(
                f"The rule {quoted(rule.text)} would exclude everyone who differs at all, because over half of the "
                f"people have the same {rule.name}. Use SD, or a fixed limit."
            )
    reach = np.nan_to_num(spread) * float(rule.value) + 1e-12
    return -np.inf if rule.sign[0] == ">" else middle - reach, np.inf if rule.sign[0] == "<" else middle + reach
