"""A player of one's own as a rival to our models. The same sampler fits it, and the same held-out hands judge it."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from analysis.planning.fitting.hierarchy import Posterior, fit_hierarchy
from analysis.planning.fitting.models import MODELS
from analysis.scoring.target_the_two.play import Play
from sim.support.errors import InputError, PlayerError, quoted
from sim.support.own_players import MakePlayer, name_of, require_class
from sim.target_the_two.game.rules import ACTIONS
from sim.target_the_two.game.tables import tables
from sim.target_the_two.players.protocol import Player, View, first_states, in_words, view_of

# A parameter is fitted as the logit of its place in its range. People are first taken to lie around the middle.
PRIOR_MEAN, PRIOR_SPREAD = 0.0, 1.0
# Python is slow, so candidates are rounded on that scale, and each is scored only once. One step is at most 0.4% of
# the range.
STEP = 1 / 64
NEAR_AN_END = 0.05  # of the range
LEAST_CHANCE = 1e-300  # as in our own models


class Range(NamedTuple):
    low: float
    high: float

    def from_normal(self, value: Any) -> Any:
        return self.low + (self.high - self.low) * special.expit(value)

    def has_at_an_end(self, value: float) -> bool:
        return min(value - self.low, self.high - value) < NEAR_AN_END * (self.high - self.low)


class _Choice(NamedTuple):
    view: View
    action: str


def _situation(view: View) -> tuple[int, int]:
    return id(view.rules), view.situation


class Rival:
    """A user's class, with the play that it is to explain."""

    def __init__(self, name: str, make: MakePlayer, play: Play) -> None:
        require_class(make)
        self.name, self.make, self.play = name, make, play
        self.ranges = _ranges(name, make)
        example = self._player([PRIOR_MEAN] * len(self.ranges))
        if not example.gives_chances:
            raise InputError(
                f"{name} cannot be fitted, because act does not say how likely each action is. "
                "Give it a method probabilities(view)."
            )
        self._has_memory = bool(getattr(example.own, "has_memory", True))
        if not self._has_memory and hasattr(example.own, "observe"):
            raise InputError(f"{name} says has_memory = False, but it has a method observe. Remove one of the two.")
        self._choices = _choices_of(play)
        if not self._has_memory:
            self._require_no_memory()
        self._scored: dict[tuple[int, tuple[float, ...]], np.ndarray] = {}
        self._impossible: dict[int, _Choice] = {}  # by person: an action to which some candidate gave no chance

    def _player(self, candidate: Sequence[float]) -> Player:
        values = {name: float(own.from_normal(value)) for (name, own), value in zip(self.ranges.items(), candidate)}
        return Player(self.make, **values)

    def _require_no_memory(self) -> None:
        """A false promise would silently fit another player, so we ask once about every choice that was made."""
        # Not in the middle of the ranges, where a weight on the hand's number may be just 0.
        player = self._player([PRIOR_MEAN + PRIOR_SPREAD / 3] * len(self.ranges))
        first_answers: dict[tuple[int, int], dict[str, float]] = {}
        for hands in self._choices:
            for view, _ in chain.from_iterable(hands):
                answer = dict(player.chances(view))
                if answer != first_answers.setdefault(_situation(view), answer):
                    raise PlayerError(
                        f"{self.name} says has_memory = False, but it gave two different answers when "
                        f"{in_words(view)}. It may read view.hand or view.moves. Remove has_memory."
                    )

    def _by_hand(self, person: int, candidate: tuple[float, ...]) -> np.ndarray:
        """The log-likelihood of each of a person's hands. As in our models, peeks are left out."""
        if (person, candidate) in self._scored:
            return self._scored[person, candidate]
        player, scores = self._player(candidate), np.zeros(len(self._choices[person]))
        asked: dict[tuple[int, int], dict[str, float]] = {}
        for hand, choices in enumerate(self._choices[person]):
            total = 0.0
            for view, action in choices:
                if action != "peek":
                    situation = _situation(view)
                    if self._has_memory or situation not in asked:
                        asked[situation] = dict(player.chances(view))
                    chances = asked[situation]
                    if chances.get(action, 0) > 0:
                        total += math.log(chances[action] / max(1 - chances.get("peek", 0), chances[action]))
                    else:
                        total = -math.inf
                        self._impossible.setdefault(person, _Choice(view, action))
                player.observe(view, action)
            scores[hand] = total
        self._scored[person, candidate] = scores
        return scores

    def _scores(self, draws: np.ndarray, first_held_out: np.ndarray) -> np.ndarray:
        """Log-likelihoods as [participant, candidate, 2]: of the fitted hands, and of those that are held out."""
        scores = np.empty((*draws.shape[:2], 2))
        for person, candidates in enumerate((np.round(draws / STEP) * STEP).tolist()):
            by_hand = np.array([self._by_hand(person, tuple(candidate)) for candidate in candidates])
            if np.isinf(by_hand).any(axis=1).all():
                raise self._no_chance(person)
            by_hand[np.isinf(by_hand)] = math.log(LEAST_CHANCE)
            fitted = first_held_out[person] - self.play.first_hands[person]
            scores[person] = np.column_stack([by_hand[:, :fitted].sum(axis=1), by_hand[:, fitted:].sum(axis=1)])
        return scores

    def _no_chance(self, person: int) -> PlayerError:
        view, action = self._impossible[person]
        kind = "" if action in view.legal else "the forbidden action "
        return PlayerError(
            f"{self.name} gives no chance to {kind}{action!r}, which participant "
            f"{quoted(self.play.people['participant'][person])} chose in their hand number {view.hand}, when "
            f"{in_words(view)}. One such action would make the whole log impossible under {self.name}. Give a small "
            'chance to every action that people can try, also to "direct" and to a forbidden "target".'
        )

    def fitted(self, seed: int, *, hold_out: bool = False, task: str = "") -> Posterior:
        """The posterior of its parameters, each on the logit scale of its range."""
        play, count = self.play, len(self.ranges)
        first_held_out = play.first_held_out() if hold_out else play.first_hands[1:]
        likelihood = partial(self._scores, first_held_out=first_held_out)
        if not count:  # there is nothing to estimate, so each person has one candidate
            draws, populations = np.empty((len(play.people), 1, 0)), np.empty((play.group.max() + 1, 0))
            return Posterior(draws, np.ones(draws.shape[:2]), populations, populations, likelihood(draws)[:, 0, 1])
        priors = np.full(count, PRIOR_MEAN), np.full(count, PRIOR_SPREAD)
        return fit_hierarchy(likelihood, play.group, *priors, seed, task or f"Fitting {self.name}", quick=hold_out)


def rivals_of(given: Any, play: Play) -> list[Rival]:
    """`given` is one class, a list of them, or a dictionary that names them."""
    if isinstance(given, Mapping):
        named = [(str(name), make) for name, make in given.items()]
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        named = [(name_of(make), make) for make in listed if make is not None]
    taken = list(MODELS)
    for name, _ in named:
        if name in taken:
            raise InputError(
                f"Two models would be called {quoted(name)}. "
                'Name your rivals in a dictionary, as in {"mine": MyPlayer}.'
            )
        taken.append(name)
    return [Rival(name, make, play) for name, make in named]


def _ranges(name: str, make: MakePlayer) -> dict[str, Range]:
    """The parameters to estimate. One that `functools.partial` has set is no longer free."""
    declared = getattr(make.func if isinstance(make, partial) else make, "parameters", {})
    fixed = make.keywords if isinstance(make, partial) else {}
    if not isinstance(declared, Mapping) or not all(map(_is_range, declared.values())):
        raise InputError(
            f"{name}.parameters is {quoted(declared)}. Give each argument that is to be estimated with its lowest and "
            'its highest value, both finite, as in {"pull": (0.0, 1.0)}.'
        )
    return {key: Range(*map(float, ends)) for key, ends in declared.items() if key not in fixed}


def _is_range(ends: Any) -> bool:
    if not isinstance(ends, tuple | list) or len(ends) != 2 or not all(isinstance(end, Real) for end in ends):
        return False
    return bool(-math.inf < ends[0] < ends[1] < math.inf)


def _choices_of(play: Play) -> list[list[list[_Choice]]]:
    """By person and hand, each action with the view that the simulator would have shown before it."""
    game = tables(*play.variants)
    situations = (game.knowledge - first_states(game)[game.variant]).tolist()
    people = []
    for first, last in zip(play.first_hands, play.first_hands[1:]):
        hands = []
        for number, hand in enumerate(range(first, last), 1):
            rows = slice(play.bounds[hand], play.bounds[hand + 1])
            choices, moves = [], 0
            for node, action in zip(play.nodes[rows].tolist(), play.actions[rows].tolist()):
                choices.append(_Choice(view_of(game.rules_at(node), situations[node], number, moves), ACTIONS[action]))
                if game.is_move(node, action):
                    moves += 1
            hands.append(choices)
        people.append(hands)
    return people
