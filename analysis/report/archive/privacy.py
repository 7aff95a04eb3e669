"""Leave out what could lead from a row of data back to a person."""

import re
from collections.abc import Collection

import pandas as pd

from analysis.loading import cells
from analysis.loading.reading import Reading
from sim.support.text_type import TEXT

_OUTSIDE = re.compile(r"prolific|sona(?![a-z])|mturk|worker|outside|external|e_?mail|matricola|recruiter_s")
_PERSONAL_WORD = re.compile(
    r"ids?|pid|u?uid|codes?|codice|token|key|password|ticket|completion|confirmation|(first|last|sur|user)?names?|"
    r"(cog)?nome|mail|phone|telefono|(ip)?address|indirizzo|ip|iban|paypal|url|link|label|birth(day|date)|dob|"
    r"latitude|longitude|postcode|zip|(response|assignment|hit|session)id"
)
# An address for mail or for the internet, Prolific's and Amazon's ids, and a UUID.
_OUTSIDE_VALUE = re.compile(
    r"\S+@\S+\.\w+|https?://|\b\d{1,3}(\.\d{1,3}){3}\b|(?i:[0-9a-f]{24}|[0-9a-f]{8}(-[0-9a-f]{4}){3})|\bA[A-Z0-9]{11,20}\b"
)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _holds_outside_ids(column: pd.Series) -> bool:
    return any(map(_OUTSIDE_VALUE.search, cells.present(cells.as_categories(column))))


def may_identify(name: str, column: pd.Series, participants: pd.Series) -> bool:
    """By its name or its values; or because it holds text, or long whole numbers, that people do not share."""
    if _OUTSIDE.search("_".join(_words(name))) or any(map(_PERSONAL_WORD.fullmatch, _words(name))):
        return True
    if pd.api.types.is_numeric_dtype(column):
        values = column.dropna().astype(float)
        if values.empty or (values % 1).any() or values.abs().median() < 1000:
            return False
    elif _holds_outside_ids(column):
        return True
    owners = pd.DataFrame({"value": cells.as_categories(column), "person": participants}).dropna().drop_duplicates()
    return len(owners) > 0 and bool((~owners["value"].duplicated(keep=False)).mean() > 0.5)


def private_columns(reading: Reading, used: Collection[str]) -> list[str]:
    """Of those that are not ours, and that the analysis does not use."""
    log, theirs = reading.log, dict.fromkeys([*reading.carried, *reading.people])
    names = [name for name in theirs if name in log and name not in reading.frame and name not in used]
    return [name for name in names if may_identify(name, log[name], log["participant"])]


def new_labels(reading: Reading) -> dict[str, str]:
    """A plain label for each participant, if their own are ids from outside the study."""
    log, participants = reading.log, reading.hands["participant"].drop_duplicates()
    outside = [name for name in [*reading.renamed, *log] if _OUTSIDE.search("_".join(_words(name)))]
    if not _holds_outside_ids(participants) and not any(
        reading.renamed.get(name) == "participant" or (name in log and participants.isin(log[name].astype(TEXT)).any())
        for name in outside
    ):
        return {}
    return {label: f"P{number:0{len(str(len(participants)))}}" for number, label in enumerate(participants, 1)}
