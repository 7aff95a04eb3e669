"""Name an option as the caller would write it: on the command line, or in Python."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

_on_command_line = False


def _entry(text: str) -> str:
    """``group=NAME`` as a dictionary."""
    key, _, value = text.partition("=")
    return f'{{"{key}": "{value}"}}'


_IN_PYTHON: dict[str, Callable[[str], str]] = {
    "--between": lambda value: "analysis.anova",
    "--within": lambda value: f'within=["{value}"]',
    "--by": lambda value: f'by="{value}"',
    "--cluster": lambda value: f'cluster="{value}"',
    "--family": lambda value: f'family="{value}"',
    "--people": lambda value: "people=",
    "--formula": lambda value: "analysis.model",
    "--column": lambda value: f"columns={_entry(value)}",
    "--encoding": lambda value: f'encoding="{value}"',
    "--decimal": lambda value: f'mapping={{"decimal": "{value}"}}',
    "--missing": lambda value: (
        f"missing=[{value if value.lstrip('-').isdigit() else repr(value)}]" if value else "missing="
    ),
    "--real": lambda value: f"real=[{value}]",
    "--method": lambda value: f'method="{value}"',
    "--bound": lambda value: 'bounds={{"{}": {}}}'.format(*value.split("=")),
    "--share": lambda value: f'share=["{value}"]',
    "--problems": lambda value: "analysis.check(...).problems",
    "--exclude": lambda value: f'exclude={{"participants": ["{value}"]}}' if value else "exclude=",
    "--exclude-rule": lambda value: f'exclude={{"rules": ["{value}"]}}',
    "--first": lambda value: f'first="{value}"',
    "--groups": lambda value: 'groups=["A", "B"]' if value else "groups=",
    "--min-hands": lambda value: f'exclude={{"min_hands": {value}}}',
    "--phase": lambda value: f'phase="{value}"' if value else "phase=",
    "--rule": lambda value: 'mapping={"rules": {...}}',
    "--scheduler": lambda value: "scheduler=",
    "--sheet": lambda value: f'mapping={{"sheets": ["{value}"]}}',
    "--skip-bad-hands": lambda value: "skip_bad_hands=True",
    "--time-factor": lambda value: f'time_factors=["{value}"]',
    "--time-unit": lambda value: f'mapping={{"time_unit": "{value or "..."}"}}',
    "--times-from": lambda value: f'times_from="{value}"',
    "--measure": lambda value: "measures=",
    "--alpha": lambda value: "alpha=",
    "--effect": lambda value: f"effect={value}",
    "--pilot": lambda value: f"pilot={value}",
    "--holm": lambda value: "holm=",
    "--plan": lambda value: "plan=",
    "--player": lambda value: f'player="{value}"',
    "--mapping": lambda value: f'mapping="{value}"',
}


def option(text: str) -> str:
    """`text` is an option as the command line spells it, such as ``--column group=NAME``."""
    flag, _, value = text.partition(" ")
    in_python = _IN_PYTHON[flag](value)
    if flag == "--problems":  # only one command has it
        text = f"ttt check LOG {text}"
    return text if _on_command_line else in_python


def columns_option(names: Mapping[str, str | None]) -> str:
    """The option that gives each of our columns the user's name, or NAME where there is none to suggest."""
    given = {ours: theirs or "NAME" for ours, theirs in names.items()}
    if not _on_command_line:
        return f"columns={json.dumps(given, ensure_ascii=False)}"
    pairs = [f"{ours}={theirs}" for ours, theirs in given.items()]
    return " ".join(f"--column {pair}" if re.fullmatch(r"[\w.=]+", pair) else f'--column "{pair}"' for pair in pairs)


@contextmanager
def command_line() -> Iterator[None]:
    global _on_command_line
    before, _on_command_line = _on_command_line, True
    try:
        yield
    finally:
        _on_command_line = before
