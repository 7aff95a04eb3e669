"""What loading gives: a checked log, its hands and its audit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.loading import cells
from analysis.loading.audit.account import FEW_SHOWN, AuditData
from analysis.loading.audit.ledger import ROW
from analysis.loading.options import Options
from analysis.loading.pairing import Pairing
from analysis.schema import PAIR, PLAYERS, LogKind, has_actions
from analysis.scoring.scorer import Replay, Scorer
from sim.support.caller import option
from sim.support.columns import LOG_COLUMNS
from sim.support.errors import InputError, counted
from sim.support.frames import MANY_COLUMNS, as_text, steps_in

FEW_HANDS, MOST_SKIPPED = 10, 0.2
MOST_LINES = 5  # of a refusal
_NEUTRAL = {"participant": "P", PAIR: "Pair", "table": "T"}  # how a neutral label begins


@dataclass
class Reading:
    scorer: Scorer
    options: Options
    audit: AuditData
    frame: pd.DataFrame  # our columns, of the rows that were used
    carried: pd.DataFrame
    replay: Replay
    people: pd.DataFrame  # the columns of a file of people, by owner
    without_moves: pd.DataFrame  # see the function of that name
    renamed: dict[str, str]  # the user's name for a label of ours, with our name
    orders: dict[str, list[str]]  # the levels of our labels, where they came as ordered categories
    typed_answers: frozenset[str]  # columns of the people in which NA is what someone typed, and no missing value
    pairing: Pairing | None = None  # only in a log of pairs
    # The row of each hand whose time ran out before any action. In `frame` and `log` it has the game's idle action.
    without_action: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def owner(self) -> str:
        """The column that says whose each hand is: "participant", or "pair" where two people played together."""
        return self.scorer.owner

    @cached_property
    def memory(self) -> dict[str, Any]:
        """For what several analyses compute from this log."""
        return {}

    @cached_property
    def starts(self) -> np.ndarray:
        """The row of the log at which each hand begins. In PATTERNS, that is one hand for both players."""
        return hand_starts(self.frame, self.scorer.unit)

    @property
    def lengths(self) -> np.ndarray:
        """The number of rows from each of the `starts` to the next."""
        return np.diff(self.starts, append=len(self.frame))

    @property
    def hand_of_row(self) -> np.ndarray:
        """For each row of the log, the place of its hand among the `starts`."""
        return np.repeat(np.arange(len(self.starts)), self.lengths)

    @cached_property
    def hands(self) -> pd.DataFrame:
        """A row for each owner and hand, with its scores."""
        hands = as_text(self.replay.hands)
        if len(self.without_action):
            hands = hands.assign(peeks=hands["peeks"].mask(self._is_idle[self.starts], 0))
        if self.pairing is None:
            return hands
        return self.pairing.with_members(hands, self.frame.assign(**self.replay.columns).iloc[self.starts])

    def lines(self, hands: pd.DataFrame) -> pd.Series:
        """The owner of each of some hands, for telling who left. A new pair carries on under an old pair's label."""
        return self.pairing.lines(hands) if self.pairing else hands[self.owner]

    @cached_property
    def finished_on_server(self) -> pd.Series:
        """Whether each owner finished, for those of whom our server's file of people says so. A pair needs both."""
        if not {"status", "actions_made"} <= set(self.people):
            return pd.Series(dtype=bool)
        return self.people["status"].dropna().eq("finished").astype(bool)

    def owners_of(self, labels: list[str]) -> list[str]:
        """The owners of the hands that some people played. An owner's own label stays as it is."""
        return self.pairing.pairs_of(labels) if self.pairing else labels

    @cached_property
    def log(self) -> pd.DataFrame:
        """The standard log: our columns, then the user's own, then those of the file of people."""
        frame = self.frame.assign(**self.replay.columns)
        if has_actions(frame) and not ("step" in frame and frame["step"].dtype == np.int64):
            frame["step"] = pd.Series(steps_in(self.lengths), frame.index, copy=False)
        if "solved" in frame:
            frame["solved"] = frame["solved"].astype("boolean" if frame["solved"].isna().any() else bool)
        ours = [name for name in LOG_COLUMNS if name in frame]
        ours += [name for name in frame if name not in (*LOG_COLUMNS, ROW)]
        parts = [as_text(frame[ours])]
        carried = self.carried.drop(columns=[*ours, *self.people], errors="ignore")
        if len(carried.columns):
            parts.append(carried.loc[frame[ROW]].reset_index(drop=True))
        if len(self.people.columns):
            people, key = self.people, self.owner
            if self.pairing and self.pairing.names_people:  # a row has the values of the member who acted
                people, key = self.pairing.people, "participant"
            parts.append(people.reindex(parts[0][key]).reset_index(drop=True))
        log = pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]
        return log.copy() if log.shape[1] > MANY_COLUMNS else log

    @property
    def _is_idle(self) -> np.ndarray:
        return np.isin(self.frame[ROW], self.without_action)

    @cached_property
    def recorded_log(self) -> pd.DataFrame:
        """`log` as the user gets it, with no action where none was made."""
        if not len(self.without_action):
            return self.log
        log = self.log.astype({"step": "Int64", "legal": "boolean"})
        return log.assign(**{name: log[name].mask(self._is_idle) for name in ("step", "position", "action", "legal")})

    @property
    def recorded_actions(self) -> pd.DataFrame:
        return self.actions[~self._is_idle].reset_index(drop=True) if len(self.without_action) else self.actions

    @cached_property
    def actions(self) -> pd.DataFrame:
        for_models = {name: column for name, column in self.replay.for_models().items() if name not in self.log}
        return as_text(self.log.assign(**self.replay.details(), **for_models))

    def coded_actions(self) -> pd.DataFrame:
        """Our own columns of `actions`, with text as categories, which take a tenth of the memory."""
        return self.frame.assign(**self.replay.columns | self.replay.details())

    @property
    def kind(self) -> LogKind:
        return LogKind.of(self.frame)

    @cached_property
    def rules(self) -> dict[str, Any]:
        return self.scorer.rules_of(self.frame)

    @property
    def synthetic(self) -> bool:
        return "source" in self.frame and "synthetic" in cells.present(self.frame["source"])

    @cached_property
    def neutral_labels(self) -> dict[str, dict[str, str]]:
        """For each column that names people, pairs or tables: the label that each has in what is shared."""
        found = {}
        for column in dict.fromkeys([self.owner, self.scorer.unit]):
            labels = []
            for table in (self.hands, self.audit.skipped_hands, self.without_moves):
                if column in table:
                    labels += list(table[column].unique())
            found[column] = _numbered(labels, column)
        if self.pairing and self.pairing.names_people:
            people = _numbered(list(self.pairing.seats["participant"]), "participant")
            found |= dict.fromkeys(["participant", *PLAYERS.values()], people)
        return found

    @property
    def usable(self) -> bool:
        return self.audit.ok or (self.options.skip_bad_hands and not self.why_not_skipped)

    @property
    def why_not_skipped(self) -> str | None:
        """Skipping is for a few damaged hands. Where many fail, those that pass are no fair sample."""
        if not self.audit.unskippable.empty:
            return "Skipping hands cannot mend this."
        if self.frame.empty:
            return "No hand is left."
        skipped, unfinished = self.audit.skipped_hands["group"].count(), self.audit.unfinished["unfinished"].sum()
        total = skipped + len(self.replay.hands)
        if skipped > FEW_HANDS and (skipped > MOST_SKIPPED * total or skipped + unfinished > total / 2):
            return (
                f"They affect {skipped:,} of the {total:,} hands, which is too many to skip. Mend them. If the study "
                f"had other rules, give those with {option('--first number')} or {option('--rule NAME=VALUE')}."
            )
        return None

    def require_clean(self) -> None:
        if self.usable:
            return
        if len(first := self.audit.unskippable):  # the others may well follow from these
            raise InputError("\n".join(_first_causes(replace(self.audit, problems=first).problem_lines(), 2)))
        count, lines = len(self.audit.problems), self.audit.problem_lines()
        shown = lines if len(lines) < MOST_LINES else _first_causes(lines, MOST_LINES - 1)
        mend = self.why_not_skipped or f"Mend them, or go on without those hands with {option('--skip-bad-hands')}."
        if count > FEW_SHOWN or shown != lines:
            mend += f" For the whole list, use {option('--problems FILE.csv')}."
        raise InputError("\n".join([*shown, f"The log has {counted(count, 'contradiction')}. {mend}"]))


def _numbered(labels: list[str], column: str) -> dict[str, str]:
    """A label such as P01 for each of `labels`, in the order in which they first appear."""
    distinct = dict.fromkeys(labels)
    digits = len(str(len(distinct)))
    return {label: f"{_NEUTRAL[column]}{number:0{digits}}" for number, label in enumerate(distinct, 1)}


def _first_causes(lines: list[str], most: int) -> list[str]:
    """Without the indented lines, which list further rows of a cause."""
    return [line for line in lines if not line.startswith(" ")][:most]
