"""An analysis plan: every choice that affects the numbers, fit to be registered before a study."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pandas.api.types import is_list_like
from pydantic import Field, ValidationInfo, field_validator, model_validator

from analysis.comparing.messages import Caveat
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.formula import Formula, column_of
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.options import AnalysisOptions, Exclusions
from analysis.comparing.study.withheld import Withheld
from analysis.loading.cells import cell_text
from analysis.loading.options import Options
from analysis.messages import Message
from analysis.stats.models.linear_models import Family
from analysis.stats.registry import TESTS
from analysis.stats.whole_play.specifications import Summary
from sim.support.errors import InputError, quoted, suggest
from sim.support.settings import BadSetting, Settings, read_toml

DEFAULT_STRATEGIES = ("optimal", "route_422", "route_442", "random")
PARTS = ("sequences", "strategies", "robustness")  # analyses that a plan can add to any other
# Each analysis besides the comparison of groups in their measures, with the keys that ask for it.
KEYS_OF = {
    "anova": ("between", "within", "contrasts", "method"),
    "model": ("formula", "family"),
    **{part: (part,) for part in PARTS},
}
_NAMES = ("measures", "primary", "tests", "groups", "covariates", "between", "within", "strategies")
_LISTS = (*_NAMES, "participants", "numerator", "denominator", "formula", "family", "share", "rules", "time_factors")
NO_CLUSTER = "none"
_NO_CHOICE = ("people", "share", "look")  # giving these is no departure from a plan
MOST_FACTORS = 5
PlanSource = Mapping[str, Any] | str | os.PathLike[str] | None


class Choices(Settings):
    """What a check of robustness varies. The main analysis's own choices are always among them."""

    measure: str | None = None
    measures: list[str] = []  # one with a minus sign before it is reversed
    phases: list[str] = []
    hands: list[str] = []
    exclusions: list[Exclusions] = []
    covariates: list[list[str]] = []
    summaries: list[Summary] = []

    @field_validator("measures", "phases", "hands", "summaries", "exclusions", "covariates", mode="before")
    @classmethod
    def _as_options(cls, options: Any, field: ValidationInfo) -> Any:
        options = list(options) if is_list_like(options) and not isinstance(options, Mapping) else [options]
        if field.field_name not in ("exclusions", "covariates"):
            return options
        options = [[] if one in (None, "none") else [one] if isinstance(one, str) else one for one in options]
        if field.field_name == "covariates":
            return [list(one) if is_list_like(one) else one for one in options]
        return [{"rules": list(one)} if isinstance(one, list | tuple) else _plain("", one) for one in options]

    @model_validator(mode="after")
    def _check_exclusions(self) -> Self:
        if any(one.participants or one.file for one in self.exclusions):
            mend = 'List them under exclude, and give "none" here for an analysis with everyone.'
            raise BadSetting(["exclusions"], f"these are rules, and name no participants. {mend}")
        return self

    @property
    def is_given(self) -> bool:
        return self != Choices(measure=self.measure)


class Definition(Settings):
    """A measure of the user's own."""

    numerator: list[str] = []
    denominator: list[str] = []
    label: str | None = Field(default=None, pattern=r"^\S[^\x00-\x1f]*$", max_length=80)
    kind: Literal["other", "count", "share"] = "other"
    pattern: str | None = Field(default=None, pattern=r"[^\s,]", max_length=300)  # of moves, in place of columns
    in_python: bool = False  # a function, which only a Python caller can give

    @field_validator("numerator", "denominator", mode="before")
    @classmethod
    def _one_or_several(cls, columns: Any) -> Any:
        return [columns] if isinstance(columns, str) else columns

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.in_python and (self.numerator or self.denominator or self.kind != "other"):
            raise BadSetting([], "a measure that is a function has no numerator, denominator or kind. Remove them.")
        if self.pattern and (self.in_python or self.numerator or self.denominator):
            raise BadSetting(["pattern"], "a pattern is a measure by itself. Remove the numerator and the denominator.")
        if not (self.in_python or self.numerator or self.pattern):
            raise BadSetting([], 'a measure needs a column, as in numerator = "peeks".')
        return self

    @property
    def in_words(self) -> str:
        if self.in_python:
            return "computed from each participant’s hands by the authors’ own function"
        top, bottom = " plus ".join(self.numerator), " plus ".join(self.denominator)
        return f"the sum of {top} divided by the sum of {bottom}" if bottom else f"the mean of {top} over hands"


class Plan(AnalysisOptions):
    format: Literal[1] = 1
    define: dict[str, Definition] = {}
    people: str | None = None  # a file, from the plan's own folder
    missing: list[str] | None = None
    real: list[str] | None = None
    robustness: Choices | None = None
    only: Literal["anova", "model", "sequences", "strategies", "robustness"] | None = None  # no other analysis is run
    # An archive's plan has these two in place of people and columns that are not shared.
    withheld: Withheld | None = None
    met_by: dict[str, list[str]] | None = None  # by the text of a rule on a column: the owners who meet it

    @property
    def tests_to_run(self) -> list[str]:
        return self.tests or list(TESTS)

    @property
    def cluster_column(self) -> str | None:
        return None if self.cluster == NO_CLUSTER else self.cluster

    @property
    def factors(self) -> list[str]:
        return [*(self.between or ()), *(self.within or ())]

    @property
    def columns(self) -> list[str]:
        """Those that are named as factors, clusters, covariates or predictors."""
        names = [self.by, *self.factors, self.cluster_column, *(column_of(name)[0] for name in self.covariates)]
        names += [name for text in self.formula or () for name in Formula.of(text).columns]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def summed_columns(self) -> list[str]:
        """Those that the user's own measures are made of."""
        return [column for own in self.define.values() for column in (*own.numerator, *own.denominator)]

    @property
    def outcomes(self) -> list[str]:
        """What the formulas model, and what the user's own measures sum."""
        return [*(Formula.of(text).outcome.column for text in self.formula or ()), *self.summed_columns]

    @property
    def judged_by(self) -> list[str]:
        """What the rules of exclusion still have to read, and the covariates of a check of robustness."""
        choices = self.robustness or Choices()
        rules = [text for one in (self.exclude, *choices.exclusions) for text in one.rules]
        names = [Rule.of(text).name for text in rules if text not in (self.met_by or {})]
        return [*names, *(column_of(name)[0] for names in choices.covariates for name in names)]

    @property
    def compares_groups(self) -> bool:
        """Whether groups are set against each other. An ANOVA or a model replaces that, unless `by` is given."""
        if self.only in ("anova", "model"):
            return False
        return bool(self.by) or not (self.factors or self.formula)

    @property
    def compares_measures(self) -> bool:
        """Whether each two groups are compared in each measure, and the game's own questions are asked."""
        return self.compares_groups and not self.only

    @property
    def has_anova(self) -> bool:
        return bool(self.factors) and self.only not in PARTS

    @property
    def parts(self) -> list[str]:
        return [part for part in PARTS if getattr(self, part)]

    @property
    def kind(self) -> str | None:
        """The analysis with which the result leads, unless that is the comparison of measures."""
        if self.only or self.compares_groups:
            return self.only
        return "anova" if self.factors else "model"

    @property
    def needs_group(self) -> bool:
        return self.compares_groups and not self.by

    @property
    def models(self) -> list[tuple[str, Family]]:
        formulas, families = self.formula or [], self.family or ["gaussian"]
        return list(zip(formulas, families * len(formulas)))

    @field_validator("between", "within", "formula", "family", "share", "time_factors", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("strategies", mode="before")
    @classmethod
    def _usual_strategies(cls, names: Any) -> Any:
        if isinstance(names, list) and len(names) == 1:
            raise BadSetting(
                [], 'one strategy alone would get a share of 100%. Give at least one more, such as "random".'
            )
        return (list(DEFAULT_STRATEGIES) if names else None) if isinstance(names, bool) else names

    @field_validator("robustness", mode="before")
    @classmethod
    def _usual_choices(cls, choices: Any) -> Any:
        return ({} if choices else None) if isinstance(choices, bool) else choices

    @field_validator("missing", "real", mode="before")
    @classmethod
    def _codes_as_text(cls, codes: Any) -> Any:
        return None if codes is None else Options(missing=codes).missing

    @field_validator("levels", mode="before")
    @classmethod
    def _levels_as_text(cls, levels: Any) -> Any:
        if not isinstance(levels, dict):
            return levels
        return {name: list(map(cell_text, order)) if is_list_like(order) else order for name, order in levels.items()}

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        for name in self.within or ():
            if name in (self.between or ()):
                raise BadSetting(["within"], f"{quoted(name)} is a between factor too. Give it as one or the other.")
        if len(self.factors) > MOST_FACTORS:
            raise BadSetting(["between"], f"there are over {MOST_FACTORS} factors. Give fewer, or use a formula.")
        if self.contrasts and not self.factors:
            raise BadSetting(["contrasts"], "a contrast is among the cells of an ANOVA. Give between or within too.")
        if self.method and not self.factors:
            raise BadSetting(["method"], "this chooses how an ANOVA is tested. Give between or within too.")
        if self.family and (not self.formula or len(self.family) not in (1, len(self.formula))):
            raise BadSetting(["family"], "give a formula, and one family for all formulas or one for each.")
        for text in self.formula or ():
            try:
                Formula.of(text)
            except InputError as error:
                raise BadSetting(["formula"], str(error)) from None
        if self.covariates or self.baseline:
            key = "covariates" if self.covariates else "baseline"
            if not self.compares_groups and not self.factors:
                mend = "Put it in the formula, and leave it out here. For a comparison too, give `by` or `between`."
                raise BadSetting([key], f"this adjusts a comparison of groups or an ANOVA. {mend}")
            if self.method:
                raise BadSetting([key], "the classic ANOVA cannot be adjusted. Leave out this or the method.")
        return self

    @model_validator(mode="after")
    def _check_looks(self) -> Self:
        sizes = self.looks or []
        if any(later <= earlier for earlier, later in pairwise(sizes)):
            raise BadSetting(
                ["looks"], f"{sizes} does not rise. Give the whole size of a group at each look, in order."
            )
        if self.look and self.look > len(sizes):
            raise BadSetting(
                ["look"], f"there is no look {self.look}, since the plan has {len(sizes)}. Check its looks."
            )
        return self

    @model_validator(mode="after")
    def _check_hypotheses(self) -> Self:
        for name in self.hypotheses or ():
            if not re.fullmatch(r"\S[^\x00-\x1f]{0,79}", name):
                raise BadSetting(["hypotheses"], f"{quoted(name)} cannot name a hypothesis. Use 1 to 80 characters.")
        return self

    @model_validator(mode="after")
    def _check_only(self) -> Self:
        if self.only is None:
            return self
        for key in _keys_of_others(self.only):
            if getattr(self, key):
                raise BadSetting(
                    [key], f'the plan says only = "{self.only}", so this would not be run. Remove one of the two.'
                )
        if not any(getattr(self, key) for key in KEYS_OF[self.only]):
            needed = {"anova": "a factor, in between or within", "model": "a formula"}.get(
                self.only, f"{self.only} = true"
            )
            raise BadSetting([], f"this analysis needs {needed}. Add that.")
        return self

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        for test in self.tests_to_run:
            if test not in TESTS:
                raise BadSetting(["tests"], f"unknown test {quoted(test)}. {suggest(test, TESTS)}")
        for name in self.define:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
                mend = "Use a letter, then up to 31 letters, digits and underscores; a label may be any text."
                raise BadSetting(["define", name], f"{quoted(name)} cannot name a measure. {mend}")
        for key in _NAMES:
            names = [name.casefold() for name in getattr(self, key) or []]
            if len(set(names)) < len(names):
                raise BadSetting([key], f"{quoted(getattr(self, key))} has a name twice. Give each once.")
        return self


def _keys_of_others(only: str) -> list[str]:
    """The keys that ask for any other analysis than this one."""
    keys: list[str] = []
    for analysis, own in KEYS_OF.items():
        if analysis != only:
            keys += own
    if only in PARTS:  # its groups are then the cells of those factors
        keys = [key for key in keys if key not in ("between", "within")]
    return keys


def _unused_by(only: str) -> list[str]:
    """The keys of a plan that have no meaning for this one analysis."""
    unused = ["only", *_keys_of_others(only)]
    if only == "model":  # its measure is the formula's outcome
        unused += ["measures", "primary", "tests", "bounds"]
    if only in ("sequences", "strategies"):
        unused.append("baseline")
    return unused


def _plain(key: str, value: Any) -> Any:
    """What Python callers pass, as the types that TOML would give."""
    if key in ("robustness", "withheld", "met_by"):
        return value
    if key == "hypotheses" and isinstance(value, Mapping):
        return {name: _plain_hypothesis(keys) for name, keys in value.items()}
    if key == "looks" and is_list_like(value):
        return [_plain("", size) for size in value]
    if isinstance(value, Mapping):  # the keys of these two are the user's own words
        return {name: _plain("" if key in ("levels", "contrasts") else name, item) for name, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if key in _LISTS and np.iterable(value):
        return [value] if isinstance(value, str) else [str(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _plain_hypothesis(keys: Any) -> Any:
    """A hypothesis has only one formula, so that stays text."""
    if not isinstance(keys, Mapping):
        return keys
    as_given = ("formula", "family", "contrast")
    return {key: value if key in as_given else _plain(key, value) for key, value in keys.items()}


def name_files_from(folder: Path, data: dict[str, Any], keys: Sequence[str] = ("people",)) -> None:
    """A plan names files from its own folder. This changes `data`, so that they are found from anywhere."""
    places: list[tuple[Any, str]] = [(data, key) for key in keys]
    places.append((data.get("exclude"), "file"))
    for table, key in places:
        if isinstance(table, dict) and isinstance(table.get(key), str):
            table[key] = str(folder / Path(table[key]).expanduser())


def read_plan(source: PlanSource) -> Plan:
    if source is None or isinstance(source, Mapping):
        return Plan.checked(_plain("", source or {}), "plan")
    data, text = read_toml(Path(source))
    name_files_from(Path(source).parent, data)
    return Plan.checked(data, str(source), text)


def gather_plan(source: PlanSource, only: str | None = None, **given: Any) -> tuple[Plan, list[Message]]:
    """The plan with the settings `given` on top, and a warning if those depart from it.

    With `only`, just that analysis is taken from the plan.
    """
    stored = read_plan(source).model_dump()
    if only:
        stored = {key: value for key, value in stored.items() if key not in _unused_by(only)}

    settings = dict(stored)
    # Hypotheses are one family, so a part of them would be judged more leniently than was registered.
    if only and any(Hypothesis(**keys).method != only for keys in (stored["hypotheses"] or {}).values()):
        settings["hypotheses"] = None
    for key, value in given.items():
        if value is None:
            continue
        value = _plain(key, value)
        if isinstance(value, dict) and isinstance(settings.get(key), dict):
            value = settings[key] | value
        settings[key] = value
    if only:
        settings["only"] = only
    plan = Plan.checked(settings, "settings")

    used = plan.model_dump()
    departures = [key for key in stored if used[key] != stored[key] and key not in _NO_CHOICE]
    if source is None or not departures:
        return plan, []
    name = "plan" if isinstance(source, Mapping) else Path(source).name
    return plan, [Caveat.DEPARTS(plan=name, keys=departures)]
