"""Commands that simulate."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from analysis.cli import arguments
from analysis.cli.reading import own_measures
from analysis.report.paths import require_folder, require_not_input
from sim.support.errors import InputError


def simulate(
    design: arguments.Design,
    out: arguments.OutLog,
    participants: Annotated[int | None, Option(metavar="N", help="The size of each group.")] = None,
    seed: arguments.Seed = 1,
) -> None:
    """Simulate a cohort, and write its synthetic log."""
    from analysis.planning.messages import PlanningCaveat
    from sim.games import load_design
    from sim.simulation import save, stream

    study = load_design(design).with_participants(participants)
    require_not_input(out, [design])
    rows = save(stream(study, seed), out)
    print(f"Wrote {rows:,} synthetic rows of {sum(study.sizes.values()):,} participants to {out}")
    print(f"The simulated player was {' and '.join(study.simulated_players)}.")
    if study.not_simulated:
        print(f"Warning: {PlanningCaveat.BROWSER_ONLY(keys=study.not_simulated)}", file=sys.stderr)


def power(
    out: arguments.OutFolder,
    design: Annotated[
        str | None, typer.Argument(metavar="[DESIGN]", help="A TOML file, or a shipped name such as luiss or pretest.")
    ] = None,
    participants: Annotated[list[int] | None, Option(metavar="N", help="A size of each group. Repeatable.")] = None,
    studies: Annotated[int, Option(metavar="K", help="Simulated studies for each combination.")] = 1000,
    plan: Annotated[Path | None, Option(metavar="TOML", help="Analyse each study by this plan.")] = None,
    effect: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]SIZE",
            help="The smallest effect of interest, in the measure's unit or as in '0.5 SD'. With the name of a "
            "hypothesis or a measure, it is repeatable.",
        ),
    ] = None,
    pilot: Annotated[
        list[Path] | None, Option(metavar="LOG", help="With --effect, take the spread from this log. Repeatable.")
    ] = None,
    hands: Annotated[list[int] | None, Option(metavar="N", help="A number of compared hands. Repeatable.")] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="Values of any key of the design. Repeatable.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Only this measure; or your own, as NAME=COLUMN/COLUMN or NAME=pattern:MOVES. Repeatable.",
        ),
    ] = None,
    groups: arguments.Groups = None,
    phase: arguments.Phase = None,
    target: Annotated[float, Option(help="The power that the sample size should reach.")] = 0.8,
    alpha: Annotated[float, Option(help="The significance level.")] = 0.05,
    holm: Annotated[bool, Option("--holm", help="Judge primary measures by their Holm-adjusted p.")] = False,
    seed: arguments.Seed = 1,
    workers: Annotated[int, Option(metavar="W", help="Processes on this machine.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Estimate power and sample sizes. An interrupted run resumes."""
    from analysis.api.planning import power as sweep

    require_folder(out)
    varied = {}
    for key, values in arguments.pairs("--vary", vary).items():
        varied[key] = [arguments.typed(value.strip()) for value in values.split(",")]
    try:
        result = sweep(
            design,
            participants,
            studies,
            seed,
            plan=plan,
            effect=_effect(effect),
            pilot=pilot,
            hands=hands,
            vary=varied,
            measures=own_measures(measure),
            groups=groups,
            phase=phase,
            target=target,
            alpha=alpha,
            holm=holm,
            workers=workers,
            scheduler=scheduler,
            checkpoints=out,
            progress=True,
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes the sweep.", file=sys.stderr)
        raise typer.Exit(130) from None
    result.save(out)
    also = " and preregistration.txt" if plan else ""
    if plan and result.example is None:
        also += ", which has only the sample size. For a whole preregistration, give a design too."
    print(f"{result}\n\nWrote {out / 'power.csv'}{also}")


def _effect(texts: list[str] | None) -> Any:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return arguments.typed(texts[0])
    return {name: arguments.typed(size) for name, size in arguments.pairs("--effect", texts).items()} or None


def deals(
    design: arguments.Design,
    out: Annotated[Path, Option(metavar="TOML", help="The design to write.")],
    hands: Annotated[int | None, Option(metavar="N", help="How many test deals. By default, as in the design.")] = None,
    measure: Annotated[str, Option(metavar="NAME", help="The measure that should tell the groups apart.")] = "moves",
    groups: arguments.Groups = None,
    phase: arguments.Phase = None,
    seed: arguments.Seed = 1,
    effort: Annotated[float, Option(help="Scales the size of the search.")] = 1.0,
) -> None:
    """Choose the test deals that best tell the groups apart."""
    from rich.console import Console

    from analysis.api.planning import choose_deals

    if out.suffix != ".toml":
        raise InputError(f"{out}: a design is a TOML file. End the name with .toml.")
    require_folder(out.parent)
    require_not_input(out, [design])
    with Console(stderr=True).status("Searching"):
        chosen = choose_deals(design, hands, measure, seed, groups=groups, phase=phase, effort=effort)
    print(f"{chosen}\n\nWrote {chosen.save(out)}")
