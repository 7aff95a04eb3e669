"""The counts that stand for people who are withheld. They are all that is shared of them."""

import numpy as np
import pandas as pd

from sim.support.settings import Settings
from sim.support.text_type import TEXT


class FlowRow(Settings):
    step: str
    group: str
    participants: int
    hands: int


class AttritionRow(Settings):
    group: str
    started: int
    finished: int
    stopped: int
    stopped_at: str | None = None
    withdrawn: int
    p: float | None = None
    verdict: str


class Withheld(Settings):
    """An archive's plan has this table, since its log lacks these people and so cannot give the counts."""

    count: int  # of participants, or of pairs
    exclusions: list[str]  # in words
    flow: list[FlowRow]  # from the whole log to the last of those exclusions
    attrition: list[AttritionRow]  # of everyone who began

    @property
    def flow_table(self) -> pd.DataFrame:
        return pd.DataFrame([row.model_dump() for row in self.flow])

    @property
    def attrition_table(self) -> pd.DataFrame:
        table = pd.DataFrame([row.model_dump() for row in self.attrition])
        return table.astype({"stopped_at": TEXT, "p": np.float64})
