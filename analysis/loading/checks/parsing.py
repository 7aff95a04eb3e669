"""From our columns as text to their values, with every check that needs no replay."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.groups import ONE_GROUP
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks import (
    actions,
    clocks,
    missing,
    outcomes,
    pairs,
    partners,
    people,
    rows,
    structure,
    studies,
    totals,
    values,
)
from analysis.loading.checks.labels_of_hands import mark_practice, take_from_earlier_rows
from analysis.loading.checks.numbering import number_hands
from analysis.loading.checks.other_columns import OtherColumns
from analysis.loading.checks.rules import apply_rules
from analysis.loading.checks.side_tables import apply_side_tables
from analysis.loading.checks.times import parse_times
from analysis.loading.columns.assemble import SCOPE, Assembly
from analysis.loading.columns.people import (
    drop_erased,
    link_labels,
    people_table,
    with_the_logs_values,
    without_moves,
)
from analysis.loading.messages import Contradiction, Notice
from analysis.loading.options import Options
from analysis.loading.pairing import Pairing
from analysis.schema import PAIR, has_actions
from analysis.scoring.scorer import Scorer
from sim.support.errors import InputError


class Parsed(NamedTuple):
    log: pd.DataFrame  # the rows of play
    faulty: np.ndarray  # those that contradict themselves
    scorer: Scorer  # which knows by now whether pairs played
    people: pd.DataFrame  # the columns of a file of people, by owner
    absent: pd.DataFrame  # those who joined and have no moves
    pairing: Pairing | None


def parse_log(assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger, needs_group: bool) -> Parsed:
    codes = actions.action_codes(scorer, options)
    frame = rows.drop_non_data_rows(assembly, scorer, codes, ledger)
    frame, listed, missing_groups = _with_labels(frame, assembly, scorer, options, ledger, needs_group)
    frame = people.without_simulated_players(frame, ledger)
    studies.require_one_study(frame, ledger)
    constant = _constant_columns(frame, scorer, ledger)
    faulty = _make_constant(frame, constant, "participant", ledger)
    others = OtherColumns(assembly, listed)
    if scorer.unit == "participant":
        partners.find_pairs(frame, others, options, ledger)
    seats = partners.seats_of(frame) if PAIR in frame else pd.DataFrame()
    waits = frame[clocks.by_row(assembly, ledger, lambda log: log.program.waits(log))[frame[ROW]] == 1].copy()
    frame = _only_play(rows.keep_timed_out_hands(frame, assembly, scorer, ledger), assembly, ledger)
    if has_actions(frame):
        frame = actions.expand_lists(frame, assembly, scorer, codes, ledger)
    outcomes.as_solved_flags(frame, assembly, ledger)
    values.parse_values(frame, scorer, codes, ledger)
    outcomes.require_known_outcomes(frame, assembly, ledger)
    totals.require_counts_of_hands(frame, others, ledger)
    faulty.append(apply_rules(frame, scorer, options, ledger))

    # Up to here each person's rows were checked alone. From here on, the checks go by `scorer.owner`.
    own_rows = frame
    if scorer.unit == "participant":
        frame = pairs.as_pairs(frame, assembly, scorer, options, ledger)
    in_pairs = PAIR in frame
    if in_pairs:
        scorer = scorer.for_pairs()
        faulty += _make_constant(frame, constant, PAIR, ledger)
    _check_times_and_gaps(frame, waits, missing_groups, assembly, scorer, options, ledger)

    by_person, absent = _check_people(own_rows if in_pairs else frame, listed, assembly, in_pairs, ledger)
    if not in_pairs:
        return Parsed(frame, np.concatenate(faulty), scorer, by_person, absent, None)
    pairing = Pairing(seats, by_person)
    by_pair = pd.DataFrame({name: pairing.of_pairs(column) for name, column in by_person.items()})
    if "participant" not in frame:  # the file of people had a row for each pair, and no person is known
        pairing = Pairing(seats.iloc[:0], pd.DataFrame())
    return Parsed(frame, np.concatenate(faulty), scorer, by_pair, absent, pairing)


def _constant_columns(frame: pd.DataFrame, scorer: Scorer, ledger: Ledger) -> dict[str, bool]:
    """The columns that cannot change within a hand, each with whether it may change from one hand to the next."""
    if scorer.unit == "participant":
        return {"group": structure.has_groups_within_people(frame, ledger), "deal": True, "phase": True}
    return {"group": False, "deal": True, "phase": True, scorer.unit: False}


def _make_constant(frame: pd.DataFrame, columns: dict[str, bool], owner: str, ledger: Ledger) -> list[np.ndarray]:
    """Returns, for each column, the rows of the owners or hands within which it changes."""
    faulty = []
    for name, by_hand in columns.items():
        if name in frame:
            faulty.append(structure.make_constant(frame, name, owner, by_hand, ledger))
    return faulty


def _check_times_and_gaps(
    frame: pd.DataFrame,
    waits: pd.DataFrame,
    missing_groups: dict[str, str],
    assembly: Assembly,
    scorer: Scorer,
    options: Options,
    ledger: Ledger,
) -> None:
    if "rt_ms" in frame:
        parse_times(frame, waits, scorer.owner, assembly, options, ledger)
    missing.find_codes(frame, options, ledger)
    if not has_actions(frame):
        is_unstated = frame["solved"].isna() if "solved" in frame else True
        ledger.notice_rows(frame[ROW][(frame["moves"] == 0) & is_unstated], Notice.NO_MOVES_MADE)
    structure.require_filled(frame, scorer, missing_groups, ledger)
    structure.notice_missing_phases(frame, ledger)


def _check_people(
    frame: pd.DataFrame, listed: list[pd.DataFrame], assembly: Assembly, in_pairs: bool, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the columns of the `listed` tables of people by participant, and those who joined and have no moves."""
    people.check_results(frame, assembly.logs, ledger)
    people.check_split_people(assembly.logs, ledger)
    people.check_similar_participants(frame, ledger)
    if not listed:
        return pd.DataFrame(), pd.DataFrame()
    absent = without_moves(frame, listed, assembly.people_columns, in_pairs, ledger)
    by_person = people_table(frame, listed, assembly.people_columns, ledger)
    return with_the_logs_values(by_person, frame, assembly.carried), absent


def _with_labels(
    frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger, needs_group: bool
) -> tuple[pd.DataFrame, list[pd.DataFrame], dict[str, str]]:
    """Who played which hand and deal, in which group and phase, from all tables together.

    Also returns the tables of people, and the label of each participant whose group is one such as NA.
    """
    tables = [
        missing.drop_declared(table, options, ledger)
        for table in [rows.fill_down(frame, assembly, ledger), *assembly.side_tables, *assembly.people]
    ]
    frame, *sides = tables[: 1 + len(assembly.side_tables)]
    listed = tables[1 + len(sides) :]
    for table in tables:
        missing.find_error_cells(table, assembly.layouts, ledger)
        missing.find_labelled_codes(table, ledger)
    values.merge_decimal_labels(tables, options, ledger)
    missing_groups = missing.empty_missing_labels(tables, options, ledger)
    values.require_distinct_labels(tables, ledger)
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
    take_from_earlier_rows(frame, ledger)
    mark_practice(frame, assembly, options, ledger)
    if "group" not in frame:
        if needs_group:
            assembly.logs[0].require(["group"])
        frame["group"] = cells.categories(np.zeros(len(frame), np.int8), [ONE_GROUP], frame.index)
    return frame, listed, missing_groups


def _only_play(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """Without the rows that hold no move, and the columns that hold nothing."""
    frame = rows.drop_without_play(frame, assembly, ledger)
    if frame.empty:
        raise InputError(
            f"{ledger.sheets[0].name}: no row holds an action or a count of moves. Check the file and its columns."
        )
    for name in [name for name in ("deal", "phase") if name in frame and frame[name].isna().all()]:
        if name == "phase" or ("legal" in frame and not len(ledger.faulty_rows())) or not has_actions(frame):
            del frame[name]
    return frame
