"""Words for the verdicts that are not about two groups: effects, contrasts, coefficients and a single group."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import (
    ANOVA,
    COEFFICIENT,
    DIFFERS,
    NOT_COMPARABLE,
    OF_PARTNERS,
    PERFECT_PLAY,
    PRACTICE,
    PRIMARY,
    SIMPLE_EFFECT,
    TERM,
)
from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.curves import group_means
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.methods.models.model import BY_MODEL, ModelData
from analysis.games.findings import Findings
from analysis.report.words.numbers import (
    POINTS,
    amount,
    confidence_of,
    degrees,
    number,
    p_of,
    p_value,
    without_leading_zero,
)
from analysis.report.words.phrases import Answer, about_the_retest, about_the_tipping_point, listed, lower_first
from analysis.stats.basics.level import Level
from analysis.stats.basics.rows import Row

PLAIN = Measure("", None, "other")
RATIO_NAMES = {"poisson": "ratio of means", "binomial": "odds ratio"}


def figures_of(row: Any, measure: Measure) -> str:
    """In APA's form."""
    if row.test == ANOVA:
        size = without_leading_zero(number(row.effect_size, 3))
        return (
            f"F({degrees(row.df)}, {degrees(row.df2)}) = {number(row.statistic)}, {p_of(row)}, generalised η² = {size}"
        )
    if row.test == TERM and pd.isna(row.df2):
        return f"χ²({degrees(row.df)}) = {number(row.df * row.statistic)}, {p_of(row)}"
    if row.test == TERM:
        return f"F({degrees(row.df)}, {degrees(row.df2)}) = {number(row.statistic)}, {p_of(row)}"
    name = {COEFFICIENT: "b", PERFECT_PLAY: "M", PRACTICE: "M", OF_PARTNERS: "M"}.get(row.test, "difference")
    parts = [f"{name} = {amount(row.estimate, measure, POINTS)}"]
    if pd.notna(row.statistic):
        parts.append(
            f"{confidence_of(row.level)} CI [{amount(row.ci_low, measure, '')}, {amount(row.ci_high, measure, '')}]"
        )
        parts.append(f"{f't({degrees(row.df)})' if pd.notna(row.df) else 'z'} = {number(row.statistic)}")
    return ", ".join([*parts, p_of(row)])


def _caveats(row: Any, measure: Measure) -> str:
    """What the guards found of a row of verdicts, with a space before each sentence."""
    found = [about_the_retest(row), about_the_tipping_point(row, measure)]
    return "".join(f" {text}" for text in found if text)


def _established_effects(result: Findings, measure: str) -> list[set[str]]:
    """Each as its factors."""
    verdicts = result.anova_verdicts
    chosen = (verdicts["measure"] == measure) & (verdicts["test"] == ANOVA) & (verdicts["verdict"] == DIFFERS)
    return [set(effect.split(":")) for effect in verdicts["effect"][chosen]]


def _interacts_with(result: Findings, measure: str, factors: set[str]) -> list[str]:
    """The factors of the established interactions that go beyond `factors`."""
    wider = _established_effects(result, measure)
    return [
        name for name in result.study.plan.factors if name not in factors and any(factors | {name} <= w for w in wider)
    ]


def _claim(row: Any, measure: Measure) -> str:
    topic, factors = lower_first(measure.label), row.effect.split(":")
    if row.test != ANOVA:
        return f"In {topic}, {_name(row)} is {'above' if row.estimate > 0 else 'below'} 0"
    if len(factors) == 1:
        return f"{measure.label} differs with {row.effect}"
    return f"The factors {listed(factors)} interact in {topic}"


def _name(row: Any) -> str:
    if row.test == ANOVA:
        return f"the interaction {row.effect}" if ":" in row.effect else f"the main effect of {row.effect}"
    if row.test == TERM:
        return f"the effect of {row.effect} as a whole"
    if row.test == COEFFICIENT:
        return f"the term {row.effect}"
    return f"the contrast {row.effect}"


def _established(row: Any, result: Findings) -> Answer:
    measure, evidence = result.study.game.measures[row.measure], []
    if row.test == ANOVA and row.effect in result.study.plan.factors:
        anova = result.anovas[row.measure]
        grid, cells = anova.design.grid, anova.tested
        means = {level: grid.mean_at({row.effect: level}) @ cells.means.ravel() for level in grid.levels[row.effect]}
        evidence.append(f"The means are {listed(f'{amount(mean, measure)} in {at}' for at, mean in means.items())}.")
    figures = figures_of(row, measure)
    evidence.append(f"{figures[0].upper()}{figures[1:]}.{_caveats(row, measure)}")
    if row.test == ANOVA and (others := _interacts_with(result, row.measure, set(row.effect.split(":")))):
        evidence.append(f"This is an average over {listed(others)}, with which it interacts.")
    return Answer(f"{_claim(row, measure)}.", " ".join(evidence))


def _established_term(row: Any, model: ModelData) -> Answer:
    direction = "positive" if row.estimate > 0 else "negative"
    claim = f"In the model of {model.outcome}, the term {row.effect} is {direction}{_held(row, model)}."
    return Answer(
        claim,
        f"{figures_of(row, PLAIN)}{_as_ratio(row, model)}{_decided_by(row, model)}.{_caveats(row, _unit_of(model))}",
    )


def _unit_of(model: ModelData) -> Measure:
    """That of its filled-in values."""
    return model.measure if model.formula.outcome.function is None else PLAIN


def _where(levels: Mapping[str, str]) -> str:
    return f" where {listed(f'{name} is {level}' for name, level in levels.items())}" if levels else ""


def _held(row: Any, model: ModelData) -> str:
    return _where(model.held(next(column for column in model.columns if column.name == row.effect)))


def _decided_by(row: Any, model: ModelData) -> str:
    is_plain = pd.isna(row.decided_by) or row.decided_by == BY_MODEL
    filled = ", and with what is missing filled in" if model.completed and model.completed.is_filled.any() else ""
    return "" if is_plain else f" ({model.test_in_words(row.decided_by)}{filled})"


def _as_ratio(row: Any, model: ModelData) -> str:
    return f", {RATIO_NAMES[model.family]} = {number(np.exp(row.estimate))}" if model.family in RATIO_NAMES else ""


def _others(verdicts: pd.DataFrame, topic: str, name: Callable[[Any], str] = _name) -> Iterator[Answer]:
    """All that is not established, in as few sentences as there are reasons."""
    untested = verdicts[verdicts["p"].isna()]
    undecided = verdicts[verdicts["p"].notna() & (verdicts["verdict"] != DIFFERS)]
    if len(undecided):
        names = listed(map(name, undecided.itertuples()), "or")
        values = [p_of(undecided.iloc[0]), *(p_value(row.p, row.level) for row in undecided.iloc[1:].itertuples())]
        evidence = f"That does not show that there is none ({', '.join(values)})."
        yield Answer(f"In {topic}, the data do not establish {names}.", evidence)
    for reason, rows in untested.groupby("reason", sort=False):
        yield Answer(
            f"In {topic}, there is no verdict on {listed(map(name, rows.itertuples()), 'or')}.",
            f"{reason[0].upper()}{reason[1:]}.",
        )


def _cautions(verdicts: pd.DataFrame) -> Iterator[Answer]:
    tested = verdicts.dropna(subset="p")
    for caution, rows in tested.groupby("caution", sort=False):
        lead = "Note" if len(rows) == len(tested) else f"For {listed(rows['effect'].unique())}, note"
        yield Answer("", f"{lead} that {caution}.")


def answers(result: Findings) -> list[Answer]:
    if result.describes_one_group:
        return _about_one_group(result)
    found = []
    planned = result.anova_verdicts[result.anova_verdicts["question"] == PRIMARY]
    if planned.empty:
        planned = result.anova_verdicts[result.anova_verdicts["test"] == ANOVA]
    for name, verdicts in planned.groupby("measure", sort=False):
        found += [_established(row, result) for row in verdicts[verdicts["verdict"] == DIFFERS].itertuples()]
        found += _others(verdicts, lower_first(result.study.game.measures[name].label))
    found += _cautions(planned)
    for model in result.models:
        found += _about_whole_terms(result.model_verdicts(model, TERM), model)
        found += _about_a_model(result.model_verdicts(model), model)
    return found


def _about_whole_terms(verdicts: pd.DataFrame, model: ModelData) -> list[Answer]:
    topic = f"the model of {model.outcome}"
    found = [
        Answer(f"In {topic}, {row.effect} matters as a whole.", f"{figures_of(row, PLAIN)}{_decided_by(row, model)}.")
        for row in verdicts[verdicts["verdict"] == DIFFERS].itertuples()
    ]
    return [*found, *_others(verdicts, topic)]


def _about_a_model(verdicts: pd.DataFrame, model: ModelData) -> list[Answer]:
    found = [_established_term(row, model) for row in verdicts[verdicts["verdict"] == DIFFERS].itertuples()]
    return [*found, *_others(verdicts, f"the model of {model.outcome}", lambda row: _name(row) + _held(row, model))]


def _simple_effect(row: Any, result: Findings) -> Row:
    return next(found for found in result.anovas[row.measure].rows[SIMPLE_EFFECT] if found["contrast"] == row.effect)


def _follows_an_interaction(row: Any, result: Findings) -> bool:
    """A simple effect is worth words only where the effect that it takes apart is established."""
    factors = _simple_effect(row, result)["factors"]
    is_said = len(factors) == 1 and len(result.anovas[row.measure].design.grid.levels[factors[0]]) == 2
    return not is_said and set(factors) in _established_effects(result, row.measure)


def _worth_words(result: Findings) -> pd.DataFrame:
    verdicts = result.other_verdicts
    verdicts = verdicts[verdicts["effect"].notna() & verdicts["measure"].isin(result.anovas)]
    verdicts = verdicts[~verdicts["test"].isin([COEFFICIENT, TERM, PERFECT_PLAY, PRACTICE])]
    kept = [row.test != SIMPLE_EFFECT or _follows_an_interaction(row, result) for row in verdicts.itertuples()]
    return verdicts.loc[kept].query("same_as.isna()")


def findings(result: Findings) -> pd.DataFrame:
    """The exploratory effects that differ, the clearest first."""
    if not result.anovas:
        return result.verdicts[:0]
    verdicts = _worth_words(result)
    return verdicts[(verdicts["question"] != PRIMARY) & (verdicts["verdict"] == DIFFERS)].sort_values(
        "p", kind="stable"
    )


def finding(row: Any, result: Findings) -> str:
    measure = result.study.game.measures[row.measure]
    size = "" if row.test == ANOVA else f"{amount(row.estimate, measure, POINTS)}; "
    return f"{_claim(row, measure)} ({size}{p_of(row)})."


def _described(values: pd.DataFrame, name: str, measure: Measure, level: Level) -> str:
    mean, low, high = group_means(values, name, measure, level)[["mean", "low", "high"]].iloc[0]
    ends = f"{amount(low, measure, '')} to {amount(high, measure, '')}"
    interval = f" ({level.confidence} interval {ends})" if pd.notna(low) else ""
    return f"{measure.label} averaged {amount(mean, measure)}{interval}."


def _about_one_group(result: Findings) -> list[Answer]:
    names = [name for name in result.study.game.primary if result.study.units[name].notna().any()]
    found = [
        Answer(_described(result.study.units, name, result.study.game.measures[name], result.study.level), "")
        for name in names
    ]
    for question in result.questions.values():
        found += [_against_zero(row, question.measures[row.measure]) for row in question.verdicts.itertuples()]
    return found


def _against_zero(row: Any, measure: Measure) -> Answer:
    if pd.isna(row.p):
        return Answer(f"{measure.label} cannot be tested: {row.reason}.", "")
    if row.test == OF_PARTNERS:
        lead = (
            f"{row.effect[0].upper()}{row.effect[1:]}."
            if row.verdict == DIFFERS
            else f"The data do not establish that {row.effect}."
        )
        return Answer(lead, f"{measure.label}: {figures_of(row, measure)}.")
    evidence = f"{figures_of(row, measure)}." + (f" Note that {row.caution}." if pd.notna(row.caution) else "")
    if row.test == PERFECT_PLAY:
        claim = f"play is {'worse' if row.estimate > 0 else 'better'} than that of a perfect player"
        doubt = "play differs from that of a perfect player"
    else:
        claim, doubt = (
            f"play gets {'worse' if row.estimate > 0 else 'better'} with practice",
            "play changes with practice",
        )
    if row.verdict == DIFFERS:
        return Answer(f"{measure.label}: {claim}.", evidence)
    if row.ci_low > 0 or row.ci_high < 0:
        evidence += " The interval leaves out 0, but p also allows for the luck of the deals and for other comparisons."
    return Answer(f"{measure.label}: the data do not establish that {doubt}.", evidence)


def of_partners(question: QuestionData, only_clear: bool = False) -> list[str]:
    rows = question.verdicts[question.verdicts["test"] == OF_PARTNERS]
    rows = rows[rows["verdict"] == DIFFERS] if only_clear else rows
    return [str(_against_zero(row, question.measures[row.measure])) for row in rows.itertuples()]


def of_one_group(question: QuestionData) -> list[str]:
    if len(question.verdicts):
        return [str(_against_zero(row, question.measures[row.measure])) for row in question.verdicts.itertuples()]
    sentences = []
    for name, measure in question.measures.items():
        if question.values[name].notna().any():
            sentence = f"{measure.label} averaged {amount(question.values[name].mean(), measure)}."
            perfect = [amount(value, measure) for value in question.reference.get(name, {}).values()]
            sentences.append(f"{sentence} A perfect player would average {perfect[0]}." if any(perfect) else sentence)
    return sentences


def _apa(row: Any, measure: Measure, subject: str, more: str = "", unit: Measure | None = None) -> str:
    if row.verdict == NOT_COMPARABLE or pd.isna(row.p):
        return f"No test is reported for {lower_first(subject)}: {row.reason}."
    outcome = "statistically significant" if row.verdict == DIFFERS else "not statistically significant"
    caution = f" Note that {row.caution}." if pd.notna(row.caution) else ""
    return f"{subject} was {outcome}, {figures_of(row, measure)}{more}.{_caveats(row, unit or measure)}{caution}"


def apa_sentences(result: Findings, only_planned: bool = False) -> Iterator[tuple[str, str]]:
    effects = _worth_words(result)
    if only_planned and (effects["question"] == PRIMARY).any():
        effects = effects[effects["question"] == PRIMARY]
    for row in effects.itertuples():
        measure, name = result.study.game.measures[row.measure], _name(row)
        if row.test == SIMPLE_EFFECT and (where := _simple_effect(row, result)["where"]):
            name = f"{name}, that is{_where(where)},"
        allowing = ", allowing for the hand," if result.anovas[row.measure].on_same_hands else ""
        yield row.measure, _apa(row, measure, f"T{name[1:]} in {lower_first(measure.label)}{allowing}")
    for model in result.models:
        for row in result.model_verdicts(model, TERM).itertuples():
            subject = f"T{_name(row)[1:]} in the model of {model.outcome}"
            yield row.measure, _apa(row, PLAIN, subject, _decided_by(row, model), _unit_of(model))
        for row in result.model_verdicts(model).itertuples():
            subject = f"The term {row.effect}{_held(row, model)} in the model of {model.outcome}"
            yield (
                row.measure,
                _apa(row, PLAIN, subject, _as_ratio(row, model) + _decided_by(row, model), _unit_of(model)),
            )
    yield from apa_of_questions(result, of_partners=False)


def apa_of_questions(result: Findings, of_partners: bool) -> Iterator[tuple[str, str]]:
    for question in result.questions.values():
        rows = question.verdicts.dropna(subset="effect")
        for row in rows[(rows["test"] == OF_PARTNERS) == of_partners].itertuples():
            measure = question.measures[row.measure]
            yield row.measure, _apa(row, measure, f"The difference of the {lower_first(measure.label)} from 0")
