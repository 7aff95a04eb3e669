"""Synthetic studies with factors, conditions within people, sittings or one group, whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

import analysis
import sim
from benchmarks.cohorts import CONTROLS as GROUP_CONTROLS
from benchmarks.cohorts import Cohort

CELLS = (("long", "moves"), ("long", "time"), ("short", "moves"), ("short", "time"))
CARELESS = {"planning": 1.2, "focus": 1.2, "passing": 1, "slips": 0.5}
NO_LEARNING = {"habit": 0, "practice": 0}
PRIMARY = ("moves", "pass_rate", "violation_rate")


@dataclass(frozen=True)
class Study:
    log: Callable  # of a seed
    plan: dict = field(default_factory=dict)
    effects: dict = field(default_factory=dict)  # claim: its true sign, or 0 if it has none
    only: tuple = ()  # if given, the claims that count end in one of these

    def verdicts(self, seed):
        result = analysis.compare(self.log(seed), plan=self.plan)
        table = result.verdicts
        table = table.assign(claim=(table["measure"] + " " + table["effect"].fillna("")).str.strip())
        if len(result.models) > 1:
            table["claim"] = table["model"].map({m.title: m.family for m in result.models}) + " " + table["claim"]
        table = table[table["claim"].str.endswith(self.only)] if self.only else table
        return table[["claim", "question", "test", "verdict", "estimate", "p"]]


def people(count, seed, label, changes=None, **traits):
    """`count` people who play the deals of the design `null`."""
    changes = {f"population.{name}": value for name, value in traits.items()} | (changes or {})
    log = sim.simulate(sim.load_design("null").changed(changes), count, seed)
    log = log[log["group"] == "red"]
    return log.assign(
        participant=f"{label}-" + log["participant"].str[-3:], number=log["participant"].str[-3:].astype(int)
    )


def two_by_two(sizes=(15, 15, 15, 15), careless=(), leavers=0):
    def log(seed):
        parts = []
        for at, ((training, pay), size) in enumerate(zip(CELLS, sizes)):
            part = people(size, 4 * seed + at, at, **(CARELESS if at in careless else {}))
            part = part[(part["number"] > leavers * (at == 0)) | (part["hand"] <= 18)]
            parts.append(part.assign(group=f"{training}_{pay}", training=training, pay=pay))
        return pd.concat(parts).drop(columns="number")

    return log


def two_conditions(first_on=20, careless=False, changes=None, **traits):
    """30 people play the test hands with a clock on and off, and `first_on` of them start with it on."""

    def log(seed):
        parts = []
        for clock in ("on", "off"):
            part = people(30, seed, "p", changes, **traits, **(CARELESS if careless and clock == "on" else {}))
            is_on = (part["hand"] <= 28) == (part["number"] <= first_on)
            parts.append(part[is_on == (clock == "on")].assign(clock=clock))
        return pd.concat(parts).drop(columns="number")

    return log


def sittings(careless=False):
    """Eight sittings a group, of 3 to 8 people who share a level of planning and of slips."""

    def log(seed):
        rng, parts = np.random.default_rng(seed), []
        for at in range(16):
            shared = {"planning": 1 + 2 * rng.lognormal(0, 0.6), "slips": rng.uniform(0.02, 0.3)}
            part = people(
                int(rng.integers(3, 9)), 16 * seed + at, at, **(shared | (CARELESS if careless and at < 8 else {}))
            )
            parts.append(part.assign(group="red" if at < 8 else "blue", sitting=f"s{at}"))
        return pd.concat(parts).drop(columns="number")

    return log


def red_of(cohort):
    return lambda seed: cohort.log(seed, POOL).query("group == 'red'")


POOL = 600
LEARNERS = GROUP_CONTROLS["only red learns, over 120 hands"]  # one group needs them in one phase
FACTORS = {"between": ["training", "pay"]}
CROSSED = "~ training * pay + (1 | participant) + (1 | hand)"
LINEAR = {"formula": [f"moves {CROSSED}"]}
GENERALISED = {"formula": [f"moves {CROSSED}", f"pass_rate {CROSSED}"], "family": ["poisson", "binomial"]}
CR2 = {"formula": [f"{name} ~ training * pay" for name in PRIMARY], "family": ["gaussian", "binomial", "poisson"]}
BY_CLOCK, BY_SITTING = {"by": "clock", "tests": ["permutation"]}, {"cluster": "sitting", "tests": ["permutation"]}
INTERACTION = "training[short]:pay[time]"
SLOPES = tuple(f"slope_{name} change with practice" for name in ("moves", "regret", "time"))
FROM_PERFECT = ("moves_over_perfect against perfect play", "regret_over_perfect against perfect play")

PLACEBOS = {
    "2 x 2 x phase": Study(
        two_by_two(), FACTORS | {"within": ["phase"], "primary": ["moves"], "measures": list(PRIMARY)}
    ),
    "2 x 2, leavers in a cell": Study(two_by_two(leavers=8), FACTORS | {"contrasts": {"one": "long:moves - short"}}),
    "2 x 2, one factor matters": Study(
        two_by_two(careless=(2, 3)), FACTORS | {"primary": ["moves"], "measures": list(PRIMARY)}, only=(" pay", ":pay")
    ),
    "2 x 2, one factor matters, unequal": Study(
        two_by_two((24, 20, 8, 8), (2, 3)),
        FACTORS | {"primary": ["moves"], "measures": list(PRIMARY)},
        only=(" pay", ":pay"),
    ),
    "linear mixed model, leavers": Study(two_by_two(leavers=8), LINEAR),
    "generalised mixed models": Study(two_by_two(), GENERALISED),
    "CR2 regressions, unequal": Study(two_by_two((24, 20, 8, 8)), CR2),
    "conditions in unequal orders": Study(two_conditions(), BY_CLOCK),
    "sittings": Study(sittings(), BY_SITTING),
    "sittings, in a model": Study(
        sittings(), {"formula": "moves ~ group + (1 | participant) + (1 | hand)", "cluster": "sitting"}
    ),
    "one group of perfect players": Study(red_of(Cohort("luiss", player="optimal", pool=POOL))),
    "one group that learns nothing": Study(
        lambda seed: people(30, seed, "p", {"deal_seed": seed}, **NO_LEARNING).drop(columns="number"), only=SLOPES
    ),
}
CONTROLS = {
    "interaction": Study(
        two_by_two(careless=(3,)),
        FACTORS | {"primary": ["moves"], "contrasts": {"one": "short:time - long"}},
        {"moves training:pay": 0, "moves one": 1, "moves moves − time at short": -1},
    ),
    "linear mixed model": Study(two_by_two(careless=(3,)), LINEAR, {f"moves {INTERACTION}": 1}),
    "generalised mixed models": Study(
        two_by_two(careless=(3,)),
        GENERALISED,
        {f"poisson moves {INTERACTION}": 1, f"binomial pass_rate {INTERACTION}": 1},
    ),
    "CR2 regressions": Study(two_by_two(careless=(3,)), CR2, {f"gaussian moves {INTERACTION}": 1}),
    "conditions in unequal orders": Study(two_conditions(careless=True), BY_CLOCK, dict.fromkeys(PRIMARY, -1)),
    "sittings": Study(sittings(careless=True), BY_SITTING, dict.fromkeys(PRIMARY, 1)),
    "one group that learns": Study(
        red_of(replace(LEARNERS, changes=LEARNERS.changes | {"phases.training.hands": 1, "phases.test.hands": 119})),
        {},
        dict.fromkeys(SLOPES, -1) | dict.fromkeys(FROM_PERFECT, 1),
    ),
}


def found(study, verdicts):
    """For each row about a built-in effect, whether it was found with its sign."""
    verdicts = verdicts[verdicts["claim"].isin(study.effects)]
    signs = verdicts["claim"].map(study.effects)
    right = (verdicts["verdict"] == "differs") & ((signs == 0) | (np.sign(verdicts["estimate"]) == signs))
    return right.set_axis(verdicts["claim"])
