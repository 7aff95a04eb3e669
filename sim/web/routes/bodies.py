"""What requests may hold."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sim.target_the_two.design.web_settings import MOST_ROSTER_CODES
from sim.target_the_two.game.rules import ACTIONS
from sim.web.play.recruiting import OUTSIDE_ID


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Link(Body):
    link: dict[str, str] = {}  # its parameters


class Joining(Link):
    group: str | None = None
    outside_id: str | None = Field(default=None, pattern=f"^{OUTSIDE_ID}$")
    language: str | None = None
    consent: bool = False
    rehearsal: str | None = None  # the experimenter's token, which marks a bot


class Action(Body):
    sequence: int = Field(ge=0)
    action: str = Field(pattern=f"^({'|'.join(ACTIONS)})$")
    rt_ms: float = Field(ge=0, le=1e12)
    away_ms: float | None = Field(default=None, ge=0, le=1e12)
    resumed: bool = False
    turn: int
    language: str | None = None


class Reading(Body):
    number: int


class Waiting(Body):
    version: str  # of the screen that the page shows


class Submission(Body):
    turn: int
    answers: dict[str, Any] = {}


class Pausing(Body):
    paused: bool


class Sitting(Body):
    name: str | None


class MoreCodes(Body):
    count: int = Field(ge=1, le=MOST_ROSTER_CODES)


class Change(Body):
    participant: str
    change: Literal["free_id", "let_resume", "mark_test", "unmark_test", "erase", "release", "reseat"]
    seat: int | None = Field(default=None, ge=1)  # beside which to reseat them
