"""A synthetic study beside the truth that it estimates."""

from pathlib import Path

from analysis.api.comparing import compare
from analysis.api.result import Result
from analysis.progress import working
from analysis.report.result_files import save_result
from analysis.report.saving import Wanted
from analysis.report.tables.overview import Truth
from sim.games import load_design
from sim.simulation import save, simulate

DESIGN, LARGE_COHORT, OTHER_SEED = "demo", 3000, 2
# These are defined by the sample itself: by its longest hand, and by its costliest situations.
_WITHOUT_A_TRUTH = ("moves_censored", "costliest_regret")


def truth_of(design: str, people: int) -> Truth:
    """Other players than the study's, on the same deals."""
    verdicts = compare(simulate(design, people, OTHER_SEED), tests=["welch"]).verdicts
    known = verdicts[~verdicts["measure"].isin(_WITHOUT_A_TRUTH)].dropna(subset="estimate")
    return Truth(load_design(design).description, people, dict(zip(known["measure"], known["estimate"])))


def run_demo(out: Path) -> tuple[Result, Truth, Path]:
    """Also return the folder that has the report."""
    log = out / "synthetic-log.csv"
    save(simulate(DESIGN), log)
    result = compare(log)
    with working("Finding the true differences in a very large cohort"):
        truth = truth_of(DESIGN, LARGE_COHORT)
    return result, truth, save_result(result, out, Wanted(), truth)
