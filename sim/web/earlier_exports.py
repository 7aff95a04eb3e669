"""Which files an export may replace: those that hold nothing which the database cannot account for."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from sim.support import recorded
from sim.support.errors import InputError, first_few
from sim.support.listings import Content, checksum, listing_of_file, read_listing
from sim.web.export import OCCASIONAL_LOG_COLUMNS, PROLIFIC_COLUMNS, Export


def check_log(study: Export, path: Path, successor: Path) -> list[str]:
    """Refuse if the file at `path` must stay. Otherwise, return the erased people whom it holds."""
    old = recorded.recorded_rows(path, "participant")
    if old is None:
        return []
    erased = _erased_in(path, "logs", old["participant"], lambda label: label in study.erased_labels)
    is_left_out = old["participant"].isin([*erased, *study.left_out_of_log])
    # A hand that was in play may have run out since. The other columns go with the last person who needed them.
    gone = set(OCCASIONAL_LOG_COLUMNS) - set(study.log)
    lasting = old[~is_left_out].drop(columns=["timed_out", *gone], errors="ignore")
    recorded.require_contained(path, lasting, successor)
    return erased


def check_people(study: Export, path: Path, successor: Path) -> list[str]:
    """Its rows change as the study goes on, so it is enough that the export has the same people."""
    old = recorded.recorded_rows(path, "participant")
    if old is None:
        return []
    not_yet_erased = old["participant"][old["status"] != "erased"] if "status" in old else old["participant"]
    erased = _erased_in(path, "logs", not_yet_erased, lambda label: label in study.erased_labels)
    recorded.require_same_columns(path, list(study.people))
    recorded.require_contained(path, old.loc[~old["participant"].isin(erased), ["participant"]], successor)
    return erased


def check_payments(study: Export, path: Path, successor: Path) -> list[str]:
    old = recorded.recorded_rows(path, "code")
    if old is None:
        return []
    erased = _erased_in(path, "results", old["code"], study.is_erased_code)
    if set(old) - set(PROLIFIC_COLUMNS) != set(study.payments) - set(PROLIFIC_COLUMNS):
        raise recorded.refusal(path)
    tests = study.people["code"][study.people["status"] == "test"]
    recorded.require_contained(path, old.loc[~old["code"].isin([*erased, *tests]), ["code"]], successor)
    return [f"the code {code}" for code in erased]


def check_bonuses(study: Export, path: Path) -> None:
    """A list of bonuses only repeats the sheet. It may go unless someone has written into it."""
    due = "".join(study.bonuses.values()).encode().split()
    if not recorded.has_content(path) or _is_as_we_wrote_it(path, "results"):
        return
    if not set(path.read_bytes().split()).issubset(due):
        raise recorded.refusal(path)


def _erased_in(path: Path, content: Content, names: pd.Series, is_erased: Callable[[str], bool]) -> list[str]:
    """A file that the user has changed would be kept as a copy, and an erased person with it. So that is refused."""
    erased = [name for name in map(str, names.dropna().unique()) if is_erased(name)]
    if erased and not _is_as_we_wrote_it(path, content):
        raise InputError(
            f"{path}: this file holds {first_few(erased)}, whom you have erased. It may also hold work of yours, so "
            "it was not replaced. Delete it, and export again."
        )
    return erased


def _is_as_we_wrote_it(path: Path, content: Content) -> bool:
    listing = read_listing(path.parent / listing_of_file(path.name, content))
    return listing.get(path.name) == checksum(path)
