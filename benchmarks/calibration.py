"""False positives and interval coverage of every test, over null studies of strongly differing people."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sim
from analysis.contrasts import Contrasts, Layout
from analysis.games import get_game
from analysis.lab.studies import compared_hands
from analysis.measures import Units
from analysis.stats import TESTS, means, resampling
from analysis.stats.caution import CAUTION
from analysis.stats.samples import Samples
from benchmarks.measuring import finish, hold

STUDIES, SIZES, MEASURES = 2000, [(8, 8), (6, 24), (30, 30)], ["moves", "pass_rate", "violation_rate"]
GAME = get_game("target_the_two")
# Wide spreads skew mean moves, and few slips leave many people without a violation.
DESIGN = sim.load_design("null").changed(
    {"population.planning.spread": 1.2, "population.focus.spread": 0.4, "population.slips": 0.04}
)


def study(sizes, seed):
    hands = compared_hands(DESIGN, {"red": range(sizes[0]), "blue": range(sizes[1])}, seed)
    units = Units(hands, ["participant", "group"])
    layout, rng = Layout.of(units.labels, "participant", ["red", "blue"]), np.random.default_rng(seed)
    covariate = pd.DataFrame({"noise": rng.normal(size=sum(sizes))})
    for name in MEASURES:
        measure = GAME.measures[name]
        values = units.values(measure)
        red, blue = (values[own] for own in layout.rows.values())
        for row in Contrasts(units, layout, 1).rows(name, measure, TESTS, measure.bound, covariate):
            test, null = row["test"], float(row["test"] == "gee")
            if test == "tost":  # its null is a true difference at the bound: the worse of the two counts
                p = [
                    means.tost(Samples(red + sign * measure.bound, blue), measure.bound).get("p", 1) for sign in (1, -1)
                ]
                wrong = [value < 0.05 for value in p]
            else:
                wrong = [row.get("statistic", 0) > 3 if test == "bayes" else row.get("p", 1) < 0.05] * 2
            covered = row["ci_low"] - 1e-12 <= null <= row["ci_high"] + 1e-12 if "ci_low" in row else np.nan
            effect = row["effect_low"] <= 0 <= row["effect_high"] if "effect_low" in row else np.nan
            warned = CAUTION in (row.get("note") or "") if "p" in row or "statistic" in row else np.nan
            yield test, name, *wrong, covered, effect, warned
        p = resampling.omnibus([red, *np.array_split(blue, 2)], 1).get("p", 1)
        yield "omnibus", name, p < 0.05, p < 0.05, np.nan, np.nan, False


def batch(sizes, seeds):
    return [(f"{sizes[0]} + {sizes[1]}", *row) for seed in seeds for row in study(sizes, seed)]


if __name__ == "__main__":
    people = Units(compared_hands(DESIGN, {"red": range(5000)}, 1), ["participant"]).table(
        (n, GAME.measures[n]) for n in MEASURES
    )
    print(
        f"skew of mean moves {people['moves'].skew():.1f}; {(people['violation_rate'] == 0).mean():.0%} never violate"
    )
    batches = Parallel(-1)(
        delayed(batch)(sizes, range(first, first + 100)) for sizes in SIZES for first in range(0, STUDIES, 100)
    )
    columns = ["sizes", "test", "measure", "above", "below", "coverage", "effect_coverage", "warned"]
    rows = pd.DataFrame([row for own in batches for row in own], columns=columns).set_index(columns[:3]).astype(float)
    rates = rows.groupby(["test", "sizes", "measure"]).mean()
    rates.insert(0, "false_positives", rates[["above", "below"]].max(axis=1))
    print((100 * rates.drop(columns=["above", "below"])).round(1).to_string())
    hold(
        "worst false-positive rate of the primary test", rates.loc["permutation", "false_positives"].max(), at_most=0.06
    )
    hold(
        "worst rate of any test whose note does not warn",
        rates.query("warned < 1")["false_positives"].max(),
        at_most=0.06,
    )
    finish()
