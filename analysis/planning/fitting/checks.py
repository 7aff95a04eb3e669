"""How far a fit can be trusted: rival models, recovery of known parameters, and re-simulated behaviour."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from analysis.comparing.measures import Units
from analysis.games import get_game
from analysis.loading.reading import Reading
from analysis.loading.simulated import read_simulated
from analysis.planning.fitting.models import MODELS, Play, fit_model
from analysis.planning.fitting.rivals import Rival
from analysis.stats.basics.describe import mean_intervals
from sim.games import play as play_cohort
from sim.study.design import Design
from sim.target_the_two.players.timing import in_haste
from sim.target_the_two.players.traits import TRAITS

RECOVERABLE_FROM = 0.8
RECOVERY_PARTICIPANTS, REPLICAS = 150, 2000
CHECKED = ("moves", "pass_rate", "violation_rate", "regret", "share_422")


def held_out_scores(play: Play, seed: int, rivals: Sequence[Rival] = ()) -> pd.DataFrame:
    """Fit each model to the first two thirds of every participant's hands, and score it on the rest.

    Returns each participant's mean log-likelihood for a held-out choice, with a column for each model.
    """
    choices = play.held_out_choices()
    is_scored = choices > 0
    fits = {rival.name: rival.fitted for rival in rivals}  # first, so that a fault in one is told at once
    fits |= {name: partial(fit_model, name, play, quick=True) for name in MODELS}
    scores = pd.DataFrame()
    for number, (name, fit) in enumerate(fits.items(), 1):
        posterior = fit(seed, hold_out=True, task=f"Comparing model {number} of {len(fits)}")
        scores[name] = posterior.held_out[is_scored] / choices[is_scored]
    return scores


def compare_models(play: Play, seed: int, rivals: Sequence[Rival] = ()) -> pd.DataFrame:
    return ranked(held_out_scores(play, seed, rivals), rivals)


def ranked(scores: pd.DataFrame, rivals: Sequence[Rival] = ()) -> pd.DataFrame:
    """Our models and the `rivals`, each against the best.

    The preferred model has the fewest parameters among those that the best does not beat by more than the 95% interval.
    """
    parameters = {name: len(traits) for name, traits in MODELS.items()}
    parameters |= {rival.name: len(rival.ranges) for rival in rivals}
    scores = scores[list(parameters)]
    best = scores.mean().idxmax()
    behind = scores.rsub(scores[best], axis=0).melt(var_name="model")
    gaps = mean_intervals(behind, "value", ["model"]).set_index("model").loc[list(parameters)]
    table = pd.DataFrame(
        {
            "parameters": pd.Series(parameters),
            "held_out_log_likelihood": scores.mean(),
            "behind_best": gaps["mean"],
            "ci_low": gaps["low"],
            "ci_high": gaps["high"],
        }
    )
    close = table[~(table["ci_low"] > 0)]
    table["preferred"] = table.index == close.sort_values(["parameters", "behind_best"]).index[0]
    return table.rename_axis("model").reset_index()


def _simulated(design: Design, size: int, seed: int) -> Reading:
    """A cohort with `size` people in each group."""
    return read_simulated(play_cohort(design, dict.fromkeys(design.groups, range(size)), seed, {}))


def recover(design: Design, model: str, seed: int, participants: int) -> pd.DataFrame:
    """Simulate players with known traits, fit them, and correlate truth with estimate within groups."""
    size = max(participants // len(design.groups), 10)
    play = Play.of(_simulated(design, size, seed).coded_actions())
    truth = np.concatenate([design.traits(group, range(size), seed) for group in design.groups])
    truth = in_haste(truth[:, None], np.array([np.inf]))[:, 0]  # the traits with which they really played
    posterior = fit_model(model, play, seed, quick=True, task="Recovering known traits")
    low, high = posterior.quantile(0.025), posterior.quantile(0.975)
    rows = []
    for index, name in enumerate(MODELS[model]):
        true = TRAITS[name].to_normal(truth[:, list(TRAITS).index(name)]).clip(-30, 30)
        pair = pd.DataFrame({"true": true, "fitted": posterior.centres[:, index]})
        within = pair - pair.groupby(play.group).transform("mean")
        r = within["true"].corr(within["fitted"]) if within["true"].std() > 1e-9 else np.nan
        coverage = np.mean((low[:, index] <= true) & (true <= high[:, index]))
        rows.append((name, r, coverage, r >= RECOVERABLE_FROM))
    return pd.DataFrame(rows, columns=["trait", "r", "coverage", "recoverable"])


def resimulate(design: Design, hands: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's observed means beside the middle 95% of simulated cohorts of its size; and moves by hand."""
    game, rng = get_game(design.game), np.random.default_rng(seed)
    pool_size = int(np.clip(10 * max(design.sizes.values()), 500, 2000))
    simulated = _simulated(design, pool_size, seed).hands
    measures = [(name, game.measures[name]) for name in CHECKED]
    seen = Units(hands, ["participant", "group"]).table(measures)
    pool = Units(simulated, ["participant", "group"]).table(measures)
    rows = []
    for name in CHECKED:
        for group in design.groups:
            observed = seen.loc[seen["group"] == group, name].dropna()
            values = pool.loc[pool["group"] == group, name].dropna()
            if len(observed) and len(values):
                cohorts = rng.choice(values, (REPLICAS, len(observed))).mean(axis=1)
                rows.append((name, group, observed.mean(), values.mean(), *np.quantile(cohorts, [0.025, 0.975])))
    table = pd.DataFrame(rows, columns=["measure", "group", "observed", "simulated", "low", "high"])
    curves = pd.DataFrame({"observed": _moves_by_hand(hands), "simulated": _moves_by_hand(simulated)})
    return table, curves.reset_index()


def _moves_by_hand(hands: pd.DataFrame) -> pd.Series:
    """The mean moves of solved hands, by group and by the hand's place in each participant's own order."""
    numbered = hands.assign(hand=hands.groupby("participant").cumcount() + 1)
    return numbered[numbered["solved"]].groupby(["group", "hand"])["moves"].mean()
