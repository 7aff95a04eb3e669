"""Compile functions with numba, cached on disk where that can be written."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

from sim.support.resources import SOURCE_DIGEST

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Any:
    # This names the cache file. numba checks only a kernel's own source, so without the digest a cached
    # kernel would outlive a change to a rule that it calls.
    function.__qualname__ += f"_{SOURCE_DIGEST}"
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # there is nowhere to write: a read-only installation, and no home folder
        return njit(**options)(function)


def kernel(function: Function) -> Function:
    return _compiled(function)


def inlined(function: Function) -> Function:
    """For a small function in a hot loop, where passing arrays would cost more than the work."""
    return _compiled(function, inline="always")
