"""The ways into a study, by a link's parameters, and the way back to a recruiter."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sim.target_the_two.design.web_settings import Recruiter, Web
from sim.web.play.limits import Refusal
from sim.web.play.progress import FINISHED, NO_PARTNER, STRANDED
from sim.web.recruiters import PROLIFIC, ROSTER, SONA, completion_code

OUTSIDE_ID = r"[A-Za-z0-9_.\-]{1,64}"


class Entry(NamedTuple):
    outside_id: str | None = None
    recruiter: str | None = None
    recruiter_study: str | None = None
    recruiter_session: str | None = None


def id_parameters(web: Web) -> dict[str, str | None]:
    """The parameters that can name a participant, each with its recruiter. The first that a link has counts."""
    found: dict[str, str | None] = {}
    if web.roster:
        found["code"] = ROSTER
    if web.prolific:
        found["PROLIFIC_PID"] = PROLIFIC
    if web.sona:  # SONA leaves the parameter's name to the researcher, and its examples use id
        found |= {"survey_code": SONA, "id": SONA}
    return found or {"id": None}


def _checked(link: Mapping[str, str], name: str) -> str | None:
    if (value := link.get(name)) and not re.fullmatch(OUTSIDE_ID, value):
        raise Refusal(400, "link", f"The link's {name} must be up to 64 letters, digits, _, . or -.")
    return value or None


def unknown_code() -> Refusal:
    return Refusal(403, "code", "This code is not on the roster.")


def entry_by(link: Mapping[str, str], web: Web) -> Entry:
    parameters = id_parameters(web)
    name = next((name for name in parameters if link.get(name)), None)
    if name is None:
        if any(parameters.values()):
            raise Refusal(400, "link", f"This study needs one of these in its link: {', '.join(parameters)}.")
        return Entry()
    if parameters[name] == ROSTER:
        code = re.sub(r"[\s-]", "", link[name]).upper()
        if not re.fullmatch(OUTSIDE_ID, code):
            raise unknown_code()
        return Entry(code, ROSTER)
    if parameters[name] == PROLIFIC:
        return Entry(_checked(link, name), PROLIFIC, _checked(link, "STUDY_ID"), _checked(link, "SESSION_ID"))
    return Entry(_checked(link, name), parameters[name])


# Those whom a partner failed have done all that they could, and are credited like those who finished.
_CREDITED = (FINISHED, STRANDED, NO_PARTNER)


def _address(settings: Recruiter | None, status: str) -> str | None:
    if settings is None:
        return None
    if status == NO_PARTNER and settings.no_partner_url:
        return settings.no_partner_url
    return settings.completion_url if status in _CREDITED else settings.incomplete_url


def prolific_code(web: Web, status: str) -> str | None:
    address = _address(web.prolific, status)
    return completion_code(address) if address else None


def is_credited(web: Web, status: str) -> bool:
    """Whether Prolific gets a code that leads to approval. A design may give the same code to everyone."""
    return status in _CREDITED or prolific_code(web, status) == prolific_code(web, FINISHED)


def way_back(web: Web, recruiter: str | None, outside_id: str | None, status: str) -> dict[str, str] | None:
    settings = {PROLIFIC: web.prolific, SONA: web.sona}.get(recruiter or "")
    if not (address := _address(settings, status)):
        return None
    if recruiter == SONA:
        return {"recruiter": "SONA", "url": re.sub("survey_code=[^&]*", f"survey_code={outside_id}", address)}
    return {"recruiter": "Prolific", "url": address}
