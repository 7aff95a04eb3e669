"""The human-like players' parameters. Every value here is an assumption; see docs/explanation/players.md."""

from sim.study.population import Trait

TRAITS = {
    "planning": Trait(2.2, 0.7, "log", 1, 1000, "moves searched ahead at first, on average"),
    "memory": Trait(0.7, 0.8, "logit", 0, 1, "the chance of recalling covered cards, from 0 to 1"),
    "habit": Trait(2.5, 0.9, "log", 0, 100, "the weight of routine; 0 is none"),
    "slips": Trait(0.15, 0.9, "logit", 0, 1, "the chance of a tempting violation, from 0 to 1"),
    "passing": Trait(0.0, 0.6, "linear", -20, 20, "the liking for a pass; 0 is neutral"),
    "focus": Trait(2.0, 0.0, "log", 0, 100, "the weight of planning; 0 is none"),
    "practice": Trait(0.08, 0.0, "logit", 0, 1, "the rate of learning, from 0 to 1"),
    "peeks": Trait(0.2, 0.7, "logit", 0, 1, "the chance of a peek, from 0 to 1"),
    "pace": Trait(2000, 0.25, "log", 1, 600_000, "the base time of an action, in ms"),
    "imprint": Trait(0.35, 0.0, "logit", 0, 1, "how far one repetition strengthens a routine, from 0 to 1"),
    "pause": Trait(1.0, 0.5, "log", 0, 100, "the time for planning a hand, in units of the pace"),
    # A trait's place here fixes its random numbers, so new ones go last.
    "haste": Trait(0.0, 0.0, "linear", 0, 5, "how far a quicker pace shortens the search; 0 is not at all"),
    "hurry": Trait(0.0, 0.0, "linear", 0, 1, "how far the pace is fitted to a hand's time limit, from 0 to 1"),
    "first_pause": Trait(0.0, 0.0, "linear", 0, 100, "the extra time of a hand's first attempt; 1 doubles it"),
    "caution": Trait(0.0, 0.0, "linear", 0, 100, "the extra time of the action after a violation; 1 doubles it"),
    "drift": Trait(0.0, 0.0, "linear", 0, 2, "the standard deviation of slow changes in the log of the pace"),
}
PLANNING, MEMORY, HABIT, SLIPS, PASSING, FOCUS, PRACTICE, PEEKS, PACE, IMPRINT, PAUSE = range(11)
HASTE, HURRY, FIRST_PAUSE, CAUTION, DRIFT = range(11, len(TRAITS))
OF_HASTE = tuple(TRAITS)[HASTE:]  # they are off unless a design names them
# The players that have traits, with those that each does not have.
LACKING = {"human": ("imprint", "pause"), "routine": ("peeks",)}
