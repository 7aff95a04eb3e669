"""What the R script is told of each test behind a verdict."""

import numpy as np

from analysis.comparing.labels import ANOVA, COEFFICIENT, PRIMARY
from analysis.comparing.measures import Units
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.methods.groups.difference import Difference
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.methods.models.effects import ModelEffects
from analysis.comparing.methods.models.model import BY_MODEL
from analysis.comparing.study.leavers import is_of_the_person, lineup
from analysis.games.findings import Findings
from analysis.report.archive.labelled import plain_names
from analysis.report.archive.r_columns import Facts, HandColumns
from analysis.report.archive.r_notation import r_terms, r_variable
from analysis.report.archive.r_verdicts import Target, foremost, name_of, targets_in
from analysis.stats.registry import ADJUSTED, PRIMARY_TEST


def r_facts(result: Findings, columns: HandColumns) -> Facts:
    """For the template. The `columns` gain all that the script reads."""
    basics, verdicts = columns.basics(), result.other_verdicts
    pairs, anovas, models, skipped = [], [], [], []
    of_actions = []  # the titles of these models, whose rows data/hands.csv does not have
    for target in targets_in(result, foremost(result.pair_verdicts)):
        difference = result.pairs.differences(target.row.measure)[target.row.group_a, target.row.group_b]
        if _is_in_the_script(difference):
            pairs.append(_pair_facts(difference, target, columns))
        else:
            skipped.append(target)
    for name, rows in foremost(result.anova_verdicts).groupby("measure"):
        if targets := targets_in(result, rows):
            anovas.append(_anova_facts(result.anovas[name], targets, columns))
    for number, effects in enumerate(result.model_effects, 1):
        if effects.model.of_actions:
            of_actions.append(effects.model.title)
        elif targets := targets_in(result, verdicts[verdicts["model"] == effects.model.title]):
            models.append(_model_facts(effects, targets, columns) | {"number": number})

    refitted = [test["target"] for one in [*pairs, *anovas, *models] for test in one["tests"]]
    notes = [note for target in refitted for note in target.notes]
    others = verdicts.drop(index=[target.row.Index for target in [*refitted, *skipped]])
    others = others[~others["model"].isin(of_actions)]
    for title in of_actions:
        notes.append(f"{title}: this script does not refit a model of single actions. Only remake.py does.")
    for row in others[(others["question"] == PRIMARY) & others["p_unadjusted"].notna()].itertuples():
        notes.append(f"{name_of(row)}: only remake.py redoes its test, {row.test}.")
    return {
        "renamed": {name: plain for name, plain in plain_names(columns.table).items() if name != plain},
        "basics": basics,
        "pairs": pairs,
        "anovas": anovas,
        "models": models,
        "not_in_the_script": skipped,
        "notes": notes,
    }


def _is_in_the_script(difference: Difference) -> bool:
    if difference.added_test is None:
        return difference.evidence.test in (PRIMARY_TEST, "welch")
    layout = difference.values.layout
    takes_turns = layout.within_units and not layout.opponents
    return bool(difference.measure.fraction) or difference.same_hands.is_plain or not takes_turns


def _pair_facts(difference: Difference, target: Target, columns: HandColumns) -> Facts:
    name, measure, values, same = target.row.measure, difference.measure, difference.values, difference.same_hands
    added, layout = difference.added_test, values.layout
    design: Facts = {"groups": difference.pair, "paired": layout.paired, "within_units": layout.within_units}
    design["test"] = difference.evidence.test
    if difference.is_adjusted:
        design["test"] = ADJUSTED
    elif added:
        design["test"] = "few_clusters" if difference.has_few_clusters else "cautious"
    on_same_hands = added is not None and not same.is_plain

    if measure.fraction:
        parts = columns.measure(name, measure)
    else:
        by_unit = (
            same.of_each_unit(measure) if on_same_hands or difference.is_adjusted else values.units.values(measure)
        )
        parts = columns.of_whole_runs(name, by_unit, values.own[values.units.first_rows])
    if on_same_hands and measure.fraction:
        first, second = (columns.study.groups.index(group) + 1 for group in difference.pair)
        label = f"Hands of {' and '.join(difference.pair)} with the same number here are compared"
        design["slot"] = columns.add_codes(f"same_hand_{first}_{second}", same.slots, values.like, label)
    if on_same_hands and same.blocks is not None:
        label = "Only people with the same number here are compared"
        design["block"] = columns.add_codes(f"same_{'_'.join(same.within)}", same.blocks, values.own, label)
    if difference.is_adjusted:
        design["covariates"] = columns.covariates(measure)
        design["clustered"] = layout.clustered
        design["hand_effects"] = bool(measure.fraction) and not same.is_even
    else:
        design["stratified"] = "block" in design or ("slot" in design and not layout.opponents)
    return {
        "measure": parts,
        "lineup": columns.lineup(lineup(columns.study)) if target.claim.finishes_hands else None,
        "design": design,
        "tests": [{"target": target, "analysis": target.row.test}],
    }


def _anova_facts(anova: AnovaData, targets: list[Target], columns: HandColumns) -> Facts:
    design, source, unit = anova.design, anova.source, columns.study.game.unit
    if anova.measure.fraction:
        parts = columns.measure(anova.name, anova.measure)
    else:
        units = Units(design.hands, [unit, "_cell"])
        values = np.where(units.labels[unit].isin(source.observed.left_out), np.nan, units.values(anova.measure))
        parts = columns.of_whole_runs(anova.name, values[units.codes], design.hands.index)
    rows, (between, within) = design.hands.index, design.shapes
    cell = columns.add_codes("anova_cell", design.hands["_cell"].to_numpy(), rows, "The number of the ANOVA's cell")
    about: Facts = {"cell": cell, "between": between, "within": within}  # the factors' numbers of levels
    about["resampled"] = anova.is_resampled and not anova.pools
    if anova.on_same_hands:
        about["hand"] = columns.add_codes("anova_hand", design.strata, rows, "Hands that count as the same one")
    if len(source.terms.columns):
        about["covariates"] = columns.covariates(anova.measure)

    tests, effects = [], [claim.effect for claim in anova.claims]
    for target in targets:
        weights, how = target.claim.contrasts[0].weights, "welch_james"
        if target.row.test == ANOVA and anova.pools:
            how = "afex"
        elif target.row.test != ANOVA:
            how = "pooled_contrast" if anova.pools_for(weights[0]) else "unpooled_contrast"
        place = effects.index(target.row.effect) + 1
        tests.append({"target": target, "analysis": target.row.test, "how": how, "weights": weights, "place": place})
    filled = None if source.filled is None else columns.lineup(lineup(columns.study))
    return {"measure": parts, "lineup": filled, "design": about, "tests": tests}


def _model_facts(effects: ModelEffects, targets: list[Target], columns: HandColumns) -> Facts:
    model, study = effects.model, columns.study
    formula, places, tests = model.formula, [column.name for column in model.columns], list[Facts]()
    for target in targets:
        if target.row.test == COEFFICIENT:
            at = places.index(target.row.effect)
            tests.append({"target": target, "place": at + 1, "kinds": model.tests_of(at)})
        else:
            weights = effects.weights(target.row.effect)
            tests.append({"target": target, "weights": weights, "kinds": list(effects.deciding_fits(weights, True))})
    kinds = list(dict.fromkeys(kind for test in tests for kind in test["kinds"]))

    outcome = formula.outcome.column
    if model.measure.fraction:
        parts = columns.measure(outcome, model.measure)
    else:
        parts = columns.parts(outcome, *model_columns.outcome_parts(study, formula.outcome))
    names = {}
    for variable in model.values:
        if variable in model.nests:
            label = f"The place of this level of {variable.column} among those of its cell"
            names[variable] = columns.add(f"{variable.column}_place", model.everywhere(variable), label)
        else:
            names[variable] = columns.add(variable.column, model.rows.predictor(variable))
    groupings = {
        v: columns.add(v.column, study.variables.labels(v.column)) for part in formula.random for v in part.grouping
    }
    fixed, whole = r_terms(formula, names, groupings)
    design = {
        "family": model.family,
        "factors": {names[v]: list(model.values[v].cat.categories) for v in names if model.is_factor(v)},
        "numbers": list(dict.fromkeys(names[v] for v in names if not model.is_factor(v))),
        "groupings": list(dict.fromkeys(groupings.values())),
        "of_the_person": [names[v] for v in names if is_of_the_person(study, model.everywhere(v))],
        "scaled": formula.outcome.function == "scale",
    }
    return {
        "measure": parts,
        "lineup": columns.lineup(model.lineup) if model.completed else None,
        "design": design,
        "flag": "included" if formula.names("phase", study.variables) else "compared",
        "transform": "x" if design["scaled"] else r_variable(formula.outcome, "x"),
        "fixed": fixed,
        "whole": whole,
        "kinds": kinds,
        "packages": ["clubSandwich", "lmerTest"] if BY_MODEL in kinds else ["clubSandwich"],
        "tests": tests,
    }
