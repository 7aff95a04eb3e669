"""A small case for each guard and each step of completing, with the value or the sign that it must give."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import analysis
import sim
from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.study.completing import completed
from analysis.comparing.study.leavers import lineup
from analysis.comparing.verdicts.retests import retested
from analysis.games.target_the_two.sequences import SequencesData
from analysis.games.target_the_two.strategies import StrategiesData
from tests.helpers import design, refusal

WOBBLE = np.array([0, 1, 0, -1, 1, 0, -1, 0])


def log_of(**levels):
    """Four hands of training and four of the test, in which each person stays within one move of their level."""
    rows = [
        (f"{group}{at:02}", group, hand + 1, "training" if hand < 4 else "test", level + WOBBLE[(hand + at) % 8], True)
        for group, own in levels.items()
        for at, level in enumerate(own)
        for hand in range(8)
    ]
    return pd.DataFrame(rows, columns=["participant", "group", "hand", "phase", "moves", "solved"])


def leave(log, people, after=4):
    return log[~log["participant"].isin(people) | (log["hand"] <= after)]


def give_up(log, group, after):
    is_cut = (log["group"] == group) & (log["moves"] > after)
    return log.assign(moves=log["moves"].mask(is_cut, after), solved=log["solved"] & ~is_cut)


def verdict(log, **settings):
    return analysis.compare(log, ["moves"], ["permutation", "tost"], **settings).verdicts.iloc[0]


def by_each_method(log, **settings):
    return [
        verdict(log, **settings),
        analysis.anova(log, "moves", ["group"], **settings).verdicts.iloc[0],
        analysis.model(log, "moves ~ group", **settings).verdicts.iloc[0],
    ]


LEVELS = [5, 6, 7, 8, 9, 10, 11, 12]
HIGHER = [level + 6 for level in LEVELS]


def test_a_baseline_in_which_all_are_alike_adjusts_nothing(tmp_path):
    log = log_of(red=HIGHER, blue=LEVELS).assign(moves=lambda log: log["moves"].mask(log["hand"] <= 4, 5))
    result = analysis.compare(log, plan={"between": ["group"], "measures": ["moves"], "baseline": "training"})
    assert result.verdicts["verdict"][0] == "differs"
    assert result.units.groupby("group")["moves"].mean()["red"] == pytest.approx(np.mean(HIGHER))


class TestLeavers:
    log = leave(log_of(red=HIGHER, blue=LEVELS), ["blue06", "blue07"])

    def test_they_are_filled_in_by_the_regression_among_those_who_stayed(self):
        means = self.log.query("group == 'blue'").pivot_table("moves", "participant", "phase")
        expected = smf.ols("test ~ training", means).fit().predict(means)[["blue06", "blue07"]]
        result = analysis.compare(self.log, ["moves"], ["permutation"])
        units = result.units.set_index("participant")
        assert units.loc[expected.index, "moves"].tolist() == pytest.approx(expected.tolist())
        assert units.loc[expected.index, "hands"].tolist() == [0, 0]
        row, means = result.verdicts.iloc[0], units.groupby("group")["moves"].mean()
        assert [row["estimate"], row["n_b"]] == pytest.approx([means["red"] - means["blue"], 8])
        assert row["effect_size"] == pytest.approx(
            row["estimate"] / units.groupby("group")["moves"].var().mean() ** 0.5 * 0.945, rel=1e-3
        )
        assert (len(result.participants), result.tests["n_b"][0]) == (14, 6)  # what was observed

    def test_a_hand_that_a_stayer_skipped_does_not_shift_the_estimate(self):
        log = self.log.query("~(participant == 'blue00' and hand == 6)")
        hands = lineup(analysis.compare(log, ["moves"], ["permutation"]).study)
        found = completed(hands, hands.study.game.measures["moves"])
        blue = hands.hands.assign(top=found.top, pseudo=found.pseudo).query("group == 'blue'")
        means = blue.groupby("participant")[["top", "pseudo"]].mean()
        assert means["pseudo"].mean() == pytest.approx(means["top"].mean())
        assert means["pseudo"].std() > means["top"].std()

    def test_the_figure_and_the_sentence_show_the_values_that_decided(self):
        result = analysis.compare(self.log, ["moves"], ["permutation"])
        blue = result.units.query("group == 'blue'")["moves"]
        points = analysis.figures.difference(result).collections[2].get_offsets()[:, 1]
        assert sorted(points) == pytest.approx(sorted(blue))
        assert f"blue (M = {blue.mean():.2f}, SD = {blue.std():.2f}, n = 8)" in result.apa_for("moves")[0]
        assert "g = " in result.apa_for("moves")[0]

    def test_every_method_has_one_estimate_and_one_tipping_point(self):
        groups, anova, model = by_each_method(self.log)
        assert model["estimate"] == pytest.approx(groups["estimate"])
        assert anova["statistic"] == pytest.approx(groups["statistic"] ** 2)
        error = groups["estimate"] / groups["statistic"]
        to_spare = groups["estimate"] - stats.t.ppf(0.975, groups["df"]) * error
        for row in (groups, anova, model):
            assert row["tipping_point"] == pytest.approx(to_spare / (2 / 8), rel=0.01)

    def test_the_tipping_point_is_that_of_the_adjusted_p(self):
        row = analysis.compare(self.log.assign(passes=self.log["hand"] % 2), ["moves", "pass_rate"]).verdicts.iloc[0]
        level = 0.05 * row["p_unadjusted"] / row["p"]
        to_spare = row["estimate"] * (1 - stats.t.isf(level / 2, row["df"]) / row["statistic"])
        assert level < 0.05
        assert row["tipping_point"] == pytest.approx(to_spare / (2 / 8), rel=0.01)

    def test_a_difference_that_turns_round_at_their_own_level_is_none(self):
        """By the stayers' regression blue is lower than red. At the level of its leavers it is clearly higher."""
        log = leave(log_of(red=[8] * 16, blue=[5] * 8 + [45] * 8), [f"blue{at:02}" for at in range(8, 16)])
        log = log.assign(moves=log["moves"].mask((log["phase"] == "training") & (log["moves"] < 10), 5))
        assert verdict(log)[["verdict", "p"]].tolist() == ["undecided", 1]

    def test_the_means_of_robustness_must_hold_alone(self):
        """Ranks and trimmed means see only those who stayed."""
        log = leave(log_of(red=LEVELS * 5, blue=sorted(LEVELS * 5)), [f"blue{at}" for at in range(20, 40)])
        found = analysis.robustness(log, "moves", summaries=["ranks", "trimmed"])
        assert (found.table["p"][1:] < 0.01).all()
        assert found.p > 0.05

    def test_a_random_term_that_clustering_does_not_cover_still_counts(self):
        """Each group is two labs, and the labs differ as much as the groups do."""
        log = leave(log_of(red=[9, 10] * 4 + [17, 18] * 4, blue=[5, 6] * 4 + [12, 13] * 4), ["blue00"])
        log["place"] = log["group"] + (log["participant"].str[-2:] < "08").astype(str)
        rows = [
            analysis.model(log, f"moves ~ group + (1 | participant){more}", cluster="none").verdicts.iloc[0]
            for more in ("", " + (1 | place)")
        ]
        assert [(row["verdict"], row["decided_by"]) for row in rows] == [
            ("differs", "clustered"),
            ("undecided", "model"),
        ]

    def test_in_a_tiny_group_one_leaver_does_not_cut_the_study_to_one_hand(self):
        log = log_of(red=[15, 16, 17, 18], blue=[5, 6, 7, 8])
        row = verdict(leave(log, ["blue00"], 5))
        assert (row["verdict"], row["estimate"]) == ("differs", pytest.approx(9.8, abs=0.3))

    def test_without_anything_filled_in_there_is_no_tipping_point(self):
        assert np.isnan(verdict(log_of(red=HIGHER, blue=LEVELS))["tipping_point"])

    def test_a_difference_must_hold_if_they_kept_their_own_level(self):
        """The stayers are all alike, so their regression learns nothing of how the weak would have gone on."""
        log = leave(log_of(red=[5] * 8 + [15] * 8, blue=[5] * 8 + [15] * 8), [f"blue{at:02}" for at in range(8, 16)])
        log = log.assign(moves=log["moves"].mask((log["phase"] == "training") & (log["moves"] < 10), 5))
        for row in by_each_method(log):
            assert (row["verdict"], row["retest"]) == ("undecided", "with those who left at their own earlier level")

    def test_where_too_few_stayed_the_hands_that_all_played_are_compared(self):
        whole = log_of(red=HIGHER, blue=LEVELS)
        result = analysis.compare(leave(whole, [f"blue0{at}" for at in range(5)], 6), ["moves"], ["permutation"])
        assert result.verdicts["estimate"][0] == pytest.approx(verdict(whole.query("hand <= 6"))["estimate"])
        assert "use no hand after hand 6" in " ".join(result.warnings)

    @pytest.mark.parametrize(("red", "expected"), [(LEVELS * 3, "not_comparable"), ([20, 21] * 12, "differs")])
    def test_where_they_cannot_be_filled_in_lees_bound_decides(self, red, expected):
        """Only 6 of blue's 24 stay, who are its best."""
        log = leave(log_of(red=red, blue=sorted(LEVELS * 3)), [f"blue{at:02}" for at in range(6, 24)])
        observed = analysis.compare(log, ["moves"], ["welch"]).tests["estimate"][0]
        rows = [*by_each_method(log), analysis.robustness(log, "moves", summaries=["ranks"]).part_verdicts.iloc[0]]
        assert [row["verdict"] for row in rows] == [expected] * 4
        assert rows[0]["estimate"] == pytest.approx(observed)

    def test_lees_bound_also_holds_back_a_claim_of_equivalence(self):
        log = log_of(red=LEVELS * 6, blue=LEVELS * 6)
        assert verdict(log, bounds={"moves": 2})["verdict"] == "equivalent"
        row = verdict(leave(log, [f"blue{at:02}" for at in range(8, 48)]), bounds={"moves": 2})
        assert (row["verdict"], "Lee’s bound" in row["equivalence_retest"]) == ("undecided", True)

    @pytest.mark.parametrize("sign", [-1, 1])
    def test_equivalence_must_hold_at_both_ends_of_lees_bound(self, sign):
        """A sixth of red are unusual in one direction, so only one end of Lee's bound lies beyond 3 moves."""
        log = log_of(red=[10] * 40 + [10 + 5 * sign] * 8, blue=[10, 10 + sign] * 24)
        row = verdict(leave(log, [f"blue{at:02}" for at in range(8, 48)]), bounds={"moves": 3})
        assert (row["verdict"], "Lee’s bound" in row["equivalence_retest"]) == ("undecided", True)

    def test_those_who_never_acted_count_as_missing(self):
        log = log_of(red=LEVELS * 3, blue=LEVELS[:4] * 3)
        people = log.drop_duplicates("participant")[["participant", "group"]].assign(status="finished", actions_made=9)
        absent = pd.DataFrame(
            {"participant": list("abcdefghijkl"), "group": "blue", "status": "unfinished", "actions_made": 0}
        )
        assert verdict(log)["verdict"] == "differs"
        rows = by_each_method(analysis.load(log, people=pd.concat([people, absent])))
        assert {row["verdict"] for row in rows} == {"not_comparable"}

    def test_a_rule_on_their_number_of_hands_does_not_hide_them(self):
        log = leave(log_of(red=LEVELS * 3, blue=sorted(LEVELS * 3)), [f"blue{at:02}" for at in range(12, 24)])
        assert "under 1 hands" in verdict(log, exclude={"min_hands": 1})["reason"]


class TestUnfinishedHands:
    def test_they_are_completed_from_all_groups_together(self):
        log = give_up(log_of(red=LEVELS, blue=LEVELS), "blue", 8)
        test = log.query("phase == 'test'")
        completed = test["moves"].where(test["solved"], test.query("moves > 8")["moves"].mean())
        expected = completed.groupby(test["participant"]).mean()
        result = analysis.compare(log, ["moves"], ["permutation"])
        assert result.units.set_index("participant")["moves"][expected.index].tolist() == pytest.approx(
            expected.tolist()
        )
        assert result.verdicts["estimate"][0] == pytest.approx(0)
        assert result.hands["moves"].tolist() == log["moves"].tolist()

    def test_they_are_completed_from_their_own_phase(self):
        log = give_up(log_of(red=LEVELS, blue=LEVELS), "blue", 8)
        harder = log.assign(moves=log["moves"] + 50 * ((log["phase"] == "training") & log["solved"]))
        assert verdict(harder)["mean_b"] == pytest.approx(verdict(log)["mean_b"])

    def test_a_side_that_gives_up_is_not_equivalent_for_that(self):
        """Blue's hard hands would take 30 moves, and red's take 9."""
        log = give_up(log_of(red=[4, 5, 9] * 8, blue=[4, 5, 30] * 8), "blue", 8)
        assert verdict(log, bounds={"moves": 2})["verdict"] == "equivalent"  # the log knows of no hand over 10
        log.loc[(log["participant"] == "red00") & (log["hand"] == 8), "moves"] = 30
        assert verdict(log, bounds={"moves": 2})["verdict"] == "undecided"

    def test_equivalence_must_hold_with_each_group_completed_from_its_own(self):
        log = log_of(red=[4, 5] * 20, blue=[4, 5] * 9 + [24, 24])
        is_cut = (log["group"] == "blue") & (log["moves"] < 10) & (log["hand"] > 5)
        log = log.assign(moves=log["moves"].mask(is_cut, 1), solved=~is_cut)
        together = analysis.compare(log, ["moves"], ["tost"], bounds={"moves": 6}).tests
        assert together["p"].iloc[-1] < 0.05
        assert verdict(log, bounds={"moves": 6})["verdict"] != "equivalent"

    def test_a_third_groups_long_hands_make_no_difference_between_the_other_two(self):
        log = give_up(log_of(red=[4, 9] * 10, blue=[4, 9] * 10, green=[60, 61] * 10), "blue", 6)
        row = analysis.compare(log, ["moves"], ["permutation"], groups=["red", "blue", "green"]).verdicts.iloc[0]
        assert (row["verdict"], "unfinished" in row["reason"]) == ("not_comparable", True)

    def test_they_make_no_interaction(self):
        """Pay adds 20 moves in both groups, and in one of the four cells every other hand breaks off at once."""
        log = log_of(red=[5, 6, 25, 26] * 6, blue=[5, 6, 25, 26] * 6)
        log["pay"] = np.where(log["moves"] > 15, "time", "moves")
        is_cut = (log["group"] == "blue") & (log["pay"] == "time") & (log["hand"] % 2 == 0)
        result = analysis.anova(
            log.assign(moves=log["moves"].mask(is_cut, 1), solved=~is_cut), "moves", ["group", "pay"]
        )
        assert result.table["p"].iloc[-1] < 0.001
        assert result.verdicts["verdict"][:3].tolist() == ["not_comparable", "differs", "not_comparable"]

    def test_a_rate_must_hold_without_the_hands_that_were_cut_short(self):
        """Everyone passes only after their sixth move, so a side that gives up there never passes."""
        log = give_up(log_of(red=[4, 12] * 10, blue=[4, 12] * 10), "blue", 6)
        row = analysis.compare(log.assign(passes=(log["moves"] - 6).clip(0)), ["pass_rate"]).verdicts.iloc[0]
        assert (row["verdict"], row["estimate"] > 0.2) == ("not_comparable", True)

    def test_a_limit_for_everyone_leaves_a_rate_its_verdict(self):
        log = give_up(log_of(red=[4, 5] * 5, blue=[12, 13] * 5), "blue", 6)
        row = analysis.compare(log.assign(passes=(log["group"] == "blue") * 3), ["pass_rate"]).verdicts.iloc[0]
        assert (row["verdict"], row["higher"]) == ("differs", "blue")

    def test_a_cut_hand_goes_on_at_its_own_pace(self):
        log = sim.simulate(design(participants=6), player="random")
        log = log.assign(rt_ms=np.where(log["participant"] == "red-001", 9000, 1000))
        log = log[(log["participant"] != "red-001") | (log["step"] <= 2)]
        units = analysis.compare(log, ["seconds_per_hand", "moves"], ["welch"]).units.set_index("participant")
        assert units.loc["red-001", "seconds_per_hand"] == pytest.approx(9 * units.loc["red-001", "moves"], rel=0.05)

    def test_solved_hands_alone_do_not_make_people_better_than_perfect(self):
        log = sim.simulate(
            design(groups={"all": {}}, phases=[{"name": "test", "hands": 80}], max_moves=4), 12, player="optimal"
        )
        row = analysis.compare(log).verdicts.set_index("measure").loc["moves_over_perfect"]
        assert row["estimate"] < 0
        assert row["verdict"] == "not_comparable"


class TestExclusions:
    def test_a_rule_that_removes_the_groups_alike_leaves_the_verdict(self):
        log = log_of(red=[8, 9] * 6 + [90] * 2, blue=[5, 6] * 6 + [90] * 3)
        assert verdict(log)["verdict"] == "undecided"
        assert {row["verdict"] for row in by_each_method(log, exclude={"rules": ["moves > 50"]})} == {"differs"}

    def test_a_rule_that_does_not_depend_on_play_leaves_it_too(self):
        log = log_of(red=[8, 9] * 6, blue=[5, 6] * 6 + [90] * 4)
        log = log.assign(quiz=np.where(log["moves"] > 50, 0.0, 0.75))
        assert verdict(log, exclude={"rules": ["quiz < 0.5"]}, cluster="none")["verdict"] == "differs"
        row = verdict(log, exclude={"rules": ["moves > 50"]}, cluster="none")
        assert (row["verdict"], row["estimate"]) == ("not_comparable", pytest.approx(3))
        assert "does not hold without the exclusion of participants with moves > 50" in row["reason"]

    def test_where_it_holds_both_ways_the_larger_p_counts(self):
        log = log_of(red=[8, 9, 10, 11] * 3, blue=[5, 6] * 5 + [12, 12]).assign(passes=0)
        log = log.assign(passes=((log["group"] == "blue") & (log["moves"] > 10)) * 5)
        row = verdict(log, exclude={"rules": ["pass_rate > 0.1"]})
        assert (row["verdict"], row["p"]) == ("differs", verdict(log)["p"])
        assert row["retest"] == "without the exclusion of participants with pass_rate > 0.1"

    def test_a_lower_bound_on_time_makes_no_difference_either(self):
        log = sim.simulate(design(participants=12), player="random")
        log = log.assign(rt_ms=np.where(log["group"] == "red", 100, 3000))
        assert "hands of under 2 s" in verdict(log, exclude={"min_seconds": 2})["reason"]

    def test_a_rule_that_sharpens_an_effect_leaves_it_the_p_that_it_has_without_the_rule(self):
        log = log_of(red=[level + 4 for level in LEVELS] * 2, blue=[*LEVELS, *LEVELS, 19, 19])
        row = verdict(log, exclude={"rules": ["moves > 18"]})
        assert (row["verdict"], row["n_b"], row["p"]) == ("differs", 16, pytest.approx(verdict(log)["p"]))

    def test_a_bound_on_time_among_the_choices_of_robustness_makes_no_joint_effect(self):
        log = sim.simulate(design(participants=12), player="random")
        log = log.assign(rt_ms=np.where(log["group"] == "red", 3000, 100))
        found = analysis.robustness(log, "moves", exclusions=[{"max_seconds": bound} for bound in (30, 40, 50)])
        assert found.parts["robustness"].p < 0.05
        assert np.isnan(found.p)
        assert found.part_verdicts["verdict"][0] == "not_comparable"


def test_a_deadline_does_not_make_a_group_seem_better():
    changes = {"groups.red.hand_seconds": 20, "population.habit": 0, "player": "routine"}
    log = sim.simulate(sim.load_design("null").changed(changes), 1000, seed=3)
    result = analysis.compare(log, ["moves"], ["welch"])
    assert result.tests.set_index("test").loc["completed", "p"] < 0.05
    assert result.pair_verdicts["verdict"][0] == "not_comparable"


class TestCovariates:
    log = log_of(red=[7, 9, 10, 12, 13, 15, 16, 18], blue=[4, 5, 7, 8, 10, 11, 13, 14])
    log["age"] = log.groupby("participant")["moves"].transform("mean") * 3 - 4 * (log["group"] == "red")
    log["age"] += log["participant"].str[-1].astype(int) % 3 / 2

    def test_they_decide_the_estimate_its_interval_and_the_p(self):
        people = self.log.query("phase == 'test'").groupby(["participant", "group"])[["moves", "age"]].mean()
        fit = smf.ols("moves ~ group + age", people.reset_index()).fit(cov_type="HC3", use_t=True)
        result = analysis.compare(self.log, ["moves"], covariates=["age"])
        expected = [fit.params.iloc[1], *fit.conf_int().iloc[1], fit.pvalues.iloc[1]]
        assert result.verdicts.iloc[0][["estimate", "ci_low", "ci_high", "p"]].tolist() == pytest.approx(expected)
        assert np.diff(result.units.groupby("group")["moves"].mean())[0] == pytest.approx(expected[0])
        anova = analysis.anova(self.log, "moves", ["group"], covariates=["age"])
        assert anova.table["statistic"][0] == pytest.approx(fit.tvalues.iloc[1] ** 2, rel=0.2)
        assert -np.diff(anova.cells["mean"])[0] == pytest.approx(expected[0])
        assert anova.classic["p"][0] == pytest.approx(analysis.anova(self.log, "moves", ["group"]).table["p"][0])

    def test_a_baseline_finds_what_the_spread_among_people_hides(self):
        log = log_of(red=LEVELS, blue=LEVELS)
        log = log.assign(moves=log["moves"] + 2 * ((log["group"] == "red") & (log["phase"] == "test")))
        assert verdict(log)["verdict"] == "undecided"
        assert verdict(log, baseline="training")[["verdict", "estimate"]].tolist() == ["differs", pytest.approx(2)]
        assert analysis.anova(log, "moves", ["group"], baseline="training").verdicts["verdict"][0] == "differs"
        pooled = analysis.pool({"a": log, "b": log.assign(moves=log["moves"] + 1)}, "moves", baseline="training")
        assert pooled.verdicts["verdict"][0] == "differs"

    def test_a_baseline_in_which_the_groups_were_treated_differently_is_refused(self, luiss):
        assert "played different deals" in refusal(analysis.compare, luiss, baseline="training")
        assert "played different deals" in refusal(analysis.anova, luiss, "moves", ["group"], baseline="training")
        phases = [{"name": "pretest", "hands": 4}, {"name": "test", "hands": 4}]
        swapped = [phases[0] | {"rules": {"swap": True}}, phases[1]]
        red, blue = (sim.simulate(design(phases=own)) for own in (phases, swapped))
        log = pd.concat([red.query("group == 'red'").assign(rule_swap=False), blue.query("group == 'blue'")])
        assert "under different rules" in refusal(analysis.compare, log, baseline="pretest")


def test_an_interaction_with_the_phase_must_hold_over_the_hands():
    """Red finds one deal of the test hard. With other deals in its place, there might be no interaction."""
    log = sim.simulate(design(participants=12, phases=[{"name": n, "hands": 5} for n in ("training", "test")]))
    hands = analysis.hands(log)[["participant", "group", "hand", "phase", "deal", "moves"]]
    hands["moves"] += 40 * ((hands["group"] == "red") & (hands["hand"] == 8))
    result = analysis.anova(hands, "moves", ["group"], ["phase"])
    row = result.verdicts.set_index("effect").loc["group:phase"]
    assert result.table["p"].iloc[-1] < 0.001
    assert (row["verdict"], row["retest"]) == ("undecided", "with the hand as the unit")


@pytest.mark.parametrize(("direction", "p"), [([1.0], 0.04), ([1.0, 2.0], 0.08)])
def test_only_an_effect_with_one_direction_gets_a_one_sided_further_test(direction, p):
    second = Claim("moves", Evidence("anova", p=0.08, direction=np.array(direction)))
    first = Claim("moves", Evidence("anova", p=0.01, direction=np.array(direction)), again=lambda change: second)
    assert retested(first, None, "", None, one_sided=True).p == p


def test_with_three_sittings_a_side_every_method_has_the_same_p():
    log = log_of(red=[9, 9, 11, 11, 14, 14], blue=[4, 4, 5, 5, 7, 7])
    log["sitting"] = log["group"] + (log["participant"].str[-1].astype(int) // 2).astype(str)
    p = 2 * stats.t.sf(stats.ttest_ind([9, 11, 14], [4, 5, 7]).statistic, 2)
    rows = by_each_method(log)
    assert [row["p"] for row in rows] == pytest.approx([rows[0]["p"]] * 3)
    assert rows[0]["p"] == pytest.approx(p, abs=0.02)
    assert {row["verdict"] for row in rows} == {"undecided"}
    assert "too few sittings (3 in red, 3 in blue)" in analysis.robustness(log, summaries=["ranks"]).warnings[0]


@pytest.mark.parametrize("skipped", [0, 8])
def test_without_deals_hands_are_matched_within_their_phase(skipped):
    """Blue trains two hands longer, and the first two hands of the test are hard."""
    log = log_of(red=LEVELS, blue=LEVELS)
    log = log.assign(moves=log["moves"] + 9 * log["hand"].isin([5, 6]))
    log = log[(log["participant"] != "red00") | (log["hand"] != skipped - 1)]
    log = log.assign(hand=log["hand"] + 2 * ((log["group"] == "blue") & (log["phase"] == "test")))
    assert min(row["p"] for row in by_each_method(log)) > 0.8
    assert "began a phase at different hand numbers" in analysis.compare(log).warnings[0]


class TestWholePlay:
    @pytest.mark.parametrize("analyse", [analysis.sequences, analysis.strategies, analysis.robustness])
    def test_neither_the_order_of_the_people_nor_their_labels_move_a_p(self, analyse):
        log = sim.simulate("luiss", 7, seed=4)
        people = log["participant"].unique().tolist()
        labels = dict(zip(people, np.random.default_rng(1).permutation(len(people)).astype(str)))
        reordered = log.assign(participant=log["participant"].map(labels).astype(str))
        reordered = reordered.sort_values("participant", kind="stable")
        p = analyse(log).part_verdicts["p"][0]
        assert 0.002 < p < 1
        assert analyse(reordered).part_verdicts["p"][0] == p

    def test_nine_of_ten_against_ten_of_ten_is_no_difference(self):
        assert analysis.strategies(sim.simulate("luiss", 10, seed=3)).p > 0.2

    @pytest.mark.parametrize(
        ("method", "plan"),
        [(SequencesData, {"sequences": True}), (StrategiesData, {"strategies": ["optimal", "random"]})],
    )
    def test_it_must_hold_on_the_hands_that_all_played(self, method, plan):
        """Everyone plays perfectly, and at random from hand 11 on, but most of blue leave before that."""
        phases = [{"name": "test", "hands": 14}]
        early, late = (sim.simulate(design(participants=12, phases=phases), player=p) for p in ("optimal", "random"))
        log = pd.concat([early.query("hand <= 10"), late.query("hand > 10")])
        log = leave(log, [f"blue-{at:03}" for at in range(1, 12)], 10)
        if method is SequencesData:  # in the late hands, red plays one way and blue's one stayer another
            late = sim.simulate(design(participants=12, phases=phases), player="route_422")
            log = pd.concat([log.query("hand <= 10 or group == 'blue'"), late.query("hand > 10 and group == 'red'")])
        found = method(Comparison.of(analysis.compare(log, ["moves"], ["welch"], plan=plan).study))
        alone = analysis.compare(log.query("hand <= 10"), ["moves"], ["welch"], plan=plan).part_verdicts["p"][0]
        assert alone > 0.05
        assert found.claims[0].evidence.p >= alone
