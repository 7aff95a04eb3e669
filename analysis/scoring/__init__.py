"""Each game's replay: a log becomes actions and hands."""

from importlib import import_module

from analysis.scoring.scorer import Scorer


def get_scorer(game: str) -> Scorer:
    """Imported on first use, because PATTERNS needs numba."""
    return import_module(f"analysis.scoring.{game}").SCORER
