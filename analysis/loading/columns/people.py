"""Join a table with a row for each participant, such as a questionnaire, to the log."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.matching import match_columns
from analysis.loading.columns.table import Columns
from analysis.loading.formats.sheet import Sheet
from analysis.loading.messages import Notice, Outcome
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.sources.files import Source
from analysis.loading.sources.tables import NO_FILE, STUDY_DATABASE, read_sources
from analysis.schema import PAIR, READ_COLUMNS, STUDY
from sim.support.columns import HAND_SCORES
from sim.support.errors import InputError, first_few, quoted
from sim.support.text_type import TEXT

ERASED = "erased"
_KEYS = ("participant", "group")
# As `ttt export` writes them.
_OUR_SOURCES = {"synthetic", "browser"}
_STATUSES = {
    *("finished", "unfinished", "failed_quiz", "timed_out", "erased", "test"),
    *("no_partner", "stranded", "was_away"),
}


def read_people(source: Source | None, of_studies: list[Sheet], options: Options, ledger: Ledger) -> list[Columns]:
    """The tables of `source` that name participants, after those that came with a study's database."""
    given = [] if source is None else _read_tables(source, options, ledger)
    return [_as_people(sheet, Options()) for sheet in of_studies] + given


def _as_people(sheet: Sheet, options: Options) -> Columns:
    """Only the participant and the group can be our columns."""
    is_frame = sheet.name.startswith(NO_FILE) and not sheet.file_stem
    table = match_columns(replace(sheet, name="the DataFrame of people") if is_frame else sheet, options)
    table.chosen = {key: table.chosen[key] for key in _KEYS if key in table.chosen}
    table.doubts = {key: names for key, names in table.doubts.items() if key == "participant"}
    table.not_found = {}
    return table


def _read_tables(source: Source, options: Options, ledger: Ledger) -> list[Columns]:
    named = {key: theirs for key, theirs in options.columns.items() if key in (*_KEYS, STUDY) and "@" not in theirs}
    options = options.model_copy(update={"columns": named, "sheets": []})
    sheets = read_sources(source, options, ledger)
    tables = [_as_people(sheet, options) for sheet in sheets if sheet.format != STUDY_DATABASE]
    useful = [table for table in tables if "participant" in table.chosen and len(table.sheet.lines)]
    if not useful:
        for sheet in (sheet for sheet in sheets if sheet.refusal):
            raise InputError(sheet.refusal)
        for table in sorted(tables, key=lambda table: -len(table.sheet.names))[:1]:
            missing = [] if "participant" in table.chosen else ["participant"]
            table.require(missing, "A file of people needs a column with the log's participants.")
        name = tables[0].sheet.name if tables else "The file of people"
        raise InputError(f"{name}: there are no rows below a header. Give a row for each participant.")
    ledger.set_aside([table.sheet for table in tables if table not in useful], Outcome.OTHER_TABLE)
    return useful


def link_labels(frame: pd.DataFrame, table: pd.DataFrame, ledger: Ledger) -> None:
    """Give a table of people the log's spelling, where a spreadsheet has made 7 of 007 or the case differs."""
    in_log, listed = set(cells.present(frame["participant"])), set(cells.present(table["participant"]))
    unlisted, strangers = by_loose_label(in_log - listed), by_loose_label(listed - in_log)
    respelled = {label: unlisted[key] for key, label in strangers.items() if key in unlisted}
    if respelled:
        example = min(respelled)
        ledger.notice(Notice.PEOPLE_RESPELLED(count=len(respelled), theirs=example, ours=respelled[example]))
        table["participant"] = cells.recode(table["participant"], lambda label: respelled.get(label, label))


def loose_label(label: str) -> str:
    """Without what a spreadsheet or a typist may change: the case, and leading zeros."""
    return label.casefold().lstrip("'0")


def by_loose_label(labels: set[str]) -> dict[str, str]:
    loose = {label: loose_label(label) for label in labels}
    counts = Counter(loose.values())
    return {key: label for label, key in loose.items() if counts[key] == 1}


def _from_our_server(values: pd.DataFrame) -> pd.Series:
    """By row. Of any other table we cannot know that a person without moves ever joined this study."""
    if not {"status", "actions_made"} <= set(values):
        return pd.Series(False, values.index)
    return values["status"].isin(_STATUSES)


def drop_erased(frame: pd.DataFrame, tables: list[pd.DataFrame], values: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The log without those whose `status` in the file of people is erased or test."""
    names = [name for name in values if plain(name) == "status"]
    if not names:
        return frame
    listed = pd.concat([table.set_index(ROW).reindex(columns=list(_KEYS)).astype(TEXT) for table in tables])
    status = values[names[0]].reindex(listed.index).astype(TEXT).str.strip().str.casefold()
    # Beside a status such as "control", "test" would name a group.
    is_test = (status == "test") & (not status.isin(["control", "controllo", "training", "retest"]).any())
    if "group" in frame:
        in_log = frame[list(_KEYS)].dropna().drop_duplicates("participant").astype(TEXT).set_index("participant")
        listed["group"] = listed["group"].fillna(listed["participant"].map(in_log["group"]))
    erased, tests = (listed[chosen].drop_duplicates("participant") for chosen in (status == "erased", is_test))
    if len(tests):
        ledger.notice(Notice.TEST_RUNS(count=len(tests), people=tests["participant"].dropna().tolist()))
    if len(erased):
        ledger.withdrawn = erased["group"].dropna().tolist()
        if unknown := len(erased) - len(ledger.withdrawn):
            ledger.notice(Notice.ERASED(count=unknown))
    ledger.explained |= (gone := {*erased["participant"].dropna(), *tests["participant"].dropna()})
    is_gone = frame["participant"].isin(gone).to_numpy()
    if is_gone.all():
        raise InputError("Everyone in the log is a test run or was erased, so there is nothing to analyse.")
    ledger.skip(frame[ROW][is_gone], Outcome.ERASED)
    ledger.withdraw_problems(frame[ROW].to_numpy()[is_gone])
    return frame[~is_gone].reset_index(drop=True) if is_gone.any() else frame


def without_moves(
    frame: pd.DataFrame, tables: list[pd.DataFrame], values: pd.DataFrame, in_pairs: bool, ledger: Ledger
) -> pd.DataFrame:
    """Those who joined on our server and have no action: their participant, group, status and sitting.

    Of pairs, these are the pairs in which neither acted. The column is then `pair`, and has one member's label.
    Those who withdrew and were erased follow, with nothing of theirs but the group.
    """
    listed = pd.concat([table.set_index(ROW).reindex(columns=list(_KEYS)).astype(TEXT) for table in tables])
    own = values.reindex(columns=["status", "sitting", "actions_made", "partner"]).astype({"partner": TEXT})
    listed = listed.join(own)[_from_our_server(values)]
    in_log = listed["participant"].isin(cells.present(frame["participant"]))
    absent = listed[~in_log & ~listed["status"].isin(["test", "erased"])].dropna(subset=list(_KEYS))
    # Someone who did play, but whom the user took out of the log, did not leave before playing.
    absent = absent[absent["actions_made"].fillna(0) == 0].drop_duplicates("participant")
    ledger.explained |= set(absent["participant"])
    if in_pairs:
        if len(alone := absent[absent["partner"].isna()]):
            ledger.notice(Notice.NEVER_PAIRED(by_group=_by_group(alone)))
        absent = absent[absent["partner"].isin(absent["participant"]) & (absent["participant"] <= absent["partner"])]
    if len(absent):
        ledger.notice(Notice.JOINED_ONLY(by_group=_by_group(absent)))
    labels = [f"withdrawn-{number}" for number in range(1, len(ledger.withdrawn) + 1)]
    withdrawn = pd.DataFrame({"participant": labels, "group": ledger.withdrawn, "status": ERASED}, dtype=TEXT)
    absent = absent.drop(columns=["actions_made", "partner"]).astype({"status": TEXT})
    absent = pd.concat([absent, withdrawn], ignore_index=True)
    return absent.rename(columns={"participant": PAIR}) if in_pairs else absent


def _by_group(people: pd.DataFrame) -> list[str]:
    return [f"{count:,} in {group}" for group, count in people["group"].value_counts(sort=False).items()]


def people_table(frame: pd.DataFrame, tables: list[pd.DataFrame], values: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """A row for each participant of `frame`. `values` has the other columns of `tables`, by row."""
    listed = pd.concat([table.set_index(ROW)["participant"].astype(TEXT) for table in tables])
    if listed.hasnans:
        ledger.notice_rows(listed.index[listed.isna()], Notice.PERSON_WITHOUT_LABEL)
    in_log, source = cells.present(frame["participant"]), ledger.sheets[int(ledger.sheet_of(listed.index[0]))].name
    if not listed.isin(in_log).any():
        raise InputError(
            f"{source}: none of its participants ({first_few(listed.dropna().unique().tolist(), 3)}) is in the log "
            f"({first_few(in_log, 3)}). Give them the same labels in both."
        )
    if strangers := sorted(set(listed.dropna()) - set(in_log) - ledger.explained):
        ledger.notice(Notice.PEOPLE_WITHOUT_MOVES(name=source, count=len(strangers), people=strangers))
    if unlisted := sorted(set(in_log) - set(listed)):
        ledger.notice(Notice.NOT_AMONG_PEOPLE(name=source, count=len(unlisted), people=unlisted))
    listed = listed[listed.isin(in_log)]
    ledger.skip(listed.index, Outcome.GAVE_PERSON)
    values = values.loc[listed.index]
    if listed.duplicated().any():
        _require_agreement(values, listed, ledger)
        values = values.groupby(listed, sort=False).first()
    else:
        values = values.set_axis(listed)
    return _with_free_names(values, ledger).reindex(pd.Index(in_log, name="participant", dtype=TEXT))


def _require_agreement(values: pd.DataFrame, listed: pd.Series, ledger: Ledger) -> None:
    for name, column in values.items():
        distinct = pd.DataFrame({"person": listed, "value": column}).dropna().drop_duplicates()
        if (again := distinct["person"].duplicated()).any():
            person, value = distinct[again].iloc[0]
            earlier = distinct[distinct["person"] == person].iloc[0]
            raise InputError(
                f"{ledger.where(again.idxmax())}: participant {quoted(person)} has {name} "
                f"{quoted(cells.cell_text(value))}, but {quoted(cells.cell_text(earlier['value']))} in "
                f"{ledger.where(earlier.name)}. Keep one row for each participant."
            )


def _with_free_names(values: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """A questionnaire's `regret`, or the `hand` that someone writes with, is not ours."""
    if "source" in values and set(values["source"].dropna()) <= _OUR_SOURCES:  # the log has this mark too
        values = values.drop(columns="source")
    names = {name: f"{name}_original" for name in values if name in (*READ_COLUMNS, *HAND_SCORES)}
    ledger.notices += [Notice.PEOPLE_RENAMED(theirs=theirs, ours=ours) for theirs, ours in names.items()]
    return values.rename(columns=names)


def with_the_logs_values(people: pd.DataFrame, frame: pd.DataFrame, carried: pd.DataFrame) -> pd.DataFrame:
    """A column that the log has too must agree with it, and the log fills its gaps."""
    owners = frame["participant"].astype(TEXT).to_numpy()
    for name in people.columns.intersection(carried.columns):
        logged = pd.DataFrame({"person": owners, "value": carried[name].loc[frame[ROW]].array})
        logged = logged.dropna().drop_duplicates().set_index("person")["value"]
        given = people[name].reindex(logged.index)
        texts = [np.array([cells.cell_text(value).casefold() for value in side]) for side in (logged, given)]
        if (differs := (texts[0] != texts[1]) & (given.notna().to_numpy() | logged.index.duplicated())).any():
            if name == "language" and _from_our_server(people).any():  # the log has that of each action
                people = people.rename(columns={name: "language_at_joining"})
                continue
            at = differs.argmax()
            raise InputError(
                f"Participant {quoted(logged.index[at])} has {name} {quoted(texts[0][at])} in the log, but "
                f"{quoted(texts[1][at])} in the file of people. Make them agree, or rename one of the two columns."
            )
        if given.hasnans:
            people[name] = people[name].astype(object).mask(people[name].isna(), logged).infer_objects()
    return people
