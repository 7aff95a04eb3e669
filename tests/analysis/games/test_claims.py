"""Each claim on cohorts where it must be false and where it must be true. benchmarks/claims.py runs 1,000 of each."""

import numpy as np
import pandas as pd
import pytest

import analysis
from benchmarks.cohorts import CONTROLS, PLACEBOS
from sim.games import GAMES

KEYS = ["game", "question", "measure"]
POOL = 30


def verdicts_of(name, seed):
    return (CONTROLS | PLACEBOS)[name].verdicts(seed, POOL)


@pytest.fixture(scope="module")
def study_of(computed_once):
    return computed_once(verdicts_of)


def claims_of(table):
    return set(table[KEYS].itertuples(index=False))


@pytest.mark.parametrize("name", CONTROLS)
def test_a_built_in_effect_is_found_with_its_sign(name, study_of):
    """A second study is needed only after a miss."""
    effects = pd.Series(CONTROLS[name].effects)

    def found(seed):
        verdicts = study_of(name, seed)
        right = np.sign(verdicts["estimate"]) == verdicts["measure"].map(effects)
        return (right & (verdicts["verdict"] == "differs")).groupby(verdicts["measure"].to_numpy()).any()[effects.index]

    assert found(0).all() or (found(0) | found(1)).all(), found(0)


@pytest.mark.parametrize("name", PLACEBOS)
def test_a_placebo_gives_no_clear_difference(name, study_of):
    """A false claim of the kind that deals or leavers cause has a tiny p, or comes again in the next study."""

    def claimed(seed):
        verdicts = study_of(name, seed)
        verdicts = verdicts[~verdicts["measure"].isin(PLACEBOS[name].effects)]
        assert verdicts["p_unadjusted"].min() > 0.0003
        return set(verdicts["measure"][verdicts["verdict"] == "differs"])

    assert not claimed(0) or not claimed(0) & claimed(1)


def test_every_claim_has_a_placebo_and_a_positive_control(study_of):
    placebos = pd.concat([study_of(name, 0) for name, cohort in PLACEBOS.items() if not cohort.player])
    controls = [(cohort, study_of(name, 0)) for name, cohort in CONTROLS.items()]
    claims = claims_of(pd.concat([placebos, *(verdicts for _, verdicts in controls)]))
    assert {game for game, _, _ in claims} == set(GAMES)
    assert claims - claims_of(placebos.dropna(subset="p_unadjusted")) == set()
    built_in = pd.concat([verdicts[verdicts["measure"].isin(cohort.effects)] for cohort, verdicts in controls])
    assert claims - claims_of(built_in) == set()

    # A question that none of these cohorts can answer has no rows above, and must not slip through for that.
    for cohort in (PLACEBOS["leavers"], PLACEBOS["PATTERNS, mixed tables"]):
        asked = set(analysis.compare(cohort.log(0), ["moves"], ["welch"]).questions)
        assert asked - {question for _, question, _ in claims} <= {"outcomes"}  # which only describes
