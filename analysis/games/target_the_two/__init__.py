"""Target The Two: its measures and its questions."""

import numpy as np
import pandas as pd

from analysis.arrays import codes_in
from analysis.comparing.game import Game
from analysis.games.target_the_two.measures import MEASURES
from analysis.games.target_the_two.perfect_play import perfect_fractions
from analysis.games.target_the_two.questions import ask
from analysis.games.target_the_two.routine import ON_REQUEST
from analysis.scoring.target_the_two import SCORER
from sim.target_the_two.design import RuleSettings
from sim.target_the_two.tables import tables

__all__ = ["GAME", "ask"]


def _deal_traits(hands: pd.DataFrame, rules: RuleSettings) -> np.ndarray:
    game = tables(rules.value)
    favours_422 = game.route_length[0] < game.route_length[1]
    traits = np.column_stack([game.par, game.optimal, game.two_routes, favours_422, game.chance_422])
    return traits[codes_in(hands["deal"], game.rules.deals)]


GAME = Game(
    SCORER,
    MEASURES,
    ("moves", "pass_rate", "violation_rate", "regret", "share_422"),
    _deal_traits,
    ON_REQUEST,
    perfect_fractions,
)
