"""Commands that read logs."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from analysis.cli import arguments
from analysis.cli.flags import PEOPLE, READING, SAVING, flags_for, plan_options, with_flags
from analysis.cli.reading import read_logs, run_request, save_and_show
from analysis.comparing.study.options import AnalysisOptions, options_of
from analysis.report.paths import require_folder
from sim.support.errors import InputError


@with_flags(PEOPLE, READING)
def check(
    logs: arguments.Logs,
    problems: Annotated[Path | None, Option(metavar="CSV", help="Write every contradiction as a table.")] = None,
    write_mapping: Annotated[
        Path | None, Option(metavar="TOML", help="If columns cannot be matched, write the suggested mapping here.")
    ] = None,
    **given: Any,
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
        reading = read_logs(logs, given)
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
        if given["skip_bad_hands"]:
            print(reading.why_not_skipped)
        raise typer.Exit(2)


@with_flags(flags_for(*options_of(AnalysisOptions)), SAVING, PEOPLE, READING)
def analyze(
    logs: arguments.Logs,
    out: arguments.OutFolder,
    plan: Annotated[Path | None, Option(metavar="TOML", help="An analysis plan.")] = None,
    usual_strategies: Annotated[
        bool, Option("--strategies", help="Also estimate each group's share of the usual strategies.")
    ] = False,
    **given: Any,
) -> None:
    """Compare groups, or run an ANOVA or a model, and write tables, figures and a report."""
    from analysis.api.request import request

    require_folder(out)
    options = plan_options(given)
    if usual_strategies:
        options.setdefault("strategies", True)
    save_and_show(run_request(request(plan, **options), logs, given), out, given)


@with_flags(READING)
def fit(
    logs: arguments.Logs,
    out: arguments.OutFolder,
    seed: arguments.Seed = 1,
    player: Annotated[
        str | None, Option(metavar="NAME", help="human or routine. By default, the one that predicts best.")
    ] = None,
    **given: Any,
) -> None:
    """Fit players to a pilot, and write them as a design."""
    from analysis.api.fitting import Fit
    from analysis.planning.fitting.fit import fit_reading
    from analysis.progress import working

    require_folder(out)
    reading = read_logs(logs, given)
    reading.require_clean()
    with working("Fitting players"):
        fitted = Fit(**vars(fit_reading(reading, seed, player)))
    print(f"{fitted}\n\nWrote {fitted.save(out) / 'design.toml'}")
