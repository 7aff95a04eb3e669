"""Arrays in, numbers out. Nothing here draws, reads a log or knows a game."""
