"""Tests of the cells of a factorial design."""
