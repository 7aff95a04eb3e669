"""The verdicts of ANOVAs, models, paired and clustered tests and single groups, where the truth is known.

python -m benchmarks.design_claims [PLACEBO_STUDIES [CONTROL_STUDIES [NAME...]]]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from benchmarks.design_cohorts import CONTROLS, PLACEBOS, found
from benchmarks.measuring import finish, hold


def run(study, count):
    return pd.concat(Parallel(-1, batch_size=25)(delayed(study.verdicts)(seed) for seed in range(count)))


if __name__ == "__main__":
    placebo_studies, control_studies = [*map(int, sys.argv[1:3]), *[1000, 100][len(sys.argv) - 1 :]]
    names = sys.argv[3:] or [*CONTROLS, *PLACEBOS]
    for name, study in CONTROLS.items():
        if name in names and control_studies:
            power = found(study, run(study, control_studies)).groupby(level=0).mean()
            hold(f"{name}: lowest rate of {len(power)} built-in effects", power.min(), at_least=0.8)
    for name, study in PLACEBOS.items():
        if name not in names or not placebo_studies:
            continue
        table = run(study, placebo_studies)
        table = table.assign(
            rate=table["verdict"] == "differs", tested=table["p"].notna(), cautioned=table["caution"].notna()
        )
        rates = table.groupby("claim", sort=False)[["rate", "tested", "cautioned"]].mean().query("tested > 0")
        print(f"\n{name}: mean {rates['rate'].mean():.1%} over {len(rates)} claims")
        print((100 * rates.sort_values("rate").tail(6)).round(1).to_string())
        # The worst of many rows exceeds its true rate by chance, so the limit is the 99% point of that for 5%.
        limit = max(stats.binom.ppf(0.99 ** (1 / len(rates)), placebo_studies, 0.05) / placebo_studies, 0.06)
        hold(
            f"{name}: highest rate without a caution", (rates["rate"] * (rates["cautioned"] < 0.9)).max(), at_most=limit
        )
    finish()
