"""PATTERNS, a two-player card game from Sid Sackson's diary of 19 July 1965."""
