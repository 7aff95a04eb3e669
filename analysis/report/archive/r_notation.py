"""Values and formulas as R reads them."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from analysis.comparing.study.formula import Formula, Term, Variable
from sim.support.writing import escape


def r_value(value: Any) -> str:
    """Text is written as our CSV files hold it. The keys of a mapping must be our own names."""
    if value is None:
        return "NULL"
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, int | float | np.number):
        return "NA" if math.isnan(value) else f"{value:.12g}".replace("inf", "Inf")
    if isinstance(value, str):
        # Only escaped letters mean the same to R in every locale.
        text = json.dumps(escape(value), ensure_ascii=False)
        return re.sub(r"[^\x00-\x7f]", lambda letter: f"\\U{{{ord(letter[0]):x}}}", text)
    if isinstance(value, Mapping):
        return f"list({', '.join(f'{name} = {r_value(one)}' for name, one in value.items())})"
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return f"matrix({r_value(value.ravel())}, {len(value)}, byrow = TRUE)"
    return f"c({', '.join(map(r_value, value))})"


def r_variable(variable: Variable, name: str) -> str:
    """Of the column `name`, which R already holds as a factor or as numbers."""
    return Variable(name, variable.function, variable.power).name


def r_terms(formula: Formula, names: Mapping[Variable, str], groupings: Mapping[Variable, str]) -> tuple[str, str]:
    """The right side of a formula: only its fixed terms, and all of it."""

    def text(terms: Iterable[Term]) -> str:
        texts = [":".join(r_variable(variable, names[variable]) for variable in term) for term in terms]
        return " + ".join(["1" if "" in texts else "0", *filter(None, texts)])

    fixed = text(formula.fixed)
    random = [f"({text(part.terms)} | {':'.join(groupings[v] for v in part.grouping)})" for part in formula.random]
    return fixed, " + ".join([fixed, *random])
