"""An analysis plan: every choice that affects the numbers, fit to be registered before a study."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from analysis.comparing.messages import Caveat
from analysis.messages import Message
from analysis.stats.registry import TESTS
from sim.support.errors import quoted, suggest
from sim.support.settings import BadSetting, Settings, read_toml

DEFAULT_SEED = 1
_LISTS = ("measures", "primary", "tests", "groups", "covariates", "participants", "numerator", "denominator")
PlanSource = Mapping[str, Any] | str | os.PathLike[str] | None


class Exclusions(Settings):
    participants: list[str] = []
    min_seconds: float | None = Field(default=None, ge=0)
    max_seconds: float | None = Field(default=None, gt=0)
    min_hands: int | None = Field(default=None, ge=1)


class Definition(Settings):
    """A measure of the user's own."""

    numerator: list[str] = []
    denominator: list[str] = []
    label: str | None = Field(default=None, pattern=r"^\S[^\x00-\x1f]*$", max_length=80)
    kind: Literal["other", "count", "share"] = "other"
    in_python: bool = False  # a function, which only a Python caller can give

    @field_validator("numerator", "denominator", mode="before")
    @classmethod
    def _one_or_several(cls, columns: Any) -> Any:
        return [columns] if isinstance(columns, str) else columns

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.in_python and (self.numerator or self.denominator or self.kind != "other"):
            raise BadSetting([], "a measure that is a function has no numerator, denominator or kind. Remove them.")
        if not self.in_python and not self.numerator:
            raise BadSetting([], 'a measure needs a column, as in numerator = "peeks".')
        return self

    @property
    def in_words(self) -> str:
        if self.in_python:
            return "computed from each participant’s hands by the authors’ own function"
        top, bottom = " plus ".join(self.numerator), " plus ".join(self.denominator)
        return f"the sum of {top} divided by the sum of {bottom}" if bottom else f"the mean of {top} over hands"


class Plan(Settings):
    format: Literal[1] = 1
    measures: list[str] | None = Field(default=None, min_length=1)
    primary: list[str] | None = Field(default=None, min_length=1)
    tests: list[str] = Field(default_factory=lambda: list(TESTS), min_length=1)
    phase: str | None = None
    groups: list[str] | None = Field(default=None, min_length=2)
    seed: int = Field(default=DEFAULT_SEED, ge=0, lt=2**63)
    bounds: dict[str, PositiveFloat] = {}
    covariates: list[str] = []
    baseline: str | None = None
    exclude: Exclusions = Exclusions()
    define: dict[str, Definition] = {}

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        for test in self.tests:
            if test not in TESTS:
                raise BadSetting(["tests"], f"unknown test {quoted(test)}. {suggest(test, TESTS)}")
        for name in self.define:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
                mend = "Use a letter, then up to 31 letters, digits and underscores; a label may be any text."
                raise BadSetting(["define", name], f"{quoted(name)} cannot name a measure. {mend}")
        for key in ("measures", "primary", "tests", "groups", "covariates"):
            names = [name.casefold() for name in getattr(self, key) or []]
            if len(set(names)) < len(names):
                raise BadSetting([key], f"{quoted(getattr(self, key))} has a name twice. Give each once.")
        return self


def _plain(key: str, value: Any) -> Any:
    """What Python callers pass, as the types that TOML would give."""
    if isinstance(value, Mapping):
        return {name: _plain(name, item) for name, item in value.items()}
    if key in _LISTS and np.iterable(value):
        return [value] if isinstance(value, str) else [str(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def gather_plan(source: PlanSource, **given: Any) -> tuple[Plan, list[Message]]:
    """The plan with the settings `given` on top, and a warning if those depart from it."""
    if source is None or isinstance(source, Mapping):
        data, name, text = _plain("", source or {}), "plan", ""
    else:
        (data, text), name = read_toml(Path(source)), str(source)
    stored = Plan.checked(data, name, text).model_dump()
    settings = dict(stored)
    for key, value in given.items():
        if value is not None:
            value = _plain(key, value)
            settings[key] = stored[key] | value if isinstance(value, dict) and isinstance(stored[key], dict) else value
    plan = Plan.checked(settings, "settings")
    used = plan.model_dump()
    departures = [key for key in stored if used[key] != stored[key]] if source is not None else []
    return plan, [Caveat.DEPARTS(plan=name, keys=departures)] if departures else []
