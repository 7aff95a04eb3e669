"""For a methods paragraph: what was done about missing values, and which further tests a claim had to pass."""

from analysis.comparing.study.leavers import leavers
from analysis.games.findings import Findings
from analysis.report.words.phrases import listed

_UNFINISHED = (
    "In a mean over hands, a hand that stopped after k moves counted as the mean of all groups’ hands that went beyond "
    "k. Where hands could not be completed, as in a rate, a difference also had to hold without the unfinished hands "
    "and as large a share of the other side’s longest (one-sided)."
)
_LEAVERS = (
    "The later hands of those who left were predicted from their earlier ones, by the regression among those of their "
    "group who stayed, and errors came from a jackknife that repeated this. A difference also had to hold if those who "
    "left kept their distance from those who stayed (one-sided)."
)
_LEE = "Where people who left could not be filled in, a difference had to hold under Lee’s (2009) bound."


def about_what_is_missing(result: Findings) -> list[str]:
    study, plan, found = result.study, result.study.plan, []
    if plan.compares_groups and len(study.groups) < 2:
        return []
    is_classic_alone = plan.method and not plan.by and not plan.formula
    if study.is_unfinished[study.selection.compared].any() and not is_classic_alone:
        found.append(_UNFINISHED)
    if any(hearing.claim.fills_in_leavers for hearing in result.planned_hearings):
        found.append(_LEAVERS)
    if len(leavers(study)) or len(study.without_moves):
        found.append(_LEE)
    exclusions = []
    if plan.exclude.min_seconds is not None or plan.exclude.max_seconds is not None:
        exclusions.append("the bounds on a hand’s time")
    if study.selection.removed_for_play:
        exclusions.append("any rule on play that removed the compared sides unequally")
    if exclusions:
        found.append(f"A conclusion also had to hold without {listed(exclusions)}.")
    return found
