"""From hands to measures, tests and verdicts. Results are plain data, and know no game."""
