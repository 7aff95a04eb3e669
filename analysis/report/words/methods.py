"""The Methods of a paper, written from the settings that were used."""

import pandas as pd

from analysis.comparing.methods.models.model import ModelData
from analysis.comparing.study.matching import Alignment
from analysis.games.findings import Findings
from analysis.report.words import hypotheses, robustness, steps
from analysis.report.words.design import about_the_conditions, about_the_phases
from analysis.report.words.numbers import amount
from analysis.report.words.phrases import listed, lower_first
from analysis.report.words.what_was_compared import compared_scope, scope
from analysis.report.words.wording import attrition_sentence, exploratory_count
from analysis.schema import LogKind
from analysis.stats.registry import PRIMARY_TEST, get_test
from analysis.stats.two_groups.resampling import EXACT_UP_TO, RESAMPLES
from analysis.versions import PACKAGE, versions
from sim.support.errors import counted

_ONE_GROUP = (
    "Slopes over practice and distances from a perfect hidden-card player were tested against 0, with the largest p "
    "of a t test, a sign-flip test and, except for regret itself, a t test with the hand as the unit."
)


def methods(result: Findings, explored: bool = True) -> str:
    """A short paragraph for each heading. `explored` says whether the paper has the exploratory comparisons."""
    paragraphs = {
        "Design": _design(result),
        "Participants": _participants(result),
        "Measures": _measures(result, explored),
        "Analysis": _analysis(result, explored),
    }
    return "\n\n".join(f"{heading}. {' '.join(sentences)}" for heading, sentences in paragraphs.items() if sentences)


def _analysis(result: Findings, explored: bool) -> list[str]:
    used = versions()
    judging = steps.taken(steps.of_the_judging(result))
    own = [_comparison(result), *_of_an_analysis(result)]
    if result.hypotheses:
        sentences = [*_hypotheses(result), *judging, "All other analyses were exploratory.", *own]
    else:
        sentences = own + judging
    about_missing = [text for one in result.analyses for text in steps.taken(steps.of_what_is_missing(one))]
    sentences += dict.fromkeys(about_missing)
    count = exploratory_count(result)
    if explored and count > 1:
        sentences.append(f"All {count} exploratory comparisons were adjusted together by Holm’s method.")
    sentences.append(
        f"We used {PACKAGE} {used[PACKAGE]} with SciPy {used['scipy']} and statsmodels {used['statsmodels']}, and "
        f"the random seed {result.study.plan.seed}."
    )
    return sentences


def _hypotheses(result: Findings) -> list[str]:
    """Each one's statement, and then the tests, once for all that had the same."""
    sentences = []
    names_by_tests: dict[str, list[str]] = {}
    for one in result.hypotheses:
        sentences.append(f"The hypothesis {one.name} was that {hypotheses.statement(one)}.")
        tests = " ".join(_of_an_analysis(one.analysis))
        if "unit of analysis" not in tests:
            tests = f"The unit of analysis was the {one.study.unit_in_words}. {tests}"
        names_by_tests.setdefault(tests, []).append(one.name)
    return sentences + [f"For {listed(names)}: {tests}" for tests, names in names_by_tests.items()]


def _of_an_analysis(result: Findings) -> list[str]:
    sentences = []
    if result.anovas:
        sentences += _anova(result)
    sentences += [
        _model(model, not result.hypotheses and not result.study.hypotheses_in_all) for model in result.models
    ]
    if result.pair_claims:
        sentences += _tests(result)
    if result.describes_one_group and result.verdicts["p"].count():
        sentences.append(_ONE_GROUP)
    if "robustness" in result.parts:
        sentences.append(robustness.about_the_values(result.parts["robustness"]))
    sentences += steps.taken(steps.of_parts(result))
    return sentences


def _rule_in_words(value: object) -> str:
    if isinstance(value, list):
        return f"{' or '.join(map(_rule_in_words, value))} by hand"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _design(result: Findings) -> list[str]:
    study = result.study
    sentences = ["All data are synthetic, produced by simulated players."] if study.synthetic else []
    who = "Two people played each hand of {}, as Color and Number" if study.game.in_pairs else "Participants played {}"
    kind = "conditions" if study.within_people else "groups"
    groups = f", in the {kind} {listed(study.groups)}" if len(study.groups) > 1 else ""
    sentences.append(f"{who.format(study.game.title)}{groups}.")
    sentences += [*about_the_phases(study), *about_the_conditions(study)]
    if study.hands["deal"].isna().all():
        by_place = any(match.alignment is Alignment.PLACE_IN_PHASE for match in result.pairs.matches.values())
        what = "each place within a phase" if by_place else "each hand number"
        sentences.append(f"The log had no deals, so {what} was taken to be the same deal for everyone.")
    return sentences


def _participants(result: Findings) -> list[str]:
    sentences = [_sizes(result), attrition_sentence(result), _exclusions(result)]
    skipped = len(result.study.reading.audit.skipped_hands)
    if skipped:
        sentences.append(f"We left out {skipped:,} hands whose records contradicted the rules or themselves.")
    return sentences


def _how_it_was_scored(result: Findings) -> str:
    game, rules = result.study.game, result.study.reading.rules
    if result.study.reading.kind is not LogKind.FULL:
        return "Counts were taken from the log without a replay."
    defaults = game.scorer.default_rules
    named = [name for name in rules if rules[name] != defaults[name] or name not in ("goal", "swap", "open")]
    settings = ", ".join(f"{name} = {_rule_in_words(rules[name])}" for name in named)
    return f"Every hand was replayed under the rules ({settings})."


def _exclusions(result: Findings) -> str:
    steps = []
    for rule, removed in result.study.selection.removed_by_rule():
        unit = "participants" if removed["participants"].any() and f"{result.study.owner}s" in str(rule) else "hands"
        counts = listed(f"{count:,} in {group}" for group, count in removed[unit].items())
        steps.append(f"{rule} ({counts})")
    return f"We excluded {listed(steps)}." if steps else "No exclusion rule was applied."


def _sizes(result: Findings) -> str:
    parts = []
    for row in result.study.unfinished.itertuples():
        unfinished = ""
        if pd.notna(row.unfinished):
            unfinished = f", {'at least ' if row.unknown else ''}{row.unfinished:,} unfinished"
        parts.append(
            f"{counted(row.participants, result.study.owner)} in {row.group} ({counted(row.hands, 'hand')}{unfinished})"
        )
    is_filled_in = any(hearing.claim.fills_in_leavers for hearing in result.planned_hearings)
    return f"{'The compared hands were played by' if is_filled_in else 'The analysis covers'} {listed(parts)}."


def _comparison(result: Findings) -> str:
    unit = f"with the {result.study.unit_in_words} as the unit of analysis"
    if not result.pairs.has_pairs:
        return (
            f"We analysed {scope(result)}{f', {unit}' if result.study.plan.compares_groups or result.anovas else ''}."
        )
    layout, pairing = result.pairs.layout, ""
    if layout.opponents:
        pairing = ", in pairs, because the groups played against each other"
    elif layout.paired:
        pairing = f", in pairs, because each {layout.owner} gave values for more than one"
    compared = listed(result.study.groups)
    if result.study.plan.by:
        compared = f"the levels of {result.study.plan.by}, {compared},"
    return f"We compared {compared} on {compared_scope(result)}, {unit}{pairing}."


def _computed(result: Findings) -> list[str]:
    return [name for name in result.study.plan.measures or () if result.study.units[name].notna().any()]


def _anova(result: Findings) -> list[str]:
    plan, grid = result.study.plan, next(iter(result.anovas.values())).design.grid
    units = result.study.units_in_words
    factors = [
        f"{name} ({', '.join(levels)}; {'within' if name in (plan.within or ()) else 'between'} {units})"
        for name, levels in grid.levels.items()
    ]
    parts = [f"We ran an analysis of variance on {listed(factors)}. Means over cells weigh each cell alike."]
    parts += steps.taken(steps.of_an_anova(result))
    errors = "pooled errors" if plan.method else "each cell’s own spread"
    parts.append(f"Contrasts were t tests with {errors}, and the effect size is generalised η².")
    return parts


def _model(model: ModelData, stands_alone: bool) -> str:
    version = versions()["mixedlm"]
    study, unit = model.study, model.study.unit_in_words
    size = f"{model.size_in_words} of {model.hands[study.unit].nunique():,} {study.units_in_words}"
    kind = {"gaussian": "linear", "poisson": "Poisson (log link)", "binomial": "binomial (logit link)"}[model.family]
    if not model.formula.random:
        how = f"regression, with CR2 errors clustered by {unit} and Satterthwaite’s degrees of freedom"
    elif model.family == "gaussian":
        how = f"mixed model, by REML with Satterthwaite’s degrees of freedom (mixedlm {version})"
    else:
        software = f"mixedlm {version}, with a further search where it stopped short of the best fit"
        how = f"mixed model, by Laplace’s approximation with Wald’s z tests ({software})"
    references = [f"{level} for {name}" for name, level in model.references.items()]
    coding = f" The reference levels were {listed(references)}." if references else ""
    measure = model.named_measure
    outcome = ""
    if measure:
        outcome = f" {measure.label} is {measure.definition}, and the model took its value for each {model.rows.noun}."
    sentences = [f"We fitted {model.formula.text} to {size} as a {kind} {how}.{outcome}{coding}"]
    sentences += steps.taken(steps.of_a_model(model))
    sentences.append("Whole terms had type III tests, by Hotelling’s approximation where errors were clustered.")
    if stands_alone:
        sentences.append("The model’s p-values are not adjusted for each other.")
    return " ".join(sentences)


def _measures(result: Findings, explored: bool) -> list[str]:
    """The exploratory ones are defined in a table."""
    study, sentences = result.study, [_how_it_was_scored(result)]
    measures = [hypotheses.measure_of(one) for one in result.hypotheses if one.stated.method in ("groups", "anova")]
    has_others = False
    if study.plan.compares_measures or result.anovas:
        measures += [study.game.measures[name] for name in _computed(result) if name in result.primary_measures]
        has_others = any(name not in result.primary_measures for name in _computed(result))
    definitions = list(dict.fromkeys(f"{one.label} is {one.definition}." for one in measures))
    if definitions and not result.hypotheses:
        labels = listed(lower_first(one.label) for one in measures)
        sentences.append(f"The primary {'measures were' if len(measures) > 1 else 'measure was'} {labels}.")
    sentences += definitions
    if study.game.in_pairs:
        sentences.append("Each measure is the pair’s.")
    if explored and (has_others or any(question.measures for question in result.questions.values())):
        sentences.append("The table of measures defines the exploratory ones.")
    return sentences


def _tests(result: Findings) -> list[str]:
    plan, paired, level = result.study.plan, result.pairs.layout.paired, result.study.level
    parts = steps.taken(steps.of_groups(result))
    if result.study.hypotheses_in_all:  # it has no checks, and the exploratory analysis has the details of the test
        return parts
    if PRIMARY_TEST in plan.tests_to_run:
        kind = "sign-flip" if paired else "permutation"
        which = f"The {kind} test of the observed values" if result.pairs.with_added_tests else f"The {kind} test"
        more = " (more where p came near the level)" if level.rounds(RESAMPLES) > 1 else ""
        parts.append(
            f"{which} was two-sided, "
            f"with {RESAMPLES:,} random relabellings{more}, or all if there were at most {EXACT_UP_TO:,}. It came with "
            f"a {level.confidence} percentile bootstrap interval, widened for small samples, and Hedges’ g."
        )
        if len(result.study.groups) > 2 and not paired:
            parts.append("All groups were also compared at once by a permutation test of Welch’s F.")
    bounds = [
        f"±{amount(result.study.bounds[name], result.study.game.measures[name], ' percentage points')} for "
        f"{lower_first(result.study.game.measures[name].label)}"
        for name in _computed(result)
        if name in result.study.bounds
    ]
    facts = {"unit": result.study.unit_in_words, "bounds": f"bounds: {'; '.join(bounds)}"}
    gave_numbers = set(result.tests.dropna(subset=["estimate", "statistic", "p"], how="all")["test"]) - {PRIMARY_TEST}
    checks = [get_test(test).said(paired).methods.format(**facts) for test in plan.tests_to_run if test in gave_numbers]
    if checks:
        parts.append(f"As checks, we used {listed(checks)}.")
    return parts
