"""Notice a log that was played under other rules than those with which it is read."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.scoring.messages import RuleFault
from analysis.scoring.scorer import Fault, Replay, Scorer
from analysis.scoring.target_the_two.openings import rules_in
from sim.support.columns import RULE_PREFIX
from sim.target_the_two.game.rules import other

_SUSPECT_FROM = 0.2  # of the hands
_FEWEST_OF_ONE_PERSON = 3


def other_rules(
    log: pd.DataFrame, starts: np.ndarray, result: Replay, given: Collection[str], scorer: Scorer
) -> list[Fault]:
    """Try the other first mover, and the swapped places. A rule that the user has `given` is not questioned."""
    as_read, person = _trouble(result, starts), pd.factorize(result.hands[scorer.owner])[0]
    enough_of = np.maximum(np.bincount(person) / 2, _FEWEST_OF_ONE_PERSON)
    if (as_read > 0).mean() <= _SUSPECT_FROM and (np.bincount(person, as_read > 0) < enough_of).all():
        return []
    variants = rules_in(result.hands)[0]
    alternatives: dict[str, set] = {"first": {other(rules.first) for rules in variants}}
    alternatives["swap"] = {not rules.swap for rules in variants}
    found = []
    for name, (value, *more) in alternatives.items():
        if name not in given and not more:
            otherwise = scorer.replay(log.assign(**{RULE_PREFIX + name: value}), starts)
            gain = np.sign(as_read - _trouble(otherwise, starts))
            found.append((name, value, gain))
    for name, value, gain in sorted(found, key=lambda tried: -np.count_nonzero(tried[2] > 0)):
        gain_of = np.bincount(person, gain)
        by_other_rule, by_this_rule = gain_of >= enough_of, -gain_of >= enough_of
        facts = {"count": np.count_nonzero(gain > 0), "total": len(gain), "value": str(value).lower()}
        if gain.sum() > _SUSPECT_FROM * len(gain) and not by_this_rule.any():
            kind = RuleFault.OTHER_FIRST if name == "first" else RuleFault.OTHER_SWAP
            message = kind(as_read=str(getattr(variants[0], name)).lower(), **facts)
            return [Fault(starts[gain > 0][:1], "action", message)]
        if by_other_rule.any():
            message = RuleFault.MIXED_RULES(
                name=name, value=facts["value"], count=by_other_rule.sum(), owner=scorer.owner
            )
            return [Fault(starts[by_other_rule[person]][:1], scorer.owner, message)]
    return []


def _trouble(result: Replay, starts: np.ndarray) -> np.ndarray:
    """For each hand: 2 if it contradicts the rules, 1 if it is only unfinished, else 0."""
    trouble = (numbers(result.hands, "solved") == 0).astype(int)
    for fault in result.faults:
        trouble[np.searchsorted(starts, fault.rows, "right") - 1] = 2
    return trouble
