"""Every verdict on cohorts where it must be false, and on cohorts where it must be true.

python -m benchmarks.claims [PLACEBO_STUDIES [CONTROL_STUDIES]]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.cohorts import CONTROLS, PLACEBOS
from benchmarks.measuring import by_chance, finish, hold, sized, some_of

KEYS = ["cohort", "game", "question", "measure"]


def studies(name, cohort, count):
    table = pd.concat([cohort.verdicts(seed) for seed in range(count)], ignore_index=True)
    return table.assign(cohort=name, sign=table["measure"].map(cohort.effects))


def run(cohorts, count):
    return pd.concat(Parallel(-1)(delayed(studies)(name, cohort, count) for name, cohort in some_of(cohorts).items()))


if __name__ == "__main__":
    placebo_studies, control_studies = [*map(int, sys.argv[1:]), *sized([1000, 200], [1, 1])[len(sys.argv) - 1 :]]
    controls = run(CONTROLS, control_studies).dropna(subset="sign")
    found = (controls["verdict"] == "differs") & (np.sign(controls["estimate"]) == controls["sign"])
    power = controls.assign(rate=found).groupby(KEYS, sort=False)["rate"].mean()
    print((100 * power).round(1).to_string(), flush=True)

    placebos = run(PLACEBOS, placebo_studies)
    # Each test is judged by its own p, since Holm's adjustment over so many would hide one that errs.
    placebos = placebos[placebos["sign"].isna()].assign(
        rate=lambda table: table["p_unadjusted"] < 0.05, tested=lambda table: table["p_unadjusted"].notna()
    )
    rates = placebos.groupby(KEYS, sort=False)[["rate", "tested"]].mean().query("tested > 0")
    print((100 * rates).round(1).to_string())
    for level in ("cohort", ["game", "question"]):
        print((100 * rates["rate"].groupby(level, sort=False).agg(["mean", "max"])).round(1).to_string())

    hold("lowest rate of a positive control", power.min(), at_least=0.8)
    hold("mean rate of the placebos", rates["rate"].mean(), at_most=0.06)
    hold(f"highest rate among {len(rates)} rows", rates["rate"].max(), at_most=by_chance(placebo_studies, len(rates)))
    explored = placebos[~placebos["question"].isin(["primary", "attrition"])]
    any_claim = (explored["verdict"] == "differs").groupby([explored["cohort"], explored["seed"]]).any()
    any_claim = any_claim.groupby("cohort").mean()
    print((100 * any_claim).round(1).to_string())
    hold("any exploratory claim, at worst", any_claim.max(), at_most=by_chance(placebo_studies, len(any_claim)))
    finish()
