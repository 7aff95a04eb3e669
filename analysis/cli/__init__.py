"""The `ttt` command. It parses, calls and prints; heavy libraries load inside the commands."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import analysis
from analysis.cli import analysing, planning, recording, reviewing, starting
from sim.support.caller import command_line
from sim.support.errors import InputError
from sim.support.write_failures import NO_SPACE

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    starting.demo,
    starting.init,
    starting.solve,
    planning.simulate,
    analysing.check,
    analysing.analyze,
    reviewing.robustness,
    reviewing.pool,
    planning.power,
    planning.deals,
    analysing.fit,
    recording.serve,
    recording.export,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ttt {analysis.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Simulate, record and analyse the Target The Two card experiment."""


def main() -> None:
    # Or a quarter of a command's time goes into looking for garbage among the libraries, while it runs and as it ends.
    gc.set_threshold(100_000, 50)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, redirected output could otherwise not hold ♥ or −
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with command_line():
            app(prog_name="ttt")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a library's own cache or temporary file may meet the full disk first
        if error.errno not in NO_SPACE:
            raise
        print(f"Error: a file cannot be written ({error.strerror}). Free some space, and try again.", file=sys.stderr)
        sys.exit(2)
