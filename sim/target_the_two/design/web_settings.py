"""How a study is run in a browser. The simulator reads none of this."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from sim.support.errors import quoted
from sim.support.settings import Settings
from sim.target_the_two.design.texts import SHIPPED_LANGUAGES, Text, shipped_texts

MOST_ROSTER_CODES = 10_000


class Recruiter(Settings):
    completion_url: str
    incomplete_url: str | None = None  # for those who fail the quiz or run out of time

    @field_validator("completion_url", "incomplete_url")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address is not None:
            parts = urlsplit(address)
            if parts.scheme not in ("https", "http") or not parts.hostname or len(address.split()) > 1:
                raise ValueError(f"{quoted(address)} is not an address. Copy it from the recruiter, with its https://.")
        return address


class Web(Settings):
    assignment: Literal["choice", "random"] = "choice"
    language: str = "en"
    consent: Text | None = None
    languages: list[str] | None = Field(default=None, min_length=1, max_length=20)
    texts: dict[str, dict[str, str]] | None = None
    quiz_attempts: int | None = Field(default=None, ge=1)
    hand_seconds: float | None = Field(default=None, ge=1, le=86_400)
    study_minutes: float | None = Field(default=None, gt=0, le=100_000)
    clock: bool | None = None
    rules_in_play: bool | None = None  # they can be opened unless this is false
    quota: bool | None = None
    refill_minutes: float | None = Field(default=None, gt=0, le=100_000)
    roster: int | None = Field(default=None, ge=1, le=MOST_ROSTER_CODES)
    prolific: Recruiter | None = None
    sona: Recruiter | None = None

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
