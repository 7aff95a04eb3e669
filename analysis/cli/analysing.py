"""Commands that read logs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from analysis.cli import arguments as a
from analysis.paths import require_folder

if TYPE_CHECKING:
    from analysis.loading.reading import Reading


def _read(context: typer.Context) -> Reading:
    """Read the logs with the reading options, which all these commands name alike."""
    from analysis.loading.options import gather_options
    from analysis.loading.reading import read

    given = context.params
    options = gather_options(
        given["mapping"],
        columns=a.pairs("--column", given["column"]),
        rules=a.pairs("--rule", given["rule"]) | ({"first": given["first"]} if given["first"] else {}),
        time_unit=given["time_unit"],
        sheets=list(given["sheet"] or []),
        skip_bad_hands=given["skip_bad_hands"],
    )
    return read(list(given["logs"]), options)


def check(
    context: typer.Context,
    logs: a.Logs,
    column: a.Column = None,
    mapping: a.Mapping = None,
    first: a.First = None,
    rule: a.Rule = None,
    time_unit: a.TimeUnit = None,
    sheet: a.Sheet = None,
    skip_bad_hands: a.SkipBadHands = False,
) -> None:
    """Say how logs are read, and account for every row."""
    reading = _read(context)
    print(f"A {'synthetic ' * reading.synthetic}log of {reading.game.title}.\n{reading.audit}")
    if not reading.usable:
        raise typer.Exit(2)


def analyze(
    context: typer.Context,
    logs: a.Logs,
    out: a.OutFolder,
    groups: a.Groups = None,
    phase: a.Phase = None,
    seed: Annotated[int | None, Option(help="For relabellings and the bootstrap; 1 by default.")] = None,
    tables_only: Annotated[
        bool, Option("--tables-only", help="Skip the figures, the report and the paper files.")
    ] = False,
    plan: Annotated[Path | None, Option(metavar="TOML", help="An analysis plan.")] = None,
    measure: a.Measures = None,
    bound: Annotated[
        list[str] | None, Option(metavar="MEASURE=SIZE", help="The smallest difference of interest.")
    ] = None,
    covariate: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Also adjust for this column. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="PHASE", help="Also adjust for the same measure in this phase.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PARTICIPANT", help="Leave this participant out. Repeatable.")
    ] = None,
    min_hands: Annotated[int | None, Option(help="Leave out participants with fewer compared hands.")] = None,
    min_seconds: Annotated[float | None, Option(help="Leave out hands that took less.")] = None,
    max_seconds: Annotated[float | None, Option(help="Leave out hands that took more.")] = None,
    column: a.Column = None,
    mapping: a.Mapping = None,
    first: a.First = None,
    rule: a.Rule = None,
    time_unit: a.TimeUnit = None,
    sheet: a.Sheet = None,
    skip_bad_hands: a.SkipBadHands = False,
) -> None:
    """Compare the groups, and write tables, figures and a report."""
    from analysis.comparison import Result
    from analysis.plan import gather_plan

    require_folder(out)
    rules = {"participants": exclude, "min_hands": min_hands, "min_seconds": min_seconds, "max_seconds": max_seconds}
    settings, departures = gather_plan(
        plan,
        groups=groups,
        phase=phase,
        seed=seed,
        measures=measure,
        bounds={name: a.typed(size) for name, size in a.pairs("--bound", bound).items()},
        covariates=covariate,
        baseline=baseline,
        exclude={name: value for name, value in rules.items() if value is not None},
    )
    reading = _read(context)
    reading.require_clean()
    result = Result(reading, settings, departures)
    result.save(out, tables_only)
    print(f"{result}\n\nWrote {out if tables_only else out / 'report.html'}")


def fit(
    context: typer.Context,
    logs: a.Logs,
    out: a.OutFolder,
    seed: a.Seed = 1,
    column: a.Column = None,
    mapping: a.Mapping = None,
    first: a.First = None,
    rule: a.Rule = None,
    time_unit: a.TimeUnit = None,
    sheet: a.Sheet = None,
    skip_bad_hands: a.SkipBadHands = False,
) -> None:
    """Fit players to a pilot, and write them as a design."""
    from rich.console import Console

    from analysis.lab.fitting import fit_reading

    require_folder(out)
    reading = _read(context)
    reading.require_clean()
    with Console(stderr=True).status("Fitting"):
        fitted = fit_reading(reading, seed)
    print(f"{fitted}\n\nWrote {fitted.save(out) / 'design.toml'}")
