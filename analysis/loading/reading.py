"""What loading gives: a checked log, its hands and its audit."""

from dataclasses import dataclass, replace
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
from analysis.schema import LINKED, MEMBER, PAIR, LogKind, has_actions
from analysis.scoring.scorer import Replay, Scorer
from sim.support.caller import option
from sim.support.columns import LOG_COLUMNS
from sim.support.errors import InputError, counted
from sim.support.frames import MANY_COLUMNS, as_text, steps_in
from sim.support.text_type import TEXT

FEW_HANDS, MOST_SKIPPED = 10, 0.2
PLAYERS = {"color": "color_player", "number": "number_player"}
MOST_LINES = 5  # of a refusal


@dataclass
class Reading:
    scorer: Scorer
    options: Options
    audit: AuditData
    frame: pd.DataFrame  # our columns, of the rows that were used
    carried: pd.DataFrame
    replay: Replay
    people: pd.DataFrame  # the columns of a file of people, by participant
    without_moves: pd.DataFrame  # see the function of that name
    renamed: dict[str, str]  # the user's name for a label of ours, with our name
    orders: dict[str, list[str]]  # the levels of our labels, where they came as ordered categories
    typed_answers: frozenset[str]  # columns of the people in which NA is what someone typed, and no missing value
    pairing: Pairing | None = None  # with one, `participant` is the pair, and `member` the person

    @property
    def owner(self) -> str:
        """The column that says whose each hand is."""
        return "participant"

    @cached_property
    def memory(self) -> dict[str, Any]:
        """For what several analyses compute from this log."""
        return {}

    @cached_property
    def hands(self) -> pd.DataFrame:
        hands = as_text(self.replay.hands)
        if self.pairing is None:
            return hands
        hands = hands.assign(**{PAIR: hands["participant"]}, **self._players())
        return (
            hands.assign(**{LINKED: hands[PAIR].map(self.pairing.linked)}) if self.pairing.changes_partners else hands
        )

    def _players(self) -> dict[str, pd.Series]:
        """For each hand, who had each place. Someone who did not get to act is the pair's other member."""
        log = self.frame.assign(**self.replay.columns)
        if self.pairing is None or not {MEMBER, "position"} <= set(log):
            return {}
        starts, owners = hand_starts(log, "participant"), self.replay.hands["participant"].astype(TEXT)
        first, began = (log[name].iloc[starts].astype(TEXT).set_axis(owners.index) for name in (MEMBER, "position"))
        both = self.pairing.seats.groupby(PAIR)[MEMBER].agg(["min", "max"]).reindex(owners).set_axis(owners.index)
        other = both["max"].where(both["max"] != first, both["min"]).where(lambda other: other != first)
        return {name: first.where(began == place, other) for place, name in PLAYERS.items()}

    def outward(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the names that users see: in a log of pairs, `pair` is the pair and `participant` the person."""
        if self.pairing is None:
            return table
        if PAIR in table and "participant" in table:
            table = table.drop(columns=PAIR)
        table = table.rename(columns={"participant": PAIR, MEMBER: "participant"})
        if "participant" not in table:
            return table
        first = [name for name in LOG_COLUMNS if name in table and "step" in table]
        return table[[*first, *table.columns.drop(first)]]

    @cached_property
    def public_log(self) -> pd.DataFrame:
        return self.outward(self.log)

    @cached_property
    def log(self) -> pd.DataFrame:
        frame = self.frame.assign(**self.replay.columns)
        if has_actions(frame) and not ("step" in frame and frame["step"].dtype == np.int64):
            starts = hand_starts(self.frame, self.scorer.unit)
            frame["step"] = pd.Series(steps_in(np.diff(starts, append=len(frame))), frame.index, copy=False)
        if "solved" in frame:
            frame["solved"] = frame["solved"].astype("boolean" if frame["solved"].isna().any() else bool)
        ours = [name for name in LOG_COLUMNS if name in frame] + [
            name for name in frame if name not in (*LOG_COLUMNS, ROW)
        ]
        parts = [as_text(frame[ours])]
        if (others := self.carried.drop(columns=[*ours, *self.people], errors="ignore")).shape[1]:
            parts.append(others.loc[frame[ROW]].reset_index(drop=True))
        if self.people.shape[1]:
            people, key = (
                (self.pairing.people, MEMBER) if self.pairing and MEMBER in frame else (self.people, "participant")
            )
            parts.append(people.reindex(parts[0][key]).reset_index(drop=True))
        log = pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]
        return log.copy() if log.shape[1] > MANY_COLUMNS else log

    @cached_property
    def actions(self) -> pd.DataFrame:
        return as_text(self.log.assign(**self.replay.details()))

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
        """For participants and tables: the label that each has in what is shared, in the order of the log."""
        found = {}
        for unit in dict.fromkeys(["participant", self.scorer.unit]):
            tables = [table for table in (self.hands, self.audit.skipped_hands, self.without_moves) if unit in table]
            own = dict.fromkeys(label for table in tables for label in table[unit].unique())
            found[unit] = {label: f"{unit[0].upper()}{at:0{len(str(len(own)))}}" for at, label in enumerate(own, 1)}
        if self.pairing:
            people = self.pairing.seats[MEMBER].unique()
            found[PAIR] = found["participant"] = {own: f"Pair{at[1:]}" for own, at in found["participant"].items()}
            of_people = {label: f"P{at:0{len(str(len(people)))}}" for at, label in enumerate(people, 1)}
            found |= dict.fromkeys([MEMBER, *PLAYERS.values()], of_people)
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


def _first_causes(lines: list[str], most: int) -> list[str]:
    """Without the indented lines, which list further rows of a cause."""
    return [line for line in lines if not line.startswith(" ")][:most]
