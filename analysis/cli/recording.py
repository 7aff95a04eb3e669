"""Commands that run the experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli import arguments
from analysis.report.paths import require_not_input
from sim.support.errors import InputError, counted


def serve(
    design: arguments.Design,
    db: Annotated[Path, Option(metavar="FILE", help="The study's database. It is made if it is new.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(help="The address to listen on. By default, only this machine can connect.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="TTT_TOKEN", help="The experimenter's secret. By default, a new one.")
    ] = None,
    sitting: Annotated[
        str | None, Option(metavar="NAME", help="The sitting of those who join from now on. By default, as it was.")
    ] = None,
    bots: Annotated[
        int, Option(min=0, max=10_000, metavar="N", help="Rehearse with this many simulated players, and stop.")
    ] = 0,
) -> None:
    """Run the experiment in a browser."""
    try:
        from sim.web.server import run
    except ModuleNotFoundError as error:
        if error.name not in ("fastapi", "starlette", "uvicorn"):
            raise
        raise InputError(
            'The server needs the extra `serve`. In the project\'s folder, run: pip install ".[serve]"'
        ) from None
    run(design, db, host, port, token, sitting, bots)


def export(
    db: Annotated[Path, Argument(metavar="DB", help="A study's database.")],
    out: arguments.OutLog,
    people: Annotated[Path | None, Option(metavar="FILE", help="Also a row for everyone who joined.")] = None,
    payments: Annotated[Path | None, Option(metavar="FILE", help="Also what to pay, by completion code.")] = None,
    bots: Annotated[bool, Option("--bots", help="The rehearsal's synthetic data, in place of the real.")] = False,
) -> None:
    """Write a study's database as a log."""
    from sim.web.export import export_study
    from sim.web.export_files import save_export

    paths = [path for path in (out, people, payments) if path]
    for path in paths:
        require_not_input(path, [db])
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--out, --people and --payments name the same file. Give each its own.")
    study = export_study(db, bots)
    bonus_file = save_export(study, out, people, payments)

    kind = "synthetic participants" if (study.people["source"] == "synthetic").any() else "participants"
    print(f"Wrote {len(study.log):,} rows of {study.log['participant'].nunique():,} {kind} to {out}")
    if people:
        print(f"Wrote the {len(study.people):,} who joined to {people}")
    if payments:
        print(f"Wrote {counted(len(study.payments), 'payment')} to {payments}")
    if bonus_file:
        print(f"Prolific pays its participants' fee. To pay their earnings, paste {bonus_file} into its bulk bonus.")
    tests = int((study.people["status"] == "test").sum())
    if tests:
        print(f"The log leaves out {counted(tests, 'test run')}.")
    if study.bots_left_out:
        print(f"Left out {counted(study.bots_left_out, 'bot')}, which --bots exports.")
