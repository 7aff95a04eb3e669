"""Commands that run the experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from analysis.cli import arguments
from analysis.report.paths import require_not_input
from sim.support.errors import InputError, counted, first_few

if TYPE_CHECKING:
    from sim.web.export import Export
    from sim.web.export_files import Saved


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
    saved = save_export(study, out, people, payments)

    kind = "synthetic participant" if (study.people["source"] == "synthetic").any() else "participant"
    print(f"Wrote {counted(len(study.log), 'row')} of {counted(study.log['participant'].nunique(), kind)} to {out}")
    if people:
        print(f"Wrote the {counted(len(study.people), kind)} who joined to {people}")
    if payments:
        print(f"Wrote {counted(len(study.payments), 'payment')} to {payments}")
        if unfinished := int((study.people["status"] == "unfinished").sum()):
            print(f"The sheet leaves out {counted(unfinished, 'participant')} whose status is unfinished.")
        _tell_of_bonuses(study, saved)
    for path, erased in saved.held_erased.items():
        print(f"The earlier {path} held {first_few(erased)}, whom you have erased. It is replaced. Delete any copies.")
    tests = int((study.people["status"] == "test").sum())
    if tests:
        print(f"The log leaves out {counted(tests, 'test run')}.")
    if study.bots_left_out:
        print(f"Left out {counted(study.bots_left_out, 'bot')}, which --bots exports.")


def _tell_of_bonuses(study: "Export", saved: "Saved") -> None:
    from sim.web.recruiters import PROLIFIC

    for prolific_study, path in saved.bonus_files.items():
        if prolific_study:
            print(f"Paste {path} into the bulk bonus payment of the study {prolific_study} on Prolific.")
        else:
            print(
                f"The people in {path} came without a valid STUDY_ID. "
                "Paste each line into the bulk bonus payment of the study on Prolific in which they took part."
            )
    if study.reward and any(due.recruiter == PROLIFIC for due in study.dues):
        print(f"The sheet takes the study's reward on Prolific to be {study.reward}.")
    if repeated := sorted({str(due.outside_id).lower() for due in study.dues if due.shares_a_fee}):
        print(f"Several games of one submission earn one fee. That applies to {first_few(repeated)}.")
    if refused := [str(due.outside_id) for due in study.dues if due.refused_study]:
        print(f"We turned {first_few(refused)} away from a second study on Prolific. Approve nothing of theirs there.")
    for path in saved.removed:
        print(f"Removed the earlier {path}, which is out of date.")
    flagged = [str(due.outside_id) for due in study.dues if due.is_flagged]
    if flagged:
        print(f"Prolific cannot pay {first_few(flagged)}, so no bonus file has them. The sheet's column note says why.")
