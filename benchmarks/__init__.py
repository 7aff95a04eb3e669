"""Speed, memory and calibration. `python -m benchmarks [NAME...]` runs them.

docs/reference/benchmarks.md has the results.
"""
