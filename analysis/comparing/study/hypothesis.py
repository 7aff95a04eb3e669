"""One named hypothesis of a plan: what is compared, and what is predicted of it."""

from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from analysis.comparing.study.sizes_of_effects import Bound
from sim.support.settings import BadSetting, Settings

OF_WHOLE_PLAY = ("sequences", "strategies")  # they stand where a measure does
Method = Literal["groups", "anova", "model", "sequences", "strategies", "robustness"]


class Hypothesis(Settings):
    """A key that is left out is taken from the plan."""

    # What is compared. These keys mean what they do in a plan.
    measure: str | None = None
    phase: str | None = None
    groups: list[str] | None = None
    by: str | None = None
    cluster: str | None = None
    levels: dict[str, list[str]] | None = None
    covariates: list[str] | None = None
    baseline: str | None = None  # "none" for a hypothesis without the plan's
    tests: list[str] | None = None
    between: list[str] | None = None
    within: list[str] | None = None
    formula: str | None = None
    family: Literal["gaussian", "poisson", "binomial"] | None = None
    # Which of the analysis's claims it is, where there are several.
    effect: str | None = None  # of an ANOVA
    contrast: str | dict[str, float] | None = None  # of an ANOVA's cells, or the name of one of the plan's
    term: str | None = None  # of a model
    robustness: bool = False  # the joint test over the plan's specifications
    # What is predicted.
    higher: str | None = None
    direction: Literal["positive", "negative"] | None = None
    bound: Bound | None = None

    @property
    def method(self) -> Method:
        if self.term or self.formula:
            return "model"
        if self.measure in OF_WHOLE_PLAY:
            return "sequences" if self.measure == "sequences" else "strategies"
        if self.robustness:
            return "robustness"
        return "anova" if self.effect or self.contrast or self.between or self.within else "groups"

    @property
    def is_one_sided(self) -> bool:
        return bool(self.higher or self.direction)

    @field_validator("between", "within", "covariates", "tests", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for keys in (("effect", "contrast", "term", "robustness"), ("higher", "direction")):
            given = [key for key in keys if getattr(self, key)]
            if len(given) > 1:
                raise BadSetting([given[1]], f"this cannot go with {given[0]}. A hypothesis makes one claim.")
        for key in _WITHOUT_MEANING.get(self.method, ()):
            if getattr(self, key):
                raise BadSetting([key], f"a hypothesis about {_ABOUT[self.method]} cannot have this. Leave it out.")
        if self.direction and self.method in ("groups", "robustness"):
            raise BadSetting(
                ["direction"], 'for two groups, name the one that you expect higher, as in higher = "red".'
            )
        return self


_ABOUT = {
    "groups": "two groups",
    "anova": "an ANOVA",
    "model": "a model’s term",
    "sequences": "sequences",
    "strategies": "strategies",
    "robustness": "robustness",
}
_OF_AN_ANOVA = ("effect", "contrast", "between", "within")
_WITHOUT_MEANING = {
    "groups": ("family",),
    "anova": ("family", "tests", "by"),
    "model": (*_OF_AN_ANOVA, "by", "tests", "covariates", "baseline", "robustness"),
    "robustness": ("family", "bound"),
    **dict.fromkeys(OF_WHOLE_PLAY, ("higher", "direction", "bound", "effect", "contrast", "family", "baseline")),
}
