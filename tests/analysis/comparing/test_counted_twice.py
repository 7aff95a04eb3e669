"""Pooling refuses people who are in two studies, and no others."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.loading.same_people import same_people
from tests.helpers import SAMPLES, refusal

REPORTS = SAMPLES / "reports"


def logs_in(folder):
    return {path.stem: path for path in sorted((REPORTS / folder).glob("*.csv"))}


def counts(seed, people, hands, spread=1.5):
    """People who differ in ability, under the same labels for every seed."""
    rng = np.random.default_rng(seed)
    moves = 3 + rng.poisson(rng.gamma(2, spread, (people, 1)), (people, hands))
    index = pd.MultiIndex.from_product([[f"p{at}" for at in range(people)], range(1, hands + 1)])
    log = pd.DataFrame({"moves": moves.ravel()}, index).rename_axis(["participant", "hand"]).reset_index()
    return log.assign(group=np.repeat(np.resize(["red", "blue"], people), hands), solved=True)


def test_a_pilot_inside_the_main_export_and_a_shared_control_group_are_refused():
    assert "28 participants in common" in refusal(analysis.pool, logs_in("pool-pilot-inside-main"))
    assert "count them twice" in refusal(analysis.pool, logs_in("pool-shared-control"))


@pytest.mark.parametrize("has_times", [True, False])
def test_copies_are_refused_under_other_labels_and_in_any_order(luiss, has_times):
    final = luiss if has_times else luiss.drop(columns="rt_ms")
    interim = final[(final["hand"] < 25) | ((final["hand"] == 25) & (final["step"] == 1))]
    renamed = final.assign(participant="x" + final["participant"].str[::-1])
    resorted = final.sort_values(["hand", "participant"], kind="stable")
    for copy in (interim, renamed, resorted):
        assert "Give one" in (said := refusal(analysis.pool, {"a": final, "b": copy})) or "16 participants" in said


def test_one_person_is_recognised_by_their_times_and_can_be_excluded(luiss):
    visitor = luiss.query("participant == 'red-003'").assign(participant="guest")
    main = pd.concat([sim.simulate("luiss", 6, seed=5), visitor])
    assert "red-003 as guest" in refusal(analysis.pool, {"pilot": luiss, "main": main})
    without = {"log": main, "exclude": {"participants": ["guest"]}}
    assert analysis.pool({"pilot": luiss, "main": without}).studies["n_a"].tolist() == [8, 6]


@pytest.mark.parametrize("player", ["optimal", "route_422"])
def test_people_who_play_perfectly_alike_are_not_the_same(player):
    players = {"red": player, "blue": "random"}
    logs = {f"study {seed}": sim.simulate("luiss", 6, seed, player=players) for seed in (1, 2)}
    assert len(analysis.pool(logs).studies) == 2


@pytest.mark.parametrize(("people", "hands", "spread"), [(40, 1, 1.5), (200, 3, 1.5), (60, 8, 0.1), (300, 6, 0.4)])
def test_different_people_with_the_same_labels_are_never_taken_for_the_same(people, hands, spread):
    for seed in range(0, 20, 2):
        assert (
            same_people(counts(seed, people, hands, spread), counts(seed + 1, people, hands, spread), "participant")
            == []
        )


def test_the_weights_are_those_of_the_model_that_decides():
    pool = analysis.pool(logs_in("pool-weights-of-the-other-model"))
    assert (100 * pool.studies["weight"]).round().tolist() == [22, 19, 21, 18, 20]
    assert pool.studies["weight"] @ pool.studies["estimate"] == pytest.approx(pool.verdicts["estimate"][0])
