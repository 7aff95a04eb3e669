"""Give the commands the flags that several of them share, from the one place where each is declared.

A command lists its own arguments, and ends with ``**given``. That receives the values of the sets of flags that
`with_flags` adds.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import typer

from analysis.cli import arguments
from analysis.cli.reading import own_measures
from analysis.comparing.study.options import AnalysisOptions, Exclusions, Option, options_of
from sim.support.errors import InputError, quoted

Command = TypeVar("Command", bound=Callable[..., None])
Flags = dict[str, Any]  # each one's annotation for Typer, by the name under which the command receives it

READING: Flags = {
    "column": arguments.Column,
    "mapping": arguments.Mapping,
    "first": arguments.First,
    "rule": arguments.Rule,
    "time_unit": arguments.TimeUnit,
    "times_from": arguments.TimesFrom,
    "decimal": arguments.Decimal,
    "encoding": arguments.Encoding,
    "missing": arguments.Missing,
    "real": arguments.Real,
    "sheet": arguments.Sheet,
    "skip_bad_hands": arguments.SkipBadHands,
}
PEOPLE: Flags = {"people": arguments.People}
SAVING: Flags = {
    "tables_only": arguments.TablesOnly,
    "archive": arguments.Archive,
    "figure_format": arguments.FigureFormat,
    "one_column": arguments.OneColumn,
}
_OPTIONS, _EXCLUSIONS = options_of(AnalysisOptions), options_of(Exclusions)


def with_flags(*sets: Flags) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        for flags in sets:
            for name, annotation in flags.items():
                default = False if annotation.__origin__ is bool else None
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
        vars(command)["__signature__"] = signature.replace(parameters=parameters)
        return command

    return decorate


def flags_for(*keys: str) -> Flags:
    """The flags that set these keys of a plan. The key `exclude` has one for each kind of exclusion."""
    flags: Flags = {}
    for key in keys:
        if key == "exclude":
            flags |= {f"exclude_{name}": _annotation(option) for name, option in _EXCLUSIONS.items()}
        elif _OPTIONS[key].flag:
            flags[key] = _annotation(_OPTIONS[key])
    return flags


def _annotation(option: Option) -> Any:
    flag = option.flag
    assert flag is not None
    sentences = [option.meaning, flag.hint, "Repeatable." if flag.kind == list[str] else ""]
    about = typer.Option(*flag.names.split(), metavar=flag.placeholder, help=" ".join(filter(None, sentences)))
    return Annotated[bool if flag.kind is bool else flag.kind | None, about]


def _bounds(texts: list[str]) -> dict[str, Any]:
    return {name: arguments.typed(size) for name, size in arguments.pairs("--bound", texts).items()}


def _levels(texts: list[str]) -> dict[str, list[str]]:
    return {name: arguments.listed(labels) for name, labels in arguments.pairs("--levels", texts).items()}


def _hypotheses(texts: list[str]) -> dict[str, dict[str, Any]]:
    found = {}
    for text in texts:
        name, colon, settings = text.partition(":")
        if not colon or "=" in name or name.strip() in found:
            raise InputError(
                f"--hypothesis {quoted(text)} needs a name of its own, a colon, and then its keys, as in "
                "'H1: measure=moves; higher=red'."
            )
        given = arguments.pairs("--hypothesis", [part for part in settings.split(";") if part.strip()])
        found[name.strip()] = {
            key.strip(): _of_a_hypothesis(key.strip(), value.strip()) for key, value in given.items()
        }
    return found


def _of_a_hypothesis(key: str, text: str) -> Any:
    if key in ("groups", "covariates", "between", "within", "tests"):
        return arguments.listed(text)
    return arguments.typed(text) if key in ("bound", "robustness") else text


# For the keys whose value is more than the text that was typed.
_READERS: dict[str, Callable[[Any], Any]] = {
    "measures": own_measures,
    "primary": own_measures,
    "bounds": _bounds,
    "levels": _levels,
    "hypotheses": _hypotheses,
    "looks": lambda text: [arguments.typed(size) for size in arguments.listed(text)],
    "contrasts": lambda texts: arguments.pairs("--contrast", texts),
}


def plan_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a plan that the flags have set, as a Python caller would give them."""
    typed = {name: value for name, value in given.items() if value is not None and value is not False}
    options = {}
    for key in [*_OPTIONS, "people"]:
        if key in typed:
            options[key] = _READERS[key](typed[key]) if key in _READERS else typed[key]
    exclude = {name: typed[f"exclude_{name}"] for name in _EXCLUSIONS if f"exclude_{name}" in typed}
    if exclude:
        options["exclude"] = exclude
    return options
