"""The verdicts of ANOVAs, models, paired and clustered tests and single groups, where the truth is known.

python -m benchmarks.design_claims [PLACEBO_STUDIES [CONTROL_STUDIES [NAME...]]]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

from benchmarks import design_cohorts, hard_cohorts
from benchmarks.design_cohorts import found
from benchmarks.measuring import by_chance, finish, hold, sized, some_of

PLACEBOS = design_cohorts.PLACEBOS | hard_cohorts.PLACEBOS
CONTROLS = design_cohorts.CONTROLS | hard_cohorts.CONTROLS


def run(study, count):
    studies = Parallel(-1, batch_size=10)(delayed(study.verdicts)(seed) for seed in range(count))
    return pd.concat(table.assign(study=number) for number, table in enumerate(studies))


if __name__ == "__main__":
    placebo_studies, control_studies = [*map(int, sys.argv[1:3]), *sized([1000, 100], [1, 1])[len(sys.argv) - 1 :]]
    names = sys.argv[3:] or [*some_of(CONTROLS), *some_of(PLACEBOS)]
    for name, study in CONTROLS.items():
        if name in names and control_studies:
            power = found(study, run(study, control_studies)).groupby(level=0).mean()
            hold(f"{name}: lowest rate of {len(power)} built-in effects", power.min(), at_least=0.8)
    for name, study in PLACEBOS.items():
        if name not in names or not placebo_studies:
            continue
        table = run(study, placebo_studies)
        table = table[~table["claim"].isin(study.effects)]
        table = table.assign(rate=table["verdict"] == "differs", tested=table["p"].notna())
        rates = table.groupby("claim", sort=False)[["rate", "tested"]].mean()
        print(f"\n{name}\n{(100 * rates.sort_values('rate').tail(5)).round(1).to_string()}")
        hold(f"{name}: highest rate", rates["rate"].max(), at_most=by_chance(placebo_studies, len(rates)))
        if len(explored := table[table["question"] != "primary"]):
            any_claim = explored.groupby("study")["rate"].any().mean()
            hold(f"{name}: any exploratory claim", any_claim, at_most=by_chance(placebo_studies))
    finish()
