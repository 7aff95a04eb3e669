"""From our columns as text to their values, with every check that needs no replay."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.groups import ONE_GROUP
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks import actions, clocks, missing, pairs, people, rows, structure, values
from analysis.loading.checks.numbering import number_hands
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
    people: pd.DataFrame  # the columns of a file of people, by participant
    absent: pd.DataFrame  # those who joined and have no moves
    pairing: Pairing | None


def parse_log(assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger, needs_group: bool) -> Parsed:
    codes = actions.action_codes(scorer, options)
    frame = rows.drop_non_data_rows(assembly, scorer, codes, ledger)
    frame, listed, missing_groups = _with_labels(frame, assembly, scorer, options, ledger, needs_group)
    people.require_one_study(frame, ledger)
    if scorer.unit == "participant":
        constant = {"group": structure.has_groups_within_people(frame, ledger), "deal": True, "phase": True}
    else:
        constant = {"group": False, "deal": True, "phase": True, scorer.unit: False}
    faulty = [
        structure.make_constant(frame, name, by_hand, ledger) for name, by_hand in constant.items() if name in frame
    ]
    if PAIR in frame:
        pairs.name_pairs(frame)
    seats = pairs.seats_of(frame) if PAIR in frame else pd.DataFrame()
    waits = frame[clocks.by_row(assembly, ledger, lambda log: log.program.waits(log))[frame[ROW]] == 1].copy()
    frame = _only_play(frame, assembly, ledger)
    if has_actions(frame):
        frame = actions.expand_lists(frame, scorer, codes, ledger)
    values.parse_values(frame, scorer, codes, ledger)
    faulty.append(apply_rules(frame, scorer, options, ledger))
    of_people = frame  # with each person's own label
    frame = pairs.as_pairs(frame, assembly, scorer, options, ledger) if scorer.unit == "participant" else frame
    in_pairs = PAIR in of_people and frame["participant"].cat.categories.equals(of_people[PAIR].cat.categories)
    if in_pairs:
        faulty += [structure.make_constant(frame, name, constant[name], ledger) for name in constant if name in frame]
    if "rt_ms" in frame:
        parse_times(frame, waits, assembly, options, ledger)
    missing.find_codes(frame, options, ledger)
    if not has_actions(frame):
        is_unstated = frame["solved"].isna() if "solved" in frame else True
        ledger.notice_rows(frame[ROW][(frame["moves"] == 0) & is_unstated], Notice.NO_MOVES_MADE)
    structure.require_filled(frame, scorer, missing_groups, ledger)
    structure.notice_missing_phases(frame, ledger)
    of_people = of_people if in_pairs else frame
    people.check_results(of_people, assembly.logs, ledger)
    people.notice_split_people(assembly.logs, ledger)
    people.check_similar_participants(of_people, ledger)
    by_person = absent = pd.DataFrame()
    if listed:
        absent = without_moves(of_people, listed, assembly.people_columns, in_pairs, ledger)
        by_person = people_table(of_people, listed, assembly.people_columns, ledger)
        by_person = with_the_logs_values(by_person, of_people, assembly.carried)
    if not in_pairs:
        return Parsed(frame, np.concatenate(faulty), by_person, absent, None)
    pairing = Pairing(seats, by_person)
    by_pair = pd.DataFrame({name: pairing.of_pairs(column) for name, column in by_person.items()})
    return Parsed(frame, np.concatenate(faulty), by_pair, absent, pairing)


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
