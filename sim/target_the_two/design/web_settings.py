"""How a study is run in a browser. Of all this, the simulator reads only the limits on time."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from sim.support.errors import quoted
from sim.support.settings import Settings
from sim.target_the_two.design.phases import HandSeconds
from sim.target_the_two.design.texts import SHIPPED_LANGUAGES, Text, shipped_texts

MOST_ROSTER_CODES = 10_000


class Recruiter(Settings):
    completion_url: str
    """Where those who finish are sent. For SONA, the client-side completion URL."""
    incomplete_url: str | None = None
    """Where those who fail the quiz, run out of time or were away are sent. On Prolific, do not approve its code."""
    no_partner_url: str | None = None
    """In a study of pairs, where those who got no partner are sent to be credited; by default, to `completion_url`."""

    @field_validator("completion_url", "incomplete_url", "no_partner_url")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address is not None:
            parts = urlsplit(address)
            if parts.scheme not in ("https", "http") or not parts.hostname or len(address.split()) > 1:
                raise ValueError(f"{quoted(address)} is not an address. Copy it from the recruiter, with its https://.")
        return address


class Web(Settings):
    assignment: Literal["choice", "random"] = "choice"
    """`choice` lets people choose their group. `random` draws blocks that hold each group twice."""
    language: str = "en"
    """The language that is shown first."""
    consent: Text | None = None
    """A text that people must agree to before they play."""
    languages: list[str] | None = Field(default=None, min_length=1, max_length=20)
    """The languages that people can choose from; by default, all that have texts."""
    texts: dict[str, dict[str, str]] | None = None
    """By language, your own words in place of any of ours."""
    quiz_attempts: int | None = Field(default=None, ge=1)
    """The study ends for someone who has failed the quiz this often."""
    hand_seconds: HandSeconds | None = None
    """The same as `hand_seconds` at the top of the file."""
    study_minutes: float | None = Field(default=None, gt=0, le=100_000)
    """A limit from joining, or from a pair's match. The remaining hands are then skipped, and any questions follow.
    The simulator counts only the time in hands."""
    clock: bool | None = None
    """If true, participants see the time used or left."""
    rules_in_play: bool | None = None
    """If false, participants cannot open the rules during a hand."""
    quota: bool | None = None
    """If true, a group closes when it has its `participants`."""
    refill_minutes: float | None = Field(default=None, gt=0, le=100_000)
    """Someone who has done nothing for this long loses their place in the quota."""
    roster: int | None = Field(default=None, ge=1, le=MOST_ROSTER_CODES)
    """How many one-time codes to make for a lab."""
    partners: Literal["arrival", "seats"] | None = None
    """For pairs. `arrival`, the default, matches people as they get ready. `seats` matches codes 1 and 2, and so on."""
    wait_minutes: float | None = Field(default=None, gt=0, le=1_000)
    """How long someone waits for a partner before they leave with the fee; by default 5, or 15 with seats."""
    partner_seconds: float | None = Field(default=None, ge=1, le=86_400)
    """How long a member may keep the other waiting before the pair ends; 180 by default."""
    prolific: Recruiter | None = None
    """The ways back to Prolific."""
    sona: Recruiter | None = None
    """The ways back to SONA."""

    @property
    def offered_languages(self) -> list[str]:
        return self.languages or list(dict.fromkeys([*SHIPPED_LANGUAGES, *(self.texts or ())]))

    def texts_in(self, language: str) -> dict[str, str]:
        name = {} if language in SHIPPED_LANGUAGES else {"language_name": language.upper()}
        return shipped_texts(language) | name | (self.texts or {}).get(language, {})

    def untranslated(self, language: str) -> list[str]:
        """The texts that would show in English."""
        own = (self.texts or {}).get(language, {})
        return [] if language in SHIPPED_LANGUAGES else [key for key in shipped_texts("en") if key not in own]
