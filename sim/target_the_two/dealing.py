"""Which deals each participant gets."""

import numpy as np

from sim.support import streams
from sim.target_the_two.design import Deals, TargetTheTwoDesign
from sim.target_the_two.tables import Tables, tables


def deal_pool(deals: Deals, game: Tables) -> np.ndarray:
    if isinstance(deals, list):
        return np.array([game.deal_index[deal] for deal in deals])
    if deals == "random":
        return np.arange(len(game.start))
    if deals == "two_routes":
        return np.flatnonzero(game.two_routes)
    return game.favouring(deals.removeprefix("favour_"))


def deal_hands(design: TargetTheTwoDesign, group: str, members: range, seed: int) -> np.ndarray:
    """Each member's deals, as indices into ``rules.deals``.

    Deals that all share are part of the design: they follow its ``deal_seed``, not the cohort's seed.
    """
    columns = []
    for number, phase in enumerate(design.phases):
        deals, hands = phase.deals_of(group), phase.length
        listed = isinstance(deals, list)
        pool = deal_pool(deals, tables(design.rules.value))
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
