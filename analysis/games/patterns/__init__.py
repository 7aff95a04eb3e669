"""PATTERNS: its measures and its question."""

from analysis.comparing.study.game import Game
from analysis.games.patterns.fairness import ask, outcomes
from analysis.games.patterns.measures import MEASURES
from analysis.scoring.patterns import SCORER
from sim.patterns.rules import MOVES

__all__ = ["GAME", "ask", "outcomes"]

GAME = Game(
    SCORER,
    MEASURES,
    ("moves", "violation_rate", "points", *(f"{kind}_rate" for kind in MOVES)),
    lambda hands: hands[["fewest_swaps"]].to_numpy(float),
)
