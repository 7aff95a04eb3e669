"""Every threat against every method. A new method goes into METHODS, and a new guard brings its threat to THREATS.

Half of the people play perfectly and half at random, in both groups, so the groups do not differ. Each threat makes
them seem to. It comes as a log that shows the threat, and as one from which its traces are removed. The second must
fool every method, which proves that the first is a real test of each.
"""

from dataclasses import dataclass, field
from functools import cache
from pkgutil import iter_modules

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.comparing import methods
from analysis.comparing.study.plan import PARTS
from analysis.comparing.verdicts import guards

TRAINING, TEST = 8, 6
DEALS = sim.solve().query("optimal >= 4")["deal"].tolist()


@cache
def players(kind, seed, deals=0, step=1, swap=False):
    """24 who play the same test deals, with labels that say their kind and number."""
    test = {"name": "test", "deals": DEALS[deals::50][:TEST][::step], "rules": {"swap": swap}}
    phases = [{"name": "training", "deals": DEALS[7::30][:TRAINING]}, test]
    log = sim.simulate({"groups": {"all": {}}, "phases": phases, "max_moves": 60}, 24, seed, player=kind)
    return log.assign(number=log["participant"].str[-3:].astype(int), kind=kind).drop(columns="source")


def group(name, seed, weak, strong, **dealing):
    seed = 2 * seed + (name == "blue")
    kinds = [
        players(kind, seed, **dealing).query(f"number <= {n}") for kind, n in (("random", weak), ("optimal", strong))
    ]
    log = pd.concat(kinds, ignore_index=True)
    return log.assign(group=name, participant=name + log["kind"] + log["number"].astype(str))


def alike(seed):
    return pd.concat([group(name, seed, 12, 12) for name in ("red", "blue")], ignore_index=True)


def unlike(seed, **blues_dealing):
    """Red has far more weak players. This is what each threat must be able to explain."""
    return pd.concat([group("red", seed, 20, 4), group("blue", seed, 4, 20, **blues_dealing)], ignore_index=True)


def is_weak_blue(log):
    return (log["group"] == "blue") & (log["kind"] == "random")


def moves_before(log):
    is_move = log["legal"] & (log["action"] != "peek")
    return is_move.groupby([log["participant"], log["hand"]]).cumsum() - is_move


def leavers(seed):
    log = alike(seed)
    return log[~is_weak_blue(log) | (log["phase"] == "training")]


def without_weak_blue(seed):
    log = alike(seed)
    return log[~is_weak_blue(log)]


def slow_weak_blue(seed):
    log = alike(seed)
    return log.assign(rt_ms=np.where(is_weak_blue(log), 60_000, 100))


def blue_gives_up(seed):
    log = alike(seed)
    return log[(log["group"] == "red") | (moves_before(log) < 6)]


def with_age(seed):
    log = unlike(seed)
    return log.assign(age=np.where(log["kind"] == "random", 70, 20) + log["number"] / 24)


def of_two_studies(seed):
    log = unlike(seed)
    return log.assign(study=log["kind"])


def in_one_order(seed):
    """The same people play the same deals twice, and only the second time have they learnt."""
    first, second = group("red", seed, 20, 0), group("red", seed, 0, 20)
    second = second.assign(participant=second["participant"].str.replace("optimal", "random"), group="blue")
    log = pd.concat([first, second.assign(hand=second["hand"] + 100)]).query("phase == 'test'")
    return log.rename(columns={"group": "clock"}).assign(group="all")


@dataclass
class Threat:
    log: object  # a function of a seed
    without_traces: object = unlike
    settings: dict = field(default_factory=dict)
    reason: str = ""  # where the verdict must be withheld
    factor: str = "group"


THREATS = {
    "leavers": Threat(leavers, without_weak_blue),
    "unfinished": Threat(blue_gives_up, without_weak_blue),
    "exclusions, by time": Threat(slow_weak_blue, without_weak_blue, {"exclude": {"max_seconds": 30}}, "over 30 s"),
    "exclusions, by a rule": Threat(
        slow_weak_blue, without_weak_blue, {"exclude": {"rules": ["seconds_per_move > 9"]}}, "seconds_per_move > 9"
    ),
    "exclusions, of leavers": Threat(leavers, without_weak_blue, {"exclude": {"min_hands": 2}}),
    "covariates": Threat(with_age, settings={"covariates": ["age"]}),
    "covariates, missing": Threat(
        lambda seed: alike(seed).assign(age=lambda log: (log["number"] + 20.5).mask(is_weak_blue(log))),
        without_weak_blue,
        {"covariates": ["age"]},
    ),
    "mixing": Threat(of_two_studies),
    "deals": Threat(lambda seed: unlike(seed, deals=1), reason="different deals"),
    "order, of the deals": Threat(lambda seed: unlike(seed, step=-1), reason="different orders"),
    "order, of conditions": Threat(in_one_order, reason="one fixed order", factor="clock"),
    "rules": Threat(lambda seed: unlike(seed, swap=True), reason="different rules"),
    "sittings": Threat(lambda seed: unlike(seed).assign(sitting=lambda log: log["group"]), reason="only one sitting"),
}


def own_verdict(result, measure="moves"):
    return result.verdicts.query("measure == @measure").iloc[0]


def of_groups(log, factor, **settings):
    return own_verdict(analysis.compare(log(0), ["moves"], ["permutation"], by=factor, plan=settings))


def of_anova(log, factor, **settings):
    return own_verdict(analysis.anova(log(0), **{"between" if factor == "group" else "within": [factor]}, **settings))


def of_model(log, factor, covariates=(), **settings):
    return own_verdict(analysis.model(log(0), " + ".join([f"moves ~ {factor}", *covariates]), **settings))


def of_part(name, value):
    def verdict(log, factor, **settings):
        plan = {name: value, "measures": ["moves"], "tests": ["permutation"], "by": factor} | settings
        return analysis.compare(log(0), plan=plan).part_verdicts.iloc[0]

    return verdict


def of_pool(log, factor, **settings):
    try:
        return analysis.pool({"a": log(0), "b": log(1)}, "moves", by=factor, **settings).verdicts.iloc[0]
    except analysis.InputError as refusal:
        return pd.Series({"verdict": "not_comparable", "reason": str(refusal)})


METHODS = {
    "groups": of_groups,
    "factorial": of_anova,
    "models": of_model,
    "robustness": of_part("robustness", {"summaries": ["ranks"]}),
    "sequences": of_part("sequences", True),
    "strategies": of_part("strategies", ["optimal", "random"]),
    "pool": of_pool,
}


@cache
def loaded(log):
    return cache(lambda seed: analysis.load(log(seed).drop(columns=["number", "kind"])))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", THREATS)
def test_no_threat_makes_a_difference(name, method):
    threat = THREATS[name]
    verdict = METHODS[method](loaded(threat.log), threat.factor, **threat.settings)
    assert verdict["verdict"] != "differs"
    if threat.reason:
        assert (verdict["verdict"], threat.reason in verdict["reason"]) == ("not_comparable", True), verdict["reason"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("log", dict.fromkeys(threat.without_traces for threat in THREATS.values()))
def test_without_its_traces_a_threat_passes_for_a_difference(log, method):
    assert METHODS[method](loaded(log), "group")["verdict"] == "differs"


def test_no_method_and_no_guard_is_left_out():
    assert {*(module.name for module in iter_modules(methods.__path__)), *PARTS} <= set(METHODS)
    in_use = {guard.__module__.split(".")[-1] for guard in (*guards.OF_THE_DESIGN, *guards.OF_THE_RESULT)}
    assert in_use == {module.name for module in iter_modules(guards.__path__)}
    # These two threaten only slopes and interactions, or only t and F tests, so test_guards.py has them.
    assert in_use - {name.split(",")[0] for name in THREATS} == {"luck_of_deals", "few_clusters"}
