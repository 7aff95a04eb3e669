"""Commands that read logs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from analysis.cli import arguments
from analysis.progress import working
from analysis.report.paths import require_folder
from sim.support.errors import InputError

if TYPE_CHECKING:
    from analysis.api.measures import Measure
    from analysis.comparing.study.plan import Plan
    from analysis.loading.reading import Reading


def _read(context: typer.Context, plan: Plan | None = None) -> Reading:
    """Read the logs with the reading options, which all these commands name alike."""
    from analysis.loading.options import gather_options
    from analysis.loading.steps import read

    given = context.params

    def codes(key: str) -> list[str]:
        typed = [code for text in given[key] or [] for code in text.split(",")]
        return list(dict.fromkeys([*(getattr(plan, key, None) or ()), *typed]))

    options = gather_options(
        given["mapping"],
        columns=arguments.pairs("--column", given["column"]),
        rules=arguments.pairs("--rule", given["rule"]) | ({"first": given["first"]} if given["first"] else {}),
        time_unit=given["time_unit"],
        times_from=given["times_from"],
        decimal=given["decimal"],
        encoding=given["encoding"],
        missing=codes("missing"),
        real=codes("real"),
        sheets=list(given["sheet"] or []),
        skip_bad_hands=given["skip_bad_hands"],
    )
    with working("Reading the log"):
        if plan is None:
            return read(list(given["logs"]), options, given.get("people"))
        return read(list(given["logs"]), options, plan.people, plan.needs_group)


def _measures(texts: list[str] | None) -> list[str | Measure] | None:
    """``peek_rate=peeks/moves`` defines one. Either side of the stroke may add columns with +."""
    from analysis.api.measures import Measure

    def parse(text: str) -> str | Measure:
        name, equals, formula = text.partition("=")
        if not equals:
            return text
        if formula.strip().startswith("pattern:"):
            return Measure(name.strip(), pattern=formula.strip().removeprefix("pattern:"))
        top, bottom = ([part.strip() for part in side.strip(" ()").split("+")] for side in formula.partition("/")[::2])
        return Measure(name.strip(), numerator=top, denominator=bottom if "/" in formula else None)

    return None if texts is None else list(map(parse, texts))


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
        reading = _read(context)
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
    tables_only: Annotated[
        bool, Option("--tables-only", help="Skip the figures, the report and the paper files.")
    ] = False,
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
    by: Annotated[str | None, Option(metavar="COLUMN", help="Compare this column's levels, not the groups.")] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Its members, such as a sitting's, got the treatment together; or none."),
    ] = None,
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
    archive: Annotated[
        bool, Option("--archive", help="Also write the data, a codebook and scripts for a journal or OSF.")
    ] = False,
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
    rules = {"participants": exclude, "min_hands": min_hands, "min_seconds": min_seconds, "max_seconds": max_seconds}
    settings, departures = gather_plan(
        plan,
        groups=groups,
        phase=phase,
        seed=seed,
        **as_settings(measures=_measures(measure), primary=_measures(primary))[0],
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
    reading = _read(context, settings)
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
    reading = _read(context)
    reading.require_clean()
    with working("Fitting players"):
        fitted = Fit(**vars(fit_reading(reading, seed, player)))
    print(f"{fitted}\n\nWrote {fitted.save(out) / 'design.toml'}")
