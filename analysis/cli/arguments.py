"""Arguments that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sim.support.errors import InputError, quoted

Design = Annotated[
    str, Argument(metavar="DESIGN", help="A TOML file, or a shipped name such as luiss, transfer or paid.")
]
Logs = Annotated[list[Path], Argument(metavar="LOG...", help="Files or folders.", readable=False)]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
OutLog = Annotated[Path, Option(metavar="LOG", help="The log to write: .csv or .parquet.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Groups = Annotated[tuple[str, str] | None, Option(metavar="A B", help="Compare these two: A minus B.")]
Phase = Annotated[str | None, Option(help="The phase to compare, or all. By default test, if there is one.")]
Measures = Annotated[list[str] | None, Option(metavar="NAME", help="Only this measure. Repeatable.")]
TablesOnly = Annotated[bool, Option("--tables-only", help="Skip the figures, the report and the paper files.")]
Archive = Annotated[bool, Option("--archive", help="Also write the data, a codebook and scripts for a journal or OSF.")]
FigureFormat = Annotated[
    list[str] | None, Option(metavar="svg|eps|tiff", help="A format besides PNG and PDF. Repeatable.")
]
OneColumn = Annotated[bool, Option("--one-column", help="Also draw each figure 85 mm wide.")]

Column = Annotated[list[str] | None, Option(metavar="OURS=THEIRS", help="Name a column. Repeatable.")]
Mapping = Annotated[Path | None, Option(metavar="TOML", help="A mapping file for columns, codes and units.")]
First = Annotated[str | None, Option(metavar="PLACE", help="Who moved first: color (the default) or number.")]
Rule = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A rule that was not the default. Repeatable.")]
TimeUnit = Annotated[str | None, Option(metavar="ms|s", help="The unit of response times.")]
TimesFrom = Annotated[
    str | None,
    Option(metavar="action|deal|start", help="Times count from the previous action, the deal, or the session's start."),
]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark, where numbers leave it in doubt.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of text that is neither UTF-8 nor Western Windows, such as cp1250.")
]
Missing = Annotated[list[str] | None, Option(metavar="CODE", help="A code for a missing value. Repeatable.")]
Real = Annotated[
    list[str] | None, Option(metavar="VALUE", help="A value such as 999 that is no code for a missing one. Repeatable.")
]
People = Annotated[
    Path | None, Option(metavar="FILE", readable=False, help="A table with a row for each participant, to be joined.")
]
Sheet = Annotated[list[str] | None, Option(metavar="NAME", help="Read only this sheet of a workbook. Repeatable.")]
SkipBadHands = Annotated[bool, Option("--skip-bad-hands", help="Go on without a few hands that contradict the rules.")]


def pairs(option: str, items: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items or []:
        name, equals, value = (part.strip() for part in item.partition("="))
        if not equals or name in found:
            raise InputError(f"{option} {quoted(item)}: write NAME=VALUE, and each name once.")
        found[name] = value
    return found


def listed(text: str) -> list[str]:
    """Labels between commas. One in backticks may hold a comma."""
    return [label.strip().strip("`") for label in re.findall(r"(?:`[^`]*`|[^,])+", text)]


def typed(text: str) -> Any:
    """A value from the command line as TOML would type it."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text, text)
