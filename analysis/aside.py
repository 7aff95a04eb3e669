"""Give work on large arrays to an idle core. NumPy, Arrow and hashlib let other threads run meanwhile."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

WORTH_THREADS = 50_000  # rows
Result = TypeVar("Result")


class Aside:
    """Starts each job now, on one thread that takes them in turn. With few `rows`, a job waits to be asked for."""

    def __init__(self, rows: int) -> None:
        self._thread = ThreadPoolExecutor(1) if rows >= WORTH_THREADS else None  # it ends when we are dropped

    def __call__(self, job: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Returns what gives the job's result."""
        return self._thread.submit(job, *arguments).result if self._thread else cache(partial(job, *arguments))
