"""Greedy self-play in PATTERNS, against the same search in plain Python."""

import random
from itertools import combinations

import numpy as np

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, sized
from sim.patterns.rules import GOALS
from sim.patterns.yardstick import fewest_swaps
from tests.naive import Patterns

GOAL_HOMES = [[None, *places] for places in GOALS.argsort(axis=1).tolist()]  # by card, from 1
PAIRS = list(combinations(range(12), 2))


def distances_after(grid):
    after, best = dict.fromkeys(PAIRS, 12), 12
    for home in GOAL_HOMES:
        target, cycle, distance = [home[card] for card in grid], [None] * 12, 12
        for start in range(12):
            distance -= cycle[start] is None
            at = start
            while cycle[at] is None:
                cycle[at], at = start, target[at]
        if distance <= best + 1:
            best = min(best, distance)
            for here, there in PAIRS:
                after[here, there] = min(after[here, there], distance + (-1 if cycle[here] == cycle[there] else 1))
    return after


def plain_self_play():
    rng, moves = random.Random(1), 0
    for _ in range(sized(20, 1)):
        game = Patterns([rng.sample(range(1, 13), 12) for _ in range(2)])
        for _ in range(200):
            grid, options = game.grids[game.turn], []
            for (here, there), distance in distances_after(grid).items():
                if (kind := game.judge(grid[here], grid[there])[0]) in ("line", "top", "neighbor"):
                    options.append(
                        (distance, ("line", "top", "neighbor").index(kind), rng.random(), grid[here], grid[there])
                    )
            game.attempt(*min(options)[3:])
            moves += 1
            if game.finisher is not None:
                break
    return moves


def ours():
    return sim.simulate("patterns", sized(500, 2), player="greedy")


log = ours()
plain, fast = best_seconds(plain_self_play, ours, rounds=3)
print(f"plain {plain_self_play() / plain:,.0f} moves/s, simulate {len(log) / fast:,.0f} moves/s")
hold("moves a second over plain Python", len(log) / fast / (plain_self_play() / plain), at_least=30)
hands = analysis.hands(log)
moves = 2 * hands.query("solved")["moves"].mean()
print(f"two greedy players finish {hands['solved'].mean():.1%} of 2,000 hands, in {moves:.1f} moves between them")
fewest = fewest_swaps(np.random.default_rng(1).permuted(np.tile(np.arange(1, 13), (sized(10_000, 10), 1)), axis=1))
print(f"fewest swaps of 10,000 random grids: mean {fewest.mean():.2f}, from {fewest.min()} to {fewest.max()}")
finish()
