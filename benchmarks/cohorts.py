"""Synthetic cohorts whose truth is known: placebos, and positive controls with one effect built in.

Every measure that gets a verdict needs both. tests/analysis/games/test_claims.py fails for one that lacks either.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

import analysis
import sim
from analysis.games import get_game
from analysis.games.target_the_two.partners import OF_PAIRS
from analysis.games.target_the_two.questions import OF_QUESTIONS

ATTRITION = "attrition"
SIZE = 30


@dataclass(frozen=True)
class Cohort:
    design: str
    changes: dict = field(default_factory=dict)
    damage: Callable | None = None  # (log, generator) -> log
    effects: dict = field(default_factory=dict)  # measure: the true sign of red minus blue
    only: tuple = ()  # if given, a placebo for these measures alone, on new deals in each study
    player: str | None = None
    pool: int = 0  # plain-Python players are slow, so their studies draw people from a pool of this size

    def log(self, seed, pool=None):
        rng = np.random.default_rng(seed)
        if self.player:
            people = _pool(self.design, self.player, pool or self.pool)
            log = pd.concat([group[at] for group in people for at in rng.choice(len(group), SIZE, replace=False)])
        else:
            new_deals = {"deal_seed": seed} if self.only else {}
            log = sim.simulate(sim.load_design(self.design).changed(self.changes | new_deals), SIZE, seed)
        return self.damage(log, rng) if self.damage else log

    def verdicts(self, seed, pool=None):
        """One study's verdicts, with attrition as a further row."""
        game = get_game(sim.load_design(self.design).game)
        named = [*game.measures, *(name for name in game.on_request if name not in OF_QUESTIONS | OF_PAIRS)]
        result = analysis.compare(self.log(seed, pool), named, ["permutation"])
        red, blue = result.attrition["stopped"]
        attrition = {"question": ATTRITION, "measure": ATTRITION, "estimate": red - blue}
        attrition |= {"verdict": result.attrition["verdict"][0], "p_unadjusted": result.attrition["p"][0]}
        table = pd.concat([result.verdicts, pd.DataFrame([attrition])], ignore_index=True)
        table = table[table["measure"].isin(self.only)] if self.only else table
        return table[["question", "measure", "verdict", "estimate", "p_unadjusted"]].assign(
            game=result.study.game.name, seed=seed
        )


@cache
def _pool(design, player, size):
    log = sim.simulate(design, size, player=player)
    return [[rows for _, rows in group.groupby("participant")] for _, group in log.groupby("group", sort=False)]


def _member(log):
    return log["participant"].str[-3:].astype(int)


def ten_red_stop_after_18(log, rng):
    return log[~((log["group"] == "red") & (_member(log) <= 10) & (log["hand"] > 18))]


def most_red_leave_in_mid_hand(log, rng):
    last = rng.integers(16, 43, SIZE + 1)[_member(log)]
    gone = (log["hand"] > last) | ((log["hand"] == last) & (log["step"] > 2))
    return log[~(gone & (log["group"] == "red") & (_member(log) <= 24) & (last < 42))]


def all_may_leave(log, rng):
    last = rng.geometric(0.02, (2, SIZE + 1))[(log["group"] == "red").astype(int), _member(log)]
    return log[log["hand"] <= last]


def five_red_tables_stop_after_1(log, rng):
    return log[~((log["group"] == "red") & (_member(log) <= 10) & (log["hand"] > 1))]


def most_red_tables_stop_after_1(log, rng):
    return log[~((log["group"] == "red") & (_member(log) <= 20) & (log["hand"] > 1))]


def red(**traits):
    return {f"groups.red.population.{name}": value for name, value in traits.items()}


def blue(**traits):
    return {f"groups.blue.population.{name}": value for name, value in traits.items()}


def everyone(**traits):
    return red(**traits) | blue(**traits)


def alike(median):
    return {"median": median, "spread": 0.2}


def higher(*measures):
    return dict.fromkeys(measures, 1)


def lower(*measures):
    return dict.fromkeys(measures, -1)


SAME_TRAINING = {"phases.training.deals": "favour_422"}
OWN_DEALS = {"phases.training.same_for_all": False, "phases.test.same_for_all": False}
ALIKE_AT_PATTERNS = blue(oversight=0.3, slips=0.1)
MIXED = ALIKE_AT_PATTERNS | {"seating": "mixed"}
CARELESS = red(planning=1.2, focus=1.2)
SLOPES = ("slope_moves", "slope_regret", "slope_time", "slope_violations")
WORSE_PLAY = higher("moves", "regret", "moves_over_par", "moves_censored", "costliest_regret")

# In a placebo, `effects` names what does differ and is therefore not counted.
PLACEBOS = {
    "perfect players": Cohort("luiss", player="optimal", pool=3000),
    "random players": Cohort("luiss", player="random", pool=1500),
    "no habit, no practice": Cohort("luiss", everyone(habit=0, practice=0)),
    "leavers": Cohort("null", damage=ten_red_stop_after_18, effects=higher(ATTRITION)),
    "unfinished hands": Cohort("null", {"max_moves": 6}),
    "own deals": Cohort("null", OWN_DEALS),
    "same training, all may leave": Cohort("luiss", SAME_TRAINING, all_may_leave),
    "same training, leavers in mid-hand": Cohort("luiss", SAME_TRAINING, most_red_leave_in_mid_hand, higher(ATTRITION)),
    "red plans less, nobody learns": Cohort(
        "null", CARELESS | everyone(habit=0, practice=0) | {"max_moves": 400}, only=SLOPES
    ),
    "PATTERNS, leavers": Cohort(
        "patterns", ALIKE_AT_PATTERNS | {"max_moves": 20}, five_red_tables_stop_after_1, higher(ATTRITION)
    ),
    "PATTERNS, mixed tables": Cohort("patterns", MIXED),
}
CONTROLS = {
    "red plans less": Cohort("null", CARELESS, effects=WORSE_PLAY),
    "red plans less, leavers": Cohort("null", CARELESS, ten_red_stop_after_18, WORSE_PLAY | higher(ATTRITION)),
    "red plans less, 6 moves allowed": Cohort("null", CARELESS | {"max_moves": 6}, effects=lower("completion")),
    "red likes to pass": Cohort(
        "null",
        red(passing=3),
        effects=higher("pass_rate", "best_passes", "wasted_passes", "wasted_share")
        | lower("missed_passes", "missed_share"),
    ),
    "red slips": Cohort(
        "null",
        red(slips=0.6),
        effects=higher("violation_rate", "per_opportunity", "violations_at_color", "violations_at_number")
        | higher("violations_color", "violations_number", "violations_direct"),
    ),
    "red is slow": Cohort(
        "null", red(pace=4000), effects=higher("seconds_per_hand", "seconds_per_move", "first_pause")
    ),
    "red is unfocused": Cohort("null", red(focus=1), effects=higher("choice_entropy")),
    "only red learns, over 120 hands": Cohort(
        "null",
        red(practice=0.03)
        | {"phases.test.hands": 105, "phases.training.deals": "two_routes", "phases.test.deals": "two_routes"}
        | blue(practice=0)
        | everyone(habit=0, slips=alike(0.6), planning=alike(2), memory=alike(0.2), focus=3),
        effects=lower(*SLOPES),
    ),
    "strong habit, opposite training": Cohort(
        "luiss",
        everyone(habit=6),
        effects=higher("share_422", "use_422", "use_422_when_worse", "use_422_when_better"),
    ),
    "only red has a habit, same training": Cohort(
        "luiss",
        SAME_TRAINING | red(habit=10) | blue(habit=0),
        effects=higher("trained_route", "trained_when_worse", "trained_when_longer", "lock_in_cost")
        | higher("routinised", "first_switch", "repetition"),
    ),
    "PATTERNS, red overlooks moves": Cohort(
        "patterns",
        red(oversight=0.9) | blue(oversight=0.02) | {"games": 3},
        effects=higher("neighbor_rate") | lower("top_rate"),
    ),
    "PATTERNS, only red prefers line moves": Cohort(
        "patterns", {"groups.red.player": "greedy", "groups.blue.player": "random"}, effects=higher("line_rate")
    ),
    "PATTERNS, red slips, few chips": Cohort(
        "patterns",
        red(slips=0.6) | {"games": 3, "rules.chips": 1, "population.focus": 2},
        effects=higher("violation_rate", "unrelated_rate", "chips_rate", "repeat_rate"),
    ),
    "PATTERNS, red is unfocused": Cohort(
        "patterns", red(focus=1.5) | {"max_moves": 50}, effects=higher("moves") | lower("completion")
    ),
    "PATTERNS, red tables leave": Cohort("patterns", {}, most_red_tables_stop_after_1, higher(ATTRITION)),
    "PATTERNS, red is unfocused, mixed tables": Cohort("patterns", MIXED | red(focus=1.5), effects=lower("points")),
}
