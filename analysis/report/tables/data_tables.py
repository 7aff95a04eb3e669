"""A result's unrounded tables, by the name of each one's file."""

import pandas as pd

from analysis.comparing.labels import CONTRAST, SIMPLE_EFFECT
from analysis.comparing.people.reliability import reliability_of
from analysis.games.findings import Findings
from analysis.report.tables.model_effects import shown_effects

Tables = dict[str, pd.DataFrame]


def data_tables(result: Findings) -> Tables:
    study = result.study
    tables = {
        "verdicts": result.verdicts,
        "tests": result.tests,
        "participants": study.participants,
        "hands": study.hands,
        "attrition": study.attrition,
    }
    if study.unit != "participant" or result.units is not study.units:
        tables["units"] = result.units
    if len(study.balance):
        tables["balance"] = study.balance

    if len(reliability := reliability_of(study)):
        tables["reliability"] = reliability

    of_anovas = {name: _of_an_anova(result, name) for name in result.anovas}
    tables |= _stacked(of_anovas, "measure")
    of_models = {}
    for effects in result.model_effects:
        model = effects.model
        fitted = {"coefficients": model.coefficients, "random_effects": model.random_effects}
        fitted["goodness_of_fit"] = model.goodness_of_fit
        of_models[model.title] = fitted | shown_effects(result, effects)
    tables |= _stacked(of_models, "model")

    if study.selection.exclusions:
        tables["flow"] = study.flow
    asked = [question.tests.assign(question=key) for key, question in result.questions.items() if question.measures]
    if asked:
        tables["questions"] = pd.concat(asked, ignore_index=True)
    for part in result.parts.values():
        tables |= part.tables
    return tables


def _of_an_anova(result: Findings, measure: str) -> Tables:
    anova = result.anovas[measure]
    return {
        "anova": anova.table,
        "anova_classic": anova.classic,
        "cells": anova.cells,
        "contrasts": result.contrast_table(measure, CONTRAST),
        "simple_effects": result.contrast_table(measure, SIMPLE_EFFECT),
    }


def _stacked(by_label: dict[str, Tables], column: str) -> Tables:
    """Put the tables of each name below each other, with their label in a first `column`. Empty ones are left out."""
    by_name: dict[str, Tables] = {}
    for label, tables in by_label.items():
        for name, table in tables.items():
            if len(table):
                by_name.setdefault(name, {})[label] = table
    return {name: below_each_other(tables, column) for name, tables in by_name.items()}


def below_each_other(tables: Tables, column: str) -> pd.DataFrame:
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)
