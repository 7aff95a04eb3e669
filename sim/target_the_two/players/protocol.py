"""What a player in plain Python is shown, and how it is asked. The simulator, `strategies` and `fit` all ask here.

docs/how-to/write-a-player.md describes the methods that such a player can have.
"""

import math
import traceback
from collections.abc import Callable, Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.support.errors import PlayerError, quoted, suggest
from sim.support.own_players import MakePlayer, name_of
from sim.target_the_two.game.partners import History
from sim.target_the_two.game.rules import ACTIONS, MOVES, PLACES, Rules
from sim.target_the_two.game.solver import NEVER
from sim.target_the_two.game.tables import Tables, tables

ROUNDING = 1e-6  # how far the sum of the chances may be from 1


class View(NamedTuple):
    """All that a participant can know when choosing an action."""

    hand: int  # from 1
    moves: int  # made so far in this hand
    position: str  # "color" or "number"
    card: str  # the active card
    target: str
    up: str
    known: dict[str, str | None]  # by place, for a player who forgets nothing
    legal: tuple[str, ...]  # the allowed moves
    situation: int  # numbers the state of knowledge
    rules: Rules
    history: History = ()  # in a pair: the deal and each move of this hand, with the cards that were then in sight

    @property
    def partner_move(self) -> str | None:
        """In a pair, the partner's last move of this hand."""
        return self.history[-1].move if self.history else None


@cache
def _first_view(rules: Rules, situation: int) -> View:
    game = tables(rules)
    cards, position = game.knowledges[situation]
    known = dict(zip(PLACES, cards))
    legal = tuple(move for move, cost in zip(MOVES, game.cost[situation].tolist()) if cost < NEVER)
    card, target, up = (str(known[place]) for place in (position, "target", "up"))
    return View(1, 0, position, card, target, up, known, legal, situation, rules)


def view_of(rules: Rules, situation: int, hand: int, moves: int) -> View:
    first = _first_view(rules, situation)
    known = dict(first.known)  # a copy, since the player may write in it
    return View(hand, moves, first.position, first.card, first.target, first.up, known, first.legal, situation, rules)


def first_states(game: Tables) -> np.ndarray:
    """Of each set of rules, the number of its first state of knowledge."""
    return np.array([game.knowledge[game.variant == index].min() for index in range(len(game.variants))], int)


def in_words(view: View) -> str:
    return f"{view.position.title()} held {view.card}, with {view.target} in Target and {view.up} in Up"


class Player:
    """One participant, who lasts through all of their hands. Whatever their own code answers is checked."""

    def __init__(self, make: MakePlayer, **arguments: float) -> None:
        self.name = name_of(make)
        try:
            self.own = make(**arguments)
        except Exception as error:
            call = ", ".join(f"{name}={value:.4g}" for name, value in arguments.items())
            raise PlayerError(
                f"{self.name}({call}) raised {_described(error)}. We make a player by this call, so mend the class, "
                "or give its other arguments defaults."
            ) from error
        self.gives_chances = hasattr(self.own, "probabilities")
        self.gives_times = hasattr(self.own, "milliseconds")
        self._acts = hasattr(self.own, "act")
        self._observes = hasattr(self.own, "observe")
        if not self.gives_chances and not self._acts:
            raise PlayerError(f"{self.name} cannot play. Give it a method probabilities(view), or act(view, rng).")

    def _ask(self, method: str, view: View, *arguments: Any) -> Any:
        function: Callable[..., Any] = getattr(self.own, method)
        try:
            return function(view, *arguments)
        except Exception as error:
            raise PlayerError(
                f"{self.name}.{method} raised {_described(error)}. That was when {in_words(view)}. Mend the method."
            ) from error

    def chances(self, view: View) -> Mapping[str, float]:
        """The chance of each action. One that is left out has none."""
        chances = self._ask("probabilities", view)
        fault = _fault_in(chances)
        if fault:
            raise PlayerError(
                f"{self.name}.probabilities returned {quoted(chances, 200)} when {in_words(view)}. {fault}"
            )
        return chances

    def act(self, view: View, rng: np.random.Generator) -> str:
        if not self._acts:
            return _drawn(self.chances(view), rng.random())
        action = self._ask("act", view, rng)
        if action not in ACTIONS:
            raise PlayerError(f"{self.name}.act returned {quoted(action)}. {suggest(action, ACTIONS)}")
        return action

    def milliseconds(self, view: View, action: str, rng: np.random.Generator) -> float:
        """NaN for a player without times."""
        if not self.gives_times:
            return math.nan
        time = self._ask("milliseconds", view, action, rng)
        if not isinstance(time, Real) or not 0 < float(time) < math.inf:
            raise PlayerError(
                f"{self.name}.milliseconds returned {quoted(time)} for {action!r} when {in_words(view)}. "
                "Return a number above 0."
            )
        return float(time)

    def observe(self, view: View, action: str) -> None:
        """Tell the player which action was made."""
        if self._observes:
            self._ask("observe", view, action)


def _described(error: Exception) -> str:
    """The error, with the line of the player's own file at which it arose."""
    text = f"{type(error).__name__}: {error}".rstrip(". :")
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is our call
    if not frames:
        return text
    own = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text} ({Path(own.filename).name}, line {own.lineno})"


def _fault_in(chances: Any) -> str | None:
    if not isinstance(chances, dict | Mapping):
        return 'Return a dictionary of chances by action, such as {"up": 0.5, "pass": 0.5}.'
    total = 0.0
    for action, chance in chances.items():
        if action not in ACTIONS:
            return f"{quoted(action)} is no action. {suggest(action, ACTIONS)}"
        if not isinstance(chance, float | Real) or not float(chance) >= 0:
            return f"The chance of {action!r} is {quoted(chance)}. Give a number from 0 to 1."
        total += float(chance)
    if abs(total - 1) > ROUNDING:
        return f"These chances sum to {total:.7g}. Make them sum to 1, for example by dividing each by their sum."
    return None


def _drawn(chances: Mapping[str, float], draw: float) -> str:
    """The actions are taken in our order, so that the order of the dictionary cannot change a log."""
    possible = [action for action in ACTIONS if chances.get(action, 0) > 0]
    for action in possible:
        draw -= chances[action]
        if draw < 0:
            return action
    return possible[-1]  # the sum was just under 1
