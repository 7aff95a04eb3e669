"""What the commands that read logs share. Heavy libraries load only when one of them runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from analysis.cli import arguments
from analysis.progress import working

if TYPE_CHECKING:
    from analysis.api.measures import Measure
    from analysis.comparing.study.plan import Plan
    from analysis.loading.options import Options
    from analysis.loading.reading import Reading


def reading_options(context: typer.Context, plan: Plan | None = None) -> Options:
    """All these commands name them alike."""
    from analysis.loading.options import gather_options

    given = context.params

    def codes(key: str) -> list[str]:
        typed = [code for text in given[key] or [] for code in text.split(",")]
        return list(dict.fromkeys([*(getattr(plan, key, None) or ()), *typed]))

    return gather_options(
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


def read_logs(context: typer.Context, plan: Plan | None = None) -> Reading:
    from analysis.loading.steps import read

    given, options = context.params, reading_options(context, plan)
    with working("Reading the log"):
        if plan is None:
            return read(list(given["logs"]), options, given.get("people"))
        return read(list(given["logs"]), options, plan.people, plan.needs_group)


def own_measures(texts: list[str] | None) -> list[str | Measure] | None:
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
