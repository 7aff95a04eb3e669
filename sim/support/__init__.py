"""Errors, random streams, settings and files. Nothing here knows a game."""
