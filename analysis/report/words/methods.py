"""A methods paragraph, written from the settings that were used."""

import pandas as pd

from analysis.comparing.labels import PRIMARY
from analysis.comparing.methods.models.model import BY_MODEL, ModelData
from analysis.comparing.study.matching import Alignment
from analysis.games.findings import Findings
from analysis.report.words.missing import about_what_is_missing
from analysis.report.words.numbers import amount
from analysis.report.words.parts import of_parts
from analysis.report.words.phrases import listed, lower_first
from analysis.report.words.wording import adjusted_for, attrition_sentence, scope
from analysis.schema import LogKind
from analysis.stats.registry import COMPLETED, PRIMARY_TEST, get_test
from analysis.stats.two_groups.resampling import EXACT_UP_TO, RESAMPLES
from analysis.versions import PACKAGE, versions
from sim.support.errors import counted

_ONE_GROUP = (
    "Slopes over practice and distances from a perfect hidden-card player were tested against 0, with the largest p "
    "of a t test, a sign-flip test and, except for regret itself, a t test with the hand as the unit."
)


def methods(result: Findings) -> str:
    plan, used = result.study.plan, versions()
    sentences = ["All data are synthetic, produced by simulated players."] if result.study.synthetic else []
    sentences += _sample(result)
    if plan.compares_measures or result.anovas:
        sentences += _measures(result)
    if result.anovas:
        sentences += _anova(result)
    sentences += [_model(model, used["mixedlm"]) for model in result.models]
    if result.pair_claims:
        sentences += _tests(result)
    if result.describes_one_group and result.verdicts["p"].count():
        sentences.append(_ONE_GROUP)
    sentences += [words.methods for words in of_parts(result).values()]
    if plan.only in result.parts and (plan.covariates or plan.baseline):
        sentences.append(f"The analysis was adjusted for {adjusted_for(result)}.")
    sentences += about_what_is_missing(result)
    sentences += _exploratory(result)
    sentences.append(
        f"The analysis used {PACKAGE} {used[PACKAGE]} with SciPy {used['scipy']} and statsmodels "
        f"{used['statsmodels']}, and the random seed {plan.seed}."
    )
    return " ".join(sentences)


def _rule_in_words(value: object) -> str:
    if isinstance(value, list):
        return f"{' or '.join(map(_rule_in_words, value))} by hand"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sample(result: Findings) -> list[str]:
    game, rules = result.study.game, result.study.reading.rules
    replayed = result.study.reading.kind is LogKind.FULL
    defaults = game.scorer.default_rules
    named = [name for name in rules if rules[name] != defaults[name] or name not in ("goal", "swap", "open")]
    settings = ", ".join(f"{name} = {_rule_in_words(rules[name])}" for name in named)
    parts = [
        f"Every hand of {game.title} was replayed under the rules ({settings})."
        if replayed
        else "Counts were taken from the log without a replay.",
        _design(result),
    ]
    if result.study.hands["deal"].isna().all():
        by_place = any(match.alignment is Alignment.PLACE_IN_PHASE for match in result.pairs.matches.values())
        what = "each place within a phase" if by_place else "each hand number"
        parts.append(f"The log had no deals, so {what} was taken to be the same deal for everyone.")
    if skipped := len(result.study.reading.audit.skipped_hands):
        parts.append(f"We left out {skipped:,} hands whose records contradicted the rules or themselves.")
    if game.in_pairs:
        parts.append("Two people played each hand, as Color and Number, and each measure is the pair’s.")
    return [*parts, _exclusions(result), _sizes(result), attrition_sentence(result)]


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


def _design(result: Findings) -> str:
    unit = f"with the {result.study.unit_in_words} as the unit of analysis"
    if not result.pairs.has_pairs:
        return (
            f"We analysed {scope(result)}{f', {unit}' if result.study.plan.compares_groups or result.anovas else ''}."
        )
    layout, pairing = result.pairs.layout, ""
    if layout.clustered:
        unit += f" and the mean of its {result.study.owner}s as its value"
    if layout.opponents:
        pairing = ", in pairs, because the groups played against each other"
    elif layout.paired:
        pairing = f", in pairs, because each {layout.owner} gave values for more than one"
    column = f"the levels of {result.study.plan.by}, " if result.study.plan.by else ""
    return (
        f"We compared {column}{listed(result.study.groups)}{',' if column else ''} on {scope(result)}, {unit}{pairing}."
    )


def _computed(result: Findings) -> list[str]:
    return [name for name in result.study.plan.measures or () if result.study.units[name].notna().any()]


def _anova(result: Findings) -> list[str]:
    plan, grid = result.study.plan, next(iter(result.anovas.values())).design.grid
    units = result.study.units_in_words
    factors = [
        f"{name} ({', '.join(levels)}; {'within' if name in (plan.within or ()) else 'between'} {units})"
        for name, levels in grid.levels.items()
    ]
    anovas = result.anovas.values()
    parts = [f"We ran an analysis of variance on {listed(factors)}. Means over cells weigh each cell alike."]
    if any(anova.pools for anova in anovas):
        corrected = " and Greenhouse–Geisser corrected degrees of freedom" if plan.within else ""
        parts.append(f"Effects were tested with type III sums of squares{corrected}.")
    if not all(anova.pools for anova in anovas):
        lead = "Where cells were unequal, effects" if len(parts) > 1 else "Effects"
        parts.append(f"{lead} were tested by the Welch–James test (Johansen, 1980), which does not pool spreads.")
    errors = "pooled errors" if plan.method else "each cell’s own spread"
    parts.append(f"Contrasts were t tests with {errors}, and the effect size is generalised η².")
    if any(anova.is_resampled for anova in anovas):
        parts.append("Each p was the largest of those from the formula, from a bootstrap and from permutations.")
    if plan.covariates or plan.baseline:
        parts.append(f"Cell means were adjusted for {adjusted_for(result)} by least squares, with jackknife errors.")
    if sum(name in result.study.game.primary for name in result.anovas) > 1:
        parts.append("Holm’s method adjusted each effect over the primary measures.")
    if plan.contrasts:
        parts.append("The planned contrasts were adjusted together by Holm’s method.")
    if any(anova.on_same_hands for anova in anovas):
        parts.append(
            "Because the cells did not all fall on the same hands, each hand’s effect, estimated within people by "
            "least squares, was taken out first, and errors came from a jackknife."
        )
    return parts


def _exploratory(result: Findings) -> list[str]:
    verdicts = result.verdicts[(result.verdicts["question"] != PRIMARY) & result.verdicts["same_as"].isna()]
    count = verdicts["p_difference"].count()
    return [f"All {count} exploratory comparisons were adjusted together by Holm’s method."] if count > 1 else []


def _model(model: ModelData, version: str) -> str:
    study, unit = model.study, model.study.unit_in_words
    size = f"{len(model.hands):,} hands of {model.hands[study.unit].nunique():,} {study.units_in_words}"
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
    measure = model.study.game.measures.get(model.formula.outcome.column)
    outcome = f" The outcome was {measure.definition}, taken hand by hand." if measure else ""
    kinds = [kind for at, column in enumerate(model.columns) if model.compares(column) for kind in model.tests_of(at)]
    checks = [model.test_in_words(kind) for kind in dict.fromkeys(kinds) if kind != BY_MODEL]
    larger = ""
    if checks and model.completed:
        also = ", and on the model’s own test if that gave a larger p" if BY_MODEL in kinds else ""
        larger = f" Each conclusion rests on a regression of the completed hands {listed(checks, 'or')} (CR2){also}."
    elif checks and (model.formula.random or len(checks) > 1):
        larger = (
            f" Each conclusion rests on the larger p of the model and of a regression {listed(checks, 'or')} (CR2)."
        )
    return (
        f"We fitted {model.formula.text} to {size} as a {kind} {how}.{outcome}{coding}{larger} Whole terms had "
        "type III tests, by Hotelling’s approximation where errors were clustered. The model’s p-values are not "
        "adjusted for each other."
    )


def _measures(result: Findings) -> list[str]:
    parts = []
    for primary, lead in (
        (True, "The primary measures were"),
        (False, "The secondary, exploratory measures were"),
    ):
        measures = [
            result.study.game.measures[name]
            for name in _computed(result)
            if result.study.game.measures[name].primary == primary
        ]
        if measures:
            parts.append(f"{lead} {'; '.join(f'{lower_first(m.label)}, that is, {m.definition}' for m in measures)}.")
    return parts


def _same_hands(result: Findings) -> str:
    lead = "Because not everyone played the same hands, conclusions rest on"
    if result.pairs.layout.paired and not result.pairs.layout.opponents:
        return (
            f"{lead} least squares with an effect for each hand and each {result.study.unit_in_words} and CR2 errors; "
            "p was the larger of that from t and that from flipping the signs of their contributions."
        )
    if result.pairs.layout.paired:
        return f"{lead} the hands for which both groups were dealt alike, with the larger of the t and sign-flip p."
    return (
        f"{lead} the difference within the hands that both groups were dealt alike (least squares with an effect "
        f"for each hand and errors clustered by {result.study.unit_in_words}; p was the larger of that from t and "
        f"that from permuting the contributions of the {result.study.units_in_words}). A measure that is no mean over "
        "hands was compared among those who played the same hands."
    )


def _tests(result: Findings) -> list[str]:
    plan, paired, parts = result.study.plan, result.pairs.layout.paired, []
    if PRIMARY_TEST in plan.tests_to_run:
        decides = (result.pair_verdicts["test"] == PRIMARY_TEST).any() or not result.pairs.with_added_tests
        parts.append(
            f"{'The primary test was' if decides else 'The values as observed were compared by'} a two-sided "
            f"{'sign-flip test of the paired t' if paired else 'permutation test of Welch’s t'}, "
            f"exact where at most {EXACT_UP_TO:,} relabellings exist and otherwise from {RESAMPLES:,} random ones, "
            "with a 95% "
            f"percentile bootstrap interval ({RESAMPLES:,} resamples, widened for small samples) and Hedges’ g."
        )
        if len(result.study.groups) > 2 and not paired:
            parts.append("All groups were also compared at once by a permutation test of Welch’s F.")
    added = result.pairs.with_added_tests
    if any(one.measure.fraction and not one.same_hands.is_plain and not one.same_hands.within for one in added):
        parts.append(_same_hands(result))
    for within in dict.fromkeys(" and ".join(one.same_hands.within) for one in added if one.same_hands.within):
        measures = [one.measure for one in added if " and ".join(one.same_hands.within) == within]
        is_of_all = any(measure.training == "ignored" for measure in measures)
        subject = "Measures" if is_of_all or within == "study" else "Measures of routes"
        parts.append(
            f"{subject} were compared among people with the same "
            f"{within}, and combined by least squares with an effect for each {within} at each hand, and errors "
            f"clustered by {result.study.unit_in_words}."
        )
    if any(one.added_test == COMPLETED and not one.has_few_clusters for one in added):
        parts.append(
            "Because values were missing, the tests of the observed values are only checks, and "
            "conclusions rest on the completed values, "
            "with a t interval and the larger of the t test’s and the permutation test’s p."
        )
    if any(one.is_adjusted for one in added):
        errors = "HC3" if result.study.clusters is None else "CR2"
        parts.append(
            f"Conclusions rest on an analysis of covariance with {errors} errors, adjusted for {adjusted_for(result)}."
        )
    elif any(one.has_few_clusters for one in added):
        parts.append(
            "There were too few clusters for relabelling, so conclusions rest on Welch’s t of their means, with the "
            "smaller number of clusters less one as its degrees of freedom (Ibragimov & Müller, 2016)."
        )
    if any(not match.found for match in result.pairs.matches.values()):
        parts.append("Groups without the same deals, or deals drawn alike, were only described.")
    if (result.pair_verdicts["adjusted"] & (result.pair_verdicts["question"] == PRIMARY)).any():
        family = [
            lower_first(result.study.game.measures[name].label)
            for name in result.study.game.primary
            if result.study.units[name].notna().any()
        ]
        pairs = " and over all pairs of groups" if len(result.study.groups) > 2 else ""
        parts.append(
            "Within each test, Holm’s method adjusted over the primary measures that could be tested "
            f"({listed(family)}){pairs}, at α = .05."
        )
    bounds = [
        f"±{amount(plan.bounds[name], result.study.game.measures[name], ' percentage points')} for "
        f"{lower_first(result.study.game.measures[name].label)}"
        for name in _computed(result)
        if name in plan.bounds
    ]
    facts = {"unit": result.study.unit_in_words, "bounds": f"bounds: {'; '.join(bounds)}"}
    gave_numbers = set(result.tests.dropna(subset=["estimate", "statistic", "p"], how="all")["test"]) - {PRIMARY_TEST}
    checks = [get_test(test).said(paired).methods.format(**facts) for test in plan.tests_to_run if test in gave_numbers]
    if checks:
        parts.append(f"As checks, we used {listed(checks)}.")
    return parts
