"""Synthetic studies that invite a false claim: unequal cells, sittings, fixed orders, and people who quit."""

import numpy as np
import pandas as pd

import sim
from benchmarks.cohorts import CARELESS, OWN_DEALS, blue
from benchmarks.design_cohorts import BY_CLOCK, CELLS, FACTORS, Study, sittings, two_conditions

HANDS = 12


def counts(people, means, rng):
    """A log of Poisson counts. `means` has a row for each of the `people`, and a column for each hand."""
    log = people.loc[people.index.repeat(means.shape[1])].reset_index(names="participant")
    hand = np.tile(np.arange(1, means.shape[1] + 1), len(people))
    phase = np.where(hand <= means.shape[1] / 2, "training", "test")
    return log.assign(hand=hand, phase=phase, moves=1 + rng.poisson(means).ravel(), solved=True)


def cells(sizes, spreads, skewed=False, shift=0):
    """Four cells with one mean, apart from a `shift` in the last."""

    def log(seed):
        rng, cell = np.random.default_rng(seed), np.repeat(range(4), sizes)
        people = pd.DataFrame(np.array(CELLS)[cell], columns=["training", "pay"])
        own = (rng.lognormal(size=len(cell)) - np.exp(0.5)) / 2 if skewed else rng.normal(size=len(cell))
        means = 15 + own * np.array(spreads)[cell] + shift * (cell == 3)
        return counts(people, np.tile(means.clip(0.1)[:, None], HANDS), rng).assign(group="all")

    return log


def own_effects(mean=0.0):
    """People differ in what the clock does to them."""

    def log(seed):
        rng = np.random.default_rng(seed)
        is_on = (np.arange(40) + np.arange(30)[:, None]) % 2 == 1
        effects = np.where(is_on, 0.5, -0.5) * rng.normal(mean, 0.5, (30, 1))
        means = 6 * np.exp(rng.normal(0, 0.2, (30, 1)) + effects)
        log = counts(pd.DataFrame({"group": ["all"] * 30}), means, rng).drop(columns="phase")
        return log.assign(clock=np.where(is_on.ravel(), "on", "off"))

    return log


def blue_gives_up(changes=None, after=6):
    def log(seed):
        log = sim.simulate(sim.load_design("null").changed(changes or {}), 30, seed)
        is_move = log["legal"] & (log["action"] != "peek")
        earlier = is_move.groupby([log["participant"], log["hand"]]).cumsum() - is_move
        return log[(log["group"] == "red") | (earlier < after)]

    return log


def weakest_blue_leave(changes=None):
    """The 12 who needed most moves in training."""

    def log(seed):
        log = sim.simulate(sim.load_design("null").changed(changes or {}), 30, seed)
        weakest = log.query("group == 'blue' and phase == 'training'")["participant"].value_counts().index[:12]
        return log[~log["participant"].isin(weakest) | (log["phase"] == "training")]

    return log


def groups_of(size, changes=None):
    return lambda seed: sim.simulate(sim.load_design("null").changed((changes or {}) | {"deal_seed": seed}), size, seed)


MOVES = {"measures": ["moves"], "primary": ["moves"]}
QUICK = {"tests": ["permutation"]}
UNEQUAL = (24, 20, 8, 8)
BY_PHASE = {"between": ["group"], "within": ["phase"]} | MOVES
POISSON = {"formula": "moves ~ clock + (1 | participant)", "family": "poisson"}
MIXED = {"formula": "moves ~ group + (1 | participant) + (1 | hand)"}
EVERY_WAY = QUICK | MIXED | {"by": "group", "between": ["group"], "primary": ["moves"]}
CLOCK_EVERY_WAY = BY_CLOCK | MOVES | {"within": ["clock"], "formula": "moves ~ clock + (1 | participant)"}
NO_LEARNING = {f"groups.{group}.population.{trait}": 0 for group in ("red", "blue") for trait in ("habit", "practice")}
CARELESS_BLUE = blue(planning=1.2, focus=1.2)

PLACEBOS = {
    "unequal cells, more spread in the small ones": Study(cells(UNEQUAL, (1, 1, 3, 3)), FACTORS | MOVES),
    "the same, by phase too": Study(cells(UNEQUAL, (1, 1, 3, 3)), FACTORS | MOVES | {"within": ["phase"]}),
    "unequal cells, very skewed": Study(cells(UNEQUAL, (3, 3, 3, 3), skewed=True), FACTORS | MOVES),
    "people differ in the effect, Poisson model": Study(own_effects(), POISSON),
    "sittings that nobody named": Study(sittings(), EVERY_WAY),
    "one fixed order, and practice": Study(two_conditions(30, changes=OWN_DEALS, practice=0.1), CLOCK_EVERY_WAY),
    "unequal orders, and practice": Study(two_conditions(24, practice=0.1), CLOCK_EVERY_WAY),
    "blue gives up after 6 moves": Study(blue_gives_up(), EVERY_WAY, {"completion": 1, "completion group": 0}),
    "the weakest of blue leave": Study(weakest_blue_leave(), EVERY_WAY),
    "red plans less, phases on other deals": Study(
        groups_of(
            30,
            CARELESS
            | NO_LEARNING
            | {"max_moves": 400, "phases.training.deals": "random", "phases.test.deals": "random"},
        ),
        BY_PHASE | {"formula": "moves ~ group * phase + (1 | participant)"},
        only=("group:phase", "]:phase[training]"),
    ),
    "3 + 3 people": Study(groups_of(3), EVERY_WAY),
    "5 + 5 people": Study(groups_of(5), EVERY_WAY),
}
IN_ALL_THREE = ("moves", "moves group", "moves group[red]")
CONTROLS = {
    "unequal cells": Study(cells(UNEQUAL, (1, 1, 3, 3), shift=7), FACTORS | MOVES, {"moves training:pay": 0}),
    "people differ in the effect, Poisson model": Study(own_effects(0.4), POISSON, {"moves clock[on]": 1}),
    "sittings that nobody named": Study(sittings(careless=True), EVERY_WAY, dict.fromkeys(IN_ALL_THREE, 0)),
    "unequal orders, and practice": Study(
        two_conditions(24, careless=True, practice=0.1),
        CLOCK_EVERY_WAY,
        dict.fromkeys(["moves", "moves clock", "moves clock[on]"], 0),
    ),
    "blue plans less, and gives up after 12 moves": Study(
        blue_gives_up(CARELESS_BLUE, 12), EVERY_WAY, dict.fromkeys(IN_ALL_THREE, 0)
    ),
    "red plans less, the weakest of blue leave": Study(
        weakest_blue_leave(CARELESS), EVERY_WAY, dict.fromkeys(IN_ALL_THREE, 0)
    ),
}
