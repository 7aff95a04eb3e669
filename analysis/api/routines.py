"""Sequences of moves, and kinds of player."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.api.arguments import with_options
from analysis.api.request import request
from analysis.api.result import Result, from_part
from analysis.comparing.study.plan import DEFAULT_STRATEGIES, read_plan
from analysis.loading.sources.files import Source
from sim.support.errors import InputError
from sim.support.own_players import name_of, require_class


class Sequences(Result):
    """What `sequences` returns. It has all that a `Result` has, and:

    Attributes
    ----------
    table : DataFrame
        For each deal and group, each sequence that was played, with its number of hands and their share.
    test : DataFrame
        One row: the pseudo-F as ``statistic``, the share ``r2`` that the group accounts for, and the verdict's ``p``.

    Examples
    --------
    >>> list(analysis.sequences(sim.simulate("luiss", 6)).test)
    ['statistic', 'r2', 'p']
    """

    _documented = (*Result._documented, "table", "test")

    table = from_part("sequences", "table")

    @property
    def test(self) -> pd.DataFrame:
        own = self.part("sequences").tables["sequences_test"]
        return own.assign(p=self.part_verdicts["p_unadjusted"].iloc[0])


class Strategies(Result):
    """What `strategies` returns. It has all that a `Result` has, and:

    Attributes
    ----------
    shares : DataFrame
        Each group's share of each strategy, with its interval.
    participants : DataFrame
        Each person's likeliest strategy and its probability, the share of their moves in ``agreement`` with it, and
        whether it ``fits``.
    probabilities : DataFrame
        Each person's probability of every strategy.
    p : float
        Of the test whether the groups' shares differ.

    Examples
    --------
    >>> set(analysis.strategies(sim.simulate("luiss", 3, player="route_442")).participants["strategy"])
    {'route_442'}
    """

    _documented = (*Result._documented, "shares", "probabilities", "p")

    shares = from_part("strategies", "shares")
    participants = from_part("strategies", "participants")
    probabilities = from_part("strategies", "probabilities")
    p = from_part("strategies", "p")


@with_options("covariates")
def sequences(log: Source, **options: Any) -> Sequences:
    """Show which sequences of moves each group plays, and test whether the groups play differently at all.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options. It needs the single actions.

    Returns
    -------
    Sequences
        It shows itself in a notebook.

    References
    ----------
    Studer, Ritschard, Gabadinho and Müller (2011), Sociological Methods & Research 40, 471-510.

    Examples
    --------
    >>> log = sim.simulate("luiss", 8, player={"red": "route_422", "blue": "route_442"})
    >>> bool(analysis.sequences(log).test["p"][0] < 0.05)
    True
    """
    return request(only="sequences", sequences=True, **options).run(log, Sequences)


@with_options("covariates")
def strategies(
    log: Source,
    strategies: Sequence[Any] | Mapping[str, Any] | None = None,
    **options: Any,
) -> Strategies:
    """Estimate the share of each group that follows each strategy, and each person's probability of each.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options. It needs the deals and the single actions.
    strategies : list or dict, optional
        By default ``optimal``, ``route_422``, ``route_442`` and ``random``. Give a strategy of your own as you would a
        player, as a class with ``probabilities`` or ``act``; a dictionary names it. It must decide from the cards that
        it has seen alone. A move with less than half the chance of its likeliest move counts as an error.

    Returns
    -------
    Strategies
        It shows itself in a notebook.

    References
    ----------
    Dal Bó and Fréchette (2011), American Economic Review 101, 411-429.

    Examples
    --------
    >>> found = analysis.strategies(sim.simulate("luiss", 8, player={"red": "route_422", "blue": "optimal"}))
    >>> found.shares.query("share > 0.5")["strategy"].tolist()
    ['route_422', 'optimal']
    """
    names, own = _names_and_players(strategies)
    if not names:
        names = read_plan(options.get("plan")).strategies or list(DEFAULT_STRATEGIES)
    asked = request(only="strategies", strategies=names, **options)
    asked.functions |= own
    found = asked.run(log, Strategies)
    if own:
        found.shares  # noqa: B018 (a fault in the user's code is told now, and not when the result is shown)
    return found


def _names_and_players(strategies: Any) -> tuple[list[str], dict[str, Callable]]:
    """The name of each strategy, and by name the classes of the user's own."""
    if not isinstance(strategies, Mapping):
        listed = [strategies] if isinstance(strategies, str) or callable(strategies) else strategies or ()
        strategies = {}
        for one in listed:
            if strategies.setdefault(name_of(one), one) != one:
                raise InputError(f"Two strategies are called {name_of(one)}. Name them in a dictionary.")
    names, own = [], {}
    for name, strategy in strategies.items():
        if isinstance(strategy, str):
            names.append(strategy)
        else:
            require_class(strategy)
            names.append(name)
            own[name] = strategy
    return names, own
