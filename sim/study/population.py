"""Traits, and the populations that players draw them from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from sim.support.errors import suggest
from sim.support.settings import BadSetting, Keys, Settings


@dataclass(frozen=True)
class Trait:
    """A parameter of a player. It is normal on its `scale`, with standard deviation `spread`."""

    median: float
    spread: float
    scale: Literal["log", "logit", "linear"]
    low: float
    high: float
    meaning: str = ""  # with its unit

    def to_normal(self, value: Any) -> Any:
        with np.errstate(divide="ignore"):
            if self.scale == "log":
                return np.log(value - self.low)
            return np.log(value) - np.log1p(-value) if self.scale == "logit" else value

    def from_normal(self, value: Any) -> Any:
        with np.errstate(over="ignore"):
            if self.scale == "log":
                value = self.low + np.exp(value)
            elif self.scale == "logit":
                value = 1 / (1 + np.exp(-value))
        return np.clip(value, self.low, self.high)


class Distribution(Settings):
    """What a design says of a trait. A bare number sets the median."""

    median: float | None = None
    """The value of the typical player."""
    spread: float | None = Field(default=None, ge=0, le=10)
    """The standard deviation between players, on the trait's scale."""
    shift: float | None = Field(default=None, ge=-20, le=20)
    """Added on the trait's scale. Shifts add up, so two factors can move one trait, whereas two medians clash."""

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Distribution) else {"median": data}


Population = dict[str, Distribution]


def check_population(population: Population, traits: Mapping[str, Trait], keys: Keys) -> None:
    for name, distribution in population.items():
        if name not in traits:
            raise BadSetting([*keys, name], f"unknown trait. {suggest(name, traits)}")
        trait, median = traits[name], distribution.median
        if median is not None and not trait.low <= median <= trait.high:
            raise BadSetting([*keys, name], f"{median:g} is out of range. Give {trait.low:g} to {trait.high:g}.")


def setting_of(name: str, trait: Trait, layers: list[Population]) -> dict[str, float]:
    """A trait's median, spread and shift. Later layers override earlier ones, and all override the default."""
    settings = {"median": trait.median, "spread": trait.spread, "shift": 0.0}
    for given in (layer[name] for layer in layers if name in layer):
        settings |= given.model_dump(exclude_none=True) | {"shift": settings["shift"] + (given.shift or 0)}
    return settings


def draw_traits(
    traits: Mapping[str, Trait], layers: list[Population], normals: np.ndarray, shared: np.ndarray | None = None
) -> np.ndarray:
    """Turn standard normals (players by traits) into traits. `shared` is added on each trait's scale."""
    values = np.empty_like(normals)
    for column, (name, trait) in enumerate(traits.items()):
        settings = setting_of(name, trait, layers)
        centre = trait.to_normal(settings["median"]) + settings["shift"] + (0 if shared is None else shared[:, column])
        values[:, column] = trait.from_normal(centre + settings["spread"] * normals[:, column])
    return values
