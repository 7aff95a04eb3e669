"""Simulate cohorts. Every row that this package simulates is marked ``synthetic``."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim.support.errors import InputError

if TYPE_CHECKING:
    from sim.games import load_design
    from sim.simulation import save, simulate
    from sim.target_the_two.game.solutions import solve

__all__ = ["InputError", "load_design", "save", "simulate", "solve"]

_HOMES = {
    "load_design": "sim.games",
    "save": "sim.simulation",
    "simulate": "sim.simulation",
    "solve": "sim.target_the_two.game.solutions",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `ttt --help` starts without pandas or numba.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
