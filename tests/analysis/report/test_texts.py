"""The whole text of the results, the methods and the console, for small logs.

`UPDATE_TEXTS=1 pytest` rewrites the expected files; read the difference before committing it. The numbers in them
are held to SciPy's and to sums by hand below.
"""

import os
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import analysis
import sim
from analysis.report.tables.paper_tables import paper_tables
from tests.helpers import SAMPLES, WORKED

RED = {"moves": [[9, 7], [8, 8], [10, 9], [7, 8], [11, 9], [9, 9]], "passes": [2, 3, 4, 1, 5, 3]}
BLUE = {"moves": [[5, 6], [6, 6], [4, 6], [7, 6], [5, 4], [6, 8]], "passes": [2, 2, 1, 3, 2, 4]}


def counts():
    rows = [
        (f"{group}{person}", group, hand + 1, moves, passes if hand else 0)
        for group, data in (("red", RED), ("blue", BLUE))
        for person, (hands, passes) in enumerate(zip(data["moves"], data["passes"]))
        for hand, moves in enumerate(hands)
    ]
    return pd.DataFrame(rows, columns=["participant", "group", "hand", "moves", "passes"])


RESULTS = {
    "counts": lambda: analysis.compare(counts(), ["moves", "pass_rate"], bounds={"pass_rate": 0.12}),
    "leavers": lambda: analysis.compare(counts().drop([1, 3]), ["moves"], ["permutation", "tost"]),
    "worked-example": lambda: analysis.compare(WORKED, ["moves", "violation_rate", "share_422"]),
    "fixed-routes": lambda: analysis.compare(
        sim.simulate("luiss", 6, player={"red": "route_422", "blue": "route_442"}), ["moves"], ["permutation"]
    ),
    "pairs": lambda: analysis.compare(
        sim.simulate(sim.load_design("patterns").changed({"seating": "mixed"}), 8), ["points"]
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_the_whole_text(name):
    result, path = RESULTS[name](), SAMPLES / "texts" / f"{name}.txt"
    parts = [repr(result), re.sub(r"\d+\.\d+\.\d+", "VERSION", result.methods), "\n".join(result.apa)]
    text = "\n\n---\n\n".join([*parts, *map(repr, result.questions.values())]) + "\n"
    if os.environ.get("UPDATE_TEXTS"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")


def test_the_numbers_in_the_text_of_counts():
    text = (SAMPLES / "texts" / "counts.txt").read_text("utf-8").replace("−", "-")
    moves = [np.mean(data["moves"], axis=1) for data in (RED, BLUE)]
    percent = [100 * np.array(data["passes"]) / np.sum(data["moves"], axis=1) for data in (RED, BLUE)]
    for (a, b), form, unit in ((moves, ".2f", ""), (percent, ".1f", "%")):
        welch = scipy.stats.ttest_ind(a, b, equal_var=False)
        low, high = welch.confidence_interval()
        assert f"red (M = {a.mean():{form}}{unit}, SD = {a.std(ddof=1):{form}}{unit}, n = 6)" in text
        assert f"95% CI [{low:{form}}, {high:{form}}], t({welch.df:.2f}) = {welch.statistic:.2f}" in text
        pooled = np.append(a, b)
        splits = [(pooled[list(own)], np.delete(pooled, own)) for own in combinations(range(12), 6)]
        t = np.abs([scipy.stats.ttest_ind(*split, equal_var=False).statistic for split in splits])
        assert f"t = {welch.statistic:.2f}, p = " + f"{np.mean(t >= t[0] - 1e-9):.3f}"[1:] in text


def test_the_numbers_in_the_text_of_leavers():
    red, blue = np.array(RED["moves"]), np.array(BLUE["moves"])
    line = scipy.stats.linregress(*red[2:].T)
    second = np.append(line.intercept + line.slope * red[:2, 0], red[2:, 1])
    means = (red[:, 0].mean() + second.mean()) / 2, blue.mean()
    text = (SAMPLES / "texts" / "leavers.txt").read_text("utf-8")
    assert f"{means[0]:.2f}  {means[1]:.2f}  {means[0] - means[1]:.2f} [" in text


def test_r_has_no_leading_zero_in_a_table_either():
    cells = paper_tables(analysis.compare(counts(), ["moves", "pass_rate"], ["permutation", "welch", "mann_whitney"]))[
        "checks"
    ].cells.query("Test == 'Mann–Whitney test'")
    assert re.fullmatch(r"−?\.\d+ \[−\.\d\d, \.\d\d\]", cells["Effect size [CI]"].iloc[1])
