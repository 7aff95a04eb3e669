"""Target The Two: its measures and its questions."""

import numpy as np
import pandas as pd

from analysis.comparing.study.game import Game
from analysis.games.target_the_two.details import details
from analysis.games.target_the_two.measures import MEASURES
from analysis.games.target_the_two.partners import OF_PAIRS
from analysis.games.target_the_two.perfect_play import perfect_fractions
from analysis.games.target_the_two.questions import OF_QUESTIONS, ask
from analysis.games.target_the_two.routine import ON_REQUEST
from analysis.games.target_the_two.sequences import SequencesData, pattern_measure
from analysis.games.target_the_two.strategies import StrategiesData
from analysis.games.target_the_two.training import trained_on
from analysis.scoring.target_the_two import SCORER
from analysis.scoring.target_the_two.openings import RULE_COLUMNS, openings

__all__ = ["GAME", "ask"]


def _deal_traits(hands: pd.DataFrame) -> np.ndarray:
    """Judged under one set of rules, so that other rules are not taken for other deals. The goal goes with the deal."""
    others = [name for name in RULE_COLUMNS if name in hands and name != "rule_goal" and len(hands)]
    game, at = openings(hands.assign(**{name: hands[name].iloc[0] for name in others}))
    favours_422 = game.route_length[0] < game.route_length[1]
    traits = np.column_stack([game.par, game.optimal, game.two_routes, favours_422, game.chance_422])
    return traits[at]


GAME = Game(
    SCORER,
    MEASURES,
    ("moves", "pass_rate", "violation_rate", "regret", "share_422"),
    _deal_traits,
    ON_REQUEST | OF_QUESTIONS | OF_PAIRS,
    perfect_fractions,
    trained_on,
    pattern_measure,
    {"sequences": SequencesData, "strategies": StrategiesData},
    details,
)
