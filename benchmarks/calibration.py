"""False positives and interval coverage of every test, over null studies of strongly differing people.

python -m benchmarks.calibration [STUDIES]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sim
from analysis.comparing.measures import Units
from analysis.comparing.methods.groups.comparison import Comparison, measure_rows
from analysis.comparing.methods.groups.difference import differences
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.study import Study
from analysis.games import get_game
from analysis.loading.provenance import read_clean
from analysis.planning.studies import compared_hands
from analysis.stats.registry import TESTS
from analysis.stats.two_groups import resampling
from benchmarks.measuring import by_chance, finish, hold, sized
from sim.games import play

# Wide spreads skew mean moves, and few slips leave many people without a violation.
DESIGN = sim.load_design("null").changed(
    {"population.planning.spread": 1.2, "population.focus.spread": 0.4, "population.slips": 0.04}
)
PAIRS = sim.load_design("patterns").changed(
    {"seating": "mixed", "groups.blue.population.oversight": 0.3, "groups.blue.population.slips": 0.1}
)
# Wide enough for the test of equivalence to succeed at these sizes, or it could not err.
BOUNDS = {"moves": 4, "pass_rate": 0.08, "violation_rate": 0.02, "points": 2}
SETTINGS = {
    "8 + 8": (DESIGN, 8, 8),
    "6 + 24": (DESIGN, 6, 24),
    "30 + 30": (DESIGN, 30, 30),
    "8 pairs": (PAIRS, 8, 8),
    "30 pairs": (PAIRS, 30, 30),
}


def hands_of(log, game, **plan):
    return Comparison.of(Study.of(read_clean(log), game, Plan(cluster="none", **plan))).hands


def rows_of(hands, name, measure, tests):
    return measure_rows(name, differences(hands, measure, tests, BOUNDS[name]))


def shifted(measure, by):
    """The measure with red's values moved."""

    def fraction(hands):
        top, bottom = measure.fraction(hands)
        return top + by * bottom * (hands["group"] == "red").to_numpy(), bottom

    return replace(measure, fraction=fraction, kind="other")


def outcomes(hands, name, measure, tests):
    # The null of an equivalence test is a true difference at the bound; the worse of the two sides counts.
    at_bounds = [rows_of(hands, name, shifted(measure, sign * BOUNDS[name]), ["tost"]) for sign in (1, -1)]
    for row in rows_of(hands, name, measure, tests):
        test, null = row["test"], float(row["test"] == "gee")
        if test.endswith("tost"):
            wrong = [any(r["test"] == test and r.get("p", 1) < 0.05 for r in rows) for rows in at_bounds]
        else:
            wrong = [row.get("statistic", 0) > 3 if test == "bayes" else row.get("p", 1) < 0.05] * 2
        covered = row["ci_low"] - 1e-12 <= null <= row["ci_high"] + 1e-12 if "ci_low" in row else np.nan
        effect = row["effect_low"] <= 0 <= row["effect_high"] if "effect_low" in row else np.nan
        if "p" in row or "statistic" in row:  # else it is withheld at this size
            yield test, name, *wrong, covered, effect


def study(setting, seed):
    design, reds, blues = SETTINGS[setting]
    game, rng = get_game(design.game), np.random.default_rng(seed)
    log = play(design, {"red": range(reds), "blue": range(blues)}, seed, {})
    hands = hands_of(log, game)
    for name in game.primary:
        yield from (row for row in outcomes(hands, name, game.measures[name], TESTS) if row[0] in TESTS)
    if hands.layout.paired:
        return
    person = pd.factorize(log["participant"])[0]
    adjusted = hands_of(log.assign(noise=rng.normal(size=reds + blues)[person]), game, covariates=["noise"])
    with_leavers = hands_of(log[(person >= reds // 3) | (log["hand"] <= 18)], game)
    for name in game.primary:
        measure = game.measures[name]
        for others in (adjusted, with_leavers):
            for test, *figures in outcomes(others, name, measure, ["tost"]):
                # A rare unfinished hand changes the name of the analysis of covariance, and little else.
                if test not in TESTS and not test.startswith("completed_adjusted"):
                    yield test, *figures
        red, blue = (hands.units.values(measure)[rows] for rows in hands.layout.rows.values())
        p = resampling.omnibus([red, *np.array_split(blue, 2)], 1).get("p", 1)
        yield "omnibus", name, p < 0.05, p < 0.05, np.nan, np.nan


def batch(setting, seeds):
    return [(setting, *row) for seed in seeds for row in study(setting, seed)]


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else sized(2000, 1)
    measures = get_game(DESIGN.game).measures
    people = Units(compared_hands(DESIGN, {"red": range(sized(5000, 20))}, 1), ["participant"]).table(measures.items())
    print(
        f"skew of mean moves {people['moves'].skew():.1f}; {(people['violation_rate'] == 0).mean():.0%} never violate"
    )
    batches = Parallel(-1)(
        delayed(batch)(setting, range(first, min(first + 50, studies)))
        for setting in SETTINGS
        for first in range(0, studies, 50)
    )
    columns = ["sizes", "test", "measure", "above", "below", "coverage", "effect_coverage"]
    rows = pd.DataFrame([row for own in batches for row in own], columns=columns).set_index(columns[:3]).astype(float)
    rates = rows.groupby(["test", "sizes", "measure"]).mean()
    rates.insert(0, "false_positives", rates[["above", "below"]].max(axis=1))
    print((100 * rates.drop(columns=["above", "below"])).round(1).to_string())
    hold(
        "worst false-positive rate of the primary test",
        rates.loc["permutation", "false_positives"].max(),
        at_most=by_chance(studies, len(rates.loc["permutation"])),
    )
    hold(
        "worst rate of any test that runs by default",
        rates["false_positives"].max(),
        at_most=by_chance(studies, len(rates)),
    )
    hold("lowest coverage of the primary interval", rates.loc["permutation", "coverage"].min(), at_least=0.93)
    finish()
