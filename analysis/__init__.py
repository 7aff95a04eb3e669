"""Load move logs, compare groups and plan studies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim.errors import InputError

if TYPE_CHECKING:
    from analysis import figures, games, widgets
    from analysis.comparison import compare
    from analysis.lab.deal_search import choose_deals
    from analysis.lab.fitting import fit
    from analysis.lab.power import power
    from analysis.loading import actions, check, hands, load

__all__ = [
    "InputError",
    "actions",
    "check",
    "choose_deals",
    "compare",
    "figures",
    "fit",
    "games",
    "hands",
    "load",
    "power",
    "widgets",
]

_HOMES = {
    **dict.fromkeys(["actions", "check", "hands", "load"], "analysis.loading"),
    "choose_deals": "analysis.lab.deal_search",
    "compare": "analysis.comparison",
    "fit": "analysis.lab.fitting",
    "power": "analysis.lab.power",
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
