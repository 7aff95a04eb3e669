"""Speed, memory and calibration. `python -m benchmarks [NAME...]` runs them; docs/benchmarks.md has the results."""
