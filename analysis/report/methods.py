"""A methods paragraph, written from the settings that were used."""

from analysis.games.findings import Findings
from analysis.report.audit import unfinished_lines
from analysis.report.numbers import amount
from analysis.report.wording import attrition_sentence, listed, lower_first, scope
from analysis.schema import LogKind
from analysis.stats.registry import PRIMARY_TEST, SAME_HANDS, get_test
from analysis.stats.resampling import EXACT_UP_TO, RESAMPLES
from analysis.versions import PACKAGE, versions


def methods(result: Findings) -> str:
    used = versions()
    return " ".join(
        [
            *(["All data are synthetic, produced by simulated players."] if result.synthetic else []),
            *_sample(result),
            *_measures(result),
            *_tests(result),
            f"The analysis used {PACKAGE} {used[PACKAGE]} with SciPy {used['scipy']} and statsmodels "
            f"{used['statsmodels']}, "
            f"and the random seed {result.plan.seed}.",
        ]
    )


def _sample(result: Findings) -> list[str]:
    game, rules = result.game, result.reading.rules.model_dump()
    replayed = result.reading.kind is LogKind.FULL
    settings = ", ".join(f"{name} = {value}" for name, value in rules.items())
    parts = [
        f"Every hand of {game.title} was replayed under the rules ({settings})."
        if replayed
        else "Counts were taken from the log without a replay.",
        f"We compared {listed(result.groups)} on {scope(result)}, with the {game.unit} as the unit of analysis"
        + (", in pairs, because the groups played against each other." if result.layout.paired else "."),
    ]
    if result.hands["deal"].isna().all():
        parts.append("The log had no deals, so each hand number was taken to be the same deal for everyone.")
    if skipped := len(result.reading.audit.skipped_hands):
        parts.append(f"We left out {skipped:,} hands whose records contradicted the rules or themselves.")
    steps = list(map(str, result.selection.exclusions))
    parts.append(f"We excluded {listed(steps)}." if steps else "No exclusion rule was applied.")
    return [
        *parts,
        "The sample was as follows "
        f"({'; '.join(line.removesuffix('.') for line in unfinished_lines(result.unfinished))}).",
        attrition_sentence(result.attrition),
    ]


def _computed(result: Findings) -> list[str]:
    return [name for name in result.tests["measure"].unique() if result.units[name].notna().any()]


def _measures(result: Findings) -> list[str]:
    parts = []
    for primary, lead in (
        (True, "The primary measures were"),
        (False, "Secondary measures, not adjusted for multiplicity, were"),
    ):
        measures = [
            result.game.measures[name] for name in _computed(result) if result.game.measures[name].primary == primary
        ]
        if measures:
            parts.append(f"{lead} {listed(f'{lower_first(m.label)} ({m.definition})' for m in measures)}.")
    return parts


def _same_hands(result: Findings) -> str:
    lead = "Because not everyone played and solved the same hands, conclusions rest on"
    if result.layout.paired:
        return f"{lead} the hands for which both groups were dealt alike, with the larger of the t and sign-flip p."
    return (
        f"{lead} the difference within the hands that both groups were dealt alike (least squares with an effect "
        f"for each hand and errors clustered by {result.game.unit}; p was the larger of that from t and that from "
        f"permuting the {result.game.unit}s’ contributions). A measure that is no mean over hands was compared among "
        "those who played the same hands. This assumes that leaving did not depend on how someone would have played."
    )


def _tests(result: Findings) -> list[str]:
    plan, paired, parts = result.plan, result.layout.paired, []
    if PRIMARY_TEST in plan.tests:
        parts.append(
            "The primary test was a two-sided "
            f"{'sign-flip test of the paired t' if paired else 'permutation test of Welch’s t'}, "
            f"exact where at most {EXACT_UP_TO:,} relabellings exist and otherwise from {RESAMPLES:,} random ones, "
            "with a 95% "
            f"percentile bootstrap interval ({RESAMPLES:,} resamples, widened for small samples) and Hedges’ g."
        )
        if len(result.groups) > 2:
            parts.append("All groups were also compared at once by a permutation test of Welch’s F.")
    if (result.tests["test"] == SAME_HANDS).any():
        parts.append(_same_hands(result))
    if any(not match.found for match in result.matches.values()):
        parts.append("Groups without the same deals, or deals drawn alike, were only described.")
    if result.tests["p_holm"].notna().any():
        family = [
            lower_first(result.game.measures[name].label)
            for name in result.game.primary
            if result.units[name].notna().any()
        ]
        pairs = " and over all pairs of groups" if len(result.groups) > 2 else ""
        parts.append(
            "Within each test, Holm’s method adjusted over the primary measures that could be tested "
            f"({listed(family)}){pairs}, at α = .05."
        )
    bounds = [
        f"±{amount(plan.bounds[name], result.game.measures[name], ' percentage points')} for "
        f"{lower_first(result.game.measures[name].label)}"
        for name in _computed(result)
        if name in plan.bounds
    ]
    by_default = all(bound == result.game.measures[name].bound for name, bound in plan.bounds.items())
    facts = {"unit": result.game.unit, "bounds": f"bounds: {'; '.join(bounds)}"}
    if by_default:
        facts["bounds"] = f"the software’s default {facts['bounds']}"
    gave_numbers = set(result.tests.dropna(subset=["estimate", "statistic", "p"], how="all")["test"]) - {PRIMARY_TEST}
    checks = [get_test(test).said(paired).methods.format(**facts) for test in plan.tests if test in gave_numbers]
    terms = [*plan.covariates, *([f"the same measure in the {plan.baseline} phase"] if plan.baseline else [])]
    if terms:
        checks.append(f"a least-squares difference with HC3 errors, adjusted for {listed(terms)}")
    if checks:
        parts.append(f"As checks, we used {listed(checks)}.")
    return parts
