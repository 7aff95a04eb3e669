"""A design's limits on time, as the simulator keeps them."""

import numpy as np

from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.game.tables import Tables
from sim.target_the_two.played import Played
from sim.target_the_two.players.timing import NO_ACTION, is_too_late


def hand_limits(design: StudyLayout, group: str) -> np.ndarray:
    """By phase, in ms. It is infinite where there is none."""
    return np.array([1000 * (seconds or np.inf) for seconds in design.seconds_by_phase(group)])


def cut_at(design: StudyLayout, group: str, phases: np.ndarray) -> np.ndarray:
    """The ms after which each hand ends. `phases` and the result are by member or pair, and hand."""
    return hand_limits(design, group)[phases] if design.CUTS_HANDS else np.full(phases.shape, np.inf)


def is_timed(design: StudyLayout, group: str) -> bool:
    return bool(design.web.study_minutes) or any(design.seconds_by_phase(group))


def within_the_study(design: StudyLayout, game: Tables, played: Played, limits: np.ndarray) -> Played:
    """Take away what would come after `study_minutes`. Only the time in hands counts, since nobody here reads.

    `limits` are those of the hands, as [member or pair, hand].
    """
    if not design.web.study_minutes:
        return played
    study_ms, lengths = 60_000 * design.web.study_minutes, played.lengths.ravel()
    firsts, times = lengths.cumsum() - lengths, np.nan_to_num(played.times)
    durations = np.add.reduceat(times, firsts).reshape(limits.shape)

    # A hand that was cut lasted until its limit, and not only until its last action.
    is_unsolved = ~played.is_solved(game)
    if np.isfinite(limits[is_unsolved]).any():
        is_capped = (played.moves(game) >= design.max_moves) | (played.lengths >= design.max_actions)
        durations = np.where(is_unsolved & ~is_capped, limits, durations)
    if not is_too_late(durations.sum(axis=1).max(), study_ms):
        return played

    dealt_at = (durations.cumsum(axis=1) - durations).ravel()
    running = times.cumsum()
    since_the_deal = running - np.repeat(running[firsts] - times[firsts], lengths)
    is_made = ~is_too_late(np.repeat(dealt_at, lengths) + since_the_deal, study_ms)
    # The hand that is on the table when the time ends keeps a row, as on the server.
    empty_rows = firsts[~is_too_late(dealt_at, study_ms) & ~is_made[firsts]]
    actions, times = played.actions.copy(), played.times.copy()
    actions[empty_rows], times[empty_rows], is_made[empty_rows] = NO_ACTION, np.nan, True
    new_lengths = np.add.reduceat(is_made, firsts, dtype=np.int64).reshape(limits.shape)
    return played._replace(actions=actions, times=times).rows(new_lengths, is_made)
