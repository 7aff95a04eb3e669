"""A plan's hypotheses and its looks in words. Nothing is decided here."""

from typing import Any

import pandas as pd

from analysis.comparing.labels import ANOVA, CONTRAST, DIFFERS, EQUIVALENT, NOT_COMPARABLE, PRIMARY, STOP, UNDECIDED
from analysis.comparing.measures import Measure
from analysis.comparing.study.sizes_of_effects import Size
from analysis.games.findings import Findings, TestedHypothesis
from analysis.report.words import effects
from analysis.report.words.numbers import POINTS, amount, confidence_of, estimate_numbers, p_of, p_value
from analysis.report.words.phrases import Answer, listed, lower_first
from analysis.report.words.text_table import Table, with_interval
from analysis.report.words.two_groups import caveats_of, evidence_of
from analysis.report.words.what_was_compared import scope
from analysis.stats.basics.level import Level

_OF_WHOLE_PLAY = {
    "sequences": "play different sequences of moves",
    "strategies": "differ in their shares of strategies",
}


def measure_of(one: TestedHypothesis) -> Measure:
    """The measure whose unit the hypothesis's estimate has."""
    if one.stated.method in ("groups", "anova", "robustness"):
        return one.study.game.measures[one.study.game.primary[0]]
    return effects.PLAIN


def bound_of(one: TestedHypothesis, as_registered: bool = False) -> str:
    """A bound in SDs has a size in the measure's unit only once there are data."""
    given = one.stated.bound or next(iter(one.study.plan.bounds.values()))
    in_unit = f"±{amount(one.claim.bound, measure_of(one), POINTS)}" if one.claim.bound else ""
    if not Size.of(given).in_sds:
        return in_unit or f"±{given:g}"
    return f"±{given}" if as_registered or not in_unit else f"±{given}, that is {in_unit}"


def statement(one: TestedHypothesis, as_registered: bool = False) -> str:
    """What is predicted, as a clause that can follow "that"."""
    method, study = one.stated.method, one.study
    if method in _OF_WHOLE_PLAY:
        predicted = f"{listed(study.groups)} {_OF_WHOLE_PLAY[method]}"
    elif method in ("groups", "robustness"):
        predicted = _about_two_groups(one, as_registered)
    else:
        predicted = _about_an_effect(one, as_registered)
    over = ", over all specifications together" if method == "robustness" else ""
    return f"{predicted}, on {scope(one.analysis)}{over}" if study.hands["phase"].notna().any() else predicted + over


def _about_two_groups(one: TestedHypothesis, as_registered: bool) -> str:
    prediction, topic = one.claim.prediction, lower_first(measure_of(one).label)
    first, second = one.study.groups[:: prediction.sign or 1]
    if prediction.sign:
        return f"{first} is higher than {second} in {topic}"
    if prediction.is_equivalence:
        return f"{first} and {second} are equivalent in {topic}, to within {bound_of(one, as_registered)}"
    return f"{first} and {second} differ in {topic}"


def _about_an_effect(one: TestedHypothesis, as_registered: bool) -> str:
    claim, prediction = one.claim, one.claim.prediction
    if claim.evidence.test == ANOVA:
        kind = "an interaction" if ":" in (claim.effect or "") else "a main effect of"
        return f"there is {kind} {claim.effect} in {lower_first(measure_of(one).label)}"
    if claim.evidence.test == CONTRAST:
        subject = f"the contrast {claim.effect} in {lower_first(measure_of(one).label)}"
    else:
        subject = f"the term {claim.effect} in the model {one.analysis.models[0].formula.text}"
    if prediction.is_equivalence:
        return f"{subject} lies within {bound_of(one, as_registered)}"
    return f"{subject} is {({1: 'above 0', -1: 'below 0', 0: 'not 0'})[prediction.sign]}"


def _with_rows(result: Findings) -> list[tuple[TestedHypothesis, Any]]:
    return list(zip(result.hypotheses, result.hypothesis_verdicts.itertuples()))


def _outcome(row: Any, result: Findings) -> str:
    if row.supported:
        return "supported"
    if row.verdict == NOT_COMPARABLE or pd.isna(row.p):
        return "not testable"
    is_interim = result.study.look is not None and not result.study.look.is_last
    return "not supported so far" if is_interim and row.verdict == UNDECIDED else "not supported"


def _numbers(one: TestedHypothesis, row: Any) -> list[str]:
    measure = measure_of(one)
    if one.stated.method == "groups":
        return [evidence_of(row, measure), *caveats_of(row, measure)]
    if one.stated.method in ("anova", "model"):
        figures = f"The test gave {effects.figures_of(row, measure)}."
    else:
        figures = f"By a permutation test, {p_of(row)}."
    return [figures, *caveats_of(row, measure)]


def _meaning(one: TestedHypothesis, row: Any) -> str:
    """What the numbers do and do not show, where the outcome alone could mislead."""
    prediction = one.claim.prediction
    if row.supported:
        if prediction.sign and row.ci_low < 0 < row.ci_high:
            return "The interval is two-sided and the test is one-sided, so the interval can include 0."
        is_clear = prediction.is_equivalence and row.p_difference < row.level
        return "The effect is not 0, but it is smaller than the bound." if is_clear else ""
    if row.verdict == EQUIVALENT:
        return f"The data speak against it, because the effect lies within {bound_of(one)}."
    if row.verdict == DIFFERS:
        return "The effect is not 0, and it may be larger than the bound."
    if one.claim.points_the_other_way:
        return "The estimate points the other way, which a one-sided test cannot establish."
    if prediction.is_equivalence:
        return "That does not show that the effect is larger than the bound."
    return "That does not show that there is no effect."


def answers(result: Findings) -> list[Answer]:
    """One for each hypothesis, in the user's order."""
    found = []
    for one, row in _with_rows(result):
        verdict = f"The hypothesis {one.name} is {_outcome(row, result)}."
        sentences = [f"It predicts that {statement(one)}."]
        if row.verdict == NOT_COMPARABLE or pd.isna(row.p):
            sentences.append(f"There is no verdict, because {row.reason}.")
        else:
            sentences += [*_numbers(one, row), _meaning(one, row)]
        if pd.notna(row.caution):
            sentences.append(f"Note that {row.caution}.")
        found.append(Answer(verdict, " ".join(filter(None, sentences))))
    return found


def table(result: Findings) -> Table:
    rows = []
    for one, row in _with_rows(result):
        measure = measure_of(one)
        if one.stated.method == "groups":
            numbers = estimate_numbers(row, measure)
        else:
            numbers = [amount(value, measure, "") for value in (row.estimate, row.ci_low, row.ci_high)]
        p = row.p_equivalence if one.claim.prediction.is_equivalence else row.p_difference
        rows.append([one.name, _estimated(one), row.predicted, with_interval(*numbers), p_value(p, row.level)])
        rows[-1].append(_outcome(row, result))
    level = result.study.level
    columns = ["Hypothesis", "Effect", "Predicted", f"Estimate [{level.confidence} CI]", "p", "Outcome"]
    note = f"Each p is that of what was predicted, and is judged at {level}."
    if len(rows) > 1:
        note += " Holm’s method adjusts it over all hypotheses. The intervals are not adjusted."
    if any(one.claim.prediction.sign for one in result.hypotheses):
        note += " Where a direction was predicted, p is one-sided. The intervals are two-sided."
    return Table("The hypotheses.", pd.DataFrame(rows, columns=columns), note)


def _estimated(one: TestedHypothesis) -> str:
    measure, claim = measure_of(one), one.claim
    if one.stated.method in _OF_WHOLE_PLAY:
        return one.stated.method.capitalize()
    if one.stated.method == "model":
        return f"{claim.measure}: {claim.effect}"
    what = claim.effect if one.stated.method == "anova" else " − ".join(one.study.groups)
    return f"{measure.label}{' (points)' if measure.kind == 'share' else ''}: {what}"


def about_the_look(result: Findings, for_a_paper: bool = False) -> list[Answer]:
    """Whether to stop or to go on. There is nothing to say without planned looks."""
    look, plan = result.study.look, result.study.plan
    if look is None or look.count == 1:
        return []
    level = Level(look.level)
    judged = (
        f"Each p must be under {level} here, and the intervals are {confidence_of(look.level)} intervals, so that all "
        f"looks together keep to α = {Level(plan.alpha)}."
    )
    which = f"look {look.number} of {look.count}, planned for {look.planned:,} people in each group"
    if for_a_paper:
        return [Answer(f"These are the results of {which}.", judged)]
    if look.is_last:
        return [Answer(f"Stop: this is the last analysis, {which}.", judged)]
    if result.decision == STOP:
        caution = "A study that stops early tends to overestimate its effect."
        return [Answer(f"Stop: all that was asked is decided at {which}.", f"{judged} {caution}")]
    primary = result.verdicts[result.verdicts["question"] == PRIMARY]
    undecided = primary[primary["verdict"] == UNDECIDED]
    names = undecided["hypothesis"].fillna(undecided["effect"]).fillna(undecided["measure"]).unique()
    still_open = f"Still undecided: {listed(names)}." if len(names) else "Nothing can be tested yet."
    following = (plan.looks or [])[look.number]
    return [Answer(f"Go on to {following:,} people in each group: this is {which}.", f"{still_open} {judged}")]
