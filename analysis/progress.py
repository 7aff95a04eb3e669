"""Tell the user what a long analysis is doing. A quick one stays silent."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

QUIET_SECONDS = 3.0
Item = TypeVar("Item")


@dataclass
class _Task:
    name: str
    step: str
    spinner: Any = None  # once it is shown in a terminal

    def update(self, step: str) -> None:
        self.step = step
        if self.spinner:
            self.spinner.update(step)

    def show(self) -> None:
        from rich.console import Console

        if (console := Console(stderr=True)).is_terminal:
            self.spinner = console.status(self.step)
            self.spinner.start()
        else:  # a file, a pipe or a notebook would keep each redrawing, so it gets one line for the whole task
            print(f"{self.name}…", file=console.file, flush=True)


_running: list[_Task] = []  # one, for the outermost task


@contextmanager
def working(text: str) -> Iterator[None]:
    if _running:
        before = _running[0].step
        _running[0].update(text)
        yield
        _running[0].update(before)
        return
    _running.append(task := _Task(text, text))
    timer = threading.Timer(QUIET_SECONDS, task.show)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _running.pop()
        if task.spinner:
            task.spinner.stop()


def counting(items: Collection[Item], task: str) -> Iterator[Item]:
    """Go through `items` within `working`, and show how far it has come."""
    for number, item in enumerate(items, 1):
        for running in _running:
            running.update(f"{task} {number} of {len(items)}")
        yield item
