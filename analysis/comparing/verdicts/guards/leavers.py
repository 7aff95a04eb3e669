"""People may leave because they play badly. What is left of their group then looks better than the group is."""

from collections.abc import Iterator

import pandas as pd

from analysis.comparing.claims import Claim
from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Reason
from analysis.comparing.study.adjusting import covariates_of
from analysis.comparing.study.leavers import leavers
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.retests import Retest, retested
from analysis.stats.missing.trimming import Side, lee_p


def guard(claim: Claim) -> Iterator[Retest]:
    # The claim's own filling is right if people leave because of how their hands went, and this one if they leave
    # because of how able they are.
    if claim.fills_in_leavers or claim.counts_leavers_in_part:
        yield at_their_own_level(claim)
    if not any(len(_may_be_missing(claim, study)) or len(study.without_moves) for study in claim.studies):
        return
    scored = [(contrast, scores.dropna()) for contrast, scores in zip(claim.contrasts, claim.scores())]
    if all(_is_everyone_scored(claim, contrast.study, scores) for contrast, scores in scored):
        return
    comparisons = [_sides(claim, contrast, scores) for contrast, scores in scored if len(contrast.sides)]
    if any(len({side.share for side in sides}) > 1 for sides in comparisons):
        p_equivalence = _p_equivalence(claim, comparisons)
        yield Retest(
            ", with the missing people at their least favourable (Lee’s bound)",
            Reason.LEAVERS,
            lee_p(comparisons),
            p_equivalence,
        )


def at_their_own_level(claim: Claim) -> Retest:
    return retested(
        claim, keeping_their_level, ", with those who left at their own earlier level", None, one_sided=True
    )


def keeping_their_level(study: Study) -> Study:
    return study.filled_otherwise(at_own_level=True)


def _may_be_missing(claim: Claim, study: Study) -> pd.Index:
    """A covariate is often asked for at the end, so those who lack it are no fair sample either."""
    found = leavers(study).union(claim.without_predictor)
    if not study.plan.covariates:
        return found
    terms = covariates_of(study)
    return found.union(terms.index[terms.isna().any(axis=1)])


def _is_everyone_scored(claim: Claim, study: Study, scores: pd.Series) -> bool:
    """This is the usual case, since a leaver whose hands were filled in has a score."""
    return study.without_moves.empty and bool(_may_be_missing(claim, study).isin(scores.index).all())


def _sides(claim: Claim, contrast: Contrast, scores: pd.Series) -> list[Side]:
    """Missing are those who left or lack a covariate and so have no score, and those who joined and never acted."""
    study = contrast.study
    included = study.hands[study.selection.included].drop_duplicates(study.game.unit).set_index(study.game.unit)
    units = pd.DataFrame({"side": contrast.sides, "group": included["group"]}).dropna()
    units["missing"] = units.index.isin(_may_be_missing(claim, study).difference(scores.index))
    # Of someone who never acted we know only the group, so they are shared out like its members.
    absent = study.without_moves["group"].value_counts() / included["group"].value_counts()
    units["absent"] = absent.reindex(units["group"]).fillna(0).to_numpy(float)
    found = []
    for _, side in units.groupby("side"):
        own, started = scores[scores.index.isin(side.index)], len(side) + side["absent"].sum()
        owners = own.index if study.clusters is None else study.clusters[own.index]
        found.append(Side(own.to_numpy(), pd.factorize(owners)[0], (~side["missing"]).sum() / started, started))
    return found


def _p_equivalence(claim: Claim, comparisons: list[list[Side]]) -> float:
    """The difference must lie within the bound whichever way the missing people would have pulled it."""
    if not claim.bound:
        return 0.0
    if len(claim.groups) != 2 or len(comparisons) > 1:  # the scores are not those of one plain difference
        return 1.0
    (first, second), p = comparisons[0], []
    for sign in (1, -1):
        ends = [first._replace(scores=claim.bound + sign * first.scores), second._replace(scores=sign * second.scores)]
        p.append(lee_p([ends]))
    return 1.0 if max(p) == 1 else max(p) / 2
