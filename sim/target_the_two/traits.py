"""The human-like player's parameters. Every value here is an assumption; see docs/simulator.md."""

from sim.study.population import Trait

TRAITS = {
    "planning": Trait(2.2, 0.7, "log", 1, 1000),
    "memory": Trait(0.7, 0.8, "logit", 0, 1),
    "habit": Trait(2.5, 0.9, "log", 0, 100),
    "slips": Trait(0.15, 0.9, "logit", 0, 1),
    "passing": Trait(0.0, 0.6, "linear", -20, 20),
    "focus": Trait(2.0, 0.0, "log", 0, 100),
    "practice": Trait(0.08, 0.0, "logit", 0, 1),
    "peeks": Trait(0.2, 0.7, "logit", 0, 1),
    "pace": Trait(2000, 0.25, "log", 1, 600_000),
}
PLANNING, MEMORY, HABIT, SLIPS, PASSING, FOCUS, PRACTICE, PEEKS, PACE = range(len(TRAITS))
