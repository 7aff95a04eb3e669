"""The human-like kernel against its own source uncompiled, and `sim.simulate` against a plain loop."""

import os
import random
from functools import partial

import numpy as np
import pyarrow as pa

import sim
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, peak_megabytes, sized
from sim.support import streams
from sim.target_the_two.design.dealing import deal_hands
from sim.target_the_two.game import rules
from sim.target_the_two.game.rules import STANDARD
from sim.target_the_two.game.tables import tables
from sim.target_the_two.playing import play_in_kernel

PEOPLE, PLAIN_ROWS = sized(5000, 5), sized(200_000, 200)


def kernel_seconds(player):
    design, members, game = sim.load_design("luiss"), range(sized(100, 2)), tables(STANDARD)
    with np.errstate(over="ignore"):  # uncompiled, the generator's wrapping arithmetic warns
        starts = game.start[game.opening[0, deal_hands(design, "red", members, 1).layouts]]
        traits, phases = design.traits("red", members, 1)[:, None], np.zeros(starts.shape, int)
        arguments = traits, phases, starts, streams.stream_keys(members, 1), 40, 400
        return best_seconds(lambda: play_in_kernel(player, game, *arguments), rounds=3)[0]


def plain_loop():
    """Random play under the rules, into a list of rows."""
    rows, hand = [], 0
    while len(rows) < PLAIN_ROWS:
        state, hand = rules.State(random.choice(STANDARD.boards), "color"), hand + 1
        while not STANDARD.is_solved(state):
            action = random.choice(rules.MOVES)
            rows.append((hand, state.position, action, STANDARD.violation(state, action) is None))
            state = STANDARD.step(state, action)
    return rows


def simulate_on(cores, name):
    pa.set_cpu_count(cores)
    return sim.simulate(name, PEOPLE)


def streaming_megabytes(name, size):
    return peak_megabytes(
        "import pathlib, sim, tempfile; from sim.simulation import stream\n"
        "from sim.support.writing import write_table\n"
        "with tempfile.TemporaryDirectory() as folder:\n"
        f"    design = sim.load_design({name!r}).with_participants({size})\n"
        "    write_table(stream(design, 1), pathlib.Path(folder) / 'a.csv')"
    )


if __name__ == "__main__":
    for player, name, target in (("human", "luiss", 4), ("routine", "routines", 10)):
        code = f"from benchmarks.simulation import *; print(kernel_seconds({player!r}))"
        uncompiled = in_new_process(code, NUMBA_DISABLE_JIT="1")
        hold(f"the kernel of {player} over uncompiled", uncompiled / kernel_seconds(player), at_least=50)
        rows = len(sim.simulate(name, PEOPLE))
        plain, ours, alone = best_seconds(
            plain_loop, *(partial(simulate_on, cores, name) for cores in (os.cpu_count(), 1))
        )
        print(f"held to one core, {name} gives {rows / alone / (PLAIN_ROWS / plain):.1f} times the plain loop")
        print(f"plain loop {PLAIN_ROWS / plain:,.0f} rows/s, {name} {rows / ours:,.0f} rows/s")
        hold(f"rows a second of {name} over the plain loop", rows / ours / (PLAIN_ROWS / plain), at_least=target)
    for name in ("luiss", "factorial"):
        small, large = (streaming_megabytes(name, size) for size in sized((2000, 20_000), (4, 40)))
        hold(f"memory to stream ten times the cohort of {name}", large / small, at_most=1.2)
    finish()
