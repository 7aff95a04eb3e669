"""The rules under which each hand was played, and its place in the game's tables."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from analysis.arrays import codes_in
from sim.support.columns import RULE_PREFIX
from sim.target_the_two.game.rules import LAYOUTS, STANDARD, Rules
from sim.target_the_two.game.tables import Tables, tables

RULE_COLUMNS = [RULE_PREFIX + field.name for field in fields(Rules)]


def rules_in(rows: pd.DataFrame) -> tuple[list[Rules], np.ndarray]:
    """The sets of rules in the ``rule_`` columns, in a fixed order, and the index of each row's."""
    columns = [name for name in RULE_COLUMNS if name in rows]
    if not columns or rows.empty:
        return [STANDARD], np.zeros(len(rows), np.int8)
    codes = rows.groupby(columns, observed=True, sort=False).ngroup().to_numpy()
    examples = rows[columns].iloc[np.unique(codes, return_index=True)[1]]
    examples = examples.rename(columns=lambda name: name.removeprefix(RULE_PREFIX))
    found = [replace(STANDARD, **given) for given in examples.to_dict("records")]
    return sorted(found), np.array([sorted(found).index(rules) for rules in found], np.int8)[codes]


def openings(hands: pd.DataFrame) -> tuple[Tables, np.ndarray]:
    """The tables of the hands' rules, and each hand's opening in them: -1 for one without a deal."""
    variants, variant = rules_in(hands)
    game = tables(*variants)
    return game, game.opening[variant, codes_in(hands["deal"], LAYOUTS)]
