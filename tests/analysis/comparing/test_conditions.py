"""Any column as the groups, conditions within people, clusters, and a single group."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import analysis
import sim
from analysis.games.target_the_two.perfect_play import perfect_counts
from benchmarks.design_cohorts import two_conditions
from sim.target_the_two.game.rules import Rules
from tests.helpers import counts_log, refusal


def row_of(result, test, measure="moves"):
    return result.tests.set_index(["measure", "test"]).loc[measure, test]


def said(result):
    return " ".join(result.warnings)


class TestBy:
    def test_it_gives_the_numbers_of_that_column_as_the_group(self, study):
        by_pay, relabelled = analysis.compare(study, by="pay"), analysis.compare(study.assign(group=study["pay"]))
        pd.testing.assert_frame_equal(by_pay.tests, relabelled.tests)

    def test_a_log_needs_no_group_and_a_column_keeps_the_users_name(self, clean):
        expected = analysis.compare(clean).tests
        for name in ("pay", "Condition"):
            pd.testing.assert_frame_equal(
                analysis.compare(clean.rename(columns={"group": name}), by=name).tests, expected
            )

    def test_people_without_a_level_are_named(self, clean):
        result = analysis.compare(clean.assign(pay=clean["group"].mask(clean["participant"] == "p02", "NA")), by="pay")
        assert row_of(result, "welch")["n_a"] == 5
        assert "without a value of 'pay' are left out, for 1 of the participants: p02." in said(result)

    def test_what_is_no_factor_is_refused(self, study):
        assert "belongs in a model" in refusal(analysis.compare, study, by="age")
        assert "Did you mean 'pay'?" in refusal(analysis.compare, study, by="pya")
        slip = study.assign(pay=study["pay"].mask((study["participant"] == "p01") & (study["hand"] == 6), "time"))
        assert "changes within 1 of the 39 participants (p01)" in refusal(analysis.compare, slip, by="pay")

    def test_groups_that_cross_two_columns_point_to_the_anova(self, study):
        crossed = study.assign(group=study["training"] + study["pay"])
        assert "cross the columns 'training' and 'pay'" in said(analysis.compare(crossed, ["moves"], ["welch"]))


class TestWithinPeople:
    def test_the_tests_are_paired(self, study):
        means = study.query("phase == 'test'").groupby(["participant", "clock"])["moves"].mean().unstack()
        for result in (analysis.compare(study, by="clock"), analysis.compare(study.assign(group=study["clock"]))):
            paired = stats.ttest_rel(means["off"], means["on"])
            assert row_of(result, "welch")[["statistic", "df", "p"]].tolist() == pytest.approx(
                [paired[0], 38, paired[1]]
            )
            assert "paired within participants" in row_of(result, "welch")["note"]
            assert result.attrition["started"].tolist() == [39, 39]
            assert result.unfinished["participants"].tolist() == [39, 39]

    def test_someone_who_lacks_a_condition_is_named(self, study):
        result = analysis.compare(study, by="phase", groups=["test", "transfer"])
        assert row_of(result, "welch")["n_a"] == 38
        assert "for lack of a hand in it: p09." in said(result)

    def test_conditions_on_different_deals_get_no_verdict(self):
        result = analysis.compare(two_conditions(30)(1), by="clock")
        assert set(result.verdicts["verdict"]) == {"not_comparable"}
        assert "Everyone played off and on in the same order" in said(result)

    def test_the_same_deals_played_twice_are_compared(self):
        first, second = (
            sim.simulate("null", 8, player=player).query("phase == 'test'") for player in ("optimal", "random")
        )
        log = pd.concat([first.assign(clock="off"), second.assign(clock="on", hand=second["hand"] + 27)])
        assert "one fixed order" in analysis.compare(log, ["regret"], by="clock").verdicts["reason"][0]
        # A factor that stands for time has practice as its own effect.
        verdict = analysis.compare(log.rename(columns={"clock": "block"}), ["regret"], by="block").verdicts.iloc[0]
        assert verdict[["verdict", "higher"]].tolist() == ["differs", "on"]

    def test_unequal_orders_are_allowed_for(self):
        """Later hands take 3 moves fewer, the clock adds 1, and 20 of 24 people have it later."""
        rng = np.random.default_rng(1)
        log = pd.DataFrame([(f"p{p}", hand, (hand > 5) == (p < 20)) for p in range(24) for hand in range(1, 11)])
        log.columns = ["participant", "hand", "is_on"]
        log["clock"] = log.pop("is_on").map({True: "on", False: "off"})
        log["moves"] = 8 - 3 * (log["hand"] > 5) + (log["clock"] == "on") + rng.integers(0, 2, len(log))
        result = analysis.compare(log, ["moves"], by="clock", groups=["on", "off"])
        fit = smf.ols(
            "moves ~ clock + C(hand) + participant", log.astype({"clock": object, "participant": object})
        ).fit()
        assert row_of(result, "welch")["estimate"] < -0.5
        assert result.verdicts.iloc[0]["estimate"] == pytest.approx(fit.params["clock[T.on]"])
        assert result.verdicts.iloc[0][["verdict", "higher", "test"]].tolist() == ["differs", "on", "same_hands"]
        modelled = analysis.model(log, "moves ~ clock + factor(hand) + factor(participant)").coefficients.iloc[1]
        assert row_of(result, "same_hands")[["statistic", "df"]].tolist() == pytest.approx(
            modelled[["statistic", "df"]].tolist()
        )
        by_anova = analysis.anova(log, "moves", within=["clock"]).simple_effects.set_index("contrast")
        assert by_anova.loc["off − on", "estimate"] == pytest.approx(-fit.params["clock[T.on]"])

    def test_a_slip_or_a_reused_label_is_still_a_contradiction(self, clean):
        slip = clean.assign(group=clean["group"].mask(clean.index == 1, "blue"))
        reused = clean.assign(participant=clean["participant"][:12].tolist() * 2)
        for log in (slip, reused):
            assert "is in another group in an earlier row" in refusal(analysis.load, log)

    def test_fitting_refuses_them(self):
        log = two_conditions()(1)
        assert "one group for each participant" in refusal(analysis.fit, log.assign(group=log["clock"]))


def in_sittings(red, blue, size=4):
    """People of a sitting lie around its level."""
    log = counts_log(
        **{
            g: np.repeat(levels, size) + np.tile(range(size), len(levels))
            for g, levels in (("red", red), ("blue", blue))
        }
    )
    return log.assign(sitting=np.repeat([f"s{at}" for at in range(len(red) + len(blue))], size))


class TestClusters:
    def test_the_logs_groups_can_be_the_clusters_of_another_column(self):
        log = in_sittings([12, 15, 9], [5, 10, 8])
        expected = analysis.compare(log, cluster="sitting").tests["p"]
        renamed = log.rename(columns={"group": "pay", "sitting": "group"})
        assert analysis.compare(renamed, by="pay", cluster="group").tests["p"].equals(expected)
        assert "cannot be the group that is compared" in refusal(analysis.compare, log, cluster="group")

    def test_sittings_are_relabelled_whole(self):
        red, blue = [12, 15, 9, 14, 20], [5, 10, 8, 4]
        result = analysis.compare(in_sittings(red, blue), ["moves"], cluster="sitting")
        pooled, observed = np.array(red + blue), stats.ttest_ind(red, blue, equal_var=False)
        ts = [
            stats.ttest_ind(pooled[list(at)], np.delete(pooled, at), equal_var=False)[0]
            for at in combinations(range(9), 5)
        ]
        assert row_of(result, "permutation")["p"] == pytest.approx(np.mean(np.abs(ts) >= observed[0] - 1e-9))
        assert row_of(result, "welch")[["n_a", "n_b", "p"]].tolist() == pytest.approx([5, 4, observed[1]])
        assert len(result.units) == 9
        assert "with the sitting as the unit" in result.methods
        assert "too few clusters" not in said(result)

    def test_too_few_clusters_to_relabel_get_a_t_test_on_the_fewer_less_one_df(self):
        red, blue = [20, 23, 22], [1, 2, 7]
        result = analysis.compare(in_sittings(red, blue), ["moves"], cluster="sitting")
        assert row_of(result, "permutation")["p"] == pytest.approx(0.1)
        assert "too few clusters (3 in red, 3 in blue) for a permutation test to reach .05" in said(result)
        p = 2 * stats.t.sf(stats.ttest_ind(red, blue, equal_var=False).statistic, 2)
        assert result.verdicts.iloc[0][["verdict", "test", "df", "p"]].tolist() == [
            "differs",
            "few_clusters",
            2,
            pytest.approx(p),
        ]
        assert "Ibragimov" in result.methods

    def test_so_do_clusters_that_are_too_few_for_holms_family(self):
        log = in_sittings([20, 21, 22, 25], [1, 2, 3, 4]).assign(passes=1, violations=1)
        assert analysis.compare(log, cluster="sitting").verdicts["test"][0] == "few_clusters"
        assert analysis.compare(log, ["moves"], cluster="sitting").verdicts["test"][0] == "permutation"

    def test_sittings_that_got_one_treatment_are_found(self):
        log = in_sittings([5, 6, 7, 9], [5, 6, 8, 4])
        found, named = analysis.compare(log), analysis.compare(log, cluster="sitting")
        pd.testing.assert_frame_equal(found.verdicts, named.verdicts)
        assert 'To count people, use cluster="none"' in said(found)
        assert analysis.compare(log, cluster="none").verdicts["n_a"][0] == 16
        assert analysis.compare(log.assign(sitting=["a", "b", "c", "d"] * 8)).verdicts["n_a"][0] == 16

    def test_another_nested_column_is_asked_about(self):
        log = in_sittings([5, 6, 7], [5, 6, 8]).rename(columns={"sitting": "x"})
        assert 'use cluster="x". If they are independent, use cluster="none"' in refusal(analysis.compare, log)

    def test_one_sitting_for_each_group_gets_no_verdict(self):
        log = in_sittings([20], [5], 12)
        for plan in ({}, {"between": "group"}, {"formula": "moves ~ group"}):
            verdict = analysis.compare(log, plan=plan).verdicts.iloc[0]
            assert verdict["verdict"] == "not_comparable"
            assert 'use cluster="none"' in verdict["reason"]
            assert analysis.compare(log, plan=plan | {"cluster": "none"}).verdicts["verdict"][0] == "differs"

    def test_sittings_with_both_groups_are_paired_and_a_mixture_is_refused(self):
        log = in_sittings([12, 15, 9], [5, 10, 8]).assign(sitting=np.tile(np.repeat(["a", "b", "c"], 4), 2))
        expected = stats.ttest_rel([12, 15, 9], [5, 10, 8]).pvalue
        assert row_of(analysis.compare(log, tests=["welch"], cluster="sitting"), "welch")["p"] == pytest.approx(
            expected
        )
        log.loc[:3, "sitting"] = "d"
        assert "(1 | sitting)" in refusal(analysis.compare, log, cluster="sitting")
        log.loc[0, "sitting"] = None
        assert "is not known for red0" in refusal(analysis.compare, log, cluster="sitting")

    def test_a_covariate_and_an_anova_follow_the_clusters(self, seated):
        study = seated
        people = analysis.compare(study, cluster="none").participants.assign(hand=1)[
            ["participant", "group", "hand", "age", "sitting", "moves"]
        ]
        means = people.rename(columns={"moves": "mean"}).assign(moves=1)
        scaled = means.assign(moves=(means["mean"] * 12).round())  # each mean is of 3 or 4 hands, and moves are whole
        adjusted = row_of(analysis.compare(scaled, ["moves"], cluster="sitting", covariates=["age"]), "adjusted")
        modelled = analysis.model(means, "mean ~ group + age", cluster="sitting").coefficients.iloc[1]
        assert adjusted[["p", "df"]].tolist() == pytest.approx(modelled[["p", "df"]].tolist())
        by_sitting = people.groupby(["group", "sitting"])["moves"].mean()
        table = analysis.anova(study, "moves", between=["training"], cluster="sitting").classic
        assert table["p"][0] == pytest.approx(stats.f_oneway(by_sitting["long"], by_sitting["short"]).pvalue)


class TestOneGroup:
    def test_the_perfect_players_moves_average_to_par(self):
        assert perfect_counts((Rules(),)).mean() == pytest.approx(121 / 30)

    def test_it_is_described_and_set_against_perfect_play(self, luiss):
        result = analysis.compare(luiss.query("group == 'red'"))
        regret = result.verdicts.set_index("measure").loc["regret_over_perfect"]
        low, high = stats.ttest_1samp(result.participants["regret"], 0).confidence_interval()
        assert regret[["ci_low", "ci_high"]].tolist() == pytest.approx([low, high])
        assert regret["p_unadjusted"] == pytest.approx(stats.ttest_1samp(result.participants["regret"], 0).pvalue)
        assert f"Moves per hand averaged {result.participants['moves'].mean():.2f}" in result.answers[0]
        larger = analysis.compare(sim.simulate("luiss", 12).query("group == 'red'"))
        assert "Moves lost per hand (regret): play is worse than that of a perfect player." in larger.answers[-1]
        assert "A perfect player would average" in repr(result.questions["lock_in"])

    def test_perfect_players_are_not_found_wanting(self):
        result = analysis.compare(sim.simulate("luiss", 20, player="optimal"), groups=["red"])
        assert set(result.verdicts["verdict"]) == {"undecided"}

    def test_a_step_between_phases_is_no_learning_and_a_slope_within_them_is(self):
        log = pd.DataFrame(
            [(f"p{p}", "a", hand) for p in range(12) for hand in range(1, 21)], columns=["participant", "group", "hand"]
        )
        log["phase"] = np.where(log["hand"] > 10, "test", "training")
        noise = np.random.default_rng(0).integers(0, 3, len(log))
        for moves, verdict in ((10 - 5 * (log["hand"] > 10), "undecided"), (25 - log["hand"], "differs")):
            assert analysis.compare(log.assign(moves=moves + noise)).verdicts["verdict"].tolist() == [verdict]
