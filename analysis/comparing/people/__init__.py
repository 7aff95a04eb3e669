"""Descriptions of how people differ from each other. They make no claims, and so get no verdicts."""
