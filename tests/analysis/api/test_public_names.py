"""The released names, their docstrings and their examples."""

import doctest
import gc
import inspect
import pickle
from functools import reduce

import pytest

import analysis
import sim
from analysis.api.designs import Anova, Model
from analysis.api.fitting import Fit
from analysis.api.logs import Audit
from analysis.api.planning import ChosenDeals, Power
from analysis.api.pooling import Pool
from analysis.api.result import Question, Result
from analysis.api.robustness import Robustness
from analysis.api.routines import Sequences, Strategies
from sim.study.design import Design
from tests.helpers import ROOT, WORKED, refusal, ttt

# Each released function with its parameters, in order. Later releases may only add to them.
RELEASED = {
    "sim.simulate": "design participants seed player",
    "sim.load_design": "source",
    "sim.solve": "deals first",
    "analysis.load": "source columns mapping first skip_bad_hands",
    "analysis.check": "source columns mapping first",
    "analysis.hands": "log",
    "analysis.actions": "log",
    "analysis.compare": "log measures tests seed * phase groups bounds covariates baseline exclude plan",
    "analysis.power": "design participants studies seed hands vary measures groups target alpha holm workers "
    "scheduler checkpoints progress",
    "analysis.choose_deals": "design hands measure seed groups effort",
    "analysis.fit": "log seed",
    "analysis.games.patterns.outcomes": "logs",
    "analysis.figures.board": "cards position caption ax",
    "analysis.figures.difference": "result measure ax",
    "analysis.figures.first_switch": "result ax",
    "analysis.figures.fit_check": "fit measure ax",
    "analysis.figures.grids": "near far labels marked ax",
    "analysis.figures.hand_outcomes": "table ax",
    "analysis.figures.hand_strip": "log participant hand ax",
    "analysis.figures.learning_curve": "result measure ax",
    "analysis.figures.main_figure": "result ax",
    "analysis.figures.measures_by_group": "result measures label ax",
    "analysis.figures.mistake": "result rank ax",
    "analysis.figures.pass_quality": "result ax",
    "analysis.figures.power_curve": "power measure ax",
    "analysis.figures.route_use": "result ax",
    "analysis.figures.violation_kinds": "result ax",
    "analysis.widgets.plan_study": "design seed",
    "analysis.widgets.play": "deal first seed",
    "analysis.widgets.play_patterns": "opponent seed settings",
    "analysis.widgets.replay": "log",
    "analysis.widgets.replay_patterns": "log",
}
MODULES = (sim, analysis, analysis.figures, analysis.widgets)
PUBLIC = [
    *filter(callable, (getattr(module, name) for module in MODULES for name in module.__all__)),
    *(
        analysis.games.patterns.outcomes,
        Audit,
        Question,
        Result,
        Anova,
        Model,
        Power,
        ChosenDeals,
        Fit,
        Design,
        Design.changed,
        Model.means_by,
        Sequences,
        Strategies,
        Robustness,
        Pool,
    ),
    *(Result.save, Result.apa_for, Power.save, ChosenDeals.save, Fit.save),
]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_function_keeps_its_parameters(name):
    package, *path = name.split(".")
    parameters = inspect.signature(reduce(getattr, path, {"sim": sim, "analysis": analysis}[package])).parameters
    in_order, _, only_by_name = RELEASED[name].partition("*")
    assert [key for key in parameters if key in in_order.split()] == in_order.split()
    assert set(only_by_name.split()) <= set(parameters)
    released = [*in_order.split(), *only_by_name.split()]
    added = [parameter for key, parameter in parameters.items() if key not in released]
    assert all(new.kind is new.KEYWORD_ONLY and new.default is not new.empty for new in added)


@pytest.mark.parametrize("public", dict.fromkeys(PUBLIC), ids=lambda public: public.__qualname__)
@pytest.mark.usefixtures("rough_fits", "few_random_sets", "blank_figures")
def test_a_docstring_is_whole_and_its_example_runs(public, tmp_path, monkeypatch):
    text = inspect.getdoc(public)
    if not inspect.isclass(public):
        described = text.split("Parameters\n----------\n")[1].split("Returns\n-------\n")
        names = [
            name for line in described[0].splitlines() if " : " in line for name in line.split(" : ")[0].split(", ")
        ]
        assert sorted(names) == sorted(set(inspect.signature(public).parameters) - {"self"})
        assert len(described) == 2
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"sim": sim, "analysis": analysis}, "example", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_a_mend_is_named_in_the_callers_terms(worked, tmp_path):
    worked.rename(columns={"group": "x"}).to_csv(path := tmp_path / "log.csv", index=False)
    assert 'columns={"group": "' in refusal(analysis.load, path)
    assert "--" not in refusal(analysis.load, path).replace(str(path), "")
    assert "--column group=" in ttt("check", path, status=2)


def test_a_loaded_log_holds_only_text_and_its_copies_keep_the_audit():
    log = analysis.load(WORKED).copy()
    gc.collect()
    assert {type(value) for value in log.attrs.values()} == {str}
    assert analysis.compare(pickle.loads(pickle.dumps(log)), ["moves"]).audit.inputs[0]["file"] == str(WORKED)


def test_the_version_is_the_same_everywhere():
    assert ttt("--version").strip() == f"ttt {analysis.__version__}"
    assert f"\nversion: {analysis.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_editing_what_was_returned_changes_nothing_else():
    log = analysis.load(WORKED)
    hands, before = analysis.hands(log), analysis.hands(WORKED)
    hands.loc[0, "moves"] = 99
    assert analysis.hands(log).equals(before)
    log.loc[log["participant"] == "007", "rt_ms"] = 1000
    assert not analysis.hands(log)["seconds"].equals(before["seconds"])
