"""JATOS, which stores a result for each component of each run. Its archive has a folder for each run."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

import pandas as pd

from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import plain
from analysis.loading.programs.program import Program
from analysis.messages import Kind

_RESULT = re.compile(r"(?:^|/)(study_result_\d+)/(comp-result_\d+)/(.+)")
_RUN_IDS = ("studyresultid", "jatosstudyresultid")


class Doubt(Kind):
    """Of a flat export, in which nothing says which results are one person's."""

    RESULTS_AS_PEOPLE = (
        "Each of the {count:,} results was taken as one participant. That is wrong if the study has several "
        "components with play: then give JATOS's archive of results, which says who is who."
    )
    COMPONENTS = (
        "{place}: this result starts with another hand or phase than the first does, so the results are components of "
        "a study, and not one participant each. Give JATOS's archive of results, or name a column that holds the "
        "participant."
    )


class Jatos(Program):
    """An archive of results from another library than jsPsych."""

    name = "JATOS"
    missing = ("null",)
    names_participant_once = True

    def wrote(self, sheet: Sheet) -> bool:
        return bool(sheet.run)


def run_and_component(place: str) -> tuple[str, str] | None:
    """Of a file within an archive of results."""
    found = _RESULT.search(place)
    return (found[1], found[2]) if found else None


def is_metadata(place: str) -> bool:
    return PurePosixPath(place).name == "metadata.json"


def is_upload_beside_data(place: str, places: Collection[str]) -> bool:
    return "/files/" in place and f"{place.split('/files/')[0]}/data.txt" in places


def run_column(names: Sequence[str]) -> str | None:
    """An experiment may store the id of its run with its data."""
    return next((name for name in names if plain(name) in _RUN_IDS), None)


def later_components(openings: pd.DataFrame) -> pd.DataFrame:
    """From each result's first hand: those that open otherwise than the first, if they are too many for chance."""
    keys = [name for name in ("hand", "phase") if name in openings]
    others = openings[openings.groupby(keys, observed=True, dropna=False, sort=False).ngroup() > 0]
    return others if len(others) > max(1, len(openings) / 4) else others.iloc[:0]
