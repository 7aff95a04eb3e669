"""The human-like kernel against its own source uncompiled, and `sim.simulate` against a plain loop."""

import random

import numpy as np

import sim
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, peak_megabytes
from sim.support import streams
from sim.target_the_two import rules
from sim.target_the_two.dealing import deal_hands
from sim.target_the_two.playing import play_humans
from sim.target_the_two.rules import STANDARD
from sim.target_the_two.tables import tables


def kernel_seconds(people=100):
    design, members = sim.load_design("luiss"), range(people)
    with np.errstate(over="ignore"):  # uncompiled, the generator's wrapping arithmetic warns
        starts = np.ascontiguousarray(tables(STANDARD).start[deal_hands(design, "red", members, 1)])
        arguments = design.traits("red", members, 1), starts, streams.stream_keys(members, 1), 40, 400
        return best_seconds(lambda: play_humans(STANDARD, *arguments), rounds=3)[0]


def plain_loop(count=200_000):
    """Random play under the rules, into a list of rows."""
    rows, hand = [], 0
    while len(rows) < count:
        state, hand = rules.State(random.choice(STANDARD.boards), "color"), hand + 1
        while not STANDARD.is_solved(state):
            action = random.choice(rules.MOVES)
            rows.append((hand, state.position, action, STANDARD.violation(state, action) is None))
            state = STANDARD.step(state, action)
    return rows


if __name__ == "__main__":
    uncompiled = in_new_process("from benchmarks.simulation import *; print(kernel_seconds())", NUMBA_DISABLE_JIT="1")
    hold("kernel over uncompiled", uncompiled / kernel_seconds(), at_least=50)
    rows = len(sim.simulate("luiss", 5000))
    plain, ours = best_seconds(plain_loop, lambda: sim.simulate("luiss", 5000))
    print(f"plain loop {200_000 / plain:,.0f} rows/s, simulate {rows / ours:,.0f} rows/s")
    hold("rows a second over the plain loop", rows / ours / (200_000 / plain), at_least=4)
    streaming = (
        "import pathlib, sim, tempfile; from sim.simulation import stream\n"
        "from sim.support.writing import write_table\n"
        "with tempfile.TemporaryDirectory() as folder:\n"
        "    write_table(stream(sim.load_design('luiss').with_participants({}), 1), pathlib.Path(folder) / 'log.csv')"
    )
    small, large = (peak_megabytes(streaming.format(size)) for size in (2000, 20_000))
    hold("memory to stream ten times the cohort", large / small, at_most=1.2)
    finish()
