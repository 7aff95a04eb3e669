"""Commands for a first look."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli import arguments
from analysis.report.paths import require_folder
from sim.support.errors import InputError
from sim.support.resources import shipped


def demo(out: arguments.OutFolder = Path("out/demo")) -> None:
    """Simulate a synthetic cohort, and write its report."""
    from analysis.api.demo import run_demo

    require_folder(out)
    result, truth, folder = run_demo(out)
    print(f"{result}\n\nWhat we built in: {truth.description}")
    print(f"Wrote {folder / 'report.html'}, which shows the true differences beside the estimates.")


def init(folder: Annotated[Path, Argument(metavar="DIR", help="Where to put them. No file is overwritten.")]) -> None:
    """Copy the notebooks, designs and example logs."""
    from sim.support.scratch import scratch_in

    require_folder(folder)
    copied = kept = 0
    # All or none, because a later run would keep a cut file as if it were the user's own.
    with scratch_in(folder) as scratch:
        for name, source in _starting_files().items():
            if os.path.lexists(folder / name):
                kept += 1
                continue
            require_folder((folder / name).parent)
            copy = scratch.new / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            copied += 1
        scratch.move_in()
    summary = f"Copied {copied} files to {folder}."
    if kept:
        summary += f" Kept {kept} that were there."
    print(summary)
    # Jupyter is seldom on the path, and another one would not find the toolkit.
    if find_spec("jupyterlab") is None:
        print(f'Install Jupyter with: "{sys.executable}" -m pip install jupyterlab')
    first = folder / "notebooks" / "00-start-here.ipynb"
    print(f'Start with: "{sys.executable}" -m jupyterlab "{first}" --notebook-dir "{folder}"')


def _starting_files() -> dict[Path, Path]:
    """The shipped files, by their place in the user's folder."""
    files = {}
    for part, pattern in (("notebooks", "*.ipynb"), ("data", "**/*.*")):
        for source in sorted(shipped(part).glob(pattern)):
            if source.is_file():
                files[part / source.relative_to(shipped(part))] = source
    return files


def solve(
    deal: Annotated[
        list[str] | None, Argument(metavar="DEAL", help="Six cards, row by row: 3H 4C 3C 2H 2C 4H.")
    ] = None,
    every: Annotated[bool, Option("--all", help="Solve all 600 deals.")] = False,
    out: Annotated[Path | None, Option(metavar="CSV", help="Write the solutions as a table.")] = None,
    first: arguments.First = None,
    rule: arguments.Rule = None,
) -> None:
    """Show the best way to play a deal, and both routes."""
    from dataclasses import asdict

    from sim.support.recorded import require_same_columns
    from sim.support.writing import write_table
    from sim.target_the_two.game.rule_settings import given_rules
    from sim.target_the_two.game.solutions import describe, solve

    if bool(deal) == every or (every and out is None):
        raise InputError("Give either a deal, as in `ttt solve 3H 4C 3C 2H 2C 4H`, or `--all --out FILE.csv`.")
    given = {name: arguments.typed(value) for name, value in arguments.pairs("--rule", rule).items()}
    if first:
        given["first"] = first
    rules = given_rules(**given)
    table = solve([" ".join(deal)] if deal else None, **asdict(rules))
    if out:
        require_same_columns(out, list(table.columns))
    if deal:
        print(describe(table["deal"].iloc[0], rules))
    if out:
        rows = write_table(table, out)
        print(f"Wrote {rows} deals to {out}")
