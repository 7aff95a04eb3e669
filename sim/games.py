"""The one list of games.

A game NAME has its design class in ``sim.NAME.design`` and its scoring in ``analysis.games.NAME``.
"""

GAMES = ("target_the_two", "patterns")
DEFAULT_GAME = GAMES[0]
