"""Fit the human-like player to a recorded log."""
