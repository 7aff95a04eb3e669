"""The cost of our caution. Where values are missing by chance, how many real effects do the verdicts find, beside
Welch's test on the values that were observed?

python -m benchmarks.caution [STUDIES]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import analysis
import sim
from benchmarks import missing_cohorts as missing
from benchmarks.measuring import finish, hold, sized, some_of
from benchmarks.missing_cohorts import HANDS, TRAINING, hands_break_off, of_anova, of_groups, of_model
from benchmarks.routine_cohorts import made, null

# Each is of a size that Welch's test finds in about 80% of studies.
EFFECTS = {
    "moves": {"groups.red.population.planning": 1.35},
    "regret": {"groups.red.population.planning": 1.35},
    "pass_rate": {"groups.red.population.passing": 0.6},
    "violation_rate": {"groups.red.population.slips": 0.33},
}


def welch(log, measure="moves", **settings):
    return analysis.compare(log, [measure], ["welch"], **settings).tests["p"][0] < 0.05


def beside_welch(log, found, measure="moves", **settings):
    is_found = welch(log, measure, **settings)
    return {name: (is_made, is_found) for name, is_made in found.items()}


def every_way(damage):
    def study(seed):
        log = analysis.load(damage(null(seed, EFFECTS["moves"]), seed))
        found = beside_welch(log, of_groups(log, ["moves"]) | of_anova(log) | of_model(log))
        for measure in ("regret", "pass_rate", "violation_rate"):
            log = (
                log
                if EFFECTS[measure] == EFFECTS["moves"]
                else analysis.load(damage(null(seed, EFFECTS[measure]), seed))
            )
            found |= beside_welch(log, of_groups(log, [measure]), measure)
        return found

    return study


def leaving(first, last):
    return lambda log, seed: missing.some_leave_by_chance(log, seed, first, last)


def five_leave_in_training(log, seed):
    blue = log.query("group == 'blue'")["participant"].astype(str).unique()
    return missing.leave(log, pd.Series(np.random.default_rng(seed).integers(3, TRAINING + 1, 5), blue[:5]))


def in_robustness(seed):
    log = analysis.load(leaving(1, HANDS - 1)(null(seed, EFFECTS["moves"]), seed))
    return beside_welch(log, made(analysis.robustness(log, "moves").part_verdicts))


def with_a_baseline(seed):
    """The effect begins with the test phase. The yardstick is the analysis of covariance of what was observed."""
    before, after = (null(seed, changes) for changes in ({}, {"groups.red.population.planning": 1.4}))
    log = pd.concat([before.query("phase == 'training'"), after.query("phase == 'test'")])
    log = leaving(TRAINING + 1, HANDS - 1)(log, seed)
    result = analysis.compare(log, ["moves"], ["permutation"], baseline="training")
    is_found = result.tests.set_index("test").loc["adjusted", "p"] < 0.05
    return {name: (is_made, is_found) for name, is_made in made(missing.primary_verdicts(result)).items()}


def in_sittings(seed):
    log = missing.some_leave_by_chance(missing.in_sittings(seed, 8, 5, shift=1.8), seed, 1, 11)
    return beside_welch(log, of_groups(log, ["moves"]))


def in_pairs(seed):
    changes = {"phases.training.deals": "two_routes", "groups.red.population.planning": 1.35}
    log = sim.simulate(sim.load_design("pairs").changed(changes), 48, seed)
    log = missing.some_leave_by_chance(log, seed, 1, log["hand"].max() - 1, "pair")
    return beside_welch(log, of_groups(log, ["moves"]))


def never_act(seed):
    """10% of each group."""
    log = null(seed, EFFECTS["moves"])
    people = log["participant"].astype(str).unique()
    gone = people[np.random.default_rng(seed).random(len(people)) < 0.1]
    log = missing.never_act(log, log[~log["participant"].isin(gone)])
    return beside_welch(log, of_groups(log, ["moves"]))


def pooled(seed):
    """The yardstick pools Welch's estimates and errors."""
    changes = {"groups.red.population.planning": 1.5}
    logs = {f"s{at}": leaving(1, HANDS - 1)(null(2 * seed + at, changes), 2 * seed + at) for at in range(2)}
    plain = pd.concat(analysis.compare(log, ["moves"], ["welch"]).tests.head(1) for log in logs.values())
    weights = (plain["statistic"] / plain["estimate"]) ** 2
    is_found = 2 * stats.norm.sf(abs(weights @ plain["estimate"]) / weights.sum() ** 0.5) < 0.05
    return {name: (is_made, is_found) for name, is_made in made(analysis.pool(logs, "moves").verdicts).items()}


COHORTS = {
    "1% of red's hands and 4% of blue's break off": every_way(hands_break_off),
    "30% and 8% leave in the test phase": every_way(leaving(TRAINING + 1, HANDS - 1)),
    "30% and 8% leave at any hand": every_way(leaving(1, HANDS - 1)),
    "5 of blue leave in training": every_way(five_leave_in_training),
    "30% and 8% leave in training": every_way(leaving(3, TRAINING)),
    "leavers, with a baseline": with_a_baseline,
    "leavers, in robustness": in_robustness,
    "leavers, in sittings": in_sittings,
    "leavers, in pairs": in_pairs,
    "10% of each group never act": never_act,
    "leavers, in two pooled studies": pooled,
}


def rows(name, seed):
    return [(name, claim, *found) for claim, found in COHORTS[name](seed).items()]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else sized(400, 1)
    found = Parallel(-1, batch_size=10)(
        delayed(rows)(name, seed) for name in some_of(COHORTS) for seed in range(studies)
    )
    table = pd.DataFrame([row for own in found for row in own], columns=["cohort", "claim", "verdict", "welch"])
    rates = table.groupby(["cohort", "claim"], sort=False).mean().astype(float)
    print((100 * rates).round(1).to_string())
    for (cohort, claim), row in rates.iterrows():
        hold(f"{cohort}, {claim}: our finds over Welch's", row["verdict"] / max(row["welch"], 1e-9), at_least=0.9)
    finish()
