"""The one path from any source to a checked log, its hands and its audit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.aside import Aside
from analysis.groups import ONE_GROUP
from analysis.loading import cells
from analysis.loading.assemble import SCOPE, Assembly, assemble
from analysis.loading.audit import FEW_SHOWN, AuditData, count_unfinished
from analysis.loading.checks import actions, missing, people, rows, structure, values
from analysis.loading.checks.numbering import number_hands
from analysis.loading.checks.rules import apply_rules
from analysis.loading.checks.side_tables import apply_side_tables
from analysis.loading.checks.times import parse_times
from analysis.loading.columns import Columns
from analysis.loading.files import Source
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.people import (
    drop_erased,
    link_labels,
    people_table,
    read_people,
    with_the_logs_values,
    without_moves,
)
from analysis.loading.sources import STUDY_PEOPLE, read_sources
from analysis.schema import COUNTS, LABELS, LogKind, has_actions
from analysis.scoring import get_scorer
from analysis.scoring.scorer import Replay, Scorer
from sim.games import GAMES
from sim.study.design import DEFAULT_GAME
from sim.support.caller import option
from sim.support.errors import InputError, counted
from sim.support.frames import LOG_COLUMNS, MANY_COLUMNS, as_text, steps_in, texts

FEW_HANDS, MOST_SKIPPED = 10, 0.2
_WORDS = (*LABELS, "deal", "position", "action", "source")


@dataclass
class Reading:
    scorer: Scorer
    options: Options
    audit: AuditData
    frame: pd.DataFrame  # our columns, of the rows that were used
    carried: pd.DataFrame
    replay: Replay
    texts: dict[str, Any]  # of the columns that the clean-up left exactly as they were read
    people: pd.DataFrame  # the columns of a file of people, by participant
    without_moves: pd.DataFrame  # see the function of that name
    renamed: dict[str, str]  # the user's name for a label of ours, with our name
    orders: dict[str, list[str]]  # the levels of our labels, where they came as ordered categories

    @cached_property
    def hands(self) -> pd.DataFrame:
        return as_text(self.replay.hands)

    @cached_property
    def log(self) -> pd.DataFrame:
        frame = self.frame.assign(**self.replay.columns | self.texts)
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
            parts.append(self.people.reindex(parts[0]["participant"]).reset_index(drop=True))
        log = pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]
        return log.copy() if log.shape[1] > MANY_COLUMNS else log

    @cached_property
    def actions(self) -> pd.DataFrame:
        return as_text(self.log.assign(**self.replay.details()))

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
            raise InputError("\n".join(replace(self.audit, problems=first).problem_lines()))
        count, lines = len(self.audit.problems), self.audit.problem_lines()
        if count > FEW_SHOWN:
            lines.append(f"For the whole list, use {option('--problems FILE.csv')}.")
        mend = self.why_not_skipped or f"Mend them, or go on without those hands with {option('--skip-bad-hands')}."
        raise InputError("\n".join([f"The log has {counted(count, 'contradiction')}.", *lines, mend]))


def read(source: Source, options: Options, people: Source | None = None, needs_group: bool = True) -> Reading:
    """Read and replay. Hands with a contradiction are left out, and listed in the audit.

    An analysis that names its own factors needs no group. A log without one then has a single group.
    """
    ledger = Ledger()
    sheets = read_sources(source, options, ledger)
    people_tables = read_people(people, [sheet for sheet in sheets if sheet.format == STUDY_PEOPLE], options, ledger)
    sheets = [sheet for sheet in sheets if sheet.format != STUDY_PEOPLE]
    assembly = assemble(sheets, people_tables, options, ledger, needs_group)
    aside = Aside(len(assembly.frame))
    ledger.hashes = [(file, aside(digest)) for file, digest in ledger.hashes]
    as_read = _texts_as_read(assembly.logs[0], aside)
    scorer = _recognise_game(assembly, ledger)
    frame, faulty, by_person, absent = _parse(assembly, scorer, options, ledger, needs_group)
    frame = structure.in_playing_order(frame, scorer, ledger)
    starts = hand_starts(frame, scorer.unit)
    structure.check_steps(frame, starts, scorer.unit, ledger)

    dropped = []
    faulty = np.append(faulty, ledger.faulty_rows())
    replay = Replay(pd.DataFrame(columns=["participant", "group", "hand", "solved"]))
    for first_look in (True, False):
        bad = structure.in_bad_hands(frame, faulty, scorer.unit)
        if bad.any():
            dropped.append(frame[bad])
            ledger.skip(frame[ROW][bad], Outcome.BAD_HAND)
            frame = frame[~bad].reset_index(drop=True)
            starts = hand_starts(frame, scorer.unit)
        if frame.empty:
            replay = Replay(replay.hands.iloc[:0])
            break
        whole = [name for name in ("hand", *COUNTS) if name in frame and frame[name].notna().all()]
        for name in whole:
            frame[name] = frame[name].astype("int64")
        replay = scorer.replay(frame, starts)
        for fault in scorer.other_rules(frame, starts, replay, options.rules) if first_look else ():
            ledger.problem(frame, *fault)
        if not replay.faults:
            break
        for fault in replay.faults:
            shown = (
                frame.assign(legal=frame["legal"] == 1)
                if fault.column == "legal" and frame["legal"].iloc[fault.rows].notna().all()
                else frame
            )
            ledger.problem(shown, *fault)
        faulty = ledger.faulty_rows()
    ledger.notices += replay.notices
    skipped = _skipped_hands(dropped, options, ledger)
    audit = ledger.audit(frame[ROW].to_numpy(), count_unfinished(replay.hands), skipped, _is_split(frame, ledger))
    renamed, orders = _as_the_user_had_them(assembly.logs + people_tables)
    unchanged = {
        name: text()
        for name, (read, text) in as_read.items()
        if name in frame and cells.are_same_and_filled(frame[name], read)
    }
    return Reading(
        scorer, options, audit, frame, assembly.carried, replay, unchanged, by_person, absent, renamed, orders
    )


def _is_split(frame: pd.DataFrame, ledger: Ledger) -> bool:
    """Whether a file or sheet holds the play of a single person or table, and so may be named after them."""
    if "table" in frame:
        frame = frame.assign(participant=frame["table"])
    if len(ledger.sheets) == 1:
        return frame["participant"].nunique() < 2
    return bool((frame["participant"].groupby(ledger.sheet_of(frame[ROW].to_numpy())).nunique() < 2).any())


def _as_the_user_had_them(tables: list[Columns]) -> tuple[dict[str, str], dict[str, list[str]]]:
    renamed, orders = {}, {}
    for table in tables:
        for ours, (theirs, *more) in table.chosen.items():
            if ours in (*LABELS, "hand") and not more and theirs in table.sheet.names:
                renamed[theirs] = ours
                if (levels := table.sheet.order_of(theirs)) is not None:
                    orders[ours] = list(map(cells.cell_text, levels))
    return renamed, orders


def _texts_as_read(log: Columns, aside: Aside) -> dict[str, tuple[pd.Series, Callable[[], Any]]]:
    """Each column of words as categories, with what gives its text: that is at hand, or is built beside the checks."""

    def text_of(theirs: str, read: pd.Categorical) -> Any:
        if log.sheet.holds_text(theirs):
            return log.sheet.column(theirs).array
        return texts(read.codes, read.categories.array)

    found = {}
    for name, (theirs, *more) in log.chosen.items():
        if name in _WORDS and not more and theirs in log.sheet.names:
            found[name] = log.as_read[theirs], aside(text_of, theirs, log.as_read[theirs].array)
    return found


def _recognise_game(assembly: Assembly, ledger: Ledger) -> Scorer:
    """By the `game` column; without one, by which game can read most of the deals."""
    frame = assembly.frame
    labels = {plain(label) for label in cells.present(frame["game"])} if "game" in frame else set()
    named = [name for name in GAMES if plain(name) in labels]
    if len(named) > 1:
        raise InputError(f"{ledger.sheets[0].name}: the logs are of {' and '.join(named)}. Analyse one game at a time.")
    scorer = get_scorer(named[0] if named else DEFAULT_GAME)
    if not named and "deal" in frame and not _deals_read(scorer, frame):
        scorer = max(map(get_scorer, GAMES), key=lambda candidate: _deals_read(candidate, frame))
    for layout in assembly.logs:
        layout.require(
            [name for name in scorer.required if name not in layout.chosen], f" A log of {scorer.title} needs them."
        )
    return scorer


def _deals_read(scorer: Scorer, frame: pd.DataFrame) -> int:
    count = 0
    for text in frame["deal"].cat.categories[:5]:
        try:
            count += bool(scorer.parse_deal(text, {}, Options().places))
        except ValueError:
            continue
    return count


def _parse(
    assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger, needs_group: bool
) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame, pd.DataFrame]:
    """The rows of play, parsed; those that contradict themselves; the people; and those who have no moves."""
    codes = actions.action_codes(scorer, options)
    frame = rows.drop_non_data_rows(assembly, scorer, codes, ledger)
    tables = [
        missing.drop_declared(table, options, ledger)
        for table in [rows.fill_down(frame, assembly, ledger), *assembly.side_tables, *assembly.people]
    ]
    frame, *sides = tables[: 1 + len(assembly.side_tables)]
    listed = tables[1 + len(sides) :]
    for table in tables:
        missing.find_error_cells(table, assembly.layouts, ledger)
    values.merge_decimal_labels(tables, options, ledger)
    missing_groups = missing.empty_missing_labels(tables, options, ledger)
    values.unify_labels(tables, options, ledger)
    renumber = any(len(log.chosen["hand"]) > 1 for log in assembly.logs)
    parse_deal = partial(scorer.parse_deal, cards=options.cards, places=options.places)
    for table in tables:
        if "deal" in table:
            values.parse_words(table, "deal", parse_deal, Contradiction.BAD_DEAL, ledger)
        if "hand" in table and not renumber:
            values.parse_hands(table, ledger)
    for table in listed:
        link_labels(frame, table, ledger)
    if listed:
        frame = drop_erased(frame, listed, assembly.people_columns, ledger)
    apply_side_tables(frame, sides, listed, ledger)
    frame = frame.drop(columns=list(SCOPE), errors="ignore")
    if renumber:
        number_hands(frame, scorer.unit, rows.blanks_are_meant(frame, assembly, ledger), ledger)
    if "group" not in frame:
        if needs_group:
            assembly.logs[0].require(["group"])
        frame["group"] = cells.categories(np.zeros(len(frame), np.int8), [ONE_GROUP], frame.index)
    if scorer.unit == "participant":
        constant = {"group": structure.has_groups_within_people(frame, ledger), "deal": True, "phase": True}
    else:
        constant = {"group": False, "deal": True, "phase": True, scorer.unit: False}
    faulty = [
        structure.make_constant(frame, name, by_hand, ledger) for name, by_hand in constant.items() if name in frame
    ]
    frame = rows.drop_without_play(frame, assembly, ledger)
    if frame.empty:
        raise InputError(
            f"{ledger.sheets[0].name}: no row holds an action or a count of moves. Check the file and its columns."
        )
    for name in [name for name in ("deal", "phase") if name in frame and frame[name].isna().all()]:
        if name == "phase" or ("legal" in frame and not len(ledger.faulty_rows())) or not has_actions(frame):
            del frame[name]
    if has_actions(frame):
        frame = actions.expand_lists(frame, scorer, codes, ledger)
    values.parse_values(frame, scorer, codes, ledger)
    faulty.append(apply_rules(frame, scorer, options, ledger))
    if "rt_ms" in frame:
        parse_times(frame, assembly, ledger)
    missing.find_codes(frame, options, ledger)
    if not has_actions(frame):
        is_unstated = frame["solved"].isna() if "solved" in frame else True
        ledger.notice_rows(frame[ROW][(frame["moves"] == 0) & is_unstated], Notice.NO_MOVES_MADE)
    structure.require_filled(frame, scorer, missing_groups, ledger)
    structure.notice_missing_phases(frame, ledger)
    people.check_results(frame, assembly.logs, ledger)
    people.notice_split_people(assembly.logs, ledger)
    people.check_similar_participants(frame, ledger)
    by_person = absent = pd.DataFrame()
    if listed:
        absent = without_moves(frame, listed, assembly.people_columns, ledger)
        by_person = people_table(frame, listed, assembly.people_columns, ledger)
        by_person = with_the_logs_values(by_person, frame, assembly.carried)
    return frame, np.concatenate(faulty), by_person, absent


def _skipped_hands(dropped: list[pd.DataFrame], options: Options, ledger: Ledger) -> list[dict[str, object]]:
    if not dropped:
        return []
    hands = pd.concat([part[["participant", "group", "hand"]] for part in dropped]).dropna(
        subset=["participant", "hand"]
    )
    hands = hands.drop_duplicates(["participant", "hand"]).astype({"hand": "int64"})
    if options.skip_bad_hands:
        counts = [f"{group} {count:,}" for group, count in hands["group"].value_counts(sort=False).items()]
        ledger.notice(Notice.SKIPPED_HANDS(count=len(hands), by_group=counts))
    return hands.to_dict("records")
