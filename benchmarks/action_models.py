"""A model of 100,000 actions, with its verdicts, against the bare library call on a table that is ready."""

import warnings

import mixedlm
import numpy as np
from mixedlm.inference.ddf import satterthwaite_df

import analysis
import sim
from benchmarks.measuring import finish, hold, least_cpu_seconds, sized

warnings.simplefilter("ignore")
log = analysis.load(sim.simulate("luiss", sized(310, 4)))
actions = analysis.actions(log).query("phase == 'test'")
actions = actions.assign(log_rt=np.log(actions["rt_ms"]))
moves = actions.query("is_move == 1")


def linear(right):
    return f"log(rt_ms) ~ {right}", "gaussian", lambda: satterthwaite_df(mixedlm.lmer(f"log_rt ~ {right}", actions))


def binomial(formula):
    return formula, "binomial", lambda: mixedlm.glmer(formula, moves, mixedlm.families.Binomial()).vcov()


for formula, family, bare in (
    linear("after_violation + (1 | participant)"),
    linear("group * after_violation + moves_left + (1 | participant) + (1 | hand)"),
    binomial("is_pass ~ pass_is_best + (1 | participant)"),
):

    def whole(formula=formula, family=family):
        return analysis.model(log, formula, family).verdicts

    alone, ours = least_cpu_seconds(bare, whole, rounds=3)
    rows = len(actions if family == "gaussian" else moves)
    print(f"{formula}, {rows:,} actions: mixedlm {alone:.2f} s, analysis.model {ours:.2f} s")
    hold(f"a {family} model of actions, over the bare call", ours / alone, at_most=3)
finish()
