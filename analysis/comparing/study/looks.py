"""The planned looks at a growing study, and the one at which a log is judged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.study.plan import Plan
from analysis.messages import Message
from analysis.stats.basics.looks import look_levels

_CLOSE_ENOUGH = 0.15  # of the planned size; the levels hardly change within that


def looks_of(plan: Plan) -> pd.DataFrame:
    """A row for each look, with the planned size of each group and the level. It is empty if the plan has none."""
    sizes = plan.looks or []
    levels = look_levels(tuple(sizes), plan.alpha) if sizes else ()
    return pd.DataFrame({"look": np.arange(len(sizes)) + 1, "participants": np.array(sizes, int), "level": levels})


@dataclass(frozen=True)
class Look:
    number: int  # from 1
    count: int  # of all looks
    planned: int  # people in each group
    level: float

    @classmethod
    def of(cls, plan: Plan, number: int) -> "Look":
        sizes = tuple(plan.looks or ())
        return cls(number, len(sizes), sizes[number - 1], look_levels(sizes, plan.alpha)[number - 1])

    @classmethod
    def nearest(cls, plan: Plan, size: float) -> "Look":
        """Halfway between two looks, the earlier and stricter one counts."""
        return cls.of(plan, int(np.argmin(np.abs(np.array(plan.looks) - size))) + 1)

    @property
    def is_last(self) -> bool:
        return self.number == self.count

    def caveats(self, size: float) -> list[Message]:
        if abs(size - self.planned) <= _CLOSE_ENOUGH * self.planned:
            return []
        return [Caveat.OFF_THE_LOOK(number=self.number, planned=self.planned, size=round(size))]
