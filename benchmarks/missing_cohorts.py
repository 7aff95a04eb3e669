"""Placebos and positive controls for leavers, unfinished hands, exclusions and covariates. See routine_cohorts.py."""

import numpy as np
import pandas as pd

import analysis
import sim
from analysis.comparing.verdicts.judge import decide, verdict_table
from benchmarks.cohorts import CARELESS
from benchmarks.routine_cohorts import made, null

MEASURES = ["moves", "pass_rate", "violation_rate", "regret"]
TRAINING, HANDS = 15, 42


def number(log):
    return log["participant"].str[-3:].astype(int)


def moves_before(log):
    is_move = log["legal"] & (log["action"] != "peek")
    return is_move.groupby([log["participant"], log["hand"]]).cumsum() - is_move


def leave(log, last_hands, unit="participant"):
    """`last_hands` has the number of each leaver's last."""
    return log[~(log["hand"] > log[unit].astype(str).map(last_hands))]


def weakest_leave(log, count, after, group="blue", judged_by=HANDS, unit="participant"):
    """Those who made most moves in the first `judged_by` hands. Over all hands, that shows how able they are."""
    own = log[(log["group"] == group) & (log["hand"] <= judged_by) & log["legal"] & (log["action"] != "peek")]
    return leave(log, pd.Series(after, own[unit].astype(str).value_counts().index[:count]), unit)


def some_leave_by_chance(log, seed, first, last, unit="participant"):
    """30% of red and 8% of blue, each after a hand from `first` to `last`."""
    rng, people = np.random.default_rng(seed), log.drop_duplicates(unit)
    leavers = people[unit][rng.random(len(people)) < np.where(people["group"] == "red", 0.3, 0.08)].astype(str)
    return leave(log, pd.Series(rng.integers(first, last + 1, len(leavers)), leavers), unit)


def hands_break_off(log, seed, red=0.01, blue=0.04):
    """By chance, after 1 to 3 moves."""
    rng, hand = np.random.default_rng(seed), log.groupby(["participant", "hand"], observed=True).ngroup()
    draw, limit = rng.random(hand.max() + 1)[hand], rng.integers(1, 4, hand.max() + 1)[hand]
    return log[(draw >= np.where(log["group"] == "red", red, blue)) | (moves_before(log) < limit)]


def gives_up(log, after, who=None):
    return log[~(log["group"] == "blue" if who is None else who) | (moves_before(log) < after)]


def deadline_for_red(log, seconds):
    elapsed = log["rt_ms"].groupby([log["participant"], log["hand"]], observed=True).cumsum()
    return log[(log["group"] == "blue") | (elapsed <= 1000 * seconds) | (log["step"] == 1)]


def primary_verdicts(result):
    """They do not depend on the game's own questions, which take most of the time."""
    return verdict_table(decide(result.planned_hearings))


def of_groups(log, measures=MEASURES, **plan):
    return made(
        primary_verdicts(analysis.compare(log, tests=["permutation"], primary=measures, measures=measures, plan=plan))
    )


def of_anova(log, measure="moves", **settings):
    settings = {"between": ["group"]} | settings
    return made(analysis.anova(log, measure, **settings).verdicts.query("test == 'anova'"), "ANOVA of ")


def of_model(log, formula="moves ~ group", family="gaussian", **settings):
    return made(analysis.model(log, formula, family, **settings).verdicts, f"{family} model of ")


def every_way(log, **settings):
    log = analysis.load(log)
    return of_groups(log, **settings) | of_anova(log, **settings) | of_model(log, **settings)


def whole_play(log, **settings):
    return made(
        pd.concat([analysis.sequences(log, **settings).verdicts, analysis.strategies(log, **settings).verdicts])
    )


def weakest_in_training(seed, changes=None):
    """The 5 weakest of blue's 30, each after one of the hands 3 to 15."""
    return weakest_leave(null(seed, changes), 5, np.random.default_rng(seed).integers(3, TRAINING + 1, 5))


def generalised(log):
    return of_model(log, "moves ~ group", "poisson") | of_model(log, "pass_rate ~ group", "binomial")


def route_422_leaves(seed, judged_by=TRAINING):
    log = null(seed, {"phases.training.deals": "two_routes", "phases.test.deals": "two_routes", "population.habit": 4})
    routes = analysis.hands(log).query("group == 'blue' and hand <= @judged_by").dropna(subset="route")
    shares = (routes["route"] == "422").groupby(routes["participant"]).mean()
    log = leave(log, pd.Series(TRAINING, shares.nlargest(12).index))
    return whole_play(log) | of_groups(log, ["share_422", "repetition"])


def slow_red(seed, changes=None):
    log = null(seed, changes)
    return log.assign(rt_ms=log["rt_ms"] * np.where(log["group"] == "red", 2, 1))


def rule_on_speed(seed):
    """The slowest go, and in red the weak are slow."""
    log = null(seed)
    weakest = log.query("group == 'red'")["participant"].value_counts().index[:6]
    log = log.assign(rt_ms=log["rt_ms"] * np.where(log["participant"].isin(weakest), 20, 1))
    return every_way(log, exclude={"rules": ["seconds_per_move > 12"]})


def red_is_older(seed, changes=None):
    """Two thirds of red and one third of blue are old, and the old plan less."""
    old = null(2 * seed, {"population.planning": 1.3} | (changes or {}), size=20)
    young = null(2 * seed + 1, changes, size=20)
    old, young = (log[(log["group"] == most) | (number(log) <= 10)] for log, most in ((old, "red"), (young, "blue")))
    ages = [log.assign(participant=f"{age}-" + log["participant"], age=age) for log, age in ((old, 70), (young, 25))]
    return pd.concat(ages, ignore_index=True)


def adjusted(log, **settings):
    return of_groups(log, ["moves", "regret"], **settings) | of_anova(log, **settings)


def one_cell_loses(seed, damage):
    """Pay matters, training does not, and only one of the four cells is damaged."""
    parts = []
    for at, (pay, changes) in enumerate([("time", {"population.planning": 1.5}), ("moves", {})]):
        log = null(2 * seed + at, changes, size=15)
        log = damage(log) if pay == "time" else log
        parts.append(log.assign(participant=f"{pay}-" + log["participant"], pay=pay, training=log["group"]))
    log = pd.concat(parts).assign(group="all")
    found = of_anova(log, between=["training", "pay"]) | of_model(log, "moves ~ training * pay")
    return {name: is_made for name, is_made in found.items() if "training" in name}


def by_phase(log):
    found = of_anova(log, within=["phase"]) | of_model(log, "moves ~ group * phase")
    return {name: is_made for name, is_made in found.items() if "group" in name}


def third_group_is_weak(seed):
    green = null(seed + 10**6, CARELESS, size=20).query("group == 'red'")
    green = green.assign(group="green", participant="green-" + green["participant"])
    log = gives_up(pd.concat([null(seed, size=20), green], ignore_index=True), 6)
    return made(
        primary_verdicts(analysis.compare(log, ["moves"], ["permutation"])).query(
            "group_a != 'green' and group_b != 'green'"
        )
    )


def in_sittings(seed, count, people, shift=0.0, blue_spread=1.0, leavers=0):
    """Counts of moves, in `count` sittings a group. The sittings differ as much as their people do."""
    rng, size = np.random.default_rng(seed), 2 * count * people
    sitting, is_red = np.arange(size) // people, np.arange(size) < size / 2
    own = rng.normal(size=2 * count)[sitting] * np.where(is_red, 1, blue_spread) + rng.normal(size=size)
    table = pd.DataFrame({"participant": [f"p{at:03}" for at in range(size)], "sitting": [f"s{at}" for at in sitting]})
    log = table.assign(group=np.where(is_red, "red", "blue")).loc[np.repeat(range(size), 12)]
    means = np.repeat((12 + own + shift * is_red).clip(1), 12)
    log = log.assign(hand=np.tile(range(1, 13), size), moves=1 + rng.poisson(means), solved=True)
    if not leavers:
        return log
    weakest = table["participant"][np.argsort(np.where(is_red, np.inf, -own))[:leavers]]
    return leave(log, pd.Series(4, weakest))


def weakest_leave_sittings(seed):
    log = in_sittings(seed, 8, 5, leavers=10)
    return of_groups(log, ["moves"]) | of_anova(log) | of_model(log, "moves ~ group")


def weakest_pairs_leave(seed):
    log = sim.simulate(sim.load_design("pairs").changed({"phases.training.deals": "two_routes"}), 48, seed)
    return of_groups(weakest_leave(log, 5, 8, judged_by=log["hand"].max(), unit="pair"), MEASURES[:3])


def pooled(log_of, seed):
    return made(analysis.pool({f"s{at}": log_of(3 * seed + at) for at in range(3)}, "moves").verdicts)


def never_act(log, kept):
    """Those who are not `kept` joined on the server and never made a move, so only Lee's bound is left."""
    people = log.drop_duplicates("participant")[["participant", "group"]].astype(str)
    has_acted = people["participant"].isin(kept["participant"])
    people = people.assign(status=np.where(has_acted, "finished", "unfinished"), actions_made=has_acted * 100)
    return analysis.load(kept, people=people)


def weakest_never_act(seed):
    log = never_act(log := null(seed), weakest_leave(log, 5, 0))
    return of_groups(log, ["moves", "regret"]) | of_anova(log) | of_model(log)


def falsely_equivalent(seed):
    """Blue needs about 0.7 moves more, and gives up after 6, which could hide that."""
    log = gives_up(null(seed, {"groups.blue.population.planning": 1.4}), 6)
    verdict = analysis.compare(log, ["moves"], ["permutation", "tost"], bounds={"moves": 0.6}).pair_verdicts.iloc[0]
    return {"moves": bool(verdict["within_bound"])}


SLOW_HANDS = {"exclude": {"max_seconds": 30}}
PLACEBOS = {
    "the 5 weakest of blue leave in training": lambda seed: every_way(weakest_in_training(seed)),
    "the same, in generalised models and by phase": lambda seed: (
        generalised(log := weakest_in_training(seed))
        | by_phase(log)
        | of_model(log, "regret ~ group + (1 | participant) + (1 | hand)")
    ),
    "the same, in robustness": lambda seed: made(analysis.robustness(weakest_in_training(seed), "moves").part_verdicts),
    "the same, in three pooled studies": lambda seed: pooled(weakest_in_training, seed),
    "the quarter of blue with the worst training leave": lambda seed: every_way(
        weakest_leave(null(seed), 8, TRAINING, judged_by=TRAINING)
    ),
    "30% and 8% leave by chance": lambda seed: every_way(some_leave_by_chance(null(seed), seed, 1, HANDS - 1)),
    "the weakest of blue never act": weakest_never_act,
    "blue's players of route 422 leave after training": route_422_leaves,
    "the weakest of one cell leave": lambda seed: one_cell_loses(seed, lambda log: weakest_leave(log, 4, 10)),
    "the weakest of blue leave their sittings": weakest_leave_sittings,
    "the weakest pairs of blue leave": weakest_pairs_leave,
    "blue gives up after 6 moves, in each kind of model": lambda seed: (
        every_way(log := gives_up(null(seed), 6)) | generalised(log)
    ),
    "one cell gives up after 6 moves": lambda seed: one_cell_loses(seed, lambda log: gives_up(log, 6)),
    "blue gives up, beside a weak third group": third_group_is_weak,
    "blue is worse and gives up, so it could seem equivalent": falsely_equivalent,
    "red alone has a deadline of 15 s": lambda seed: every_way(deadline_for_red(null(seed), 15)),
    "red is half as fast, and hands over 30 s are excluded": lambda seed: every_way(slow_red(seed), **SLOW_HANDS),
    "a rule on speed removes red's weakest": rule_on_speed,
    "red is older, and age is a covariate": lambda seed: (
        adjusted(log := red_is_older(seed), covariates=["age"]) | whole_play(log, covariates=["age"])
    ),
    "a baseline, and the weakest of blue leave": lambda seed: adjusted(weakest_in_training(seed), baseline="training"),
    "3 + 3 sittings": lambda seed: of_groups(in_sittings(seed, 3, 6), ["moves"]),
    "3 + 3 sittings, with three times the spread in blue": lambda seed: of_groups(
        in_sittings(seed, 3, 6, blue_spread=3), ["moves"]
    ),
}

# No method can know how the hands would have gone that people did not play. These are measured, and held to no target.
LIMITS = {"blue's 12 leave who would have taken 422 most in all hands": lambda seed: route_422_leaves(seed, HANDS)}


def of_moves(found):
    return {name: is_made for name, is_made in found.items() if "moves" in name}


LOOSE = {"groups.red.population.focus": 0.6}
CONTROLS = {
    "red plans less, and the weakest of blue leave in training": lambda seed: of_moves(
        every_way(weakest_in_training(seed, CARELESS))
    ),
    "red plans less, is half as fast, and hands over 60 s are excluded": lambda seed: of_moves(
        every_way(slow_red(seed, CARELESS), exclude={"max_seconds": 60})
    ),
    "red is older, and also chooses loosely": lambda seed: adjusted(red_is_older(seed, LOOSE), covariates=["age"]),
    "3 + 3 sittings that differ": lambda seed: of_groups(in_sittings(seed, 3, 6, shift=7), ["moves"]),
}
