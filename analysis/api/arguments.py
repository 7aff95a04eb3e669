"""Give the public functions their shared arguments, from the one place where each is declared."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from analysis.comparing.study.options import OF_A_REGISTRATION, SHARED, AnalysisOptions, Option, options_of
from sim.support.errors import suggest

Function = TypeVar("Function", bound=Callable[..., Any])
_PLAN = Option(
    "A TOML file that has these settings as its keys. The result warns of any argument that departs from it.",
    python_type="path or dict",
)
_NEXT_SECTION = "\n\nReturns\n"


def with_options(*own: str) -> Callable[[Function], Function]:
    """Decorate a function that ends with ``**options``.

    In its signature and its docstring, that is replaced by the options named in `own`, those that every analysis
    shares, and `plan`. One that the function lists itself keeps its place, and only gets its description.
    """
    declared = options_of(AnalysisOptions) | {"plan": _PLAN}
    options = {name: declared[name] for name in (*own, *SHARED, *OF_A_REGISTRATION, "plan")}

    def decorate(function: Function) -> Function:
        signature = _signature_with(function, list(options))

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords:
                if name not in signature.parameters:
                    advice = suggest(name, signature.parameters)
                    raise TypeError(f"{function.__name__}() has no argument {name!r}. {advice}")
            return function(*arguments, **keywords)

        vars(checked)["__signature__"] = signature
        checked.__doc__ = _docstring_with(function, options)
        return cast(Function, checked)

    return decorate


def _signature_with(function: Callable[..., Any], names: list[str]) -> inspect.Signature:
    signature = inspect.signature(function)
    parameters = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
    for name in names:
        if name not in signature.parameters:
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None))
    return signature.replace(parameters=parameters)


def _docstring_with(function: Callable[..., Any], options: dict[str, Option]) -> str:
    """The options are added at the end of the section Parameters, unless it describes them already."""
    text = inspect.getdoc(function) or ""
    entries = ""
    for name, option in options.items():
        if f"\n{name} : " not in text:
            description = textwrap.fill(f"{option.meaning} {option.python_hint}", 112)
            entries += f"\n{name} : {option.python_type}, optional\n{textwrap.indent(description, '    ')}"
    return text.replace(_NEXT_SECTION, entries + _NEXT_SECTION, 1)
