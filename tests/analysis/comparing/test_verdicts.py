import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf

import analysis
import sim
from analysis.stats.two_groups.stratified import stratified_samples
from tests.helpers import SAMPLES, counts_log, design

SAME_TRAINING = sim.load_design("luiss").changed({"phases.training.deals": "favour_422"})


def verdicts(log, measures=("moves",), **options):
    return analysis.compare(log, measures, ["permutation", "tost"], **options).verdicts.set_index("measure")


def member(log):
    return log["participant"].str[-3:].astype(int)


def without_leavers(log, people=4, after=18):
    return log[~((log["group"] == "red") & (member(log) <= people) & (log["hand"] > after))]


class TestDeciding:
    def test_the_columns_of_the_specification(self, result):
        assert list(result.verdicts)[:8] == [
            *("question", "measure", "group_a", "group_b", "verdict", "estimate", "p", "reason")
        ]
        assert set(result.verdicts["question"]) == {"primary", "secondary", *result.questions}
        assert result.verdicts["reason"].notna().all()

    def test_a_primary_verdict_follows_holm(self):
        log = counts_log(red=[6, 7, 8, 9], blue=[2, 3, 4, 5]).assign(passes=[1, 2, 0, 3, 1, 0, 2, 1])
        row = verdicts(log, ["moves", "pass_rate"]).loc["moves"]
        assert (row["verdict"], row["p"]) == ("undecided", pytest.approx(2 * 2 / 70))
        assert "was not statistically significant" in analysis.compare(log).apa[0]
        alone = verdicts(log).loc["moves"]
        assert (alone["verdict"], alone["higher"], alone["p"]) == ("differs", "red", pytest.approx(2 / 70))

    @pytest.mark.parametrize(
        ("asked", "primary"),
        [(["moves"], ["moves"]), (["regret", "moves"], ["moves"]), (["regret", "share_422"], ["regret", "share_422"])],
    )
    def test_the_family_is_the_usual_measures_among_those_asked_for_or_else_those(self, luiss, asked, primary):
        rows = verdicts(luiss, asked).query("question == 'primary'")
        assert rows.index.tolist() == primary
        assert rows["p"].min() == pytest.approx(len(primary) * rows["p_unadjusted"].min())

    def test_equivalence_needs_its_test_and_a_difference_outranks_it(self):
        log = counts_log(red=[4, 5, 6] * 8, blue=[4, 5, 6] * 8)
        row = verdicts(log, bounds={"moves": 1}).loc["moves"]
        one_sided = scipy.stats.ttest_ind(np.array([4, 5, 6] * 8) - 1, [4, 5, 6] * 8, alternative="less")
        assert (row["verdict"], row["p"]) == ("equivalent", pytest.approx(one_sided.pvalue))
        assert verdicts(log, bounds={"moves": 0.2}).loc["moves", "verdict"] == "undecided"
        apart = analysis.compare(counts_log(red=[5, 6, 7] * 8, blue=[4, 5, 6] * 8), bounds={"moves": 3})
        assert apart.verdicts.loc[0, ["verdict", "within_bound"]].tolist() == ["differs", True]
        assert "The difference is small: it lies within ±3.00." in apart.answers[0]

    @pytest.mark.parametrize("test", ["welch", "mann_whitney", "gee"])
    def test_without_the_primary_test_the_one_asked_for_decides(self, test):
        result = analysis.compare(counts_log(red=[1, 2, 3, 4, 5], blue=[7, 8, 9, 10, 12]), ["moves"], [test])
        assert result.verdicts.loc[0, ["verdict", "test", "higher"]].tolist() == ["differs", test, "blue"]
        assert "Blue needed more moves than red" in result.answers[0]

    def test_the_headline_has_the_games_findings_as_exploratory(self):
        text = repr(analysis.compare(sim.simulate("luiss", 8, player={"red": "route_422", "blue": "route_442"})))
        finding = "Red took route 422 more often than blue (100.0% in red, trained on 422; 0.0% in blue, trained on 442"
        assert text.index("exploratory comparisons") < text.index(finding)


class TestDeals:
    def test_different_deals_are_described_and_get_no_verdict(self, luiss):
        result = analysis.compare(luiss, phase="training")
        assert set(result.verdicts.query("question not in ('learning', 'violations')")["verdict"]) == {"not_comparable"}
        assert "played different deals" in result.warnings[0]
        assert f"red averaged {result.participants['moves'][:8].mean():.2f}" in result.answers[0]
        assert "significant" not in " ".join(result.apa)

    def test_where_some_deals_are_shared_the_verdict_rests_on_those(self, luiss):
        assert verdicts(luiss, phase="all").loc["moves", "estimate"] == pytest.approx(
            verdicts(luiss).loc["moves", "estimate"]
        )

    @pytest.mark.parametrize("size", [5, 30])
    @pytest.mark.parametrize(
        ("red", "blue", "verdict"),
        [("random", "random", True), ("favour_422", "favour_442", False), ("random", "two_routes", False)],
    )
    def test_own_deals_must_be_drawn_alike(self, size, red, blue, verdict):
        phase = {"name": "test", "hands": 20, "deals": {"red": red, "blue": blue}, "same_for_all": False}
        for seed in range(5):
            result = analysis.compare(sim.simulate(design(phases=[phase]), size, seed), ["moves"], ["welch"])
            assert result.pairs.matches["red", "blue"].found == verdict

    def test_lists_must_not_be_nested_in_groups(self):
        def sitting(number, groups):
            log = sim.simulate(design(deal_seed=number, groups={group: {} for group in groups}), 6, number)
            return log.assign(participant=log["participant"] + f"-{number}")

        nested = pd.concat([sitting(number, ["red" if number < 3 else "blue"]) for number in range(6)])
        crossed = pd.concat([sitting(number, ["red", "blue"]) for number in range(3)])
        assert verdicts(nested).loc["moves", "verdict"] == "not_comparable"
        assert verdicts(crossed).loc["moves", "test"] == "permutation"

    def test_the_same_deals_in_another_order_get_no_verdict(self):
        deals = sim.solve()["deal"][::50].tolist()
        log = sim.simulate(design(phases=[{"name": "test", "deals": {"red": deals, "blue": deals[::-1]}}]))
        assert "different orders" in verdicts(log).loc["moves", "reason"]
        assert verdicts(log).loc["slope_moves", "verdict"] == "not_comparable"

    def test_a_shorter_training_does_not_hide_the_same_test_deals(self, luiss):
        shorter = luiss.query("group == 'red' or hand > 5")
        shorter = shorter.assign(hand=shorter["hand"] - 5 * (shorter["group"] == "blue"))
        result = analysis.compare(shorter, ["moves"], ["permutation"])
        assert result.verdicts.loc[0, "p"] == verdicts(luiss).loc["moves", "p_difference"]
        assert result.attrition["finished"].tolist() == [8, 8]

    def test_hand_numbers_may_run_on_through_the_participants(self, luiss):
        renumbered = luiss.assign(hand=luiss["hand"] + 42 * luiss["participant"].factorize()[0])
        pd.testing.assert_frame_equal(verdicts(renumbered), verdicts(luiss))
        assert analysis.compare(renumbered, ["moves"], ["welch"]).attrition["stopped"].tolist() == [0, 0]

    def test_a_log_without_deals_has_one_for_each_hand_number(self):
        log = counts_log(red=[3, 4, 5], blue=[4, 5, 6])
        assert "each hand number is taken to be the same deal" in analysis.compare(log).warnings[0]
        apart = log.assign(hand=[1, 1, 1, 2, 2, 2])
        assert verdicts(apart).loc["moves", "verdict"] == "not_comparable"

    def test_patterns_on_grids_of_each_groups_own(self):
        one_each = sim.simulate("patterns", 2)
        copies = [
            one_each.assign(participant=one_each["participant"] + str(n), table=one_each["table"] + str(n))
            for n in range(4)
        ]
        assert verdicts(pd.concat(copies)).loc["moves", "verdict"] == "not_comparable"


class TestLeavers:
    def test_attrition(self, luiss):
        log = without_leavers(without_leavers(luiss, 6), 1, 9)
        result = analysis.compare(log, ["moves"], ["permutation"])
        assert result.attrition[["group", "started", "finished"]].to_numpy().tolist() == [["red", 8, 2], ["blue", 8, 8]]
        assert result.attrition["stopped_at"][0] == "1 at hand 9, 5 at hand 18"
        assert result.attrition["p"][0] == pytest.approx(2 * 45 / 12870)  # 2 C(10, 2) / C(16, 8)
        assert "Some people stopped early (6 of 8 in red)" in result.warnings[0]
        assert result.tests["test"].tolist() == ["permutation", "completed"]
        assert result.verdicts.loc[0, "p"] == result.tests["p_holm"][1]

    def test_a_whole_group_that_stops_early_did_not_finish(self, luiss):
        result = analysis.compare(without_leavers(luiss, 8), ["moves"], ["permutation"])
        assert result.attrition["finished"].tolist() == [0, 8]
        early = verdicts(luiss.query("hand <= 18")).loc["moves", "estimate"]
        assert result.verdicts.loc[0, "estimate"] == pytest.approx(early)

    @pytest.mark.parametrize(("measure", "top", "bottom"), [("moves", "moves", "1"), ("pass_rate", "passes", "moves")])
    def test_the_same_hands_test_is_least_squares_with_clustered_errors(self, measure, top, bottom):
        log = sim.simulate("null", 12)
        skipped = (log["group"] == "red") & (member(log) <= 4) & log["hand"].between(19, 41)
        result = analysis.compare(log[~skipped], [measure], ["permutation"])
        hands = result.hands.query("phase == 'test'").eval(f"y = {top} / {bottom}\nw = {bottom}\nred = group == 'red'")
        fit = smf.wls("y ~ red + C(hand)", hands, weights=hands["w"]).fit()
        robust = fit.model.fit(cov_type="cluster", cov_kwds={"groups": hands["participant"].factorize()[0]})
        row = result.tests.iloc[1]
        assert row["estimate"] == pytest.approx(fit.params["red[T.True]"])
        assert row["statistic"] == pytest.approx(robust.tvalues["red[T.True]"], rel=0.06)

    def test_with_all_hands_it_is_the_plain_test(self):
        values = np.random.default_rng(1).poisson(5, (9, 4)).astype(float)
        unit, hand = np.divmod(np.arange(36), 4)
        samples = stratified_samples(values.ravel(), np.ones(36), hand, unit, unit < 4)
        assert [*samples.a, *samples.b] == pytest.approx([*sorted(values[:4].mean(1)), *sorted(values[4:].mean(1))])

    def test_slopes_are_compared_among_those_with_the_same_hands(self):
        log = sim.simulate("null", 12)
        stayers = verdicts(log[(log["group"] == "blue") | (member(log) > 4)]).loc["slope_moves"]
        row = verdicts(without_leavers(log)).loc["slope_moves"]
        assert (row["n_a"], row["estimate"]) == (8, pytest.approx(stayers["estimate"]))

    def test_a_group_that_gives_up_on_the_hard_deals_is_not_better(self):
        hard = np.tile([False, True], 48)
        log = pd.DataFrame({"participant": np.repeat(range(24), 4), "hand": np.tile([1, 2, 3, 4], 24)})
        log["group"] = np.where(log["participant"] < 12, "red", "blue")
        log["moves"] = 3 + 6 * hard + log["participant"] % 3
        log["solved"] = ~(hard & (log["participant"] < 9))
        result = analysis.compare(log, ["moves"], ["permutation"])
        assert result.tests["p"][0] < 0.01
        assert result.verdicts["verdict"][0] == "undecided"
        assert result.verdicts["estimate"][0] > 0  # they had already made as many moves as the others needed

    def test_people_without_a_solved_hand_are_named(self):
        warnings = analysis.compare(SAMPLES / "faults" / "never-solved.csv").warnings
        assert "moves per hand leave out 2 of the participants, who solved no hand: p02, p05." in warnings[2]

    def test_someone_who_hardly_played_is_named_with_the_exclusion_that_mends_it(self, luiss):
        log = luiss.query("participant != 'red-002' or hand < 16 or (hand == 16 and step == 1)")
        assert ': red-002. To leave them out, use exclude={"min_hands": 2}' in analysis.compare(log).warnings[-1]
        assert "red-002" not in " ".join(analysis.compare(log, exclude={"min_hands": 2}).warnings)


class TestLockIn:
    def test_perfect_players_have_no_habit_and_pay_nothing(self):
        question = analysis.compare(sim.simulate("luiss", 12, player="optimal"), ["moves"]).questions["lock_in"]
        assert (question.values["lock_in_cost"] == 0).all()
        assert question.values[["use_422_when_worse", "trained_when_worse"]].eq(0).all(axis=None)
        assert question.values["use_422"].mean() == pytest.approx(question.reference["use_422"]["red"], abs=0.03)
        assert question.tests.set_index("measure").loc["trained_route", ["estimate", "p"]].isna().all()

    def test_the_reference_over_all_deals_with_two_routes(self):
        study = sim.load_design("luiss").changed({"phases.test.hands": 240})
        reference = analysis.compare(sim.simulate(study, 2, player="optimal"), ["moves"]).questions["lock_in"].reference
        assert reference["trained_route"] == pytest.approx({"red": 11 / 20, "blue": 9 / 20})

    def test_a_fixed_route_costs_all_of_its_regret(self):
        result = analysis.compare(sim.simulate("luiss", 7, player={"red": "route_422", "blue": "route_442"}))
        values = result.questions["lock_in"].values
        assert values["lock_in_cost"].tolist() == pytest.approx(result.participants["regret"].tolist())
        assert values["lock_in_cost"].min() > 0
        row = result.verdicts.set_index("measure").loc["use_422_when_worse"]
        assert (row["verdict"], row["estimate"]) == ("differs", 1)

    def test_groups_that_find_different_deals_hard_do_not_therefore_learn_differently(self):
        result = analysis.compare(sim.simulate("luiss", 8, player={"red": "route_422", "blue": "route_442"}))
        assert result.questions["learning"].tests["p"][1] < 0.001
        gaps = result.hands.query("phase == 'test'").pivot_table("regret", "hand", "group").eval("red - blue")
        row = result.verdicts.set_index("measure").loc["slope_regret"]
        assert row["p_unadjusted"] == pytest.approx(scipy.stats.linregress(np.log2(gaps.index), gaps).pvalue)
        assert row["verdict"] == "undecided"

    def test_the_same_training_compares_the_use_of_that_route(self):
        result = analysis.compare(sim.simulate(SAME_TRAINING, 9, player={"red": "route_422", "blue": "optimal"}))
        rows = result.verdicts.query("question == 'lock_in'")
        assert "use_422" not in set(rows["measure"])
        assert set(rows["higher"]) == {"red"}

    def test_each_persons_values_by_hand(self, result):
        hands = result.hands.merge(sim.solve()[["deal", "favours"]]).query("phase == 'test'").dropna(subset="route")
        for row in result.questions["lock_in"].values.itertuples():
            own, trained = hands[hands["participant"] == row.participant], "422" if row.group == "red" else "442"
            kept = (own["route"] == trained).tolist()
            assert row.trained_when_longer == pytest.approx((own["route"] == trained)[own["favours"] != trained].mean())
            assert (row.routinised, row.first_switch) == (all(kept), [*kept, False].index(False) + 1)
