"""What R's numbers do not show: names, refusals, warnings and verdicts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
import sim
from analysis.comparing.study.formula import Formula
from benchmarks.design_cohorts import two_by_two
from tests.helpers import counts_log, refusal

MIXED = "+ (1 | participant) + (1 | hand)"


def verdicts_of(result):
    return result.verdicts.set_index("effect")


@pytest.fixture(scope="module")
def perfect():
    """Opposite training, and so different deals in that phase."""
    return sim.simulate("luiss", 20, player="optimal")


class TestAnova:
    @given(st.lists(st.lists(st.integers(1, 30), min_size=2, max_size=7, unique=True), min_size=2, max_size=4))
    def test_one_factor_is_scipys_test(self, groups):
        table = analysis.anova(counts_log(**dict(zip("abcd", groups))), "moves", between="group").classic
        assert table.loc[0, ["statistic", "p"]].tolist() == pytest.approx(list(stats.f_oneway(*groups)), abs=1e-7)

    def test_the_difference_in_differences_is_the_interaction(self, study):
        result = analysis.anova(
            study, "moves", ["training"], ["phase"], levels={"phase": ["test", "training"]}, method="classic"
        )
        means = study.groupby(["training", "participant", "phase"])["moves"].mean().unstack()
        gains = means["test"] - means["training"]
        expected = stats.ttest_ind(gains["long"], gains["short"])
        assert result.contrasts["contrast"].tolist() == ["(long − short) at test − (long − short) at training"]
        assert result.contrasts.loc[0, ["statistic", "p"]].tolist() == pytest.approx(list(expected))
        assert result.table["p"].iloc[-1] == pytest.approx(expected.pvalue)

    def test_what_cannot_be_analysed_is_named(self, study):
        gap = study[(study["training"] != "long") | (study["pay"] != "time")]
        assert "The cell 'long:time' is empty" in refusal(analysis.anova, gap, "moves", ["training", "pay"])
        assert "No hand is in the cell long:time" in refusal(analysis.model, gap, "moves ~ training * pay")
        assert 'give it as within=["clock"]' in refusal(analysis.anova, study, "moves", ["clock"])
        assert "Give it as between" in refusal(analysis.anova, study, "moves", within=["pay"])
        assert "does not give the measure 'regret'" in refusal(analysis.anova, study, "regret", ["pay"])
        assert "needs a factor" in refusal(analysis.anova, study, "moves")
        assert "sum to 1" in refusal(analysis.anova, study, "moves", ["pay"], contrasts={"a": "time"})
        assert "Did you mean 'flat'?" in refusal(
            analysis.anova, study, "moves", ["pay"], contrasts={"a": "time - falt"}
        )

    def test_a_contrast_may_have_fractions_and_holm_covers_them(self, study):
        planned = {"a": "-flat + 1/2*moves + 0.5 * pay[time]", "b": {"time": 1, "moves": -1}}
        result = analysis.anova(study, "moves", ["pay"], contrasts=planned)
        flat, moves, time = result.cells["mean"]
        assert result.contrasts["estimate"].tolist() == pytest.approx([(moves + time) / 2 - flat, time - moves])
        assert result.contrasts["p_holm"].min() == pytest.approx(2 * result.contrasts["p"].min())

    def test_effects_of_the_deals_get_no_verdict(self, perfect):
        result = analysis.anova(perfect, "moves", ["group"], ["phase"])
        assert result.table["p"].max() < 0.01
        assert set(verdicts_of(result)["verdict"][["group", "phase", "group:phase"]]) == {"not_comparable"}
        assert verdicts_of(result)["verdict"]["red − blue at test"] == "undecided"
        assert "significant" not in " ".join(result.apa)
        modelled = verdicts_of(analysis.model(perfect, f"moves ~ group * phase {MIXED}"))["verdict"]
        assert modelled[["group[red]", "group[red]:phase[training]"]].tolist() == ["undecided", "not_comparable"]

    def test_leavers_make_no_interaction(self):
        log = two_by_two()(1)
        leaves = (log["group"] == "long_moves") & ~log["participant"].str.endswith("1")
        hard = analysis.hands(log).groupby("hand")["moves"].mean()[15:].idxmax()
        result = analysis.anova(
            log[~leaves | (log["hand"] <= 15) | (log["hand"] == hard)], "moves", ["training", "pay"]
        )
        assert result.classic["p"].iloc[-1] < 0.01
        whole = analysis.anova(log, "moves", ["training", "pay"]).table["p"].iloc[-1]
        assert verdicts_of(result)["p"]["training:pay"] >= result.table["p"].iloc[-1] > whole / 2 > 0.025
        assert "each hand's own effect was taken out" in result.warnings[0]

    def test_a_plan_adjusts_each_effect_over_the_primary_measures(self, study):
        result = analysis.compare(
            study.dropna().groupby("participant").filter(lambda rows: len(rows) == 12), plan={"between": "pay"}
        )
        plain = [anova.table["p"][0] for anova in result.anovas.values()]
        assert list(result.anovas) == ["moves", "pass_rate", "violation_rate"]
        assert verdicts_of(result)["p"]["pay"].min() == pytest.approx(3 * min(plain))
        assert result.tests.empty

    def test_the_sentences_have_the_numbers(self, study):
        result = analysis.anova(study.groupby("participant").filter(lambda rows: len(rows) == 12), "moves", ["pay"])
        row = result.table.iloc[0]
        figures = f"F(2, {row.df2:.2f}) = {row.statistic:.2f}, p = {row.p:.3f}, generalised η² = {row.effect_size:.3f}"
        figures = figures.replace("= 0.", "= .")
        assert result.apa[0].startswith(
            f"[Synthetic data] The main effect of pay in moves per hand was statistically significant, {figures}"
        )
        assert result.answers[0].startswith(
            f"Moves per hand differs with pay. The means are {result.cells['mean'][0]:.2f} in flat"
        )

    def test_the_plot_shows_the_cells(self, study):
        result = analysis.anova(study, "pass_rate", ["training", "pay"])
        ax = analysis.figures.interaction(result)
        drawn = np.concatenate([line.get_ydata() for line in ax.lines])
        np.testing.assert_allclose(drawn, 100 * result.cells["mean"])


class TestModel:
    def test_terms_are_named_from_the_first_level(self, study):
        names = ["Intercept", "training[short]", "pay[moves]", "pay[time]", "age"]
        assert analysis.model(study, "moves ~ training + pay + age").coefficients["term"].tolist() == names
        for name, order in (("pay", ["time", "moves", "flat"]), ("group", ["short", "long"])):
            ordered = study.assign(**{name: pd.Categorical(study[name], order, ordered=True)})
            expected = ["Intercept", *(f"{name}[{level}]" for level in order[1:])]
            for result in (
                analysis.model(ordered, f"moves ~ {name}"),
                analysis.model(study, f"moves ~ {name}", levels={name: order}),
            ):
                assert result.coefficients["term"].tolist() == expected

    def test_all_hands_are_used_only_if_the_formula_names_the_phase(self, study):
        for formula, hands in (("moves ~ pay", study.query("phase == 'test'")), ("moves ~ pay + (1 | phase)", study)):
            assert len(analysis.model(study, formula).models[0].hands) == len(hands)

    def test_without_an_intercept_terms_are_means_and_claim_nothing(self, study):
        result = analysis.model(study, "moves ~ 0 + pay")
        np.testing.assert_allclose(
            result.coefficients["estimate"], study.query("phase == 'test'").groupby("pay")["moves"].mean()
        )
        assert result.verdicts.empty

    @pytest.mark.parametrize(
        ("formula", "family", "words"),
        [
            ("moves ~ training * phase + (1 + phase | participant) + (1 | hand)", "gaussian", "is singular"),
            ("moves ~ pay + (1 | hand)", "gaussian", "Add (1 | participant)"),
        ],
    )
    def test_trouble_is_said(self, study, formula, family, words):
        assert words in " ".join(analysis.model(study, formula, family).warnings)
        assert words not in " ".join(analysis.model(study, f"moves ~ training * pay {MIXED}", family).warnings)

    def test_a_fit_that_stopped_early_gives_no_verdict(self, study, monkeypatch):
        import mixedlm

        whole = mixedlm.lmer
        monkeypatch.setattr(
            mixedlm, "lmer", lambda *given: whole(*given, control=mixedlm.lmerControl("Nelder-Mead", maxiter=2))
        )
        result = analysis.model(study, f"moves ~ pay {MIXED}")
        assert "did not converge" in result.warnings[0]
        assert result.verdicts["p"].isna().all()

    @pytest.mark.parametrize("random", ["", "+ (1 | participant)"])
    def test_a_cell_without_events_is_not_called_significant(self, study, random):
        log = study.assign(violations=study["violations"].where(study["pay"] != "time", 0))
        result = analysis.model(log, f"violation_rate ~ pay {random}", "binomial")
        assert result.coefficients["p"].notna().tolist() == [True, True, False]
        assert "no event at all" in result.warnings[0]

    def test_uneven_hands_are_allowed_for_without_a_term_for_them(self, study):
        result = analysis.model(study, "moves ~ pay + (1 | participant)")
        expected = analysis.model(study, "moves ~ pay + factor(hand)").coefficients["p"][1:3]
        assert result.coefficients["p_clustered"][1:].tolist() == pytest.approx(expected.tolist())

    def test_a_slope_over_hands_must_hold_with_the_hand_as_the_unit(self, perfect):
        """Perfect players learn nothing, but all of them meet the same hard deals."""
        result = analysis.model(perfect.query("hand <= 30"), "moves ~ hand + (1 | participant)")
        assert result.coefficients["p"][1] < 0.01
        assert result.verdicts[["verdict", "decided_by"]].iloc[0].tolist() == ["undecided", "by_hand"]

    def test_people_as_a_fixed_factor_have_neutral_labels_and_no_verdicts(self, study):
        result = analysis.model(study, "moves ~ clock + participant")
        assert result.coefficients["term"][2] == "participant[P02]"
        assert result.verdicts["effect"].tolist() == ["clock[on]"]

    def test_hands_that_are_left_out_are_counted(self, study):
        result = analysis.model(study.assign(age=study["age"].mask(study["participant"] == "p07")), "moves ~ age")
        assert (
            "leaves out 3 of 153 hands, which have no age. They belong to 1 of the participants: p07."
            in result.warnings[0]
        )

    def test_a_ratio_of_ones_own_and_a_name_with_spaces(self, study):
        own = analysis.Measure("own", numerator="passes", denominator="moves", kind="share")
        result = analysis.model(
            study.rename(columns={"age": "età (anni)"}), "own ~ `età (anni)`", "binomial", measures=[own]
        )
        expected = analysis.model(study, "pass_rate ~ age", "binomial").coefficients
        pd.testing.assert_frame_equal(result.coefficients, expected.replace({"age": "età (anni)"}))

    @pytest.mark.parametrize(
        ("formula", "family", "words"),
        [
            ("moves", "gaussian", "write one outcome, then ~"),
            ("moves ~ pya", "gaussian", "Did you mean 'pay'?"),
            ("moves ~ pay + (1 | participant", "gaussian", "random term is added in brackets"),
            ("moves ~ pay + 1 | participant", "gaussian", "random term is added in brackets"),
            ("moves ~ print(age)", "gaussian", "function 'print' is unknown"),
            ("moves ~ age; x", "gaussian", "stray ';'"),
            ("moves ~ pay age", "gaussian", "join columns with"),
            ("cbind(passes, moves) ~ pay", "binomial", "such as pass_rate"),
            ("moves ~ pay", "binomial", "A binomial outcome is a rate"),
            ("moves ~ pay", "gamma", "'gaussian', 'poisson' or 'binomial'"),
            ("log(passes) ~ pay", "gaussian", "log(passes) is not defined in hand"),
            ("moves ~ training + group", "gaussian", "group[short] repeats what the earlier terms hold"),
            ("moves ~ pay + (1 | participant:hand)", "gaussian", "cannot be told from the residuals"),
            ("moves ~ pay + (1 | deal)", "gaussian", "all have no deal"),
        ],
    )
    def test_refusals(self, study, formula, family, words):
        assert words in refusal(analysis.model, study, formula, family)

    @given(st.lists(st.sampled_from([*"ab()+-*/:^|~01 2`", "log(", "I(", "||", "v0"]), max_size=14))
    def test_any_text_is_a_formula_or_a_clear_error(self, pieces):
        try:
            formula = Formula.of("y ~ " + "".join(pieces))
        except analysis.InputError as error:
            assert "cannot be read" in str(error)  # noqa: PT017
        else:
            assert formula.fixed
            assert "y" not in formula.columns
