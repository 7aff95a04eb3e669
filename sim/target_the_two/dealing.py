"""Which deals each participant gets."""

import numpy as np

from sim import streams
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.rules import DEALS
from sim.target_the_two.tables import DEAL_INDEX, tables


def deal_pool(name: str, first: str) -> np.ndarray:
    if name == "random":
        return np.arange(len(DEALS))
    if name == "two_routes":
        return np.flatnonzero(tables().two_routes)
    return tables().favouring(name.removeprefix("favour_"), first)


def deal_hands(design: TargetTheTwoDesign, group: str, members: range, seed: int) -> np.ndarray:
    """Each member's deals, as indices into `DEALS`.

    Deals that all share are part of the design: they follow its ``deal_seed``, not the cohort's seed.
    """
    columns = []
    for number, phase in enumerate(design.phases):
        deals, hands = phase.deals_of(group), phase.length
        listed = isinstance(deals, list)
        pool = (
            deal_pool(deals, design.rules.first) if isinstance(deals, str) else np.array([DEAL_INDEX[d] for d in deals])
        )
        if not phase.same_for_all:
            keys = streams.stream_keys(members, seed, streams.DEALS, list(design.groups).index(group), number)
            draws = streams.uniforms(keys, hands)
            columns.append(pool[draws.argsort(axis=1) if listed else (draws * len(pool)).astype(int)])
            continue
        if not listed:
            # No deal comes twice before the whole pool has come once.
            keys = streams.stream_keys(range(-(-hands // len(pool))), design.deal_seed, streams.DEALS, number)
            pool = pool[streams.uniforms(keys, len(pool)).argsort(axis=1).ravel()[:hands]]
        columns.append(np.broadcast_to(pool, (len(members), hands)))
    return np.concatenate(columns, axis=1)
