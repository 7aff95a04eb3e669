"""Any column of a study by its name, with one value for each hand: our scores, the log's, and the people's."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.groups import in_order
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW
from analysis.loading.cells import SPREADSHEET_ERROR
from analysis.loading.names import plain
from analysis.loading.numerals import decimals, marks_of, missing_codes
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import HAND_LABELS, NO_TRAINING, PAIR, has_actions
from analysis.scoring.action_columns import OF_THE_SEQUENCE, OF_THE_SITUATION
from sim.study.phases import is_practice, is_test
from sim.support.caller import option
from sim.support.errors import InputError, first_few, match_label, quoted, suggest

_OF_THE_DESIGN = (
    "table",
    PAIR,
    "participant",
    *HAND_LABELS,
    "optimal",
    "par",
    "fewest_swaps",
    "started",
    "game_number",
)
_LOGGED_FOR_EACH_ACTION = ("step", "position", "action", "legal", "rt_ms")
_NEED_DEALS = ("board", "known", "best", "regret", *OF_THE_SITUATION)
MOST_NUMBERED_LABELS = 12
TRAINED_ON = "trained_on"  # a column that any log of the game has
_NAMES_A_PLACE = re.compile(
    r"(lab|laboratory|laboratorio|site|sede|sitting|seduta|session|sessione|class|classe|school|scuola|room|aula|"
    r"cohort|batch|wave|cluster|experimenter)(id|code|number|no|nr|label)?"
)
_NAMES_A_LABEL = re.compile(r"condition|condizione|treatment|trattamento|gender|sex|country|faculty|order")
_NAMES_A_TIME = re.compile(
    r"(block|blocco|half|third|quarter|time|tempo|period|stage|part|day|week|hand)(number|no|nr)?"
)


def row_finder(reading: Reading) -> Callable[[pd.DataFrame], np.ndarray]:
    """A function that gives, for any selection of hands, their rows among all."""
    keys = [reading.owner, "hand"]
    index = pd.MultiIndex.from_frame(reading.hands[keys])
    return lambda hands: index.get_indexer(pd.MultiIndex.from_frame(hands[keys]))


def name_of_hand(hands: pd.DataFrame, row: int) -> str:
    """Words for the hand with the index `row`, such as "hand 3 of participant 'anna'"."""
    owner = "participant" if "participant" in hands else PAIR
    return f"hand {hands['hand'][row]} of {owner} {quoted(hands[owner][row])}"


def names_a_place(name: str) -> bool:
    return bool(_NAMES_A_PLACE.fullmatch(plain(name)))


def are_numbered_labels(name: str, values: pd.Series) -> bool:
    """Whether numbers may stand for labels, such as lab 1, 2 and 3. With only two, a slope is the same test."""
    distinct = values.dropna().unique()
    if not pd.api.types.is_numeric_dtype(values) or len(distinct) < 3 or (distinct % 1).any():
        return False
    counts_up = distinct.min() in (0, 1) and distinct.max() <= min(len(distinct) + 1, MOST_NUMBERED_LABELS)
    return counts_up or names_a_place(name) or bool(_NAMES_A_LABEL.fullmatch(plain(name)))


def question_of_labels(name: str, values: pd.Series) -> Message:
    return Caveat.NUMBERED_LABELS(name=name, numbers=first_few([f"{n:g}" for n in sorted(values.dropna().unique())], 6))


def why_not_given(name: str, reading: Reading) -> str | None:
    """Say in one sentence why a log lacks one of our columns of single actions. Return None for any other name."""
    if name not in (*_LOGGED_FOR_EACH_ACTION, *OF_THE_SEQUENCE, *_NEED_DEALS):
        return None
    if not has_actions(reading.frame):
        return f"The log has only counts for each hand, and {name} needs a row for each action."
    if name == "rt_ms":
        return "The log has no times, so it does not give rt_ms."
    if "deal" not in reading.frame:
        return f"The log has no deals, and {name} needs them."
    return f"A log of {reading.scorer.title} does not give {name}."


class Variables:
    """Finds a column by the name that a plan gives it, and reads it as labels or as numbers."""

    def __init__(
        self,
        reading: Reading,
        levels: Mapping[str, Sequence[str]],
        covariates: Sequence[str],
        trained_on: Callable[[Reading], pd.Series] | None = None,
    ) -> None:
        self.reading, self._trained_on = reading, trained_on
        self.levels = dict(levels)  # the orders that the user gave, and those that ordered categories turn out to have
        self.caveats: list[Message] = []
        self.time_factors: list[str] = []  # the columns that the plan declares to stand for time
        self.clusters: list[str] = []  # the columns whose labels may not appear in a model's terms
        self.measures: Collection[str] = ()  # their names, which a formula may use as it uses those of columns
        self._changes_within_hands: dict[str, bool] = {}
        self.is_archived = False  # whether people have their neutral labels already
        # A column of the user's wins over a score of that name if the log cannot give the score, or as a covariate.
        self._ours = set(reading.hands)
        for name, score in reading.hands.items():
            is_also_theirs = name in reading.carried and name not in reading.frame
            if is_also_theirs and (name in covariates or score.isna().all()):
                self._ours.remove(name)
        if trained_on and TRAINED_ON not in (*reading.people, *reading.carried):
            self._ours.add(TRAINED_ON)
        for name in levels:
            self.column_name(name)  # which refuses a name that no column has

    @cached_property
    def _known(self) -> list[str]:
        reading = self.reading
        names = [*reading.hands, *reading.people, *reading.carried, *reading.frame.columns.drop(ROW), *self._ours]
        return list(dict.fromkeys(names))

    def column_name(self, name: str) -> str:
        """The name under which loading kept what the user calls `name`."""
        reading = self.reading
        # A pair's hand has no single participant, so a formula with (1 | participant) gets a term for each pair.
        if "participant" in (name, reading.renamed.get(name)):
            return reading.owner
        for candidate in (name, f"{name}_original", reading.renamed.get(name)):
            if candidate in self._known:
                return str(candidate)
        if name in self.measures or name in self._replayed:
            return name
        if reason := why_not_given(name, reading):
            raise InputError(reason)
        choices = list(dict.fromkeys([*self._known[:80], *self._replayed]))
        raise InputError(
            f"The log has no column {quoted(name)}. {suggest(name, choices)} "
            f"Columns from a file with a row for each participant come with {option('--people FILE')}."
        )

    @cached_property
    def training(self) -> pd.Series:
        """For each hand, what its owner was trained on."""
        return self._trained_on(self.reading) if self._trained_on else pd.Series(NO_TRAINING, self.reading.hands.index)

    @property
    def has_training(self) -> bool:
        """Whether `trained_on` is our column: the game has one, and the user has none of that name."""
        return TRAINED_ON in self._ours

    def is_ours(self, name: str) -> bool:
        column = self.column_name(name)
        return column in self._ours or self.is_a_measure(name) or self.is_ours_for_each_action(column)

    def is_a_measure(self, name: str) -> bool:
        """Whether it is a measure, such as pass_rate, and no column has its name."""
        return name in self.measures and self.column_name(name) not in self._known

    @cached_property
    def _replayed(self) -> dict[str, Any]:
        """What the replay knows of each action."""
        return self.reading.replay.details() | self.reading.replay.for_models()

    def is_ours_for_each_action(self, column: str) -> bool:
        """Whether it is a column that we read or computed for each action. A user's column keeps its name."""
        reading = self.reading
        if column in _LOGGED_FOR_EACH_ACTION:
            is_given = column in reading.frame or column in reading.replay.columns or column == "step"
            return is_given and has_actions(reading.frame)
        return column not in self._known and column in self._replayed

    def is_of_actions(self, name: str) -> bool:
        """Whether a column changes within hands, other than by belonging to the two members of a pair."""
        reading, column = self.reading, self.column_name(name)
        if self.is_ours(name):
            return self.is_ours_for_each_action(column)
        if column in reading.people or column not in reading.log or not has_actions(reading.frame):
            return False
        if column not in self._changes_within_hands:
            changes = self._values_by_hand(reading.log[column])["hand"].duplicated().any()
            self._changes_within_hands[column] = changes and self.of_members(name) is None
        return self._changes_within_hands[column]

    def of_each_action(self, column: str) -> pd.Series:
        """A column of the log, or one of the replay's, with a value for each row of the log."""
        log = self.reading.log
        if column in log and column not in self._ours - {"participant"}:
            return log[column]
        if column not in self._replayed:
            raise InputError(str(why_not_given(column, self.reading)))
        return pd.Series(self._replayed[column], log.index)

    def is_score(self, name: str) -> bool:
        """Whether it is one of our columns that say how a hand was played."""
        return self.is_ours(name) and self.column_name(name) not in (*_OF_THE_DESIGN, TRAINED_ON)

    def marks_time(self, name: str, levels: Sequence[str]) -> bool:
        """Whether a factor stands for the passing of time, so that an effect of practice is its own effect."""
        if self.column_name(name) in self.time_factors:
            return True
        if self.column_name(name) == "phase":
            return any(is_practice(level) or is_test(level) for level in levels)
        return bool(_NAMES_A_TIME.fullmatch(plain(name)))

    def require_no_code(self, name: str, values: np.ndarray) -> None:
        """Refuse a value such as 999, which may stand for a missing one."""
        codes = missing_codes(values, self.reading.options.real)
        if codes:
            raise InputError(str(Caveat.MISSING_CODE(name=name, code=codes[0])))

    @cached_property
    def hand_of_row(self) -> np.ndarray:
        """For each row of the log, the row of its hand."""
        reading = self.reading
        if reading.owner == reading.scorer.unit:  # a hand's rows are then all one owner's, and follow each other
            return reading.hand_of_row
        return row_finder(reading)(reading.log)

    def of_members(self, name: str) -> pd.Series | None:
        """In a log of pairs, by person: a column that has one value for each."""
        reading, column = self.reading, self.column_name(name)
        pairing = reading.pairing
        if pairing is None or not pairing.names_people or column in self._ours:
            return None
        if column in pairing.people:
            return pairing.people[column]
        by_person = reading.log[column].groupby(reading.log["participant"])
        return by_person.first() if by_person.nunique().max() <= 1 else None

    def as_loaded(self, name: str) -> pd.Series:
        """The column's value for each hand, before it is read as labels or as numbers."""
        reading, column = self.reading, self.column_name(name)
        if column in self._ours:
            return self.training if column == TRAINED_ON else reading.hands[column]
        if column in reading.people:
            return self._for_each_hand(reading.people[column])
        if self.is_a_measure(name):
            raise InputError(f"{quoted(name)} is a measure and no column. It can be a predictor in a formula.")
        by_person = self.of_members(name)
        if reading.pairing and by_person is not None:
            return self._for_each_hand(reading.pairing.of_pairs(by_person))
        return self._from_the_log(name, self.of_each_action(column))

    def _for_each_hand(self, by_owner: pd.Series) -> pd.Series:
        hands = self.reading.hands
        return by_owner.reindex(hands[self.reading.owner]).set_axis(hands.index)

    def _values_by_hand(self, logged: pd.Series) -> pd.DataFrame:
        """The first row of each value in each hand."""
        codes = cells.as_categories(logged).array.codes
        return pd.DataFrame({"hand": self.hand_of_row, "code": codes})[codes >= 0].drop_duplicates()

    def _from_the_log(self, name: str, logged: pd.Series) -> pd.Series:
        """From a value for each row of the log to one for each hand."""
        hands = self.reading.hands
        given = self._values_by_hand(logged)
        with_two_values = given["hand"][given["hand"].duplicated()]
        if len(with_two_values):
            raise InputError(
                f"The column {quoted(name)} changes within {name_of_hand(hands, with_two_values.iloc[0])}. "
                "Give one value for each hand."
            )
        by_hand = logged.iloc[given.index].set_axis(given["hand"]).reindex(hands.index)
        by_owner = by_hand.groupby(hands[self.reading.owner])
        # What describes a person is often written on their first row only.
        return by_owner.transform("first") if by_hand.hasnans and by_owner.nunique().max() <= 1 else by_hand

    def _text(self, name: str, loaded: pd.Series) -> pd.Series:
        """Categories with one spelling for each label."""
        text = cells.as_categories(loaded)
        if self.is_ours(name):
            return text
        text = cells.recode(text, cells.trimmed)
        if self.column_name(name) not in self.reading.typed_answers:
            text = cells.recode(text, lambda label: None if _is_missing(label) else label)
        for label in cells.present(text):
            if SPREADSHEET_ERROR.fullmatch(label):
                raise InputError(
                    f"The column {quoted(name)} is {quoted(label)}, a spreadsheet's error, for "
                    f"{self._owner(text == label)}. Mend the formula, or leave the cell empty."
                )
        spellings: dict[str, list[str]] = {}
        for label in sorted(cells.present(text)):
            spellings.setdefault(label.casefold(), []).append(label)
        for labels in spellings.values():
            if len(labels) > 1:
                self.caveats.append(Caveat.MERGED_LABELS(name=name, labels=labels))
        return cells.recode(text, lambda label: spellings.get(label.casefold(), [label])[-1])

    def _owner(self, chosen: pd.Series) -> str:
        """Words for whoever owns the first of the `chosen` hands."""
        owner = self.reading.owner
        return f"{owner} {quoted(self.reading.hands[owner][chosen].iloc[0])}"

    def labels(self, name: str, order: Callable[[Sequence[str]], list[str]] = in_order) -> pd.Series:
        """As a factor. Its levels are in the order that the user gave, or of their numbers, or else in `order`."""
        loaded = self.as_loaded(name)
        text = self._text(name, loaded)
        present = cells.present(text)
        if merged := cells.codes_with_one_label(present):
            raise InputError(
                f"In the column {quoted(name)}, the codes {' and '.join(merged[0])} have the same value label, "
                f"{quoted(merged[1])}, so they may be one level or several. In SPSS or Stata, give each its own "
                "label, or recode them into one."
            )
        if name not in self.levels and (given := self._given_order(name, loaded)):
            self.levels[name] = [label for label in given if label in present]
        if name in self.levels:
            levels = [match_label(name, label, present) for label in self.levels[name]]
            if others := sorted(set(present) - set(levels)):
                self.caveats.append(Caveat.OTHER_LEVELS(name=name, levels=first_few(others)))
        elif all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in present):
            levels = sorted(present, key=float)
        else:
            levels = order(present)
        return text.cat.set_categories(list(dict.fromkeys(levels)))

    def _given_order(self, name: str, loaded: pd.Series) -> list[str] | None:
        if getattr(loaded.dtype, "ordered", False):
            return list(map(cells.cell_text, loaded.cat.categories))
        return self.reading.orders.get(self.column_name(name))

    def numbers(self, name: str) -> pd.Series | None:
        """None for a column of labels. Numbers with some text among them are an error."""
        loaded = self.as_loaded(name)
        if name in self.levels or self._given_order(name, loaded):
            return None
        if pd.api.types.is_numeric_dtype(loaded):
            values = pd.Series(loaded.to_numpy(float, na_value=np.nan), loaded.index)
        elif self.is_ours(name):
            return None
        else:
            text = self._text(name, loaded)
            text = cells.recode(text, lambda label: self._as_amount(name, label))
            values = pd.Series(decimals(text, self._thousands(name, text)), loaded.index)
            if values.isna().all() and text.notna().any():
                return None
            unread = text.notna() & values.isna()
            if unread.any():
                raise InputError(
                    f"The column {quoted(name)} is a number for some, but {quoted(text[unread].iloc[0])} for "
                    f"{self._owner(unread)}. Write a number, or leave it empty. If these are labels, "
                    f"write factor({name})."
                )
        if np.isinf(values).any():
            raise InputError(f"The column {quoted(name)} is infinite for {self._owner(np.isinf(values))}. Correct it.")
        if not self.is_ours(name):
            self.require_no_code(name, values.to_numpy())
        return values

    def _as_amount(self, name: str, text: str) -> str | None:
        """The text of a number. One that SPSS or Stata labels may be a code, so the user must say that it is real."""
        found = cells.WITH_LABEL.fullmatch(text)
        if not found or not re.fullmatch(r"-?[\d.]+", found["code"]):
            return cells.unless_missing(text)
        code = found["code"]
        if code not in self.reading.options.real:
            raise InputError(
                f"The column {quoted(name)} has the value {code}, which the file labels {quoted(found['label'])}. If "
                f"it stands for a missing value, use {option(f'--missing {code}')}. If it is a real value, use "
                f"{option(f'--real {code}')}."
            )
        return code

    def _thousands(self, name: str, text: pd.Series) -> list[str]:
        """The marks that set off thousands."""
        marks = marks_of(text.cat.categories, self.reading.options.decimal)
        thousands = marks.thousands
        if not thousands and marks.unclear == [","] and marks.beside_hundreds:  # as in 950 and 1,200
            thousands = [","]
        if marks.unclear and not thousands:
            raise InputError(
                f"The column {quoted(name)} has values such as {quoted(marks.example)}, in which the mark could set "
                f"off decimals or thousands. Name the decimal mark with {option('--decimal .')} or "
                f"{option('--decimal ,')}."
            )
        if thousands:
            mark = "comma" if "," in thousands else "point"
            value = float(re.sub("[.,]", "", marks.example))
            self.caveats.append(Caveat.THOUSANDS(name=name, mark=mark, example=marks.example, value=value))
        return thousands

    def by_unit(self, name: str, values: pd.Series, unit: str, mend: str = "") -> pd.Series:
        """The one value of each participant, pair or table."""
        by_unit = values.groupby(self.reading.hands[unit], sort=False)
        varies = by_unit.nunique() > 1
        if varies.any():
            raise InputError(
                f"The column {quoted(name)} changes within {unit} {quoted(varies.idxmax())}. "
                f"Give one value for each {unit}{mend}."
            )
        return by_unit.first()


def _is_missing(label: str) -> bool:
    """A treatment may well be called "none"."""
    return label == "#N/A" or (cells.unless_missing(label) is None and label.casefold() != "none")
