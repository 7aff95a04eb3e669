"""How far a fit can be trusted: rival models, recovery of known parameters, and re-simulated behaviour."""

import numpy as np
import pandas as pd

from analysis.comparing.measures import Units
from analysis.games import get_game
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.models import MODELS, Play, fit_model
from analysis.stats.basics.describe import mean_intervals
from sim.simulation import simulate
from sim.study.design import Design
from sim.target_the_two.players.traits import TRAITS

RECOVERABLE_FROM = 0.8
RECOVERY_PARTICIPANTS, REPLICAS = 150, 200
CHECKED = ("moves", "pass_rate", "violation_rate", "regret", "share_422")


def compare_models(play: Play, seed: int) -> pd.DataFrame:
    """Fit each model to the first two thirds of every participant's hands, and score it on the rest.

    The preferred model is the simplest that the best does not beat by more than the 95% interval.
    """
    fits = [
        fit_model(name, play, seed, True, f"Comparing model {at} of {len(MODELS)}") for at, name in enumerate(MODELS, 1)
    ]
    choices = play.held_out_choices()
    scores = pd.DataFrame({name: fit.held_out for name, fit in zip(MODELS, fits)})[choices > 0].div(
        choices[choices > 0], axis=0
    )
    behind = scores.rsub(scores[scores.mean().idxmax()], axis=0).melt(var_name="model")
    gaps = mean_intervals(behind, "value", ["model"]).set_index("model").loc[list(MODELS)]
    table = pd.DataFrame(
        {
            "held_out_log_likelihood": scores.mean(),
            "behind_best": gaps["mean"],
            "ci_low": gaps["low"],
            "ci_high": gaps["high"],
        }
    )
    close = ~(table["ci_low"] > 0)
    return table.assign(preferred=close & (close.cumsum() == 1)).rename_axis("model").reset_index()


def recover(design: Design, model: str, seed: int, participants: int) -> pd.DataFrame:
    """Simulate players with known traits, fit them, and correlate truth with estimate within groups."""
    size = max(participants // len(design.groups), 10)
    play = Play.of(read_clean(simulate(design, size, seed)).coded_actions())
    truth = np.concatenate([design.traits(group, range(size), seed) for group in design.groups])
    posterior, rows = fit_model(model, play, seed, task="Recovering known traits"), []
    low, high = posterior.quantile(0.025), posterior.quantile(0.975)
    for index, name in enumerate(MODELS[model]):
        true = TRAITS[name].to_normal(truth[:, list(TRAITS).index(name)]).clip(-30, 30)
        pair = pd.DataFrame({"true": true, "fitted": posterior.centres[:, index]})
        within = pair - pair.groupby(play.group).transform("mean")
        r = within["true"].corr(within["fitted"]) if within["true"].std() > 1e-9 else np.nan
        rows.append((name, r, np.mean((low[:, index] <= true) & (true <= high[:, index])), r >= RECOVERABLE_FROM))
    return pd.DataFrame(rows, columns=["trait", "r", "coverage", "recoverable"])


def resimulate(design: Design, hands: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each group's observed means beside the middle 95% of simulated cohorts of its size; and moves by hand."""
    game, rng = get_game(design.game), np.random.default_rng(seed)
    simulated = read_clean(simulate(design, max(500, 10 * min(max(design.sizes.values()), 200)), seed)).hands
    measures = [(name, game.measures[name]) for name in CHECKED]
    seen, pool = (Units(played, ["participant", "group"]).table(measures) for played in (hands, simulated))
    rows = []
    for name in CHECKED:
        for group in design.groups:
            observed, values = (table.loc[table["group"] == group, name].dropna() for table in (seen, pool))
            if len(observed) and len(values):
                cohorts = rng.choice(values, (10 * REPLICAS, len(observed))).mean(axis=1)
                rows.append((name, group, observed.mean(), values.mean(), *np.quantile(cohorts, [0.025, 0.975])))
    table = pd.DataFrame(rows, columns=["measure", "group", "observed", "simulated", "low", "high"])
    curves = {
        kind: played.assign(hand=played.groupby("participant").cumcount() + 1)[played["solved"]]
        .groupby(["group", "hand"])["moves"]
        .mean()
        for kind, played in (("observed", hands), ("simulated", simulated))
    }
    return table, pd.DataFrame(curves).reset_index()
