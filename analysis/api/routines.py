"""Sequences of moves, and kinds of player."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from analysis.api.comparing import PartResult, from_part
from analysis.comparing.study.plan import DEFAULT_STRATEGIES, PlanSource, gather_plan
from analysis.loading.sources.files import Source


class Sequences(PartResult):
    """What `sequences` returns. It also has all that the result of `compare` has.

    Attributes
    ----------
    table : DataFrame
        For each deal and group, each sequence that was played, with its number of hands and their share.
    test : DataFrame
        One row: the pseudo-F as ``statistic``, the share ``r2`` that the group accounts for, and ``p``.

    Examples
    --------
    >>> list(analysis.sequences(sim.simulate("luiss", 6)).test)
    ['statistic', 'r2', 'p']
    """

    table = from_part("sequences", "table")
    test = from_part("sequences", "test")


class Strategies(PartResult):
    """What `strategies` returns. It also has all that the result of `compare` has.

    Attributes
    ----------
    shares : DataFrame
        Each group's share of each strategy, with its 95% interval.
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

    shares = from_part("strategies", "shares")
    participants = from_part("strategies", "participants")
    probabilities = from_part("strategies", "probabilities")
    p = from_part("strategies", "p")


def sequences(log: Source, *, plan: PlanSource = None, **settings: Any) -> Sequences:
    """Show which sequences of moves each group plays, and test whether the groups play differently at all.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options. It needs the single actions.
    plan : path or dict, optional
        A TOML file with the settings.
    settings : optional
        Any of ``by``, ``cluster``, ``levels``, ``phase``, ``groups``, ``exclude`` and ``seed``, as in `compare`.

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
    return Sequences.from_log(log, *gather_plan(plan, sequences=True, **settings), {})


def strategies(
    log: Source,
    strategies: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    plan: PlanSource = None,
    **settings: Any,
) -> Strategies:
    """Estimate the share of each group that follows each strategy, and each person's probability of each.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options. It needs the deals and the single actions.
    strategies : list or dict, optional
        By default ``optimal``, ``route_422``, ``route_442`` and ``random``. Give a strategy of your own as you would a
        player, as a class with ``act``; a dictionary names it. It must decide from the cards that it has seen alone.
    plan : path or dict, optional
        A TOML file with the settings.
    settings : optional
        Any of ``by``, ``cluster``, ``levels``, ``phase``, ``groups``, ``exclude`` and ``seed``, as in `compare`.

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
    if not isinstance(strategies, Mapping):
        listed = [strategies] if isinstance(strategies, str) else strategies or ()
        strategies = {getattr(one, "__name__", one): one for one in listed}
    own: dict[str, Callable] = {name: one for name, one in strategies.items() if callable(one)}
    names = [name if callable(one) else one for name, one in strategies.items()]
    names = names or gather_plan(plan)[0].strategies or list(DEFAULT_STRATEGIES)
    return Strategies.from_log(log, *gather_plan(plan, strategies=names, **settings), own)
