"""Use further cores for work that cannot be sent to another process, which inherits it instead."""

import gc
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib


def cores_to_fork_on() -> int:
    """Only on Linux can a process be forked safely."""
    return min(joblib.cpu_count(), 8) if sys.platform == "linux" and not multiprocessing.current_process().daemon else 1


@contextmanager
def existing_objects_spared() -> Iterator[None]:
    """Or else the garbage collector of each forked process walks through all that it inherits, and so copies it."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _quietly(write: Callable[[], None]) -> None:
    try:
        write()
    except (Exception, KeyboardInterrupt):
        sys.exit(1)


@contextmanager
def meanwhile(write: Callable[[], None]) -> Iterator[None]:
    """Write some files on another core. If that fails it is done again here, where the caller gets the error."""
    child = (
        multiprocessing.get_context("fork").Process(target=_quietly, args=[write]) if cores_to_fork_on() > 1 else None
    )
    if child:
        child.start()
    try:
        yield
    finally:
        if child:
            child.join()
    if child is None or child.exitcode:
        write()
