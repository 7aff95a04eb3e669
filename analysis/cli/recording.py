"""Commands that run the experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli import arguments
from analysis.report.paths import require_not_input
from sim.support.errors import InputError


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
    run(design, db, host, port, token)


def export(db: Annotated[Path, Argument(metavar="DB", help="A study's database.")], out: arguments.OutLog) -> None:
    """Write a study's database as a log."""
    from sim.support.recorded import require_contained
    from sim.support.writing import write_table
    from sim.web.export import export_log

    require_not_input(out, [db])
    log = export_log(db)
    rows = write_table(log, out, lambda written: require_contained(out, written))
    print(f"Wrote {rows:,} rows of {log['participant'].nunique():,} participants to {out}")
