"""The pages of the manual that are made from the code."""

import ast
import inspect
import json
from itertools import pairwise

from typer.main import get_command

from analysis.cli import app
from sim.patterns.design import PatternsDesign, Rules
from sim.study.population import Distribution
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.pay import Pay
from sim.target_the_two.design.phases import Phase
from sim.target_the_two.design.questions import Question, QuizQuestion
from sim.target_the_two.design.treatments import PhaseChange, PlayerType, Sittings, Treatment
from sim.target_the_two.design.web_settings import Recruiter, Web
from sim.target_the_two.game.rule_settings import RuleChanges

MADE = "<!-- Made from the code by `make renew-docs`. -->"
TABLES = {
    "At the top of the file": TargetTheTwoDesign,
    "`[[phases]]`": Phase,
    "`[groups.NAME]` and `[factors.NAME.LEVEL]`": Treatment,
    "`[groups.NAME.phases.PHASE]`": PhaseChange,
    "`rules`": RuleChanges,
    "A trait in a `population`": Distribution,
    "`[types.NAME]`": PlayerType,
    "`sittings`": Sittings,
    "`[web]`": Web,
    "`[web.prolific]` and `[web.sona]`": Recruiter,
    "`[pay]`": Pay,
    "`[[quiz]]`": QuizQuestion,
    "`[[questionnaire]]`": Question,
    "PATTERNS: at the top of the file": PatternsDesign,
    "PATTERNS: `rules`": Rules,
}


def table(header, rows):
    cells = [[cell.replace("|", r"\|") for cell in row] for row in [header, ["---"] * len(header), *rows]]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def commands():
    parts = [
        f"# Commands\n\n{MADE}\n\nA command ends with status 0 if it worked. Bad input gives status 2, a message that "
        "says what to mend, and no partial results. `ttt COMMAND --help` shows the same as this page."
    ]
    first_with = {}
    for name, command in get_command(app).commands.items():
        arguments = [one.metavar for one in command.params if not one.opts[0].startswith("-")]
        rows, shared = [], {}
        for one in command.params:
            is_option = one.opts[0].startswith("-")
            written = f"{one.opts[0]} {one.metavar or ''}".strip() if is_option else one.metavar
            if (first := first_with.setdefault((written, one.help), name)) != name and is_option and not one.required:
                shared.setdefault(first, []).append(f"`{one.opts[0]}`")
                continue
            default = f" The default is `{one.default}`." if one.default not in (None, False) else ""
            rows.append([f"`{written}`", f"{one.help or ''}{' Required.' * (is_option and one.required)}{default}"])
        parts += [f"## ttt {name}", f"{command.help}\n\n    {' '.join(['ttt', name, *arguments, '[OPTIONS]'])}"]
        parts.append(table(["argument or option", "meaning"], rows))
        parts += [
            f"As in [ttt {first}](#ttt-{first}), it also takes {', '.join(own)}." for first, own in shared.items()
        ]
    return "\n\n".join(parts) + "\n"


def meanings(model):
    """The docstring below each key, in the class or in those that it extends."""
    found = {}
    for own in (own for own in reversed(model.__mro__) if own.__module__.startswith("sim.")):
        for key, text in pairwise(ast.parse(inspect.getsource(own)).body[0].body):
            if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[key.target.id] = " ".join(text.value.value.split())
    return found


def design_keys():
    parts = [
        f"# Design keys\n\n{MADE}\n\nA design is a TOML file that describes a study. "
        "[Simulate a study](../how-to/simulate-a-study.md) has examples. Any text that participants see can be one for "
        'all languages, or a table such as `{ en = "…", it = "…" }`.'
    ]
    for heading, model in TABLES.items():
        rows = []
        for key, field in model.model_fields.items():
            default = (
                f"`{json.dumps(field.default)}`" if isinstance(field.default, str | int) and field.default != "" else ""
            )
            rows.append([f"`{key}`", "required" if field.is_required() else default, meanings(model)[key]])
        parts += [f"## {heading}", table(["key", "default", "meaning"], rows)]
    return "\n\n".join(parts) + "\n"


GENERATED = {"commands.md": commands, "design-keys.md": design_keys}
