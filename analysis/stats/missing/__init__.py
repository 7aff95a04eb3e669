"""Hands that were not finished or not played."""
