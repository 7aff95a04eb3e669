"""The versions that a result depends on."""

import platform
from functools import cache
from importlib import metadata

from sim.support.resources import SOURCE_DIGEST

PACKAGE = "target-the-two"
__version__ = "0.4.0"  # not from the metadata, which a checkout keeps from the day it was installed


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), PACKAGE: __version__}
    for name in ("numpy", "pandas", "scipy", "statsmodels", "mixedlm", "numba", "matplotlib"):
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            found[name] = "not installed"
    return found | {"simulator_source": SOURCE_DIGEST}
