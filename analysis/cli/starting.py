"""Commands for a first look."""

import shutil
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
    result, truth = run_demo(out)
    print(f"{result}\n\nWhat we built in: {truth.description}")
    print(f"Wrote {out / 'report.html'}, which shows the true differences beside the estimates.")


def init(folder: Annotated[Path, Argument(metavar="DIR", help="Where to put them. No file is overwritten.")]) -> None:
    """Copy the notebooks, designs and example logs."""
    require_folder(folder)
    copied = kept = 0
    for part, pattern in (("notebooks", "*.ipynb"), ("data", "**/*.*")):
        for source in sorted(shipped(part).glob(pattern)):
            target = folder / part / source.relative_to(shipped(part))
            if target.exists():
                kept += 1
                continue
            require_folder(target.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            copied += 1
    print(f"Copied {copied} files to {folder}." + (f" Kept {kept} that were there." if kept else ""))
    print(f'Start with: jupyter lab "{folder / "notebooks" / "00-start-here.ipynb"}" --notebook-dir "{folder}"')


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

    from sim.support.recorded import column_names, require_same_columns
    from sim.support.writing import write_table
    from sim.target_the_two.game.rule_settings import given_rules
    from sim.target_the_two.game.solutions import describe, solve

    if bool(deal) == every or (every and out is None):
        raise InputError("Give either a deal, as in `ttt solve 3H 4C 3C 2H 2C 4H`, or `--all --out FILE.csv`.")
    given = {name: arguments.typed(value) for name, value in arguments.pairs("--rule", rule).items()}
    rules = given_rules(**given | ({"first": first} if first else {}))
    table = solve([" ".join(deal)] if deal else None, **asdict(rules))
    if out and column_names(out) != list(table.columns[: table.columns.get_loc("par_422")]):  # an earlier release's
        require_same_columns(out, list(table.columns))
    if deal:
        print(describe(table["deal"].iloc[0], rules))
    if out:
        print(f"Wrote {write_table(table, out)} deals to {out}")
