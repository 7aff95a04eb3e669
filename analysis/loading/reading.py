"""The one path from any source to a checked log, its hands and its audit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.games import Game, Replay, get_game, hand_starts
from analysis.loading import cells, rows, structure, values
from analysis.loading.assemble import Assembly, assemble
from analysis.loading.audit import Audit, count_unfinished
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.sheet import Sheet
from analysis.loading.side_tables import apply_side_tables
from analysis.loading.sources import Source, read_sources
from analysis.loading.times import parse_times
from sim.errors import InputError
from sim.frames import as_text
from sim.games import DEFAULT_GAME, GAMES

MOST_PROBLEMS_SHOWN = 1000
_ORDER = (
    "game",
    "table",
    "participant",
    "group",
    "hand",
    "phase",
    "deal",
    "step",
    "position",
    "action",
    "legal",
    "rt_ms",
)


@dataclass
class Reading:
    game: Game
    options: Options
    audit: Audit
    frame: pd.DataFrame  # our columns, of the rows that were used
    carried: pd.DataFrame
    replay: Replay
    texts: dict[str, Any]  # see `_unchanged_texts`

    @cached_property
    def hands(self) -> pd.DataFrame:
        return as_text(self.replay.hands)

    @cached_property
    def log(self) -> pd.DataFrame:
        frame = self.frame.assign(**self.replay.columns | self.texts)
        if "action" in frame:
            starts = hand_starts(self.frame, self.game.unit)
            frame["step"] = np.arange(len(frame)) + 1 - np.repeat(starts, np.diff(starts, append=len(frame)))
        if "solved" in frame:
            frame["solved"] = frame["solved"].astype("boolean" if frame["solved"].isna().any() else bool)
        ours = [name for name in _ORDER if name in frame] + [name for name in frame if name not in (*_ORDER, ROW)]
        others = self.carried.drop(columns=ours, errors="ignore")
        log = as_text(frame[ours])
        return pd.concat([log, others.loc[frame[ROW]].reset_index(drop=True)], axis=1) if others.shape[1] else log

    @cached_property
    def actions(self) -> pd.DataFrame:
        return as_text(self.log.assign(**self.replay.details()))

    @property
    def synthetic(self) -> bool:
        return "source" in self.frame and "synthetic" in cells.present(self.frame["source"])

    @property
    def usable(self) -> bool:
        return self.audit.ok or (self.options.skip_bad_hands and len(self.frame) > 0)

    def require_clean(self) -> None:
        if not self.usable:
            count = len(self.audit.problems)
            lines = self.audit.problem_lines(MOST_PROBLEMS_SHOWN)
            lines += [f"… and {count - len(lines):,} more, which `ttt check` lists."] * (count > len(lines))
            lines += [warning for warning in self.audit.warnings if "replays cleanly" in warning]
            way_on = (
                "Mend them, or go on without those hands with --skip-bad-hands."
                if len(self.frame)
                else "No hand is left."
            )
            raise InputError("\n".join([f"The log has {count:,} contradiction{'s' * (count > 1)}.", *lines, way_on]))


def read(source: Source, options: Options) -> Reading:
    """Read and replay. Hands with a contradiction are left out, and listed in the audit."""
    ledger = Ledger()
    assembly = assemble(read_sources(source, options, ledger), options, ledger)
    game = _recognise(assembly, ledger)
    frame, faulty = _parse(assembly, game, options, ledger)
    frame = structure.in_playing_order(frame, game, ledger)
    structure.check_steps(frame, game.unit, ledger)

    dropped = []
    faulty = np.append(faulty, ledger.faulty_rows())
    replay = Replay(pd.DataFrame(columns=["participant", "group", "hand", "solved"]))
    for first_look in (True, False):
        bad = structure.in_bad_hands(frame, faulty, game.unit)
        if bad.any():
            dropped.append(frame[bad])
            ledger.skip(frame[ROW][bad], "in a hand with a contradiction")
            frame = frame[~bad].reset_index(drop=True)
        if frame.empty:
            replay = Replay(replay.hands.iloc[:0])
            break
        whole = [
            name for name in ("hand", "moves", "passes", "violations") if name in frame and frame[name].notna().all()
        ]
        frame = frame.astype(dict.fromkeys(whole, "int64"))
        starts = hand_starts(frame, game.unit)
        replay = game.replay(frame, starts)
        if first_look:
            ledger.notes += game.advice(frame, starts, replay)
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
    ledger.notes += replay.notes
    skipped = _skipped_hands(dropped, options, ledger)
    audit = ledger.audit(frame[ROW].to_numpy(), count_unfinished(replay.hands), skipped)
    return Reading(game, options, audit, frame, assembly.carried, replay, _unchanged_texts(frame, ledger.sheets[0]))


def _unchanged_texts(frame: pd.DataFrame, sheet: Sheet) -> dict[str, Any]:
    """The columns that the clean-up left exactly as they were read, whose text need not be built again."""
    return {
        name: text
        for name, text in sheet.texts.items()
        if name in frame and name in sheet.frame and frame[name].equals(sheet.frame[name]) and not frame[name].hasnans
    }


def _recognise(assembly: Assembly, ledger: Ledger) -> Game:
    """By the `game` column; without one, by which game can read most of the deals."""
    frame = assembly.frame
    labels = {plain(label) for label in cells.present(frame["game"])} if "game" in frame else set()
    named = [name for name in GAMES if plain(name) in labels]
    if len(named) > 1:
        raise InputError(f"{ledger.sheets[0].name}: the logs are of {' and '.join(named)}. Analyse one game at a time.")
    game = get_game(named[0] if named else DEFAULT_GAME)
    if not named and "deal" in frame and not _deals_read(game, frame):
        game = max(map(get_game, GAMES), key=lambda candidate: _deals_read(candidate, frame))
    for layout in assembly.layouts.values():
        layout.require(
            [name for name in game.required if name not in layout.chosen], f" A log of {game.title} needs them."
        )
    return game


def _deals_read(game: Game, frame: pd.DataFrame) -> int:
    count = 0
    for text in frame["deal"].cat.categories[:5]:
        try:
            count += bool(game.parse_deal(text, Options()))
        except ValueError:
            continue
    return count


def _parse(assembly: Assembly, game: Game, options: Options, ledger: Ledger) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows of play with their values parsed, and the rows of participants and hands that contradict themselves."""
    codes = rows.action_reader(game, options)
    frame = rows.fill_implied(rows.drop_furniture(assembly, game, codes, ledger), assembly, ledger)
    tables = [frame, *assembly.side_tables]
    values.unify_labels(tables, options, ledger)
    renumber = any(len(layout.chosen["hand"]) > 1 for layout in assembly.layouts.values())
    for table in tables:
        if "deal" in table:
            values.parse_words(table, "deal", lambda text: game.parse_deal(text, options), ledger)
        if "hand" in table and not renumber:
            values.parse_hands(table, False, game.unit, ledger)
    apply_side_tables(frame, assembly.side_tables, ledger)
    if renumber:
        values.parse_hands(frame, True, game.unit, ledger)
    if "group" not in frame:
        next(iter(assembly.layouts.values())).require(["group"])
    constant = {"group": False, "deal": True, "phase": True} | (
        {game.unit: False} if game.unit != "participant" else {}
    )
    faulty = [
        structure.make_constant(frame, name, by_hand, ledger) for name, by_hand in constant.items() if name in frame
    ]
    frame = rows.drop_without_play(frame, assembly, ledger)
    if frame.empty:
        raise InputError(
            f"{ledger.sheets[0].name}: no row holds an action or a count of moves. Check the file and its columns."
        )
    for name in [name for name in ("deal", "phase") if name in frame and frame[name].isna().all()]:
        if name == "phase" or ("legal" in frame and not len(ledger.faulty_rows())) or "action" not in frame:
            del frame[name]
    if "action" in frame:
        frame = rows.expand_lists(frame, game, codes, ledger)
    values.parse_values(frame, game, codes, ledger)
    values.apply_rules(frame, game, options, ledger)
    if "rt_ms" in frame:
        parse_times(frame, assembly, ledger)
    structure.require_filled(frame, game, ledger)
    structure.note_missing_phases(frame, ledger)
    values.note_similar_participants(frame, ledger)
    return frame, np.concatenate(faulty)


def _skipped_hands(dropped: list[pd.DataFrame], options: Options, ledger: Ledger) -> list[dict[str, object]]:
    if not dropped:
        return []
    hands = pd.concat([part[["participant", "group", "hand"]] for part in dropped]).dropna(
        subset=["participant", "hand"]
    )
    hands = hands.drop_duplicates(["participant", "hand"]).astype({"hand": "int64"})
    if options.skip_bad_hands:
        counts = ", ".join(f"{group} {count:,}" for group, count in hands["group"].value_counts(sort=False).items())
        ledger.note(f"{len(hands):,} hands with contradictions were skipped ({counts}).")
    return hands.to_dict("records")
