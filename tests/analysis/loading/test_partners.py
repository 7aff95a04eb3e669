"""Partners are never counted as independent people: we find the pair, or ask."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from tests.helpers import SAMPLES, refusal

REPORTS = SAMPLES / "reports"
RESTARTING = pd.read_csv(REPORTS / "pair-numbers-restart" / "log.csv")
WITH_PARTNER = pd.read_csv(REPORTS / "partner-column-only" / "log.csv")
OWN_COUNTS = REPORTS / "otree-members-own-counts" / "game.csv"
ACTIONS = pd.read_csv(REPORTS / "pair-numbers-restart-in-actions" / "log.csv")
ADDED = {"counts_of": "member"}


def welch(source, **reading):
    test = analysis.compare(analysis.load(source, **reading), ["moves"], ["welch"]).tests.iloc[0]
    return test["n_a"], test["n_b"], round(test["p"], 3)


def assert_ten_pairs_each(source, **reading):
    assert welch(source, **reading) == (10, 10, 0.118)


def number(labels):
    return labels.str.removeprefix("s").astype(int)


class TestNumbersThatRestart:
    @pytest.mark.parametrize("name", ["session", "Sessione", "Sitzung", "session_id", "date"])
    def test_the_sitting_tells_them_apart(self, name):
        assert_ten_pairs_each(RESTARTING.rename(columns={"session": name}).sample(frac=1, random_state=1))

    def test_a_file_for_each_sitting(self, tmp_path):
        for session, rows in RESTARTING.groupby("session"):
            rows.drop(columns="session").to_csv(tmp_path / f"{session}.csv", index=False)
        assert_ten_pairs_each(tmp_path)

    def test_the_sitting_in_the_file_of_people(self):
        people = RESTARTING[["participant", "session"]].drop_duplicates()
        assert_ten_pairs_each(RESTARTING.drop(columns="session"), people=people)

    def test_a_pair_that_left_early(self):
        left = RESTARTING["participant"].isin(["s1", "s2"]) & (RESTARTING["hand"] > 3)
        assert analysis.hands(RESTARTING[~left])["pair"].nunique() == 20

    def test_a_log_of_actions(self):
        assert welch(ACTIONS)[:2] == (6, 6)

    @pytest.mark.parametrize("log", [RESTARTING, ACTIONS], ids=["counts", "actions"])
    def test_another_column_is_not_guessed(self, log):
        log = log.rename(columns={"session": "x"})
        assert "has 4 members" in refusal(analysis.load, log)
        assert analysis.hands(analysis.load(log, columns={"pair": "x+pair"}))["pair"].nunique() in (12, 20)

    def test_a_third_member(self):
        words = refusal(analysis.load, REPORTS / "pair-with-a-third-member" / "log.csv")
        assert "'4' of group red has 3 members in hand 1: s6, s7, s8" in words
        assert "'3' has only one member: s5" in words


class TestPartners:
    @pytest.mark.parametrize("name", ["partner", "Partner ID", "compagno", "other_player", "played_with"])
    def test_each_row_names_the_partner(self, name):
        assert_ten_pairs_each(WITH_PARTNER.rename(columns={"partner": name}))

    def test_numbers_within_a_session(self):
        person, partner = number(WITH_PARTNER["participant"]) - 1, number(WITH_PARTNER["partner"]) - 1
        log = WITH_PARTNER.assign(part=person // 2 % 2, participant=person // 4 * 2 + person % 2)
        log["partner"] = partner // 4 * 2 + partner % 2
        assert_ten_pairs_each(log, columns={"participant": "part+participant"})

    def test_in_the_file_of_people(self):
        people = WITH_PARTNER[["participant", "partner"]].drop_duplicates()
        log = WITH_PARTNER.drop(columns="partner")
        assert_ten_pairs_each(log, people=people)
        pairs = people.assign(dyad=(number(people["participant"]) + 1) // 2).drop(columns="partner")
        assert_ten_pairs_each(log, people=pairs)

    def test_actions_with_changing_partners(self):
        log = sim.simulate(sim.load_design("pairs").changed({"phases.test.new_partners": 1}), 8)
        members = log.groupby("pair")["participant"]
        first, last = members.transform("min"), members.transform("max")
        named = log.assign(partner=first.where(first != log["participant"], last)).drop(columns="pair")
        found, expected = analysis.hands(named), analysis.hands(log)
        assert found["moves"].tolist() == expected["moves"].tolist()
        assert found["pair"].nunique() == expected["pair"].nunique()

    def test_a_partner_who_names_someone_else(self):
        log = WITH_PARTNER.assign(partner=WITH_PARTNER["partner"].mask(WITH_PARTNER["participant"] == "s1", "s3"))
        assert "'s1' names 's3', but 's3' names someone else" in refusal(analysis.load, log)

    def test_copies_without_any_column_are_noticed(self):
        log = WITH_PARTNER.drop(columns="partner")
        assert "looks like a log of pairs" in refusal(analysis.load, log)
        alone = analysis.load(log, columns={"pair": ""})
        assert analysis.hands(alone.assign(note="added"))["participant"].nunique() == 40

    @pytest.mark.parametrize("kinds", [["human", "computer"], [1, 2]])
    def test_a_kind_of_partner_is_a_column_like_any_other(self, kinds):
        hands = analysis.hands(sim.simulate("null", 4))[["participant", "group", "hand", "moves"]]
        hands["participant"] = pd.factorize(hands["participant"])[0] + 1
        assert "pair" not in analysis.load(hands.assign(partner=np.resize(kinds, len(hands))))


class TestEachMembersCounts:
    def test_we_ask(self):
        assert "Did they play together?" in refusal(analysis.load, OWN_COUNTS)
        assert_ten_pairs_each(OWN_COUNTS, mapping=ADDED)
        assert welch(OWN_COUNTS, columns={"pair": ""})[:2] == (20, 20)

    def test_one_members_row_is_not_the_pairs_count(self):
        assert "one count of moves for each member" in refusal(
            analysis.load, pd.read_csv(OWN_COUNTS)[1:], mapping=ADDED
        )

    def test_a_missing_code_is_not_hidden_in_the_sum(self):
        log = pd.read_csv(OWN_COUNTS)
        log.loc[1, "player.moves"] = 999
        assert "missing=[999]" in refusal(analysis.load, log, mapping=ADDED)

    def test_own_violations_beside_the_pairs_moves_are_added(self):
        log = RESTARTING.assign(violations=1 + number(RESTARTING["participant"]) % 2)
        assert set(analysis.hands(log)["violations"]) == {3}

    def test_a_slip_in_one_copy_is_a_contradiction(self):
        log = RESTARTING.copy()
        log.loc[1, "moves"] += 1
        assert analysis.check(log).problems["line"].tolist() == [0, 1]
        assert len(analysis.load(log, skip_bad_hands=True)) == 119

    def test_members_who_take_turns_to_record(self):
        assert_ten_pairs_each(RESTARTING[(number(RESTARTING["participant"]) + RESTARTING["hand"]) % 2 == 0])

    def test_one_member_records_for_the_pair(self):
        assert_ten_pairs_each(RESTARTING[number(RESTARTING["participant"]) % 2 == 0])

    def test_people_who_played_alone_stay_people(self):
        hands = analysis.hands(sim.simulate("null", 8))[["participant", "group", "hand", "moves"]]
        person = hands["participant"].str[-3:].astype(int)
        for column in ({"pair": person}, {"matching_group": (person - 1) // 4}, {"pair": hands["hand"] % 3}):
            assert analysis.hands(hands.assign(**column))["participant"].nunique() == 16
