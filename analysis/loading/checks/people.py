"""Whether those who were read as participants are one person each."""

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.people import loose_label
from analysis.loading.columns.table import RESULT_NUMBER, Columns
from analysis.loading.formats.sheet import RESULT
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.programs import jatos
from analysis.schema import PAIR, play_column
from sim.support.errors import InputError, first_few
from sim.support.text_type import TEXT

_FEWEST_ALIKE = 3  # fewer rows or labels may be alike by chance


def without_simulated_players(frame: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Leave out the simulated players if they share a group with people, as where a rehearsal lies among the logs.

    In groups of their own, they are there to be compared with people. As people's partners, they are part of the play.
    """
    if "source" not in frame:
        return frame
    is_synthetic = pd.Series(
        cells.where_text(frame["source"], lambda text: text.casefold() == "synthetic"), frame.index
    )
    if is_synthetic.all() or not is_synthetic.any():
        return frame
    players = next(name for name in ("table", PAIR, "participant") if name in frame)
    sheet = ledger.sheet_of(frame[ROW].to_numpy())
    of_each = is_synthetic.groupby([sheet, frame[players]], observed=True, dropna=False)
    is_simulated = of_each.transform("all")
    is_person = ~of_each.transform("any") & frame[play_column(frame)].notna() & frame[players].notna()
    if set(cells.present(frame["group"][is_simulated])).isdisjoint(cells.present(frame["group"][is_person])):
        return frame
    rows, labels = frame[ROW][is_simulated].to_numpy(), cells.present(frame["participant"][is_simulated])
    ledger.skip(rows, Outcome.SIMULATED)
    ledger.withdraw_problems(rows)
    ledger.explained |= set(labels)
    ledger.notice(Notice.SIMULATED_LEFT_OUT(count=len(labels)))
    return frame[~is_simulated].reset_index(drop=True)


def check_results(frame: pd.DataFrame, logs: list[Columns], ledger: Ledger) -> None:
    """Where each result of a joined file was taken as a participant."""
    flat = [log for log in logs if RESULT_NUMBER in log.chosen.get("participant", []) and not log.sheet.run]
    if not any(log.result_column == RESULT for log in flat):
        return
    openings = frame.dropna(subset="hand").sort_values("hand", kind="stable").drop_duplicates("participant")
    if len(others := jatos.later_components(openings)):
        raise InputError(str(jatos.Doubt.COMPONENTS(place=ledger.where(others[ROW].iloc[0]))))
    ledger.notice(jatos.Doubt.RESULTS_AS_PEOPLE(count=len(openings)))


def check_split_people(logs: list[Columns], ledger: Ledger) -> None:
    """A participant that is made of the group and a label may be one person cut in two."""
    parts = [_labels_by_group(log) for log in logs]
    if all(part is None for part in parts):
        return
    played = pd.concat(parts).dropna().drop_duplicates()
    is_split = played.groupby("label")["group"].nunique() > 1
    shares_a_hand = played.duplicated(["label", "hand"]).groupby(played["label"]).any()
    carries_on = is_split & ~shares_a_hand
    if carries_on.sum() > max(1, is_split.sum() / 2):
        raise InputError(
            f"{logs[0].sheet.name}: {first_few(carries_on.index[carries_on].tolist(), 3)} occur in several groups, and "
            "their hands in one group carry on from those in another. So they are most likely the same people, and "
            "must not be counted twice. Leave the group out of the participant's columns, for a paired test. If they "
            "are different people, give each their own label in the file."
        )
    if is_split.any():
        ledger.notice(Notice.SPLIT_BY_GROUP(count=is_split.sum()))


def _labels_by_group(log: Columns) -> pd.DataFrame | None:
    """Each row's label, group and hand; None unless the participant is made of the group and a label."""
    group, parts = log.chosen.get("group", []), log.chosen.get("participant", [])
    if len(group) != 1 or group[0] not in parts or len(parts) != 2:
        return None
    label = next(part for part in parts if part != group[0])
    # The last of the hand's columns is its number. One before it may be the group again.
    columns = {"label": label, "group": group[0], "hand": log.chosen["hand"][-1]}
    return pd.DataFrame({name: log.text(column) for name, column in columns.items()}).astype(TEXT)


def check_similar_participants(frame: pd.DataFrame, ledger: Ledger) -> None:
    """Labels that differ only in case or leading zeros, as where a spreadsheet has saved one of two files."""
    spellings: dict[str, list[str]] = {}
    for label in cells.present(frame["participant"]):
        spellings.setdefault(loose_label(label), []).append(label)
    shared = [labels for labels in spellings.values() if len(labels) > 1]
    for labels in shared[:10]:
        theirs = frame[frame["participant"].isin(labels)]
        sign = "" if "table" in frame else _sign_of_one_person(theirs, len(shared))
        if sign:
            first_rows = theirs.drop_duplicates("participant")
            first, others = first_rows["participant"].iloc[0], first_rows.iloc[1:]
            ledger.problem(others, slice(None), "participant", Contradiction.SPLIT_PERSON(other=first, sign=sign))
        else:
            ledger.notice(Notice.SIMILAR_PARTICIPANTS(labels=labels))


def _sign_of_one_person(rows: pd.DataFrame, such_labels: int) -> str:
    """Why the `rows` under several spellings seem to be one person's. It is empty if nothing says so."""
    if not rows.drop_duplicates(["participant", "hand"])["hand"].duplicated().any():
        return "they share no hand"
    play = [name for name in ("hand", "action", "moves", "rt_ms") if name in rows]
    people_with_row = rows.groupby(play, observed=True, dropna=False)["participant"].nunique()
    if len(people_with_row) >= _FEWEST_ALIKE and (people_with_row > 1).all():
        return "their play is the same"
    return f"{such_labels:,} labels have such a twin" if such_labels >= _FEWEST_ALIKE else ""
