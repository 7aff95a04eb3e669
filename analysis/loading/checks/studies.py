"""Whether several files or studies hold different people, so that nobody is counted twice."""

import numpy as np
import pandas as pd

from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.columns.table import FILE, SHEET
from analysis.loading.same_people import same_people
from analysis.schema import STUDY, play_column
from sim.support.caller import option
from sim.support.errors import InputError, counted, first_few, quoted
from sim.support.text_type import TEXT

_MOST_STUDIES = 50  # more are no studies, but a file for each person
_GIVE_EACH_ONCE = (
    "They would be counted twice. If one is a copy or a part of the other, give only the larger one. If they share a "
    "group, remove that group from one of them."
)


def require_one_study(frame: pd.DataFrame, ledger: Ledger) -> None:
    """Two files that each give several people the same hand hold the same people, or two studies that number alike."""
    if len(ledger.sheets) < 2:
        return
    sheet_of_row = ledger.sheet_of(frame[ROW].to_numpy())
    played = frame[["participant", "hand"]].assign(sheet=sheet_of_row).dropna().drop_duplicates()
    again = played[played.duplicated(["participant", "hand"])]
    if again.empty or again.groupby("sheet")["participant"].nunique().max() <= 2:
        return
    sheet = again["sheet"].iloc[0]
    name, labels = ledger.sheets[sheet].name, again["participant"].unique().tolist()
    hands = _as_written(frame, sheet_of_row)
    earlier, later = hands[hands["sheet"] < sheet], hands[hands["sheet"] == sheet]
    twice = [label for _, label in same_people(earlier, later, "participant")] or _copied(earlier, later)
    if twice:
        raise InputError(
            f"{name}: the participants {first_few(twice, 3)} are also in an earlier file or sheet, with the same play. "
            f"{_GIVE_EACH_ONCE}"
        )
    raise InputError(
        f"{name}: the participants {first_few(labels, 3)} have the same hand numbers in an earlier file or sheet, "
        "with other play.\n"
        f"If each file is another study, keep its people apart with {option('--column study=@file')}, or pool "
        "the studies' results with `ttt pool` or analysis.pool.\n"
        f"If the same people played again, use {option('--column hand=@file+HAND')}."
    )


def _as_written(frame: pd.DataFrame, sheet_of_row: np.ndarray) -> pd.DataFrame:
    """A row for each hand of each sheet. Nothing is counted yet, so `moves` is a code for what the hand's rows hold."""
    frame = frame.assign(sheet=sheet_of_row).dropna(subset=play_column(frame))
    hashes = pd.util.hash_pandas_object(frame[play_column(frame)], index=False)
    play = hashes.groupby([frame["sheet"], frame["participant"].astype(TEXT), frame["hand"]]).sum()
    return play.index.to_frame(index=False).assign(moves=pd.factorize(play)[0])


def _copied(earlier: pd.DataFrame, later: pd.DataFrame) -> list[str]:
    """In a short log, chance could make some people alike. But it does not make all alike who share a label."""
    in_both = earlier.merge(later, on=["participant", "hand"])
    is_copy = (in_both["moves_x"] == in_both["moves_y"]).all() and in_both["moves_x"].nunique() > 1
    return in_both["participant"].unique().tolist() if is_copy else []


def require_other_people(
    log: pd.DataFrame, hands: pd.DataFrame, owner: str, assembly: Assembly, ledger: Ledger
) -> None:
    """Where the labels are kept apart by study or by file, only their play shows who is there twice."""
    if hands.empty or (study_of := study_of_each(log, owner, assembly, ledger)) is None:
        return
    studies = study_of.dropna().unique().tolist()
    if not 1 < len(studies) <= _MOST_STUDIES:
        return
    own_labels = {label: label.removeprefix(f"{study}-") for label, study in study_of.items()}
    hands = hands.astype({owner: TEXT})
    hands["own_label"] = hands[owner].map(own_labels)
    place = pd.Index(studies).get_indexer(hands[owner].map(study_of))
    for at, study in enumerate(studies[1:], 1):
        twice = same_people(hands[(place >= 0) & (place < at)], hands[place == at], owner, label="own_label")
        if twice:
            named = [f"{first} as {second}" for first, second in twice]
            raise InputError(
                f"{quoted(study_of[twice[0][0]])} and {quoted(study)} have {counted(len(twice), owner)} in common, "
                f"whose play is the same in every hand: {first_few(named, 3)}. {_GIVE_EACH_ONCE}"
            )


def study_of_each(log: pd.DataFrame, owner: str, assembly: Assembly, ledger: Ledger) -> pd.Series | None:
    """By owner: their study, or else the file or sheet whose name is a part of their label."""
    parts = [table.chosen.get(owner, []) for table in assembly.logs]
    by_file = any(len(columns) > 1 and not {FILE, SHEET}.isdisjoint(columns) for columns in parts)
    if STUDY not in assembly.carried and not by_file:
        return None
    first_rows = log.drop_duplicates(owner)
    rows = first_rows[ROW].to_numpy()
    if STUDY in assembly.carried:
        names = assembly.carried[STUDY].loc[rows].astype(TEXT).array
    else:
        names = np.array([sheet.title or sheet.file_stem for sheet in ledger.sheets])[ledger.sheet_of(rows)]
    return pd.Series(names, first_rows[owner].astype(TEXT), TEXT)
