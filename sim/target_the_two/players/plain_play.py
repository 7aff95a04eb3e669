"""Let players in plain Python play, and keep what they did as the kernels do."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim.support.errors import PlayerError
from sim.support.own_players import MakePlayer, name_of
from sim.target_the_two.game.rules import ACTIONS
from sim.target_the_two.game.tables import SOLVED, Tables
from sim.target_the_two.players.protocol import Player, View, first_states, view_of
from sim.target_the_two.players.timing import NO_ACTION, is_too_late


class Member:
    """A player with their random numbers. Times have a stream of their own, so giving them changes no action."""

    def __init__(self, make: MakePlayer, key: int) -> None:
        self.player = Player(make)
        self.choosing = np.random.default_rng(key)
        self.timing = np.random.default_rng([key, 1]) if self.player.gives_times else self.choosing


def plain_members(
    players: Sequence[str | MakePlayer], built_in: Mapping[str, MakePlayer], keys: np.ndarray, is_timed: bool
) -> list[Member]:
    """One for each of the `players`, which are classes or names among the `built_in`."""
    members = []
    for player, key in zip(players, keys.tolist()):
        member = Member(built_in[player] if isinstance(player, str) else player, key)
        if is_timed and not member.player.gives_times:
            raise PlayerError(
                f"The design has a time limit, but the player {name_of(player)} has no times, so we cannot tell when "
                "the limit is reached. Use human or routine, or a player of your own that has a method "
                "milliseconds(view, action, rng), or take hand_seconds and study_minutes out of the design."
            )
        members.append(member)
    return members


class Record:
    """The rows of the hands that have been played."""

    def __init__(self) -> None:
        self.nodes: list[int] = []
        self.actions: list[int] = []
        self.times: list[float] = []

    def begin_hand(self, limit: float) -> None:
        self._limit, self._elapsed, self.length = limit, 0.0, 0

    def attempt(self, member: Member, view: View, node: int) -> int | None:
        """Returns the action that the member makes, or None if it would come too late."""
        action = member.player.act(view, member.choosing)
        time = member.player.milliseconds(view, action, member.timing)
        self._elapsed += time
        if self._limit < math.inf and is_too_late(self._elapsed, self._limit):
            if not self.length:
                self._add(node, NO_ACTION, math.nan)
            return None
        member.player.observe(view, action)
        self._add(node, ACTIONS.index(action), time)
        return self.actions[-1]

    def _add(self, node: int, action: int, time: float) -> None:
        self.nodes.append(node)
        self.actions.append(action)
        self.times.append(time)
        self.length += 1

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.array(self.nodes, np.int32), np.array(self.actions, np.int8), np.array(self.times, float)


def play(
    game: Tables, members: list[Member], starts: np.ndarray, limits: np.ndarray, max_moves: int, max_actions: int
) -> tuple[np.ndarray, ...]:
    """Play each member's hands. Returns each hand's length, and each row's node, action and time."""
    lengths, record = np.zeros(starts.shape, np.int64), Record()
    situations = (game.knowledge - first_states(game)[game.variant]).tolist()
    for person, member in enumerate(members):
        for hand, node in enumerate(starts[person].tolist()):
            moves, rules = 0, game.rules_at(node)
            record.begin_hand(float(limits[person, hand]))
            while node != SOLVED and moves < max_moves and record.length < max_actions:
                action = record.attempt(member, view_of(rules, situations[node], hand + 1, moves), node)
                if action is None:
                    break
                if game.is_move(node, action):
                    moves += 1
                node = int(game.next_node[node, action])
            lengths[person, hand] = record.length
    return lengths, *record.arrays()
