"""Recorded play in the form that the likelihoods take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, hand_starts
from analysis.schema import PAIR
from analysis.scoring.target_the_two.openings import rules_in
from sim.support.text_type import TEXT
from sim.target_the_two.game.rules import ACTIONS, Rules
from sim.target_the_two.game.tables import PEEK


@dataclass
class Play:
    """What participants did, as arrays."""

    people: pd.DataFrame  # the participant, or the pair, and the group
    group: np.ndarray  # numbered in order of first appearance
    first_hands: np.ndarray  # of each participant, then the number of hands
    bounds: np.ndarray  # the first row of each hand, then the number of rows
    nodes: np.ndarray
    actions: np.ndarray
    variants: tuple[Rules, ...]

    @classmethod
    def of(cls, actions: pd.DataFrame) -> "Play":
        """From `Reading.coded_actions`, which has the `node` of each action, and a `pair` only if pairs played."""
        owner = PAIR if PAIR in actions else "participant"
        starts = hand_starts(actions, owner)
        firsts = np.flatnonzero(~actions[owner].iloc[starts].duplicated())
        people = actions[[owner, "group"]].iloc[starts[firsts]].astype(TEXT).reset_index(drop=True)
        bounds, codes = np.append(starts, len(actions)), codes_in(actions["action"], ACTIONS).astype(np.int8)
        return cls(
            people,
            pd.factorize(people["group"])[0],
            np.append(firsts, len(starts)),
            bounds,
            np.array(actions["node"]),
            codes,
            tuple(rules_in(actions.iloc[starts])[0]),
        )

    def first_held_out(self) -> np.ndarray:
        """The last third of each participant's hands is held out."""
        return self.first_hands[1:] - np.diff(self.first_hands) // 3

    def held_out_choices(self) -> np.ndarray:
        before = np.append(0, np.cumsum(self.actions != PEEK))
        return before[self.bounds[self.first_hands[1:]]] - before[self.bounds[self.first_held_out()]]
