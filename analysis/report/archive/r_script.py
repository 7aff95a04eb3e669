"""What the R script needs: each measure hand by hand, and the plan in R's notation."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing import model_columns
from analysis.comparing.formula import Term, Variable
from analysis.comparing.grouping import GROUP_IN_LOG
from analysis.comparing.measures import Units
from analysis.comparing.models import ModelData
from analysis.games.findings import Findings
from analysis.report.archive.labelled import plain_names
from sim.support.writing import escape


def r_value(value: str | Iterable[str]) -> str:
    """Text as our CSV files hold it."""
    if isinstance(value, str):
        return json.dumps(escape(value), ensure_ascii=False)
    return f"c({', '.join(map(r_value, value))})"


def _tested(result: Findings) -> list[str]:
    if not result.has_pairs and not result.anovas:
        return []
    names = [name for name in result.plan.measures or () if result.units[name].notna().any()]
    return [name for name in names if name in result.game.primary] or names


def hands_for_r(result: Findings) -> tuple[pd.DataFrame, dict[str, str]]:
    """The hands with all that the tests need, and the labels of the added columns."""
    added: dict[str, Any] = {"included": result.selection.included, "compared": result.selection.compared}
    parts, labels = {name: _parts(result, name) for name in _tested(result)}, {}
    for model in result.models:
        parts[model.formula.outcome.column] = model_columns.outcome_parts(result, model.formula.outcome)
        added |= {name: result.variables.labels(name) for name in model.formula.columns if name not in result.hands}
        for variable in model.formula.predictors:
            if variable.column not in result.hands:
                added[variable.column] = model_columns.predictor(result.variables, variable)
    for name, both in parts.items():
        for part, values in zip(("numerator", "denominator"), both):
            added[f"{name}_{part}"] = values
            labels[f"{name}_{part}"] = f"This hand's part in the {part} of {name}"
    return result.hands.assign(**added), labels


def _parts(result: Findings, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A measure that is no ratio of sums has its value on each of the hands that gave it."""
    measure = result.game.measures[name]
    if measure.fraction:
        top, bottom = np.broadcast_arrays(*measure.fraction(result.hands))
        return top, bottom
    hands = result.compared.dropna(subset=result.plan.factors)
    units = Units(hands, list(dict.fromkeys([result.game.unit, "group", *result.plan.factors])))
    values = pd.Series(units.values(measure)[units.codes], hands.index).reindex(result.hands.index)
    return values.to_numpy(), np.ones(len(values))


def r_facts(result: Findings, hands: pd.DataFrame) -> dict[str, Any]:
    names = plain_names(hands)
    in_plan = names | ({"group": GROUP_IN_LOG} if GROUP_IN_LOG in hands else {})  # `group` now is what was compared
    return {
        "columns": names,
        "between": [in_plan[name] for name in result.plan.between or ()],
        "within": [in_plan[name] for name in result.plan.within or ()],
        "unit": names[result.game.unit],
        "owner": names[result.unit],
        "measures": _tested(result),
        "models": [_model_facts(model, in_plan) for model in result.models],
    }


def _model_facts(model: ModelData, names: Mapping[str, str]) -> dict[str, Any]:
    formula = model.formula

    def variable_text(variable: Variable) -> str:
        return Variable(names[variable.column], variable.function, variable.power).name

    def terms_text(terms: Iterable[Term]) -> str:
        texts = [":".join(map(variable_text, term)) for term in terms]
        return " + ".join(["1" if "" in texts else "0", *filter(None, texts)])

    right = [terms_text(formula.fixed)]
    right += [f"({terms_text(part.terms)} | {':'.join(map(variable_text, part.grouping))})" for part in formula.random]
    left = {"gaussian": Variable("outcome", formula.outcome.function, formula.outcome.power).name}
    left |= {"poisson": "top", "binomial": "cbind(top, bottom - top)"}
    right += ["offset(log(bottom))"] if model.family == "poisson" else []
    factors = {
        names[v.column]: list(model.values[v].cat.categories) for v in model.values if v.name in model.references
    }
    return {
        "title": f"{formula.text} ({model.family})",
        "formula": f"{left[model.family]} ~ {' + '.join(right)}",
        "family": model.family,
        "mixed": bool(formula.random),
        "outcome": formula.outcome.column,
        "flag": "included" if formula.names("phase", model.study.variables) else "compared",
        "factors": factors,
        "numbers": list(dict.fromkeys(names[v.column] for v in model.values if v.name not in model.references)),
        "needed": [names[name] for name in formula.columns],
    }
