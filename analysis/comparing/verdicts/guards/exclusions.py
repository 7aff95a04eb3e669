"""An exclusion that depends on play can make an effect by itself, since the treatment may decide who meets it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim
from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Exclusion, Reason
from analysis.comparing.study.plan import Exclusions
from analysis.comparing.study.selection import FEW_HANDS
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.retests import Retest, made_again, retested


def guard(claim: Claim) -> Iterator[Retest]:
    changed, dropped = {}, list[str]()
    for study in claim.studies:
        contrast = claim.contrast_in.get(study)
        planned = [study.plan.exclude, *(study.plan.robustness.exclusions if study.plan.robustness else ())]
        fair = [_without_suspects(study, rules, contrast) for rules in planned]
        if fair != planned:
            changed[study] = study.remember(repr(fair), partial(_excluding, study, fair))
            for before, after in zip(planned, fair):
                dropped += _in_words(before, after, study.owner)
    if changed:
        what = " and ".join(dict.fromkeys(dropped))

        def change(study: Study) -> Study:
            return changed.get(study, study)

        retest = retested(claim, change, f", without the exclusion of {what}", Reason.EXCLUSION(what=what))
        # Those who come back may have left early, or not have finished their hands.
        yield replace(retest, claim=made_again(claim, change))


def _without_suspects(study: Study, rules: Exclusions, contrast: Contrast | None) -> Exclusions:
    """Without the bounds on a hand's time, and without the rules on play that remove the sides unequally."""
    unequal = []
    if rules.rules or rules.min_hands:
        selection = study.remember(repr(rules), lambda: study.selected(rules, study.plan.phase))
        unequal = [key for key, people in selection.removed_for_play.items() if _is_unequal(study, people, contrast)]
    changes: dict[str, object] = {"min_seconds": None, "max_seconds": None}
    changes["rules"] = [text for text in rules.rules if text not in unequal]
    return rules.model_copy(update=changes | ({"min_hands": None} if FEW_HANDS in unequal else {}))


def _is_unequal(study: Study, people: pd.Index, contrast: Contrast | None) -> bool:
    """By more than one person, which even the fairest rule cannot avoid. A slope has no sides to keep equal."""
    if contrast is None:
        return len(people) > 1
    if (sides := contrast.sides).empty:
        return False
    units = study.hands[study.game.unit][study.hands[study.owner].isin(people)]
    by_side = pd.Series(sides.index.isin(units)).groupby(sides.to_numpy())
    return bool(np.ptp(by_side.mean()) * by_side.size().min() > 1 + 1e-9)


def _excluding(study: Study, rules: list[Exclusions]) -> Study:
    """`rules` has the main analysis's, and then those that a check of robustness lists."""
    choices = study.plan.robustness and study.plan.robustness.model_copy(update={"exclusions": rules[1:]})
    plan = study.plan.model_copy(update={"exclude": rules[0], "robustness": choices})
    return replace(study, plan=plan, selection=study.selected(rules[0], plan.phase))


def _in_words(before: Exclusions, after: Exclusions, owner: str) -> Iterator[str]:
    if before.min_seconds is not None:
        yield str(Exclusion.QUICK_HANDS(bound=before.min_seconds))
    if before.max_seconds is not None:
        yield str(Exclusion.SLOW_HANDS(bound=before.max_seconds))
    if before.min_hands != after.min_hands:
        yield str(Exclusion.FEW_HANDS(count=before.min_hands, owner=owner))
    yield from (str(Exclusion.RULE(rule=text, owner=owner)) for text in before.rules if text not in after.rules)
