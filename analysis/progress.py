"""Tell the user what a long analysis is doing. A quick one stays silent."""

import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

QUIET_SECONDS, SECONDS_BETWEEN_LINES = 3.0, 15.0
Item = TypeVar("Item")
_tasks: list[str] = []  # the outermost first


def _report(done: threading.Event) -> None:
    """On a screen one line is redrawn. In a file or a pipe, a new one comes now and then."""
    start, stream, width = time.monotonic(), sys.stderr, 0
    in_notebook = type(stream).__module__.startswith("ipykernel")
    if in_notebook:  # which would leave a red box of the other stream
        stream = sys.stdout
    redraws = stream.isatty() or in_notebook
    pause = QUIET_SECONDS
    while not done.wait(pause):
        stream.flush()
        line = f"{''.join(_tasks[-1:])} ({time.monotonic() - start:.0f} s)"
        print(f"\r{line:<{width}}" if redraws else f"{line}\n", end="", file=stream, flush=True)
        pause, width = 0.5 if redraws else SECONDS_BETWEEN_LINES, len(line)
    if redraws and width:
        print(f"\r{'':<{width}}\r", end="", file=stream, flush=True)


@contextmanager
def working(task: str) -> Iterator[None]:
    done = threading.Event()
    reporter = None if _tasks else threading.Thread(target=_report, args=[done], daemon=True)
    _tasks.append(task)
    try:
        if reporter:
            reporter.start()
        yield
    finally:
        done.set()
        if reporter:
            reporter.join()
        _tasks.pop()


def counting(items: Collection[Item], task: str) -> Iterator[Item]:
    """Go through `items` within `working`, and show how far it has come."""
    for number, item in enumerate(items, 1):
        _tasks[-1:] = [f"{task} {number} of {len(items)}"] if _tasks else []
        yield item
