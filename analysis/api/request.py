"""From the arguments of a function or a command to a plan, and from that to a result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from analysis.api.measures import as_settings
from analysis.comparing.study.plan import Plan, PlanSource, gather_plan
from analysis.games.findings import Findings
from analysis.loading.options import Options
from analysis.loading.provenance import read_clean
from analysis.loading.reading import Reading
from analysis.loading.sources.files import Source
from analysis.messages import Message

AnyResult = TypeVar("AnyResult", bound=Findings)


@dataclass
class Request:
    """What a user asks for."""

    plan: Plan
    departures: list[Message]  # a warning, if arguments have changed the user's own plan
    functions: dict[str, Callable[..., Any]]  # measures and strategies written in Python, which a plan cannot hold

    def run(self, log: Source, kind: type[AnyResult]) -> AnyResult:
        return self.run_on(read_by(self.plan, log, self.plan.needs_group), kind)

    def run_on(self, reading: Reading, kind: type[AnyResult]) -> AnyResult:
        return kind.of(reading, self.plan, self.departures, self.functions)


def read_by(plan: Plan, log: Source, needs_group: bool) -> Reading:
    """Read a log with the plan's file of people and its codes for missing values."""
    return read_clean(log, Options(missing=plan.missing or [], real=plan.real or []), plan.people, needs_group)


def request(plan: PlanSource = None, only: str | None = None, defining: Any = None, **options: Any) -> Request:
    """The `options` are keys of a plan, in which `measures` and `primary` may hold a user's own measures.

    Those in `defining` are only made known, as for a formula. With `only`, no other analysis is run.
    """
    lists = {key: options.pop(key, None) for key in ("measures", "primary")}
    named, functions = as_settings(**lists, defining=defining)
    del named["defining"]
    return Request(*gather_plan(plan, only, **named, **options), functions)
