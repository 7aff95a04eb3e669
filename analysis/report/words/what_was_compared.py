"""Phrases for the hands that an analysis covers, what it adjusts for, and its intervals."""

from analysis.comparing.study.study import Study
from analysis.games.findings import Findings
from analysis.report.words.phrases import listed


def scope(result: Findings) -> str:
    if result.study.selection.practice:
        return f"all hands but those of {listed(result.study.selection.practice)}"
    return "all hands" if result.study.phase is None else f"the hands of the {result.study.phase} phase"


def adjusted_for(result: Findings) -> str:
    plan = result.study.plan
    return listed([*plan.covariates, *([f"the same measure in the {plan.baseline} phase"] if plan.baseline else [])])


def intervals_are(study: Study) -> str:
    return f"Intervals are {study.level.confidence}."
