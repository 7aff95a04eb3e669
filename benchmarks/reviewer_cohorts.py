"""Placebos and positive controls for outliers, robustness, whole terms and pooling. See routine_cohorts.py."""

import numpy as np
import pandas as pd
from scipy import stats

import analysis
from benchmarks.cohorts import CARELESS, ten_red_stop_after_18
from benchmarks.design_cohorts import sittings, two_conditions
from benchmarks.hard_cohorts import blue_gives_up, weakest_blue_leave
from benchmarks.routine_cohorts import made, null

LOOSE = {"groups.red.population.focus": 0.6}


def joint(log, **settings):
    return made(analysis.robustness(log, "moves", **settings).part_verdicts)


def with_covariates(seed):
    log = null(seed)
    training = analysis.compare(log, ["moves"], ["welch"], phase="training").participants.set_index("participant")
    choices = {"measures": ["regret", "pass_rate"], "covariates": ["before"], "summaries": ["trimmed", "ranks"]}
    return joint(log.assign(before=log["participant"].map(training["moves"])), **choices)


def small_and_unequal(seed):
    log = null(seed, size=24)
    return joint(log[(log["group"] == "red") | (log["participant"].str[-3:].astype(int) <= 6)])


def outliers(seed):
    result = analysis.compare(null(seed), ["moves"], ["permutation"], exclude={"rules": ["moves beyond 2 MAD"]})
    return made(result.pair_verdicts)


def outliers_within_groups(seed):
    """What we do not offer. It makes a difference out of nothing."""
    people = analysis.compare(null(seed), ["moves"], ["welch"]).participants.groupby("group")["moves"]
    kept = [own[(own - own.median()).abs() <= 2 * stats.median_abs_deviation(own, scale="normal")] for _, own in people]
    return {"moves": stats.ttest_ind(*kept, equal_var=False).pvalue < 0.05}


def whole_factor(shift, family):
    """Three groups of unequal size."""

    def study(seed):
        rng, sizes = np.random.default_rng(seed), [24, 12, 8]
        group = np.repeat(np.arange(3), sizes)
        means = np.repeat(np.exp(2 + rng.normal(size=44) * 0.15 + shift * (group == 2)), 8)
        people = np.repeat(np.arange(44), 8)
        log = {
            "participant": people,
            "group": np.array(list("abc"))[group[people]],
            "hand": np.tile(np.arange(8) + 1, 44),
        }
        model = analysis.model(
            pd.DataFrame(log | {"moves": 1 + rng.poisson(means)}), "moves ~ group + (1 | participant)", family
        )
        return made(model.verdicts.query("test == 'term'"))

    return study


def pooled(sizes, changes=None):
    def study(seed):
        logs = {f"s{at}": null(100 * seed + at, changes, size=size) for at, size in enumerate(sizes)}
        return made(analysis.pool(logs, "moves").verdicts)

    return study


def joined_studies(changes, seed):
    """Three in four of red come from a study whose people plan less, and one in four of blue."""
    weak = {f"groups.{group}.population.planning": 1.2 for group in ("red", "blue")}
    logs = []
    for at, (population, fewer) in enumerate([(weak, "blue"), ({}, "red")]):
        log = null(2 * seed + at, population | changes, size=24).assign(study=f"s{at}")
        logs.append(log[(log["group"] != fewer) | (log["participant"].str[-3:].astype(int) <= 8)])
    anova = analysis.anova(log := pd.concat(logs), "moves", ["group"]).verdicts.query("effect == 'group'")
    model = analysis.model(log, "moves ~ group").verdicts.query("effect == 'group[red]'")
    return made(anova, "ANOVA of ") | made(model, "model of ")


PLACEBOS = {
    "outliers of everyone together": outliers,
    "robustness, like groups": lambda seed: joint(null(seed)),
    "robustness, three measures and a covariate": with_covariates,
    "robustness, 24 against 6": small_and_unequal,
    "robustness, a third of red leave": lambda seed: joint(null(seed, damage=ten_red_stop_after_18)),
    "robustness, blue gives up": lambda seed: joint(blue_gives_up()(seed)),
    "robustness, the weakest of blue leave": lambda seed: joint(weakest_blue_leave()(seed)),
    "robustness, sittings": lambda seed: joint(sittings()(seed)),
    "robustness, conditions in unequal orders": lambda seed: joint(two_conditions()(seed), by="clock"),
    "a whole factor, linear": whole_factor(0, "gaussian"),
    "a whole factor, Poisson": whole_factor(0, "poisson"),
    "three small studies pooled": pooled([5, 6, 10]),
    "five studies pooled": pooled([6, 8, 10, 12, 20]),
    "two studies in unequal shares": lambda seed: joined_studies({}, seed),
}
CONTROLS = {
    "robustness, red plans less": lambda seed: joint(null(seed, CARELESS)),
    "robustness, sittings that plan less": lambda seed: joint(sittings(careless=True)(seed)),
    "robustness, a condition that plans less": lambda seed: joint(two_conditions(careless=True)(seed), by="clock"),
    "one level of three is worse": whole_factor(0.4, "poisson"),
    "three small studies in which red plans less": pooled([8, 8, 10], CARELESS),
    "two studies in unequal shares, in which red chooses loosely": lambda seed: joined_studies(LOOSE, seed),
}
