"""What the commands that read logs share. Heavy libraries load only when one of them runs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.cli import arguments
from analysis.progress import working

if TYPE_CHECKING:
    from analysis.api.measures import Measure
    from analysis.api.request import Request
    from analysis.api.result import Reported, Result
    from analysis.comparing.study.plan import Plan
    from analysis.loading.options import Options
    from analysis.loading.reading import Reading


def reading_options(given: Mapping[str, Any], plan: Plan | None = None) -> Options:
    """From the flags in `flags.READING`."""
    from analysis.loading.options import gather_options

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


def read_logs(logs: list[Path], given: Mapping[str, Any], plan: Plan | None = None) -> Reading:
    from analysis.loading.steps import read

    options = reading_options(given, plan)
    with working("Reading the log"):
        if plan is None:
            return read(list(logs), options, given.get("people"))
        return read(list(logs), options, plan.people, plan.needs_group)


def run_request(asked: Request, logs: list[Path], given: Mapping[str, Any]) -> Result:
    from analysis.api.result import Result

    reading = read_logs(logs, given, asked.plan)
    reading.require_clean()
    return asked.run_on(reading, Result)


def save_and_show(result: Reported, out: Path, given: Mapping[str, Any]) -> None:
    """By the flags in `flags.SAVING`."""
    folder = result.save(
        out,
        given["tables_only"],
        archive=given["archive"],
        figure_formats=given["figure_format"] or (),
        one_column=given["one_column"],
    )
    print(f"{result}\n\nWrote {folder if given['tables_only'] else folder / 'report.html'}")


def own_measure(text: str) -> str | Measure:
    """A name, or a definition such as ``peek_rate=peeks/moves``. Either side of the stroke may add columns with +."""
    from analysis.api.measures import Measure

    name, equals, formula = (part.strip() for part in text.partition("="))
    if not equals:
        return text
    if formula.startswith("pattern:"):
        return Measure(name, pattern=formula.removeprefix("pattern:"))
    top, stroke, bottom = formula.partition("/")
    return Measure(name, numerator=_summed(top), denominator=_summed(bottom) if stroke else None)


def _summed(text: str) -> list[str]:
    return [column.strip() for column in text.strip(" ()").split("+")]


def own_measures(texts: list[str] | None) -> list[str | Measure] | None:
    return None if texts is None else [own_measure(text) for text in texts]
