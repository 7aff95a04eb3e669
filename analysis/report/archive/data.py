"""The log and the file of people that an archive holds, and the options with which they are read again."""

import pandas as pd

from analysis.loading.options import Options
from analysis.loading.reading import Reading
from analysis.report.allowed import our_log_columns
from analysis.report.sharing import Shared
from analysis.schema import PAIR, has_actions


def archived_data(shared: Shared) -> tuple[pd.DataFrame, pd.DataFrame, Options]:
    """The log, the people and the options. Both tables have neutral labels, and only what may be shared."""
    reading = shared.result.study.reading
    whole = _whole_log(reading)
    log = shared.allowed.log(whole)
    if len(reading.finished_on_server) and not {"status", "actions_made"} <= set(log):  # the attrition follows these
        is_kept = whole["status"].isna() | whole["status"].eq("finished")
        log = log.assign(status=whole["status"].where(is_kept, "unfinished"), actions_made=whole["actions_made"])
    log = shared.relabelled(log)
    of_people = [name for name in reading.people if name in log]
    people = _people_in(log, of_people)
    if len(reading.without_moves):  # the attrition counts them
        people = pd.concat([people, _without_moves(shared, with_sitting="sitting" in people)], ignore_index=True)

    # Where the plan calls one of our columns by the user's name, the log keeps it under both.
    their_names = {}
    for name, column in shared.columns.items():
        ours = reading.renamed.get(name)
        if ours and ours != name and ours in log and shared.result.study.variables.column_name(ours) == column:
            their_names[ours] = name
    log = log.drop(columns=of_people).assign(**{name: log[ours] for ours, name in their_names.items()})
    return log, people, _options(reading.options, their_names)


def _whole_log(reading: Reading) -> pd.DataFrame:
    """The log; with a row for each member again, where loading kept one row of counts for each hand of a pair.

    With only one member's rows, the archive would be read as a log of people who played alone.
    """
    log, pairing = reading.recorded_log, reading.pairing
    if pairing is None or not pairing.names_people or has_actions(reading.frame):
        return log
    hands = log[our_log_columns(reading)].rename(columns={"participant": "_logged"}).reset_index(names="_row")
    copies = hands.merge(pairing.seats, on=PAIR)
    copies = copies[copies["participant"] != copies["_logged"]].drop(columns="_logged").set_index("_row")
    copies = copies.assign(**{name: copies["participant"].map(column) for name, column in pairing.people.items()})
    return pd.concat([log, copies]).sort_index(kind="stable").reset_index(drop=True)


def _people_in(log: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """A file of people. For a log that names only its pairs, such a file has their labels under `participant`."""
    key = "participant" if "participant" in log else PAIR
    has_one_group = log.groupby(key)["group"].nunique().max() <= 1
    columns = [key, "group", *columns] if has_one_group else [key, *columns]
    return log.drop_duplicates(key)[columns].reset_index(drop=True).rename(columns={key: "participant"})


def _without_moves(shared: Shared, with_sitting: bool) -> pd.DataFrame:
    """Those who joined and never acted, or who withdrew, as rows of our server's file of people."""
    study = shared.result.study
    columns = [study.owner, "group", "status", "sitting"] if with_sitting else [study.owner, "group", "status"]
    absent = shared.relabelled(study.reading.without_moves[columns]).assign(actions_made=0)
    if study.owner == PAIR:  # someone who is their own partner is read as a whole pair
        absent = absent.rename(columns={PAIR: "participant"})
        absent["partner"] = absent["participant"]
    return absent


def _options(given: Options, columns: dict[str, str]) -> Options:
    """The archived log is in our own form. So it needs only those of the user's options that answered a doubt."""
    declined = {name: "" for name in (PAIR, "solved") if given.columns.get(name) == ""}
    return Options(
        columns=declined | columns,
        decimal="." if given.decimal else None,
        groups={label: label for label in given.groups.values()},
        phases={label: label for label in given.phases.values()},
        real=given.real,
        rules=given.rules,
        times_from="action" if given.times_from else None,
    )
