"""Placebos and positive controls for lock-in, sequences and strategies.

Each is a function from a seed to the claims of one synthetic study: by name, whether it was made.
"""

from functools import partial

import numpy as np
import pandas as pd

import analysis
import sim
from benchmarks.cohorts import OWN_DEALS, most_red_leave_in_mid_hand, ten_red_stop_after_18

LOCK_IN = ["lock_in_cost", "trained_route", "trained_when_worse", "routinised", "first_switch", "use_422"]
PATTERN = analysis.Measure("by_442", pattern="pass * target target")
NO_SETTLERS = {f"factors.pay.{pay}.types": {"searcher": {"share": 1}} for pay in ("moves", "time")}


def made(verdicts, prefix=""):
    """Each claim by its own p, since Holm's adjustment would hide one that errs."""
    names = prefix + verdicts["measure"] + (" " + verdicts["effect"].astype("string")).fillna("")
    return dict(zip(names, verdicts["p_unadjusted"] < 0.05))


def unequal_training(seed, player=None, changes=None):
    """Pay changes nothing by itself. Four in five of one pay trained on 422, and one in five of the other."""
    log = sim.simulate(sim.load_design("lock_in").changed(NO_SETTLERS | (changes or {})), 24, seed, player=player)
    is_rare = (log["pay"] == "moves") == (log["training"] == "on_442")
    return log[~is_rare | (log["participant"].str[-3:].astype(int) <= 6)]


def effects_of_pay(log, measure):
    anova = analysis.anova(log, measure, between=["pay"]).verdicts.query("effect == 'pay'")
    model = analysis.model(log, f"{measure} ~ pay").verdicts.query("effect == 'pay[time]'")
    return made(anova, "ANOVA of ") | made(model, "model of ")


def lock_in(log):
    found = made(analysis.compare(log, LOCK_IN, ["permutation"], by="pay").pair_verdicts)
    return found | effects_of_pay(log, "trained_route")


def whole_play(log, **settings):
    verdicts = pd.concat([analysis.sequences(log, **settings).verdicts, analysis.strategies(log, **settings).verdicts])
    return made(verdicts)


def null(seed, changes=None, damage=None, size=30):
    log = sim.simulate(sim.load_design("null").changed(changes or {}), size, seed)
    return damage(log, np.random.default_rng(seed)) if damage else log


def blue_gives_up(log, rng):
    moves = (log["legal"] & (log["action"] != "peek")).groupby([log["participant"], log["hand"]]).cumsum()
    return log[(log["group"] == "red") | (moves <= 6)]


def counterbalanced(seed, player=None):
    log = unequal_training(seed, player)
    primary = analysis.compare(log, ["moves", "pass_rate", "violation_rate"], ["permutation"], by="pay")
    return lock_in(log) | whole_play(log, by="pay") | made(primary.pair_verdicts) | effects_of_pay(log, "pass_rate")


def settlers(seed):
    more = {"factors.pay.time.types": {"settler": {"share": 1, "population": {"habit": {"median": 10, "spread": 0}}}}}
    fewer = {"factors.pay.moves.types": {"searcher": {"share": 1, "population": {"habit": 0}}}}
    found = lock_in(sim.simulate(sim.load_design("lock_in").changed(more | fewer), 15, seed))
    return {name: is_made for name, is_made in found.items() if name != "use_422"}  # training is balanced


def opposite_training(seed):
    log = sim.simulate("luiss", 30, seed)
    return whole_play(log)


def likes_to_pass(seed):
    return effects_of_pay(unequal_training(seed, changes={"factors.pay.time.population.passing": 3}), "pass_rate")


def a_pattern(changes, seed):
    return made(analysis.compare(null(seed, changes), [PATTERN], ["permutation"]).pair_verdicts)


PLACEBOS = {
    "perfect players, unequal shares of each training": partial(counterbalanced, player="optimal"),
    "players with habits, unequal shares of each training": counterbalanced,
    "sequences and strategies, like groups": lambda seed: whole_play(null(seed)),
    "a third of red leave": lambda seed: whole_play(null(seed, damage=ten_red_stop_after_18)),
    "most of red leave in mid-hand": lambda seed: whole_play(null(seed, damage=most_red_leave_in_mid_hand)),
    "deals drawn for each, so few are shared": lambda seed: whole_play(null(seed, OWN_DEALS)),
    "blue gives up after 6 moves": lambda seed: whole_play(null(seed, damage=blue_gives_up)),
    "a pattern, like groups": partial(a_pattern, {}),
}
CONTROLS = {
    "only pay by time makes a habit": settlers,
    "pay by time likes to pass, with unequal shares of each training": likes_to_pass,
    "opposite training": opposite_training,
    "a pattern, where red likes to pass": partial(a_pattern, {"groups.red.population.passing": 3}),
}
