"""Placebos and a positive control in which only red has a time limit. See routine_cohorts.py.

Nobody hurries, and nobody has a habit, which a hand that is cut off would fail to teach. So red's players would have
played just as blue's do.
"""

import sim
from benchmarks.missing_cohorts import every_way, of_groups

NULL = sim.load_design("null")
ALIKE = {"population.habit": 0}


def red_has(seconds, seed, changes=ALIKE, size=30):
    return sim.simulate(NULL.changed({"groups.red.hand_seconds": seconds} | changes), size, seed)


PLACEBOS = {
    "red alone has 30 s for a hand": lambda seed: every_way(red_has(30, seed)),
    "red alone has 20 s for a hand": lambda seed: of_groups(red_has(20, seed)),
    "red alone has 15 s for a hand": lambda seed: of_groups(red_has(15, seed)),
    "red's pairs alone have 15 s for a hand": lambda seed: of_groups(red_has(15, seed, ALIKE | {"players": 2}, 60)),
    # Completing cannot know that a slow move is often a hard one, so it is biased where many hands are cut off.
    "red alone has 10 s for a hand": lambda seed: of_groups(red_has(10, seed)),
    "red alone has 20 s, and all are routine players": lambda seed: of_groups(
        red_has(20, seed, ALIKE | {"player": "routine"})
    ),
    "the same with 300 a group": lambda seed: of_groups(
        red_has(20, seed, ALIKE | {"player": "routine"}, 300), ["moves", "regret"]
    ),
}

CONTROLS = {
    "red has 20 s for a hand, and chooses loosely": lambda seed: of_groups(
        red_has(20, seed, ALIKE | {"groups.red.population.focus": 0.6}), ["moves", "regret"]
    ),
}
