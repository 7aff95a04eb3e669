"""Phrases for the hands that an analysis covers, what it adjusts for, and its intervals."""

from analysis.comparing.study.matching import UNMATCHED
from analysis.comparing.study.study import Study
from analysis.games.findings import Findings
from analysis.report.words.phrases import listed


def scope(result: Findings) -> str:
    if result.study.selection.practice:
        return f"all hands but those of {listed(result.study.selection.practice)}"
    return "all hands" if result.study.phase is None else f"the hands of the {result.study.phase} phase"


def compared_scope(result: Findings) -> str:
    """As `scope`, for the verdicts on groups. Those leave out the hands in which the groups were dealt differently."""
    matches = [match for match in result.pairs.matches.values() if match.found]
    if not result.pair_claims or not any(match.other_deals or match.other_rules for match in matches):
        return scope(result)
    if len(result.pairs.matches) > 1:
        return f"{scope(result)}, as far as each two groups were dealt alike"
    numbers = result.study.hand_numbers[result.study.selection.compared]
    alike = len(set(numbers[matches[0].slots != UNMATCHED]))
    if alike == len(set(numbers)):
        return scope(result)
    where = "" if result.study.phase is None else f" of the {result.study.phase} phase"
    return f"the {alike} of the {len(set(numbers))} hands{where} in which both groups were dealt alike"


def adjusted_for(result: Findings) -> str:
    plan = result.study.plan
    return listed([*plan.covariates, *([f"the same measure in the {plan.baseline} phase"] if plan.baseline else [])])


def intervals_are(study: Study) -> str:
    return f"Intervals are {study.level.confidence}."
