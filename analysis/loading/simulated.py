"""Read a log that the simulator has just made, without the checks that only other logs can fail."""

from functools import cache

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.loading.audit.account import AuditData
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.options import Options
from analysis.loading.provenance import read_clean
from analysis.loading.reading import Reading
from analysis.scoring import get_scorer
from sim.study.design import DEFAULT_GAME
from sim.support.columns import RULE_PREFIX
from sim.support.frames import as_text

# Loading leaves these columns of a simulated log as they are. It has to interpret any other: a pair, another game,
# or a factor, whose levels may be numbers.
_OURS = ("participant", "group", "hand", "phase", "deal", "step", "position", "action", "legal", "rt_ms", "source")
_CARRIED = ("sitting", "order")


def read_simulated(log: pd.DataFrame, needs_group: bool = True) -> Reading:
    """The hands and the log that `read_clean` would give, for a `log` from `sim.games.play`. The audit is empty.

    A power sweep reads thousands of such logs, and checking one takes longer than analysing it.
    """
    carried = [name for name in log if name not in _OURS and not name.startswith(RULE_PREFIX)]
    if not set(carried) <= set(_CARRIED):
        return read_clean(log, needs_group=needs_group)
    scorer = get_scorer(DEFAULT_GAME)
    frame = log.drop(columns=carried).assign(**{ROW: np.arange(len(log))})
    return Reading(
        scorer=scorer,
        options=Options(),
        audit=_empty_audit(),
        frame=frame,
        carried=as_text(log[carried]),
        replay=scorer.replay(frame, hand_starts(frame, scorer.unit)),
        people=pd.DataFrame(),
        without_moves=pd.DataFrame(),
        renamed={},
        orders={},
        typed_answers=frozenset(),
    )


@cache
def _empty_audit() -> AuditData:
    no_hands = pd.DataFrame(columns=["participant", "group", "solved"])
    return Ledger().audit(np.empty(0, int), no_hands, pd.DataFrame(), "participant", by_person=False)
