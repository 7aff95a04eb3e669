"""Ask whether a difference holds under other defensible choices."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.api.comparing import PartResult, from_part
from analysis.api.measures import Measure, as_settings
from analysis.comparing.study.own_measures import OfHands
from analysis.comparing.study.plan import Plan, PlanSource, gather_plan
from analysis.loading.sources.files import Source
from analysis.messages import Message


class Robustness(PartResult):
    """What `robustness` returns. It also has all that the result of `compare` has.

    Attributes
    ----------
    table : DataFrame
        A row for each specification: its choices, the difference with its 95% interval, its unadjusted p, the groups'
        sizes, and whether it is the ``registered`` analysis. With several measures, differences are in SDs.
    p : float
        Of the joint test over all rows.

    Examples
    --------
    >>> len(analysis.robustness(sim.simulate("luiss", 6), "moves", summaries=["ranks"], hands=["16-30"]).table)
    4
    """

    table = from_part("robustness", "table")
    p = from_part("robustness", "p")


def plan_of_choices(
    plan: PlanSource, measure: str | Measure | None, choices: Mapping[str, Any], **settings: Any
) -> tuple[Plan, list[Message], dict[str, OfHands]]:
    named, functions = as_settings(primary=measure and [measure], measures=choices["measures"])
    given = {**choices, "measure": named["primary"] and named["primary"][0], "measures": named["measures"]}
    given = {key: value for key, value in given.items() if value is not None}
    if plan is None:
        settings |= {"primary": named["primary"], "measures": named["primary"]}
    return *gather_plan(plan, robustness=given, define=named["define"], **settings), functions


def robustness(
    log: Source,
    measure: str | Measure | None = None,
    *,
    exclusions: Sequence[Any] | None = None,
    measures: Sequence[str | Measure] | None = None,
    phases: Sequence[str] | None = None,
    hands: Sequence[str] | None = None,
    covariates: Sequence[Any] | None = None,
    summaries: Sequence[str] | None = None,
    plan: PlanSource = None,
    **settings: Any,
) -> Robustness:
    """Compare two groups under every combination of the listed choices, and test all of those together.

    The main analysis's own choices are always among them. With none listed, we cross two rules for outliers, the
    halves of the hands, and the three summaries.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    measure : str or Measure, optional
        That of the main analysis. By default, the first primary one.
    exclusions : list, optional
        Each is ``"none"``, a rule such as ``"moves beyond 3 SD"``, a list of rules, or a dictionary as for ``exclude``.
    measures : list of str or Measure, optional
        Others of the same thing. Write ``"-completion"`` for one in which more means the opposite.
    phases : list of str, optional
        Other phases to compare, or ``"all"``.
    hands : list of str, optional
        Each is ``"first half"``, ``"second half"`` or a range of hand numbers such as ``"16-30"``.
    covariates : list, optional
        Each is a column to adjust for, or a list of them.
    summaries : list of str, optional
        Besides the mean: ``"trimmed"``, which leaves out 20% at each end, and ``"ranks"``.
    plan : path or dict, optional
        A TOML file with the main analysis, and perhaps with these choices in a table ``[robustness]``.
    settings : optional
        Any of ``by``, ``cluster``, ``levels``, ``phase``, ``groups``, ``exclude`` and ``seed``, as in `compare`.

    Returns
    -------
    Robustness
        It shows itself in a notebook.

    References
    ----------
    Simonsohn, Simmons and Nelson (2020), Nature Human Behaviour 4, 1208-1214.

    Examples
    --------
    >>> found = analysis.robustness(sim.simulate("luiss", 8, player={"red": "random", "blue": "optimal"}), "pass_rate")
    >>> bool(found.p < 0.05)
    True
    """
    choices = {"exclusions": exclusions, "measures": measures, "phases": phases, "hands": hands}
    choices |= {"covariates": covariates, "summaries": summaries}
    return Robustness.from_log(log, *plan_of_choices(plan, measure, choices, **settings))
