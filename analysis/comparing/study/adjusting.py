"""The covariates and the baseline that the user named, with one value of each for each unit."""

from collections.abc import Sequence

import pandas as pd

from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Caveat
from analysis.comparing.study.completing import finished
from analysis.comparing.study.formula import column_of
from analysis.comparing.study.matching import Alignment
from analysis.comparing.study.study import Study
from analysis.comparing.study.variables import Variables, are_numbered_labels, question_of_labels
from analysis.messages import Message
from sim.support.caller import option
from sim.support.errors import InputError, match_label
from sim.support.text_type import TEXT


def covariates_of(study: Study, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Each unit's covariates, by default the plan's. A column has numbers if all its values are, and else labels."""
    names = study.plan.covariates if names is None else names

    def read() -> pd.DataFrame:
        unit, columns = study.game.unit, {}
        for covariate in names:
            name = column_of(covariate)[0]
            columns[name] = study.variables.by_unit(name, _by_hand(covariate, study.variables), unit)
        return pd.DataFrame(columns, study.hands[unit].unique())

    return study.remember(("covariates", *names), read)


def _by_hand(covariate: str, variables: Variables) -> pd.Series:
    """A covariate's numbers or labels. Where numbers may stand for labels, the user must say which they are."""
    name, kind = column_of(covariate)
    values = None if kind == "factor" else variables.numbers(name)
    if values is None:
        if kind == "numeric":
            raise InputError(f"The covariate {covariate} holds labels. Write plain numbers in it, or use {name} alone.")
        return variables.labels(name).astype(TEXT)
    if kind is None and are_numbered_labels(name, values):
        raise InputError(str(question_of_labels(name, values)))
    return values


def terms_of(
    study: Study, measure: Measure, table: pd.DataFrame | None = None, covariates: Sequence[str] | None = None
) -> pd.DataFrame:
    """The covariates, and the same measure in the baseline phase if it has a value there.

    `table` has all hands of the study, where the measure needs more than their usual columns.
    """
    terms = covariates_of(study, covariates)
    if not study.plan.baseline or measure.trend:  # a slope runs through all phases
        return terms
    table = study.hands if table is None else table
    rows = study.remember("baseline", lambda: _baseline_hands(study)).index
    if measure.fraction:
        measure = measure.with_parts(*(part[rows] for part in finished(study, measure, table)))
    earlier = Units(table.loc[rows], [study.game.unit])
    values = pd.Series(earlier.values(measure), earlier.labels[study.game.unit])
    return terms.assign(**{f"the {study.plan.baseline} phase": values}) if values.notna().any() else terms


def _baseline_hands(study: Study) -> pd.DataFrame:
    """The hands of the baseline phase. It can serve only if all groups were treated alike in it."""
    phase = match_label("phase", str(study.plan.baseline), study.hands["phase"].dropna().unique().tolist())
    if (study.compared["phase"] == phase).any():
        raise InputError(
            f"The baseline {phase!r} is among the compared hands. Compare another phase with {option('--phase')}."
        )
    hands = study.hands[study.selection.included & (study.hands["phase"] == phase)]
    absent = set(study.groups) - set(hands["group"])
    if absent:
        raise InputError(f"Group {min(absent)} has no hand in the baseline {phase!r}. Leave the baseline out.")
    for (first, second), match in study.match(hands).items():
        if match.other_rules or match.other_deals or match.alignment is Alignment.DEAL:
            what = "under different rules" if match.other_rules else "different deals, or the same in another order"
            raise InputError(
                f"In the baseline {phase!r}, groups {first} and {second} played {what}. So it shows their treatment "
                "as well as their ability, and adjusting for it could remove the effect or make one. Leave the "
                "baseline out, or name a phase in which all were treated alike."
            )
    return hands


def about_adjusting(study: Study) -> list[Message]:
    found = [Caveat.BASELINE(phase=study.plan.baseline)] if study.plan.baseline else []
    if study.plan.covariates:
        terms = covariates_of(study).loc[study.compared[study.game.unit].unique()]
        lacking = terms.index[terms.isna().any(axis=1)].tolist()
        if lacking:
            found.append(Caveat.NO_COVARIATE(terms=list(terms), count=len(lacking), people=lacking, owner=study.owner))
    return found
