"""The claims of the further analyses, where they must be false and where they must be true.

python -m benchmarks.further_claims [PLACEBO_STUDIES [CONTROL_STUDIES [FAMILY...]]]
"""

import sys
from importlib import import_module

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.measuring import by_chance, finish, hold, is_tiny, sized, some_of

FAMILIES = ("routine", "reviewer", "pair", "missing", "deadline")


def cohorts(kind, families=FAMILIES):
    modules = [import_module(f"benchmarks.{family}_cohorts") for family in families]
    return {name: study for module in modules for name, study in getattr(module, kind, {}).items()}


def rates(name, kind, count):
    study = cohorts(kind)[name]
    return pd.DataFrame([study(seed) for seed in range(count)]).astype(float).mean()


def run(kind, count, families):
    names = list(some_of(cohorts(kind, families)))
    table = pd.concat(dict(zip(names, Parallel(-1)(delayed(rates)(name, kind, count) for name in names))))
    print((100 * table).round(1).to_string(), flush=True)
    return table


if __name__ == "__main__":
    placebo_studies, control_studies = (
        int(count) for count in [*sys.argv[1:3], *sized([1000, 200], [1, 1])[len(sys.argv) - 1 :]]
    )
    families = sys.argv[3:] or FAMILIES
    hold("lowest rate of a positive control", run("CONTROLS", control_studies, families).min(), at_least=0.8)
    placebos = run("PLACEBOS", placebo_studies, families)
    hold("mean rate of the placebos", placebos.mean(), at_most=0.06)
    hold(f"highest of {len(placebos)} rates", placebos.max(), at_most=by_chance(placebo_studies, len(placebos)))
    if cohorts("LIMITS", families) and not is_tiny():
        run("LIMITS", placebo_studies, families)
    finish()
