"""A whole preregistration under the headings of AsPredicted's form, from a sweep under a plan."""

from analysis.comparing.labels import PRIMARY
from analysis.games.findings import Findings
from analysis.planning.power import PowerData
from analysis.report.words import hypotheses, steps
from analysis.report.words.phrases import listed, lower_first
from analysis.report.words.sample_size import recommended, sample_size_paragraph
from analysis.report.words.what_was_compared import scope
from analysis.versions import PACKAGE, versions

_YOURS = "[Fill this in yourself: {}]"


def preregistration(power: PowerData) -> str:
    """The steps of the analysis are those that the Methods would tell. They are found on one example of the study."""
    assert power.example is not None
    example = power.example(recommended(power))
    sections = {
        "Data collection": [_YOURS.format("have any data been collected for this study already?")],
        "Hypothesis": _hypotheses(example),
        "Dependent variable": _measures(example),
        "Conditions": _conditions(example),
        "Analyses": _analyses(example),
        "Outliers and exclusions": _exclusions(example),
        "Sample size": [sample_size_paragraph(power)],
        "Other": [
            "Every other comparison will be exploratory, and Holm’s method will adjust those together. The analysis "
            f"will use {PACKAGE} {versions()[PACKAGE]}, with the random seed {example.study.plan.seed}. The plan, "
            "which we attach, fixes all of its settings."
        ],
    }
    numbered = [f"{at}) {title}\n\n" + "\n\n".join(texts) for at, (title, texts) in enumerate(sections.items(), 1)]
    return "\n\n".join(numbered)


def _confirmatory(example: Findings) -> list[Findings]:
    return [one.analysis for one in example.hypotheses] or [example]


def _hypotheses(example: Findings) -> list[str]:
    if example.hypotheses:
        return [f"{one.name}: We predict that {hypotheses.statement(one, True)}." for one in example.hypotheses]
    questions = []
    for claim in example.planned_claims:
        if claim.question == PRIMARY:
            is_of_groups = claim.effect is None
            subject = (
                f"{' and '.join(claim.groups)} differ" if is_of_groups else f"there is an effect of {claim.effect}"
            )
            measure = example.study.game.measures.get(claim.measure)
            questions.append(f"{subject} in {lower_first(measure.label) if measure else claim.measure}")
    return [f"We ask whether {'; whether '.join(questions)}. We predict no direction."]


def _measures(example: Findings) -> list[str]:
    sentences = []
    for analysis in _confirmatory(example):
        study = analysis.study
        if study.plan.only in ("sequences", "strategies"):
            sentences.append(f"For {study.plan.only}, we will use every move in {scope(analysis)}.")
            continue
        outcomes = [model.formula.outcome.column for model in analysis.models]
        has_measures = study.plan.compares_groups or analysis.anovas
        for name in [*(study.game.primary if has_measures else ()), *outcomes]:
            measure = study.game.measures.get(name)
            what = f"{measure.label} is {measure.definition}" if measure else f"The column {name} is an outcome"
            sentences.append(f"{what}, taken over {scope(analysis)}.")
    return [" ".join(dict.fromkeys(sentences))]


def _conditions(example: Findings) -> list[str]:
    sentences = []
    for analysis in _confirmatory(example):
        study = analysis.study
        for anova in analysis.anovas.values():
            for name, levels in anova.design.grid.levels.items():
                where = "within" if name in (study.plan.within or ()) else "between"
                sentences.append(f"The factor {name} has the levels {listed(levels)}, and varies {where} people.")
        if not analysis.anovas:
            how = "Each person will play under all of" if study.within_people else "Each person will be in one of"
            sentences.append(f"{how} the conditions {listed(study.groups)}.")
    return [" ".join([*dict.fromkeys(sentences), _YOURS.format("what sets the conditions apart?")])]


def _analyses(example: Findings) -> list[str]:
    names = [one.name for one in example.hypotheses] or [""]
    by_text: dict[str, list[str]] = {}
    for name, analysis in zip(names, _confirmatory(example)):
        by_text.setdefault(" ".join(_tests(analysis)), []).append(name)
    paragraphs = [f"For {listed(own)}: {text}" if any(own) else text for text, own in by_text.items()]
    judging = steps.possible(steps.of_the_judging(example))
    if not any(one.claim.prediction.sign for one in example.hypotheses):
        judging.append("Tests of a difference will be two-sided.")
    return [*paragraphs, " ".join(judging)]


def _tests(analysis: Findings) -> list[str]:
    study, plan, sentences = analysis.study, analysis.study.plan, []
    if analysis.pair_claims:
        sentences.append(f"We will compare the groups with the {study.unit_in_words} as the unit of analysis.")
        sentences += steps.possible(steps.of_groups(analysis))
    if analysis.anovas:
        sentences.append(f"We will run an analysis of variance of {' by '.join(plan.factors)}.")
        sentences += steps.possible(steps.of_an_anova(analysis))
    for model in analysis.models:
        sentences.append(f"We will fit the {model.family} model {model.formula.text}.")
        sentences += steps.possible(steps.of_a_model(model))
    return sentences + steps.possible(steps.of_parts(analysis))


def _exclusions(example: Findings) -> list[str]:
    exclude = example.study.plan.exclude
    removed = [f"We will apply these exclusions: {exclude.in_words}."] if exclude.in_words else []
    if exclude.participants or exclude.file:
        removed.append(f"We will exclude the people on a list. {_YOURS.format('who goes on that list?')}")
    missing = [text for one in _confirmatory(example) for text in steps.possible(steps.of_what_is_missing(one))]
    lead = " ".join(removed) or "We will exclude nobody, and no value as an outlier."
    return [lead, " ".join(dict.fromkeys(missing))]
