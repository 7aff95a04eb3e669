"""An exclusion that depends on play can make an effect by itself, since the treatment may decide who meets it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim
from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Exclusion, Reason
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.selection import FEW_HANDS
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.retests import Retest, made_again, retested


def guard(claim: Claim) -> Iterator[Retest]:
    """Test the claim again without the exclusions that could have made it."""
    changed = {}
    dropped: list[str] = []
    for study in claim.studies:
        planned = [study.plan.exclude]
        if study.plan.robustness:
            planned += study.plan.robustness.exclusions
        contrast = claim.contrast_in.get(study)
        fair = [_without_suspects(study, rules, contrast) for rules in planned]
        if fair != planned:
            changed[study] = study.remember(repr(fair), partial(_excluding, study, fair))
            for before, after in zip(planned, fair):
                dropped.extend(_dropped_in_words(before, after, study.owner))
    if not changed:
        return

    def change(study: Study) -> Study:
        return changed.get(study, study)

    what = " and ".join(dict.fromkeys(dropped))
    retest = retested(claim, change, f", without the exclusion of {what}", Reason.EXCLUSION(what=what))
    # Those who come back may have left early, or not have finished their hands, so the other guards look again too.
    yield replace(retest, claim=made_again(claim, change))


def _without_suspects(study: Study, rules: Exclusions, contrast: Contrast | None) -> Exclusions:
    """Drop the bounds on a hand's time, and those rules on play that remove more people from one side."""
    unequal = []
    if rules.rules or rules.min_hands:
        selection = study.remember(repr(rules), lambda: study.selected(rules, study.plan.phase))
        for rule, removed in selection.removed_for_play.items():
            if _is_unequal(study, removed, contrast):
                unequal.append(rule)
    changes = {
        "min_seconds": None,
        "max_seconds": None,
        "rules": [rule for rule in rules.rules if rule not in unequal],
    }
    if FEW_HANDS in unequal:
        changes["min_hands"] = None
    return rules.model_copy(update=changes)


def _is_unequal(study: Study, removed: pd.Index, contrast: Contrast | None) -> bool:
    """Say whether the sides' losses differ by more than one person, which even the fairest rule cannot avoid."""
    if contrast is None:  # a slope has no sides to keep equal
        return len(removed) > 1
    sides = contrast.sides
    if sides.empty:
        return False
    removed_units = study.hands[study.game.unit][study.hands[study.owner].isin(removed)]
    by_side = pd.Series(sides.index.isin(removed_units)).groupby(sides.to_numpy())
    gap_in_shares = np.ptp(by_side.mean())
    gap_in_people = gap_in_shares * by_side.size().min()
    return bool(gap_in_people > 1 + 1e-9)


def _excluding(study: Study, rules: list[Exclusions]) -> Study:
    """Give the study other exclusions: first the main analysis's, and then those that a check of robustness lists."""
    main, *others = rules
    choices = study.plan.robustness
    if choices:
        choices = choices.model_copy(update={"exclusions": others})
    plan = study.plan.model_copy(update={"exclude": main, "robustness": choices})
    return replace(study, plan=plan, selection=study.selected(main, plan.phase))


def _dropped_in_words(before: Exclusions, after: Exclusions, owner: str) -> Iterator[str]:
    if before.min_seconds is not None:
        yield str(Exclusion.QUICK_HANDS(bound=before.min_seconds))
    if before.max_seconds is not None:
        yield str(Exclusion.SLOW_HANDS(bound=before.max_seconds))
    if before.min_hands != after.min_hands:
        yield str(Exclusion.FEW_HANDS(count=before.min_hands, owner=owner))
    for rule in before.rules:
        if rule not in after.rules:
            yield str(Exclusion.RULE(rule=rule, owner=owner))
