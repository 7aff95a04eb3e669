"""Commands that read logs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from analysis.cli import arguments
from analysis.cli.reading import own_measures, read_logs
from analysis.report.paths import require_folder
from sim.support.errors import InputError


def check(
    context: typer.Context,
    logs: arguments.Logs,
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
    people: arguments.People = None,
    problems: Annotated[Path | None, Option(metavar="CSV", help="Write every contradiction as a table.")] = None,
    write_mapping: Annotated[
        Path | None, Option(metavar="TOML", help="If columns cannot be matched, write the suggested mapping here.")
    ] = None,
) -> None:
    """Say how logs are read, and account for every row."""
    from analysis.loading.columns.suggestion import offer_of_a_mapping, suggest_mapping
    from analysis.loading.columns.table import UnmatchedColumns
    from analysis.report.words.audit import audit_text
    from sim.support.recorded import require_same_columns
    from sim.support.writing import replacing, write_table

    if write_mapping and write_mapping.exists():
        raise InputError(f"{write_mapping}: this file exists, and would be lost. Choose another name.")
    try:
        reading = read_logs(context)
    except UnmatchedColumns as error:
        if write_mapping is None:
            raise InputError(f"{error}\n\n{offer_of_a_mapping(error)}") from None
        with replacing(write_mapping) as file:
            file.write(suggest_mapping(error.columns).encode())
        raise InputError(f"{error}\n\nWrote {write_mapping}. Correct it, and use --mapping {write_mapping}.") from None
    kind, audit = "synthetic log" if reading.synthetic else "log", reading.audit
    print(f"A {kind} of {reading.scorer.title}.\n{audit_text(audit)}")
    if problems:
        require_same_columns(problems, list(audit.problems.columns))
        print(f"Wrote {write_table(audit.problems, problems):,} contradictions to {problems}")
    elif len(audit.problems) > len(audit.problem_lines()):
        print("For the whole list, add --problems FILE.csv.")
    if not reading.usable:
        if skip_bad_hands:
            print(reading.why_not_skipped)
        raise typer.Exit(2)


def analyze(
    context: typer.Context,
    logs: arguments.Logs,
    out: arguments.OutFolder,
    groups: arguments.Groups = None,
    phase: arguments.Phase = None,
    seed: Annotated[int | None, Option(help="For relabellings and the bootstrap; 1 by default.")] = None,
    tables_only: arguments.TablesOnly = False,
    plan: Annotated[Path | None, Option(metavar="TOML", help="An analysis plan.")] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            "--measure",
            "--measures",
            metavar="NAME",
            help="Only this measure; or your own, as NAME=COLUMN/COLUMN or NAME=pattern:MOVES. Repeatable.",
        ),
    ] = None,
    primary: Annotated[
        list[str] | None, Option(metavar="NAME", help="A measure for Holm's family and the headline. Repeatable.")
    ] = None,
    people: arguments.People = None,
    by: arguments.By = None,
    cluster: arguments.Cluster = None,
    between: Annotated[list[str] | None, Option(metavar="COLUMN", help="A factor of an ANOVA. Repeatable.")] = None,
    within: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A factor that changes within people. Repeatable.")
    ] = None,
    contrast: Annotated[
        list[str] | None,
        Option("--contrast", "--contrasts", metavar="NAME=A - B", help="A planned contrast of cells. Repeatable."),
    ] = None,
    method: Annotated[
        str | None, Option(metavar="classic", help="Rest an ANOVA's verdicts on the plain F tests, as in afex.")
    ] = None,
    formula: Annotated[
        list[str] | None, Option("--formula", "--model", metavar="Y ~ X", help="A model of the hands. Repeatable.")
    ] = None,
    family: Annotated[
        list[str] | None, Option(metavar="NAME", help="gaussian, poisson or binomial: once, or for each formula.")
    ] = None,
    levels: Annotated[
        list[str] | None, Option(metavar="COLUMN=A,B", help="The levels to use, in order. Repeatable.")
    ] = None,
    sequences: Annotated[
        bool, Option("--sequences", help="Also compare the groups' sequences of moves, and draw them.")
    ] = False,
    strategies: Annotated[
        bool, Option("--strategies", help="Also estimate each group's share of the usual strategies.")
    ] = False,
    strategy: Annotated[
        list[str] | None, Option(metavar="NAME", help="One of the strategies to estimate. Repeatable.")
    ] = None,
    archive: arguments.Archive = False,
    figure_format: Annotated[
        list[str] | None, Option(metavar="svg|eps|tiff", help="A format besides PNG and PDF. Repeatable.")
    ] = None,
    one_column: Annotated[bool, Option("--one-column", help="Also draw each figure 85 mm wide.")] = False,
    share: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Put this unused column in the report and the archive too. Repeatable."),
    ] = None,
    bound: Annotated[
        list[str] | None, Option(metavar="MEASURE=SIZE", help="The smallest difference of interest.")
    ] = None,
    covariate: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Adjust the verdicts for this column. Repeatable."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="PHASE", help="Adjust likewise for the same measure in this phase.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PARTICIPANT", help="Leave this participant out. Repeatable.")
    ] = None,
    exclude_file: Annotated[
        Path | None, Option(metavar="FILE", help="Leave out the participants that it lists.")
    ] = None,
    exclude_rule: arguments.ExcludeRule = None,
    min_hands: Annotated[int | None, Option(help="Leave out participants with fewer compared hands.")] = None,
    min_seconds: Annotated[float | None, Option(help="Leave out hands that took less.")] = None,
    max_seconds: Annotated[float | None, Option(help="Leave out hands that took more.")] = None,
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
    """Compare groups, or run an ANOVA or a model, and write tables, figures and a report."""
    from analysis.api.comparing import Result
    from analysis.api.measures import as_settings
    from analysis.comparing.study.plan import gather_plan

    require_folder(out)
    rules: dict[str, object] = {
        "participants": exclude,
        "min_hands": min_hands,
        "min_seconds": min_seconds,
        "max_seconds": max_seconds,
    }
    rules |= {"file": exclude_file, "rules": exclude_rule}
    settings, departures = gather_plan(
        plan,
        groups=groups,
        phase=phase,
        seed=seed,
        **as_settings(measures=own_measures(measure), primary=own_measures(primary))[0],
        bounds={name: arguments.typed(size) for name, size in arguments.pairs("--bound", bound).items()},
        people=people,
        by=by,
        cluster=cluster,
        between=between,
        within=within,
        contrasts=arguments.pairs("--contrast", contrast) or None,
        method=method,
        share=share,
        sequences=sequences or None,
        strategies=strategy or strategies or None,
        formula=formula,
        family=family,
        levels={name: arguments.listed(text) for name, text in arguments.pairs("--levels", levels).items()} or None,
        covariates=covariate,
        baseline=baseline,
        exclude={name: value for name, value in rules.items() if value is not None},
    )
    reading = read_logs(context, settings)
    reading.require_clean()
    result = Result.of(reading, settings, departures)
    result.save(out, tables_only, archive=archive, figure_formats=figure_format or (), one_column=one_column)
    print(f"{result}\n\nWrote {out if tables_only else out / 'report.html'}")


def fit(
    context: typer.Context,
    logs: arguments.Logs,
    out: arguments.OutFolder,
    seed: arguments.Seed = 1,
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
    player: Annotated[
        str | None, Option(metavar="NAME", help="human or routine. By default, the one that predicts best.")
    ] = None,
) -> None:
    """Fit players to a pilot, and write them as a design."""
    from analysis.api.fitting import Fit
    from analysis.planning.fitting.fit import fit_reading
    from analysis.progress import working

    require_folder(out)
    reading = read_logs(context)
    reading.require_clean()
    with working("Fitting players"):
        fitted = Fit(**vars(fit_reading(reading, seed, player)))
    print(f"{fitted}\n\nWrote {fitted.save(out) / 'design.toml'}")
