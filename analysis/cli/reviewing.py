"""Commands that answer a reviewer."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from analysis.cli import arguments
from analysis.cli.flags import PEOPLE, READING, SAVING, flags_for, plan_options, with_flags
from analysis.cli.reading import own_measure, own_measures, reading_options, run_request, save_and_show
from analysis.comparing.study.options import OF_A_REGISTRATION, SHARED
from analysis.report.paths import require_folder
from sim.support.errors import InputError


# Here --phase lists several, so the command has a flag of its own for it.
@with_flags(
    flags_for(*(key for key in SHARED if key != "phase"), "baseline", *OF_A_REGISTRATION), SAVING, PEOPLE, READING
)
def robustness(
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
    **given: Any,
) -> None:
    """Compare two groups under every combination of some choices, and draw the specification curve."""
    from analysis.api.robustness import request_of_choices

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
    main_measure = measures[0] if measures else None
    main_phase = phases[0] if phases else None
    asked = request_of_choices(main_measure, choices, plan=plan, phase=main_phase, **plan_options(given))
    save_and_show(run_request(asked, logs, given), out, given)


@with_flags(flags_for(*SHARED, "covariates", "baseline", *OF_A_REGISTRATION), SAVING, READING)
def pool(
    out: arguments.OutFolder,
    studies: Annotated[
        list[str] | None, Argument(metavar="[NAME=]LOG...", help="A file or a folder for each study.")
    ] = None,
    measure: Annotated[str | None, Option(metavar="NAME", help="The measure to pool; moves by default.")] = None,
    plan: Annotated[Path | None, Option(metavar="TOML", help="The studies, each with its own settings.")] = None,
    **given: Any,
) -> None:
    """Pool the difference of two groups over several studies, and draw a forest plot."""
    from analysis.api import pooling

    require_folder(out)
    logs = {}
    for text in studies or []:
        name, _, log = ("", "", text) if Path(text).exists() else text.rpartition("=")
        logs[name or Path(log).stem] = log
    if len(logs) < len(studies or []) or (len(logs) < 2 and not plan):
        raise InputError("Give two studies or more, each with its own name, as in pilot=pilot.csv main=main.csv.")
    pooled_measure = own_measure(measure) if measure else None
    mapping = reading_options(given).model_dump(exclude_defaults=True) or None
    save_and_show(pooling.pool(logs, pooled_measure, plan=plan, mapping=mapping, **plan_options(given)), out, given)
