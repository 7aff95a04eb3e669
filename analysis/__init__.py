"""Load move logs, compare groups and plan studies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.versions import __version__ as __version__
from sim.support.errors import InputError

if TYPE_CHECKING:
    from analysis.api.comparing import compare
    from analysis.api.designs import anova, model
    from analysis.api.fitting import fit
    from analysis.api.logs import actions, check, hands, load
    from analysis.api.measures import Measure
    from analysis.api.planning import choose_deals, power
    from analysis.api.pooling import pool
    from analysis.api.robustness import robustness
    from analysis.api.routines import sequences, strategies

__all__ = [
    "InputError",
    "Measure",
    "actions",
    "anova",
    "check",
    "choose_deals",
    "compare",
    "figures",
    "fit",
    "games",
    "hands",
    "load",
    "model",
    "pool",
    "power",
    "robustness",
    "sequences",
    "strategies",
    "widgets",
]

_HOMES = {
    **dict.fromkeys(["actions", "check", "hands", "load"], "analysis.api.logs"),
    **dict.fromkeys(["choose_deals", "power"], "analysis.api.planning"),
    **dict.fromkeys(["anova", "model"], "analysis.api.designs"),
    **dict.fromkeys(["sequences", "strategies"], "analysis.api.routines"),
    "Measure": "analysis.api.measures",
    "compare": "analysis.api.comparing",
    "pool": "analysis.api.pooling",
    "robustness": "analysis.api.robustness",
    "fit": "analysis.api.fitting",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `ttt --help` starts without pandas, matplotlib or numba.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in __all__:
        return import_module(f"analysis.{name}")
    raise AttributeError(f"module 'analysis' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
