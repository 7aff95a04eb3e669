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
from analysis.schema import PAIR
from sim.support.errors import InputError, first_few, quoted
from sim.support.text_type import TEXT


def with_listed_people(plan: Plan, variables: Variables) -> Plan:
    """The plan then holds the owners' labels themselves, and gives the same result if the file changes."""
    reading, listed = variables.reading, plan.exclude.participants
    if plan.exclude.file:
        known = reading.hands[reading.owner]
        if reading.pairing:
            known = pd.concat([known, reading.pairing.seats["participant"]])
        found, unknown = among(read_list(plan.exclude.file, reading.options), known)
        if unknown:
            variables.caveats.append(Caveat.LISTED_NOT_IN_LOG(count=len(unknown), people=unknown))
        listed = list(dict.fromkeys([*listed, *found]))
    exclude = plan.exclude.model_copy(update={"participants": reading.owners_of(listed), "file": None})
    return plan.model_copy(update={"exclude": exclude})


@dataclass
class Judged:
    """What one rule finds. The labels are those of owners."""

    rule: Message
    removed: list[str]
    without_value: list[str]


@dataclass
class Judge:
    game: Game
    variables: Variables

    def __call__(self, rule: Rule, hands: pd.DataFrame) -> Judged:
        """Apply a rule over `hands`, whatever their group: limits for each group would make the groups differ."""
        reading = self.variables.reading
        values = self._of_a_measure(rule, hands) if self.game.has_measure(rule.name) else self._of_a_column(rule, hands)
        known, words = values.dropna(), Exclusion.RULE(rule=rule.text, owner=reading.owner)
        if known.empty:
            raise InputError(f"The rule {quoted(rule.text)} cannot be applied: nobody has a value of {rule.name}.")
        if rule.spread:
            meets = ~known.between(*_limits(rule, known))
            middle = "mean" if rule.spread == "SD" else "median"
            words = Exclusion.OUTLIERS(rule=rule.text, middle=middle, owner=reading.owner)
        elif isinstance(rule.value, str):
            meets = COMPARISONS[rule.sign](known.str.casefold(), rule.value.casefold())
        else:
            meets = COMPARISONS[rule.sign](known.round(12), round(rule.value, 12))
        # A pair goes if either member meets the rule.
        removed = reading.owners_of(list(known.index[meets]))
        return Judged(words, removed, reading.owners_of(list(values.index[values.isna()])))

    def is_about_play(self, rule: Rule) -> bool:
        """Whether the rule goes by how people played, so that the treatment may decide who meets it."""
        return self.game.has_measure(rule.name) or self.variables.is_score(rule.name)

    def _of_a_measure(self, rule: Rule, hands: pd.DataFrame) -> pd.Series:
        """Each owner's value over `hands`."""
        reading = self.variables.reading
        measure, units = self.game.measure(rule.name, reading), Units(hands, [reading.owner])
        if isinstance(rule.value, str) or (measure.kind == "share" and not rule.spread and rule.value > 1):
            mend = "a share from 0 to 1. Write 0.2 or 20%" if measure.kind == "share" else "a number. Write one"
            raise InputError(f"In the rule {quoted(rule.text)}, {rule.name} is {mend}.")
        return pd.Series(units.values(measure), units.labels[reading.owner])

    def _of_a_column(self, rule: Rule, hands: pd.DataFrame) -> pd.Series:
        """Each owner's value; or each person's, if the two members of a pair have their own."""
        name, variables, owner = rule.name, self.variables, self.variables.reading.owner
        is_label = isinstance(rule.value, str)
        if variables.column_name(name) in ("participant", PAIR):
            raise InputError(f"The rule {quoted(rule.text)} names a person. List them under participants instead.")
        by_person = variables.of_members(name)
        if by_person is not None and (is_label or pd.api.types.is_numeric_dtype(by_person)):
            variables.require_no_code(name, pd.to_numeric(by_person, errors="coerce").to_numpy(float, na_value=np.nan))
            return by_person.astype(TEXT if is_label else float)

        values = variables.labels(name).astype(TEXT) if is_label else variables.numbers(name)
        if values is None:
            raise InputError(f"In the rule {quoted(rule.text)}, {name} holds labels. Write {name} == `LABEL`.")
        if is_label:
            labels = list(values.dropna().str.casefold().unique())
            if str(rule.value).casefold() not in labels:
                variables.caveats.append(Caveat.LABEL_OF_NOBODY(rule=rule.text, labels=first_few(labels, 5)))
        by_owner = variables.by_unit(name, values, owner, ", or define a measure of it")
        return by_owner.reindex(hands[owner].unique())


def _limits(rule: Rule, values: pd.Series) -> tuple[float, float]:
    """The lowest and the highest value that are no outliers.

    The MAD is scaled to equal the SD of normal data (Leys, Ley, Klein, Bernard and Licata 2013).
    """
    middle, spread = values.mean(), values.std()
    if rule.spread == "MAD":
        middle, spread = values.median(), stats.median_abs_deviation(values, scale="normal")
        if spread < 1e-12:
            raise InputError(
                f"The rule {quoted(rule.text)} would exclude everyone who differs at all, because over half of the "
                f"people have the same {rule.name}. Use SD, or a fixed limit."
            )
    reach = np.nan_to_num(spread) * float(rule.value) + 1e-12
    low = -np.inf if rule.sign.startswith(">") else middle - reach
    high = np.inf if rule.sign.startswith("<") else middle + reach
    return low, high
