import os
import subprocess
import sys

SPEED = (
    "loading",
    "comparison",
    "designs",
    "action_models",
    "commands",
    "calls",
    "simulation",
    "sweeps",
    "fitting",
    "patterns",
    "server",
    "whole_play",
    "robustness",
    "pairs",
)
NAMES = (
    *SPEED,
    "findings",
    "routines",
    "recovery",
    "rivals",
    "populations",
    "plan_power",
    "fewer_people",
    "registered",
    "calibration",
    "claims",
    "design_claims",
    "further_claims",
    "action_claims",
    "reliability",
    "caution",
    "fuzz",
)
ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

if __name__ == "__main__":
    missed = []
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | ONE_CORE).returncode:
            missed.append(name)
    sys.exit(f"Missed a target: {', '.join(missed)}" if missed else 0)
