"""The PATTERNS players, and the parameters of the human-like one. Every value here is an assumption."""

from sim.study.population import Trait

PLAYERS = ("human", "random", "greedy", "lookahead")
HUMAN, RANDOM, GREEDY, LOOKAHEAD = range(len(PLAYERS))

TRAITS = {
    "insight": Trait(0.5, 0.8, "logit", 0, 1, "the chance of choosing the nearest family, from 0 to 1"),
    "oversight": Trait(0.3, 0.7, "logit", 0, 1, "the chance of overlooking a move, from 0 to 1"),
    "slips": Trait(0.1, 0.8, "logit", 0, 1, "the chance of a forbidden swap, from 0 to 1"),
    "focus": Trait(5.0, 0.25, "log", 0, 100, "the weight of a swap's worth; 0 is none"),
}
INSIGHT, OVERSIGHT, SLIPS, FOCUS = range(len(TRAITS))
