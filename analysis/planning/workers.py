"""Run the chunks of a sweep on workers, with a progress bar and a checkpoint."""

import hashlib
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import joblib
import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from analysis.planning.totals import STUDIES, TOTALS
from analysis.planning.trials import Trial
from analysis.versions import versions
from sim.support.caller import option
from sim.support.errors import InputError, quoted, require_whole
from sim.support.writing import replacing

SECONDS_BETWEEN_SAVES = 1.0
SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 10, 60
Progressing = bool | Callable[[float], None]  # show a bar, or tell a function the share that is done
MAX_WORKERS = 256


class Checkpoint:
    """The totals of the first chunks. Its name is a hash of all that they depend on, so no other run can use it.

    No hash can cover what a Python function does, so `analysis.power` gives a sweep with one no folder.
    """

    def __init__(self, folder: Path | None, trials: Sequence[Trial], studies: int) -> None:
        settings = [trial.identity for trial in trials]
        digest = hashlib.sha256(json.dumps([settings, studies, TOTALS, versions()]).encode()).hexdigest()
        self.path = None if folder is None else folder / f".power-{digest[:16]}.json"
        self.chunks = 0
        self.totals = np.zeros((len(trials), max(len(trial.claims) for trial in trials), TOTALS))
        if self.path and self.path.exists():
            try:
                stored = json.loads(self.path.read_text())
                self.chunks = int(stored["chunks"])
                self.totals = np.array(stored["totals"], float).reshape(self.totals.shape)
            except (OSError, ValueError, KeyError, TypeError):
                raise InputError(
                    f"{self.path}: this checkpoint is damaged. Delete it to start the sweep again."
                ) from None

    def add(self, trial: int, totals: np.ndarray) -> None:
        self.totals[trial, : len(totals)] += totals
        self.chunks += 1

    def save(self) -> None:
        if self.path:
            with replacing(self.path, is_scratch=True) as file:
                file.write(json.dumps({"chunks": self.chunks, "totals": self.totals.tolist()}).encode())


@contextmanager
def _workers(workers: int, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with joblib.parallel_config("loky", n_jobs=workers, inner_max_num_threads=1), warnings.catch_warnings():
            # joblib replaces a worker that has grown, as it does with a large cohort. No work is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f'{option("--scheduler")} needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {quoted(scheduler)} ({error}). Check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {quoted(scheduler)} has no workers. Start some with `dask worker`."
            ) from None
        if any(theirs != versions() for theirs in client.run(versions).values()):
            raise InputError(
                f"A worker has other versions than these, and could give other results: {versions()}. Install the same."
            )
        with joblib.parallel_config("dask", n_jobs=-1, client=client):
            yield


def _chunk_totals(index: int, trial: Trial, studies: range) -> tuple[int, np.ndarray]:
    return index, trial.totals(studies)


def _tasks(trials: Sequence[Trial], studies: int) -> Iterator[object]:
    for index, trial in enumerate(trials):
        chunks = trial.chunks(studies)
        for first in chunks:
            yield joblib.delayed(_chunk_totals)(index, trial, range(first, min(first + chunks.step, studies)))


@dataclass
class Running:
    """Where and how the studies of one sweep are run. No result depends on it."""

    workers: int
    scheduler: str | None
    folder: Path | None  # for checkpoints
    progress: Progressing
    checkpoints: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.workers = require_whole("The number of workers", self.workers, 1, MAX_WORKERS)

    def warn(self, text: str) -> None:
        """Tell the user now, and not only after the wait. A caller that follows the progress has its own display."""
        if not callable(self.progress):
            print(f"Warning: {text}", file=sys.stderr, flush=True)

    def run(
        self,
        trials: Sequence[Trial],
        studies: int,
        doing: str = "Simulating studies",
        part: tuple[float, float] = (0, 1),
    ) -> list[np.ndarray]:
        """Each trial's totals, by claim. Chunks are added in order, so every set of workers gives the same bits.

        `part` says from which share of the whole sweep to which this run goes.
        """
        checkpoint = Checkpoint(self.folder, trials, studies)
        saved = time.monotonic()
        console, is_shown = Console(stderr=True), self.progress is True
        bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not is_shown)
        done = int(checkpoint.totals[:, 0, STUDIES].sum())
        if done and is_shown:
            console.print(f"Resuming after {done:,} studies.", highlight=False)
        with _workers(self.workers, self.scheduler), bar:
            task = bar.add_task(doing, total=studies * len(trials), completed=done)
            remaining = islice(_tasks(trials, studies), checkpoint.chunks, None)
            for index, totals in joblib.Parallel(return_as="generator", batch_size=1)(remaining):
                checkpoint.add(index, totals)
                bar.advance(task, totals[0, STUDIES])
                if callable(self.progress):
                    self.progress(part[0] + (part[1] - part[0]) * bar.tasks[0].percentage / 100)
                if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                    checkpoint.save()
                    saved = time.monotonic()
        checkpoint.save()
        if checkpoint.path:
            self.checkpoints.append(checkpoint.path)
        return [totals[: len(trial.claims)] for trial, totals in zip(trials, checkpoint.totals)]
