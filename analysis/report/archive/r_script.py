"""What the R script needs: each measure hand by hand, and the verdicts' tests in R's notation."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import ANOVA, COEFFICIENT, PRIMARY, SIMPLE_EFFECT, TERM
from analysis.comparing.measures import Units
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.methods.groups.same_hands import SameHands
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.study.formula import Term, Variable
from analysis.comparing.study.grouping import GROUP_IN_LOG
from analysis.comparing.study.matching import UNMATCHED, hand_numbers
from analysis.games.findings import Findings
from analysis.report.archive.labelled import plain_names
from analysis.stats.registry import PRIMARY_TEST, SAME_HANDS
from sim.support.writing import escape


def r_value(value: bool | str | Iterable[str]) -> str:
    """Text as our CSV files hold it."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, str):
        return json.dumps(escape(value), ensure_ascii=False)
    return f"c({', '.join(map(r_value, value))})"


def _to_refit(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The primary verdicts that have a test; or, where none is primary, the others."""
    is_primary = verdicts["question"] == PRIMARY
    shown = verdicts[is_primary] if is_primary.any() else verdicts[verdicts["test"] != SIMPLE_EFFECT]
    return shown.dropna(subset="p_unadjusted")


def _tested(result: Findings) -> list[str]:
    return list(
        dict.fromkeys([*_to_refit(result.pair_verdicts)["measure"], *_to_refit(result.anova_verdicts)["measure"]])
    )


def _same_hands(result: Findings, row: Any) -> SameHands:
    return result.pairs.differences(row.measure)[row.group_a, row.group_b].same_hands


def _slot_column(result: Findings, row: Any) -> str:
    first, second = (result.study.groups.index(group) + 1 for group in (row.group_a, row.group_b))
    return f"same_{'_'.join(_same_hands(result, row).within) or 'hand'}_{first}_{second}"


def hands_for_r(result: Findings) -> tuple[pd.DataFrame, dict[str, str]]:
    """The hands with all that the tests need, and the labels of the added columns."""
    added: dict[str, Any] = {"included": result.study.selection.included, "compared": result.study.selection.compared}
    parts, labels = {name: _parts(result, name) for name in _tested(result)}, {}
    for row in (row for row in _to_refit(result.pair_verdicts).itertuples() if row.test == SAME_HANDS):
        slots, name = (
            _same_hands(result, row).strata,
            _slot_column(result, row),
        )
        added[name] = pd.Series(slots, result.study.compared.index, "Int64")[slots != UNMATCHED]
        labels[name] = f"Hands of {row.group_a} and {row.group_b} with the same number here are compared"
    for design in [anova.design for anova in result.anovas.values()][:1]:
        added["anova_cell"] = design.hands["_cell"].astype("Int64")
        added["anova_hand"] = pd.Series(design.strata, design.hands.index, "Int64")
        labels |= {"anova_cell": "The number of the ANOVA's cell", "anova_hand": "Hands that count as the same one"}
    for model in result.models:
        added["hand_number"] = hand_numbers(result.study.hands, result.study.game.unit)
        labels["hand_number"] = "The number of the hand, counted alike for everyone"
        parts[model.formula.outcome.column] = model_columns.outcome_parts(result.study, model.formula.outcome)
        added |= {
            name: result.study.variables.labels(name)
            for name in model.formula.columns
            if name not in result.study.hands
        }
        for variable in model.formula.predictors:
            if variable.column not in result.study.hands:
                added[variable.column] = model_columns.predictor(result.study.variables, variable)
    for name, both in parts.items():
        for part, values in zip(("numerator", "denominator"), both):
            added[f"{name}_{part}"] = values
            labels[f"{name}_{part}"] = f"This hand's part in the {part} of {name}"
    return result.study.hands.assign(**added), labels


def _parts(result: Findings, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A measure that is no ratio of sums has its value on each of the hands that gave it."""
    measure = result.study.game.measures[name]
    if measure.fraction:
        top, bottom = np.broadcast_arrays(*measure.fraction(result.study.hands))
        return top, bottom
    hands = result.study.compared.dropna(subset=result.study.plan.factors)
    if name in result.anovas:
        hands = hands[~hands[result.study.game.unit].isin(result.anovas[name].source.observed.left_out)]
    units = Units(hands, list(dict.fromkeys([result.study.game.unit, "group", *result.study.plan.factors])))
    values = pd.Series(units.values(measure)[units.codes], hands.index).reindex(result.study.hands.index)
    return values.to_numpy(), np.ones(len(values))


def r_facts(result: Findings, hands: pd.DataFrame) -> dict[str, Any]:
    names = plain_names(hands)
    names |= {"participant": names["pair"]} if result.study.game.in_pairs else {}
    in_plan = names | ({"group": GROUP_IN_LOG} if GROUP_IN_LOG in hands else {})  # `group` now is what was compared
    return {
        "columns": names,
        "between": [in_plan[name] for name in result.study.plan.between or ()],
        "within": [in_plan[name] for name in result.study.plan.within or ()],
        "unit": names[result.study.game.unit],
        "owner": names[result.study.unit],
        "pairs": [_pair_facts(row, result) for row in _to_refit(result.pair_verdicts).itertuples()],
        "anovas": [
            _anova_facts(result.anovas[name], rows)
            for name, rows in _to_refit(result.anova_verdicts).groupby("measure")
        ],
        "models": [_model_facts(result, number, in_plan) for number in range(1, len(result.models) + 1)],
    }


def _pair_facts(row: Any, result: Findings) -> dict[str, Any]:
    on_same_hands = row.test == SAME_HANDS
    by_hand = result.study.game.measures[row.measure].fraction and not result.pairs.layout.opponents
    return {
        "measure": row.measure,
        "groups": [row.group_a, row.group_b],
        "term": f"{row.measure} {row.group_a} - {row.group_b}",
        "test": row.test,
        "slot": _slot_column(result, row) if on_same_hands else None,
        "in_blocks": on_same_hands and _same_hands(result, row).blocks is not None,
        "is_refittable": row.test in (PRIMARY_TEST, "welch") or (on_same_hands and by_hand),
        "row": row.Index + 1,
    }


def _matrix(weights: np.ndarray) -> str:
    return f"matrix(c({', '.join(f'{weight:.12g}' for weight in weights.ravel())}), {len(weights)}, byrow = TRUE)"


def _anova_facts(anova: AnovaData, verdicts: pd.DataFrame) -> dict[str, Any]:
    tests = []
    for row in verdicts.itertuples():
        place = [claim.effect for claim in anova.claims].index(row.effect)
        weights, how = anova.claims[place].contrasts[0].weights, "welch_james"
        if row.test == ANOVA and anova.pools:
            how = "afex"
        elif row.test != ANOVA and anova.pools_for(weights[0]):
            how = "pooled_contrast"
        about = {"term": f"{row.measure} {row.effect}", "kind": row.test, "row": row.Index + 1}
        tests.append(about | {"how": how, "weights": _matrix(weights), "place": place + 1})
    about = {"measure": anova.name, "width": anova.design.width, "tests": tests}
    return about | {"on_same_hands": anova.on_same_hands, "is_resampled": anova.is_resampled and not anova.pools}


def _model_facts(result: Findings, number: int, names: Mapping[str, str]) -> dict[str, Any]:
    model = result.models[number - 1]
    formula, places = model.formula, [column.name for column in model.columns]
    verdicts = result.verdicts[result.verdicts["model"] == model.title].dropna(subset="p_unadjusted")
    terms = [
        {"name": row.effect, "row": row.Index + 1, "place": places.index(row.effect) + 1}
        | {"checks": model.tests_of(places.index(row.effect))}
        for row in verdicts[verdicts["test"] == COEFFICIENT].itertuples()
    ]
    effects = result.model_effects[number - 1]
    whole_terms = [
        {"name": row.effect, "row": row.Index + 1, "checks": list(effects.tests[row.effect])}
        | {"weights": _matrix(effects.weights(row.effect))}
        for row in verdicts[verdicts["test"] == TERM].itertuples()
    ]

    def variable_text(variable: Variable) -> str:
        return Variable(names[variable.column], variable.function, variable.power).name

    def terms_text(terms: Iterable[Term]) -> str:
        texts = [":".join(map(variable_text, term)) for term in terms]
        return " + ".join(["1" if "" in texts else "0", *filter(None, texts)])

    right = [terms_text(formula.fixed)]
    right += [f"({terms_text(part.terms)} | {':'.join(map(variable_text, part.grouping))})" for part in formula.random]
    left = {"gaussian": Variable("outcome", formula.outcome.function, formula.outcome.power).name}
    left |= {"poisson": "top", "binomial": "cbind(top, bottom - top)"}
    offset = ["offset(log(bottom))"] if model.family == "poisson" else []
    factors = {
        names[v.column]: list(model.values[v].cat.categories) for v in model.values if v.name in model.references
    }
    return {
        "number": number,
        "terms": terms,
        "whole_terms": whole_terms,
        "checks": list(dict.fromkeys(check for term in [*terms, *whole_terms] for check in term["checks"])),
        "packages": ["clubSandwich", *(["lmerTest"] if formula.random else [])],
        "formula": f"{left[model.family]} ~ {' + '.join([*right, *offset])}",
        "fixed": f"{left[model.family]} ~ {' + '.join([right[0], *offset])}",
        "family": model.family,
        "outcome": formula.outcome.column,
        "flag": "included" if formula.names("phase", model.study.variables) else "compared",
        "factors": factors,
        "numbers": list(dict.fromkeys(names[v.column] for v in model.values if v.name not in model.references)),
        "needed": [names[name] for name in formula.columns],
    }
