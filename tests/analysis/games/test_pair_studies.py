"""The pair is the unit in every analysis."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import sim
from benchmarks.cohorts import CARELESS

DESIGN = sim.load_design("pairs").changed({"phases.training.hands": 5, "phases.test.hands": 8})
LOG = sim.simulate(DESIGN, 16)
TEST = LOG[LOG["phase"] == "test"]


def moves_by(*keys, log=TEST):
    return log[log["legal"]].groupby(["group", *keys, "hand"]).size().groupby(["group", *keys]).mean()


def test_a_comparison_counts_pairs():
    result, means = analysis.compare(LOG, ["moves"], ["welch"]), moves_by("pair")
    row = result.verdicts.iloc[0]
    assert (row["n_a"], row["n_b"]) == (8, 8)
    assert "moves per hand" in result.apa[0]
    assert row["p_unadjusted"] == pytest.approx(stats.ttest_ind(means["red"], means["blue"], equal_var=False).pvalue)


def test_each_person_has_their_own_play():
    people = analysis.compare(LOG, ["moves"], ["welch"]).participants.set_index("participant")
    own = TEST.assign(passes=TEST["action"] == "pass", violations=~TEST["legal"]).groupby("participant")
    assert people[["passes", "violations"]].to_dict() == own[["passes", "violations"]].sum().to_dict()
    assert people["place"].to_dict() == own["position"].first().to_dict()
    assert "regret" not in people


def test_pairs_that_share_a_member_are_one_cluster():
    log = sim.simulate(DESIGN.changed({"phases.test.new_partners": 1}), 24)
    result = analysis.compare(log, ["moves"], ["welch"], phase="all")
    assert result.verdicts.iloc[0][["n_a", "n_b"]].tolist() == [6, 6]
    assert result.attrition[["started", "stopped"]].values.tolist() == [[12, 0], [12, 0]]
    assert (result.study.unit_in_words, result.study.units_in_words) == ("set of linked pairs", "sets of linked pairs")


@pytest.mark.parametrize(
    ("cluster", "words"),
    [
        (None, ("pair", "pairs")),
        ("sitting", ("sitting", "sittings")),
        ("lab_id", ("value of lab_id", "values of lab_id")),
    ],
)
def test_the_unit_has_plain_words(cluster, words):
    log = LOG.assign(**{cluster: pd.factorize(LOG["pair"])[0] // 2}) if cluster else LOG
    study = analysis.compare(log, ["moves"], ["welch"], cluster=cluster).study
    assert (study.unit_in_words, study.units_in_words) == words


def test_participant_is_the_person_inside_too():
    study = analysis.compare(LOG, ["moves"], ["welch"]).study
    for table in (study.reading.frame, study.reading.log, study.participants):
        assert set(table["participant"]) == set(LOG["participant"])
    for table in (study.hands, study.owner_values, study.reading.audit.skipped_hands):
        assert "pair" in table
        assert "participant" not in table


def test_messages_count_pairs():
    log = LOG[(LOG["pair"] != LOG["pair"].iloc[0]) | (LOG["hand"] < 7)]
    people = pd.DataFrame({"participant": LOG["participant"].unique()[:-2], "age": range(20, 50)})
    exclude = {"rules": ["age > 60"]}
    result = analysis.compare(analysis.load(log, people=people), ["moves"], ["welch"], exclude=exclude)
    said = " ".join(result.warnings)
    assert "Some pairs stopped early" in said
    assert "1 of the pairs for lack of a value for the rule" in said
    assert result.flow["step"].iloc[-1] == "without pairs with age > 60"


def test_a_model_an_anova_and_a_pool_count_pairs():
    assert analysis.anova(LOG, "moves", between=["group"]).verdicts["df"].max() < 16
    assert analysis.model(LOG, "moves ~ group + (1 | pair)").verdicts["df"].max() < 16
    pooled = analysis.pool({"a": LOG, "b": sim.simulate(DESIGN, 12, 2)}, "moves")
    assert pooled.studies["n_a"].tolist() == [8, 6]


def test_sequences_and_strategies_are_of_pairs():
    found = analysis.compare(LOG, ["moves"], plan={"sequences": True, "strategies": True})
    assert found.part_verdicts["n_a"].tolist() == [16, 16]
    assert "how pairs differ" in str(found)


def test_excluding_a_person_excludes_their_pair():
    people = pd.DataFrame({"participant": LOG["participant"].unique(), "age": [17, *[30] * 31]})
    for exclude in ({"participants": ["red-001"]}, {"rules": ["age < 18"]}):
        result = analysis.compare(analysis.load(LOG, people=people), ["moves"], ["welch"], exclude=exclude)
        assert result.verdicts.iloc[0][["n_a", "n_b"]].tolist() == [7, 8]


def test_the_saved_tables_and_the_archive(tmp_path):
    analysis.compare(LOG).save(tmp_path, tables_only=True, archive=True)
    hands, people = (pd.read_csv(tmp_path / name) for name in ("hands.csv", "participants.csv"))
    assert (len(hands), len(hands.drop_duplicates(["pair", "hand"])), len(people)) == (16 * 13, 16 * 13, 32)


def test_power_counts_pairs_and_fitting_refuses():
    design = DESIGN.changed(CARELESS)
    table = analysis.power(design, [8, 24], studies=40, measures=["moves"]).table
    assert table["power"].iloc[0] < table["power"].iloc[-1]
    with pytest.raises(analysis.InputError, match="log of pairs"):
        analysis.fit(LOG)


@pytest.mark.parametrize("seed", range(4))
def test_partners_who_move_round_a_ring_have_not_left(seed):
    rng, rows = np.random.default_rng(seed), []
    for group in ("red", "blue"):
        people = [f"{group}{number}" for number in rng.permutation(10)]
        for hand, shift in ((1, 0), (2, 1), (3, 0)):
            seated = np.roll(people, shift).reshape(-1, 2)
            for members in rng.permutation(seated):
                pair, moves = f"{hand}-{members[0]}", rng.integers(4, 12)
                rows += [(person, pair, group, hand, moves) for person in members]
    log = pd.DataFrame(rows, columns=["participant", "pair", "group", "hand", "moves"])
    assert analysis.compare(log, ["moves"]).attrition[["started", "stopped"]].to_numpy().tolist() == [[5, 0], [5, 0]]
