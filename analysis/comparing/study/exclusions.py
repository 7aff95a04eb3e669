"""Who meets a rule of exclusion, or is named in a file."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.measures import Units
from analysis.comparing.messages import Caveat, Exclusion
from analysis.comparing.study.exclusion_rules import COMPARISONS, Rule
from analysis.comparing.study.game import Game
from analysis.comparing.study.misspelling import begins_alike, meant_by
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.rule_limits import limit_of_a_share, percentage_among, require_same_scale
from analysis.comparing.study.variables import Variables
from analysis.loading import cells
from analysis.loading.columns.lists import among, read_list
from analysis.messages import Message
from analysis.schema import PAIR
from sim.support.errors import InputError, first_few, quoted, suggest
from sim.support.text_type import TEXT


def with_listed_people(plan: Plan, variables: Variables) -> Plan:
    """The plan then holds the labels themselves, and gives the same result if the file changes."""
    reading, listed, file = variables.reading, plan.exclude.participants, plan.exclude.file
    if not listed and not file:
        return plan
    known = reading.hands[reading.owner].drop_duplicates()
    if reading.pairing:
        known = pd.concat([reading.pairing.seats["participant"], known]).drop_duplicates()
    _require_in_log(listed, known.tolist())
    if file:
        found, unknown = among(read_list(file, reading.options), known)
        listed = list(dict.fromkeys([*listed, *found]))
        _require_no_slip(unknown, known[~known.isin(listed)].tolist(), file)
        if unknown:
            variables.caveats.append(Caveat.LISTED_NOT_IN_LOG(count=len(unknown), people=unknown))
    exclude = plan.exclude.model_copy(update={"participants": listed, "file": None})
    return plan.model_copy(update={"exclude": exclude})


def _require_in_log(listed: list[str], known: list[str]) -> None:
    for label in sorted(set(listed) - set(known)):
        meant = meant_by(label, known)
        hint = f"Did you mean {quoted(meant)}?" if meant else suggest(label, known[:40])
        raise InputError(f"The log has no participant {quoted(label)} to exclude. {hint}")


def _require_no_slip(unknown: list[str], unlisted: list[str], file: str) -> None:
    """A list may name people who never played. But a misspelt label would keep someone in who should be out."""
    for label in unknown:
        meant = meant_by(label, unlisted)
        if meant:
            raise InputError(
                f"{file} lists {quoted(label)}, who is not in the log, but the log has {quoted(meant)}. If that is "
                "the same person, correct the label in the list. If not, remove it from the list."
            )


@dataclass
class Judged:
    """What one rule finds."""

    rule: Message
    removed: list[str]  # owners
    caveats: list[Message] = field(default_factory=list)


@dataclass
class Judge:
    game: Game
    variables: Variables
    plan: Plan

    def __call__(self, rule: Rule, hands: pd.DataFrame) -> Judged:
        """Apply a rule over `hands`, whatever their group: limits for each group would make the groups differ.

        A rule on a column also finds those who have none of the `hands`, such as someone who left during training.
        """
        reading = self.variables.reading
        met_by = self.plan.met_by or {}
        if rule.text in met_by:
            return Judged(self._in_words(rule), self._as_listed(rule.text, met_by[rule.text]))

        values = self._of_a_measure(rule, hands) if self.game.has_measure(rule.name) else self._of_a_column(rule, hands)
        known = values.dropna()
        of_the_hands = self._of_those_in(hands, values)
        if of_the_hands.isna().all():
            raise InputError(f"The rule {quoted(rule.text)} cannot be applied: nobody has a value of {rule.name}.")
        if rule.spread:
            meets = ~known.between(*_limits(rule, of_the_hands.dropna()))
        elif isinstance(rule.value, str):
            meets = _meets_label(rule, known)
        else:
            meets = COMPARISONS[rule.sign](known.round(12), round(self._limit(rule, known), 12))

        judged = Judged(self._in_words(rule), self._owners_of(known[meets]))
        lacking = self._owners_of(of_the_hands[of_the_hands.isna()])
        if lacking:
            facts = {"count": len(lacking), "people": lacking, "owner": reading.owner}
            judged.caveats.append(Caveat.RULE_WITHOUT_VALUE(rule=rule.text, **facts))
        if not judged.removed and not rule.spread:
            judged.caveats.append(_met_by_nobody(rule, known))
        return judged

    def is_about_play(self, rule: Rule) -> bool:
        """Whether the rule goes by how people played, so that the treatment may decide who meets it."""
        if self.is_about_people(rule):
            return False
        return self.game.has_measure(rule.name) or self.variables.is_score(rule.name)

    def is_about_people(self, rule: Rule) -> bool:
        """Whether the rule goes by what the user knows of people, such as their consent, or by their table."""
        if rule.text in (self.plan.met_by or {}):
            return True
        if self.game.has_measure(rule.name):
            return False
        variables = self.variables
        return not variables.is_ours(rule.name) or variables.column_name(rule.name) in variables.reading.neutral_labels

    def _owners_of(self, values: pd.Series) -> list[str]:
        """The owners behind some values. A pair goes if either member meets a rule."""
        labels = list(values.index)
        return self.variables.reading.owners_of(labels) if values.index.name == "participant" else labels

    def _of_those_in(self, hands: pd.DataFrame, values: pd.Series) -> pd.Series:
        reading = self.variables.reading
        labels = hands[reading.owner].unique()
        if reading.pairing and values.index.name == "participant":
            seats = reading.pairing.seats
            labels = seats["participant"][seats[PAIR].isin(labels)]
        return values[values.index.isin(labels)]

    def _in_words(self, rule: Rule) -> Message:
        owner = self.variables.reading.owner
        if rule.spread:
            return Exclusion.OUTLIERS(rule=rule.text, middle="mean" if rule.spread == "SD" else "median", owner=owner)
        return Exclusion.RULE(rule=rule.text, owner=owner)

    def _as_listed(self, text: str, owners: list[str]) -> list[str]:
        reading = self.variables.reading
        unknown = sorted(set(owners) - set(reading.hands[reading.owner].unique()))
        if unknown:
            raise InputError(
                f"The plan says that {quoted(unknown[0])} meets the rule {quoted(text)}, but the log has no such "
                f"{reading.owner}. This plan belongs to an archive. With your own log, use plan-used.toml."
            )
        return owners

    def _limit(self, rule: Rule, values: pd.Series) -> float:
        game, own = self.game, self.plan.define.get(rule.name)
        if game.has_measure(rule.name) and game.measure(rule.name, self.variables.reading).kind == "share":
            return limit_of_a_share(rule)
        if rule.in_percent:
            is_a_ratio = own is not None and bool(own.denominator or own.pattern)
            return float(rule.value) / 100 if is_a_ratio else percentage_among(rule, values)
        if self.is_about_people(rule):
            require_same_scale(rule, values)
        return float(rule.value)

    def _of_a_measure(self, rule: Rule, hands: pd.DataFrame) -> pd.Series:
        """Each owner's value over `hands`."""
        reading = self.variables.reading
        measure, units = self.game.measure(rule.name, reading), Units(hands, [reading.owner])
        if isinstance(rule.value, str):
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
            if is_label:
                by_person = cells.recode(cells.as_categories(by_person), cells.trimmed)
            return by_person.astype(TEXT if is_label else float).rename_axis("participant")

        by_hand = variables.labels(name).astype(TEXT) if is_label else variables.numbers(name)
        if by_hand is None:
            raise InputError(f"In the rule {quoted(rule.text)}, {name} holds labels. Write {name} == `LABEL`.")
        by_owner = variables.by_unit(name, by_hand, owner, ", or define a measure of it")
        return by_owner if self.is_about_people(rule) else by_owner.reindex(hands[owner].unique())


def _meets_label(rule: Rule, values: pd.Series) -> pd.Series:
    wanted, labels = cells.trimmed(str(rule.value)) or "", values.unique().tolist()
    if wanted.casefold() not in map(str.casefold, labels):
        meant = meant_by(wanted, labels) or begins_alike(wanted, labels)
        if meant:
            raise InputError(
                f"Nobody has the label {quoted(wanted)} of the rule {quoted(rule.text)}, but somebody has "
                f"{quoted(meant)}. If you mean that, write {rule.with_label(meant).text}. If not, leave the rule out."
            )
    return COMPARISONS[rule.sign](values.str.casefold(), wanted.casefold())


def _met_by_nobody(rule: Rule, values: pd.Series) -> Message:
    if rule.sign == "==" and isinstance(rule.value, str):
        return Caveat.LABEL_OF_NOBODY(rule=rule.text, labels=first_few(values.unique().tolist(), 5))
    return Caveat.MET_BY_NOBODY(rule=rule.text)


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
