"""Which deals each participant gets, and in which phases."""

from typing import NamedTuple

import numpy as np

from sim.support import streams
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.design.phases import Dealing
from sim.target_the_two.game.rules import LAYOUTS
from sim.target_the_two.game.tables import tables


class Schedule(NamedTuple):
    """By member, and by hand in the order of play."""

    layouts: np.ndarray  # indices into LAYOUTS
    phases: np.ndarray  # indices into the design's phases
    orders: np.ndarray  # by member: an index into the design's orders


def _pool(dealing: Dealing) -> np.ndarray:
    if isinstance(dealing.deals, list):
        return np.array([LAYOUTS.index(deal) for deal in dealing.deals])
    game, (kind, _, route) = tables(dealing.rules), dealing.deals.partition("_")
    if dealing.deals == "random":
        return game.layout
    if dealing.deals == "two_routes":
        return game.layout[game.two_routes]
    return game.layout[game.favouring(route) if kind == "favour" else game.leading_to(route)]


def _deal(dealing: Dealing, group: int, members: range, seed: int, deal_seed: int) -> np.ndarray:
    """Deals that all share are part of the design: they follow its `deal_seed`, not the cohort's seed."""
    pool, hands, listed = _pool(dealing), dealing.hands, isinstance(dealing.deals, list)
    if not dealing.same_for_all:
        draws = streams.uniforms(streams.stream_keys(members, seed, streams.DEALS, group, dealing.stream), hands)
        return pool[draws.argsort(axis=1) if listed else (draws * len(pool)).astype(int)]
    if not listed:
        # No deal comes twice before the whole pool has come once.
        keys = streams.stream_keys(range(-(-hands // len(pool))), deal_seed, streams.DEALS, dealing.stream)
        pool = pool[streams.uniforms(keys, len(pool)).argsort(axis=1).ravel()[:hands]]
    return np.broadcast_to(pool, (len(members), hands))


def deal_hands(design: StudyLayout, group: str, members: range, seed: int) -> Schedule:
    number, stages = list(design.groups).index(group), design.stages(group)
    layouts = np.concatenate(
        [_deal(stage.dealing, number, members, seed, design.deal_seed) for stage in stages], axis=1
    )
    phases = np.repeat(np.arange(len(stages)), [stage.dealing.hands for stage in stages])
    by_order = np.array([np.concatenate([np.flatnonzero(phases == at) for at in order]) for order in design.orders])
    orders = np.arange(members.start, members.stop) % len(by_order)
    return Schedule(np.take_along_axis(layouts, by_order[orders], axis=1), phases[by_order][orders], orders)
