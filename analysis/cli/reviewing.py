"""Commands that answer a reviewer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from analysis.cli import arguments
from analysis.cli.reading import own_measures, read_logs, reading_options
from analysis.report.paths import require_folder
from sim.support.errors import InputError


def robustness(
    context: typer.Context,
    logs: arguments.Logs,
    out: arguments.OutFolder,
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="The main analysis's measure, and then others. Repeatable.")
    ] = None,
    exclusion: Annotated[
        list[str] | None, Option(metavar="RULE", help="none, or rules with ; between them. Repeatable.")
    ] = None,
    phase: Annotated[
        list[str] | None, Option(metavar="NAME", help="The main analysis's phase, and then others. Repeatable.")
    ] = None,
    hands: Annotated[
        list[str] | None, Option(metavar="RANGE", help="'first half', 'second half' or such as 16-30. Repeatable.")
    ] = None,
    covariate: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="One to adjust for, or several with commas. Repeatable.")
    ] = None,
    summary: Annotated[
        list[str] | None, Option(metavar="trimmed|ranks", help="A summary besides the mean. Repeatable.")
    ] = None,
    plan: Annotated[Path | None, Option(metavar="TOML", help="The main analysis, and perhaps the choices.")] = None,
    groups: arguments.Groups = None,
    by: arguments.By = None,
    cluster: arguments.Cluster = None,
    seed: Annotated[int | None, Option(help="For the relabellings; 1 by default.")] = None,
    tables_only: arguments.TablesOnly = False,
    archive: arguments.Archive = False,
    people: arguments.People = None,
    column: arguments.Column = None,
    mapping: arguments.Mapping = None,
    first: arguments.First = None,
    rule: arguments.Rule = None,
    time_unit: arguments.TimeUnit = None,
    times_from: arguments.TimesFrom = None,
    decimal: arguments.Decimal = None,
    encoding: arguments.Encoding = None,
    missing: arguments.Missing = None,
    real: arguments.Real = None,
    sheet: arguments.Sheet = None,
    skip_bad_hands: arguments.SkipBadHands = False,
) -> None:
    """Compare two groups under every combination of some choices, and draw the specification curve."""
    from analysis.api.robustness import Robustness, plan_of_choices

    require_folder(out)
    measures, phases = own_measures(measure) or [], phase or []
    choices: dict[str, object] = {
        "measures": measures[1:] or None,
        "exclusions": exclusion and [text if text == "none" else text.split(";") for text in exclusion],
        "phases": phases[1:] or None,
        "hands": hands,
        "covariates": covariate and list(map(arguments.listed, covariate)),
        "summaries": summary,
    }
    given = {"groups": groups, "by": by, "cluster": cluster, "seed": seed, "people": people}
    settings, departures, _ = plan_of_choices(
        plan, next(iter(measures), None), choices, phase=next(iter(phases), None), **given
    )
    reading = read_logs(context, settings)
    reading.require_clean()
    result = Robustness.of(reading, settings, departures)
    result.save(out, tables_only, archive=archive)
    print(f"{result}\n\nWrote {out if tables_only else out / 'report.html'}")


def pool(
    context: typer.Context,
    out: arguments.OutFolder,
    studies: Annotated[
        list[str] | None, Argument(metavar="[NAME=]LOG...", help="A file or a folder for each study.")
    ] = None,
    measure: Annotated[str | None, Option(metavar="NAME", help="The measure to pool; moves by default.")] = None,
    plan: Annotated[Path | None, Option(metavar="TOML", help="The studies, each with its own settings.")] = None,
    groups: arguments.Groups = None,
    phase: arguments.Phase = None,
    by: arguments.By = None,
    cluster: arguments.Cluster = None,
    exclude_rule: arguments.ExcludeRule = None,
    tables_only: arguments.TablesOnly = False,
    archive: arguments.Archive = False,
    column: arguments.Column = None,
    mapping: arguments.Mapping = None,
    first: arguments.First = None,
    rule: arguments.Rule = None,
    time_unit: arguments.TimeUnit = None,
    times_from: arguments.TimesFrom = None,
    decimal: arguments.Decimal = None,
    encoding: arguments.Encoding = None,
    missing: arguments.Missing = None,
    real: arguments.Real = None,
    sheet: arguments.Sheet = None,
    skip_bad_hands: arguments.SkipBadHands = False,
) -> None:
    """Pool the difference of two groups over several studies, and draw a forest plot."""
    from analysis.api import pooling

    require_folder(out)
    named = [(Path(text).stem, text) if Path(text).exists() else text.rpartition("=")[::2] for text in studies or []]
    logs = {name or Path(log).stem: log for name, log in named}
    if len(logs) < len(named) or (len(logs) < 2 and not plan):
        raise InputError("Give two studies or more, each with its own name, as in pilot=pilot.csv main=main.csv.")
    result = pooling.pool(
        logs,
        measure and (own_measures([measure]) or [])[0],
        plan=plan,
        groups=groups,
        phase=phase,
        by=by,
        cluster=cluster,
        exclude={"rules": exclude_rule} if exclude_rule else None,
        mapping=reading_options(context).model_dump(exclude_defaults=True) or None,
    )
    result.save(out, tables_only, archive=archive)
    print(f"{result}\n\nWrote {out if tables_only else out / 'report.html'}")
