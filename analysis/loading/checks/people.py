"""Whether those who were read as participants are one person each."""

from collections import Counter

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.table import RESULT_NUMBER, Columns
from analysis.loading.formats.sheet import RESULT
from analysis.loading.messages import Contradiction, Notice
from analysis.loading.programs import jatos
from sim.support.caller import option
from sim.support.errors import InputError, first_few
from sim.support.text_type import TEXT


def check_results(frame: pd.DataFrame, logs: list[Columns], ledger: Ledger) -> None:
    """Where each result of a joined file was taken as a participant."""
    flat = [log for log in logs if RESULT_NUMBER in log.chosen.get("participant", []) and not log.sheet.run]
    if not any(log.result_column == RESULT for log in flat):
        return
    openings = frame.dropna(subset="hand").sort_values("hand", kind="stable").drop_duplicates("participant")
    if len(others := jatos.later_components(openings)):
        raise InputError(str(jatos.Doubt.COMPONENTS(place=ledger.where(others[ROW].iloc[0]))))
    ledger.notice(jatos.Doubt.RESULTS_AS_PEOPLE(count=len(openings)))


def notice_split_people(logs: list[Columns], ledger: Ledger) -> None:
    """A participant that is made of the group and a label may be one person cut in two."""
    pairs = []
    for log in logs:
        group, parts = log.chosen.get("group", []), log.chosen.get("participant", [])
        if len(group) == 1 and group[0] in parts and len(parts) == 2:
            label = next(part for part in parts if part != group[0])
            pairs.append(pd.DataFrame({"label": log.text(label), "group": log.text(group[0])}).astype(TEXT))
    if pairs and (count := (pd.concat(pairs).groupby("label")["group"].nunique() > 1).sum()):
        ledger.notice(Notice.SPLIT_BY_GROUP(count=count))


def require_one_study(frame: pd.DataFrame, ledger: Ledger) -> None:
    """Two files that each give several people the same hand are most likely two studies that number alike."""
    if len(ledger.sheets) < 2:
        return
    played = frame[["participant", "hand"]].assign(sheet=ledger.sheet_of(frame[ROW].to_numpy()))
    played = played.dropna().drop_duplicates()
    again = played[played.duplicated(["participant", "hand"])]
    if len(again) and again.groupby("sheet")["participant"].nunique().max() > 2:
        labels, name = again["participant"].unique().tolist(), ledger.sheets[again["sheet"].iloc[0]].name
        raise InputError(
            f"{name}: the participants {first_few(labels, 3)} have the same hands in an earlier file or sheet.\n"
            f"If each file is another study, keep its people apart with {option('--column study=@file')}, or pool "
            "the studies' results with `ttt pool` or analysis.pool.\n"
            f"If the same people played again, use {option('--column hand=@file+HAND')}. If it is a copy, remove it."
        )


def check_similar_participants(frame: pd.DataFrame, ledger: Ledger) -> None:
    labels = cells.present(frame["participant"])
    plain = [label.casefold().lstrip("'0") for label in labels]
    shared = [spelling for spelling, count in Counter(plain).items() if count > 1]
    for spelling in shared[:10]:
        alike = [label for label, other in zip(labels, plain, strict=True) if other == spelling]
        theirs = frame[frame["participant"].isin(alike)]
        hands = theirs.drop_duplicates(["participant", "hand"])
        if hands["hand"].duplicated().any() or hands["group"].nunique() > 1 or "table" in frame:
            ledger.notice(Notice.SIMILAR_PARTICIPANTS(labels=alike))
        else:
            first = hands["participant"].iloc[0]
            others = hands[hands["participant"] != first].drop_duplicates("participant")
            ledger.problem(others, slice(None), "participant", Contradiction.SPLIT_PERSON(other=first))
