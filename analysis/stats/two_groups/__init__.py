"""Tests of the difference between two groups."""
