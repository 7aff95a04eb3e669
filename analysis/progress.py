"""Tell the user what a long analysis is doing. A quick one stays silent."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.status import Status

QUIET_SECONDS = 3.0
Item = TypeVar("Item")
_shown: list[Status] = []  # one, for the outermost task


def _show(status: Status) -> None:
    if status.console.is_terminal:
        status.start()
    else:  # a file, a pipe or a notebook would keep each redrawing
        print(f"{status.status}…", file=status.console.file, flush=True)


@contextmanager
def working(task: str) -> Iterator[None]:
    if _shown:
        _shown[0].update(task)
        yield
        return
    _shown.append(status := Status(task, console=Console(stderr=True)))
    timer = threading.Timer(QUIET_SECONDS, _show, [status])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _shown.pop().stop()


def counting(items: Collection[Item], task: str) -> Iterator[Item]:
    """Go through `items` within `working`, and show how far it has come."""
    for number, item in enumerate(items, 1):
        for status in _shown:
            status.update(f"{task} {number} of {len(items)}")
        yield item
