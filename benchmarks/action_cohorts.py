"""Synthetic cohorts for models of actions, in which the truth about one term is known.

Each takes the play of simulated people, and adds a predictor `flag` and a new outcome to each action. In the false
cohorts the term's mean effect is 0, but something is there that could pass for one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import analysis
import sim

PHASES = [{"name": "training", "hands": 4}, {"name": "test", "hands": 16}]
OF_FLAG = "log(rt_ms) ~ flag + (1 | participant)"
OF_GROUP = "log(rt_ms) ~ group + flag + (1 | participant)"


class Play:
    """The actions of one study, and random numbers for them."""

    def __init__(self, seed, people, **design):
        design = {"groups": {"red": {}, "blue": {}}, "phases": PHASES} | design
        self.log = sim.simulate(design, people, seed)
        self.random = np.random.default_rng(seed)
        self.is_red = (self.log["group"] == "red").to_numpy()
        self.slowness = self.by("participant")

    def by(self, *columns):
        """A standard normal number that is the same in all actions with the same values of `columns`."""
        codes = self.log.groupby(list(columns)).ngroup().to_numpy()
        return self.random.normal(size=codes.max() + 1)[codes]

    def chance(self, log_odds):
        return (self.random.random(len(self.log)) < special.expit(log_odds)).astype(int)

    def timed(self, flag, effect=0.0):
        """The log with the `flag`, and with times in which people, deals and single hands all differ."""
        shared = 0.3 * self.slowness + 0.15 * self.by("deal") + 0.2 * self.by("participant", "hand")
        noise = self.random.normal(0, 0.4, len(self.log))
        return self.log.assign(flag=flag, rt_ms=np.exp(7.3 + shared + effect + noise).round())

    def without_later_hands(self, log, leaves):
        return log[~(leaves & (log["hand"] > 6))]


def placebo(play):
    return play.log.assign(flag=play.chance(-1))


def people_differ(play, mean=0.0):
    flag = play.chance(-1)
    return play.timed(flag, flag * (mean + 0.2 * play.by("participant")))


def slow_people_and_early_hands(play):
    """The flag is more common in slow people and in the early, slow hands. People differ in its effect too."""
    earliness = (12 - play.log["hand"].to_numpy()) / 8
    flag = play.chance(-1.5 + play.slowness + earliness)
    return play.timed(flag, 0.3 * earliness + 0.15 * flag * play.by("participant"))


def luck_of_situations(play):
    """The flag marks some situations, which everyone meets, and some situations happen to be slow."""
    flag = (play.by("deal", "step") > 0.5).astype(int)
    return play.timed(flag, 0.2 * play.by("deal", "step"))


def sittings_differ(play):
    """People sit in threes, and the effect differs between sittings."""
    number = play.log["participant"].str[-3:].astype(int)
    play.log["sitting"] = play.log["group"] + ((number - 1) // 3).astype(str)
    flag = play.chance(-1)
    return play.timed(flag, 0.2 * play.by("sitting") * (1 + flag))


def pairs_differ(play):
    flag = play.chance(-1 + play.slowness)
    return play.timed(flag, 0.2 * flag * play.by("pair"))


def slowest_of_blue_leave(play):
    return play.without_later_hands(play.timed(play.chance(-1)), ~play.is_red & (play.slowness > 0.5))


def blue_leave_after_slow_hands(play):
    log = play.timed(play.chance(-1))
    early = np.log(log["rt_ms"]).where(log["hand"].isin([5, 6])).groupby(log["participant"]).transform("mean")
    return play.without_later_hands(log, ~play.is_red & (early > early.quantile(0.7)))


def fastest_of_blue_leave(play):
    """Everyone gets faster with practice, so those who left seem slower than they are."""
    log = play.timed(play.chance(-1), -0.03 * play.log["hand"].to_numpy())
    return play.without_later_hands(log, ~play.is_red & (play.slowness < -0.5))


def slow_blue_never_reach_the_test(play):
    log = play.timed(play.chance(-1))
    return log[~(~play.is_red & (play.slowness > 0.5) & (log["hand"] > 3))]


def deadline_for_red(play, effect=0.0, seconds=12):
    """In red, no action is recorded once a hand has taken so many `seconds`."""
    log = play.timed(play.chance(-1), effect)
    elapsed = log.groupby(["participant", "hand"])["rt_ms"].cumsum()
    return log[~(play.is_red & (elapsed > 1000 * seconds) & (log["step"] > 1))]


def unlike_deals(play):
    return play.timed(play.chance(-1), 0.4 * play.by("deal"))


def events(play, mean=0.0):
    """A rare event, which some people have more often. They have the flag more often too."""
    flag = play.chance(-1 + 0.7 * play.slowness)
    effect = flag * (mean + 0.4 * play.by("participant"))
    return play.log.assign(flag=flag, event=play.chance(-2.5 + 0.6 * play.slowness + 0.3 * play.by("deal") + effect))


def rating_of_each_hand(play, mean=0.0):
    """A model of hands, with the measure pass_rate as its predictor."""
    of_hand = [play.log["participant"], play.log["hand"]]
    is_move = play.log["legal"] & (play.log["action"] != "peek")
    rate = (play.log["action"] == "pass").groupby(of_hand).transform("sum") / is_move.groupby(of_hand).transform("sum")
    effect = rate * (mean + 2 * play.by("participant"))
    return play.log.assign(rating=play.slowness + effect + play.by("participant", "hand"))


def red_is_slower(play):
    return play.timed(play.chance(-1), 0.35 * play.is_red)


def red_is_slower_and_some_leave(play):
    return play.without_later_hands(red_is_slower(play), play.by("participant") > 1.2)


class Cohort(NamedTuple):
    make: Callable[[Play], pd.DataFrame]
    formula: str = OF_FLAG
    term: str = "flag"
    family: str = "gaussian"
    design: dict | None = None

    def result(self, seed):
        play = Play(seed, 30 if self.design == _IN_PAIRS else 15, **self.design or {})
        return analysis.model(self.make(play), self.formula, self.family)

    def verdict_in(self, result):
        return result.verdicts.set_index("effect").loc[self.term, "verdict"]


_IN_PAIRS = {"players": 2}
_OTHER_DEALS = {"phases": [{"name": "test", "hands": 8, "deals": {"red": "favour_422", "blue": "favour_442"}}]}
_OF_EVENTS = ("event ~ flag + (1 | participant)", "flag", "binomial")
_OF_RATINGS = ("rating ~ pass_rate + (1 | participant)", "pass_rate")
FALSE = {
    "a random flag, and the simulator's own times": Cohort(placebo),
    "people differ in the effect": Cohort(people_differ),
    "the same, for the interaction with the group": Cohort(
        people_differ, "log(rt_ms) ~ group * flag + (1 | participant)", "group[red]:flag"
    ),
    "slow people and early hands have the flag more often": Cohort(slow_people_and_early_hands),
    "the flag marks situations that everyone meets": Cohort(luck_of_situations),
    "sittings differ in the effect": Cohort(sittings_differ, OF_GROUP),
    "two groups that are alike": Cohort(people_differ, OF_GROUP, "group[red]"),
    "the slowest of blue leave after 2 test hands": Cohort(slowest_of_blue_leave, OF_GROUP, "group[red]"),
    "those of blue leave whose first 2 test hands were slow": Cohort(
        blue_leave_after_slow_hands, OF_GROUP, "group[red]"
    ),
    "the fastest of blue leave, and practice helps": Cohort(fastest_of_blue_leave, "log(rt_ms) ~ group", "group[red]"),
    "the slowest of blue leave in training": Cohort(slow_blue_never_reach_the_test, OF_GROUP, "group[red]"),
    "red alone has a deadline": Cohort(deadline_for_red, OF_GROUP, "group[red]"),
    "the groups had different deals": Cohort(unlike_deals, OF_GROUP, "group[red]", design=_OTHER_DEALS),
    "a rare event, in a binomial model": Cohort(events, *_OF_EVENTS),
    "a measure as the predictor": Cohort(rating_of_each_hand, *_OF_RATINGS),
    "pairs differ in the effect": Cohort(pairs_differ, design=_IN_PAIRS),
}
TRUE = {
    "the flag slows people by 15%": Cohort(lambda play: people_differ(play, 0.15)),
    "the flag doubles the odds of a rare event": Cohort(lambda play: events(play, 0.7), *_OF_EVENTS),
    "the rating rises with the pass rate": Cohort(lambda play: rating_of_each_hand(play, 2), *_OF_RATINGS),
    "red is slower, and has a generous deadline": Cohort(
        lambda play: deadline_for_red(play, 0.35 * play.is_red, 40), OF_GROUP, "group[red]"
    ),
    "red is slower": Cohort(red_is_slower, OF_GROUP, "group[red]"),
    "red is slower, and 12% leave by chance": Cohort(red_is_slower_and_some_leave, OF_GROUP, "group[red]"),
}
