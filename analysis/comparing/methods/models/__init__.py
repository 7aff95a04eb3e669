"""Regressions over single hands."""
