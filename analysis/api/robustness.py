"""Ask whether a difference holds under other defensible choices."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.api.arguments import with_options
from analysis.api.measures import Measure, as_settings
from analysis.api.request import Request, request
from analysis.api.result import Result, from_part
from analysis.comparing.study.hypothesis_plans import of_one_difference
from analysis.comparing.study.plan import read_plan
from analysis.loading.sources.files import Source


class Robustness(Result):
    """What `robustness` returns. It has all that a `Result` has, and:

    Attributes
    ----------
    table : DataFrame
        A row for each specification: its choices, the difference with its interval, its unadjusted p, the groups'
        sizes, and whether it is the ``registered`` analysis. With several measures, differences are in SDs.
    p : float
        Of the joint test over all rows, as its verdict has it. It is NaN if there is no verdict.

    Examples
    --------
    >>> len(analysis.robustness(sim.simulate("luiss", 6), "moves", summaries=["ranks"], hands=["16-30"]).table)
    4
    """

    _documented = (*Result._documented, "table", "p")

    table = from_part("robustness", "table")

    @property
    def p(self) -> float:
        return float(self.part_verdicts["p_unadjusted"].iloc[0])


def request_of_choices(measure: str | Measure | None, choices: Mapping[str, Any], **options: Any) -> Request:
    """`measure` and the `options` are those of the main analysis, and `choices` has the keys of [robustness]."""
    main = [measure] if measure else None
    named, _ = as_settings(main=main, others=choices["measures"])
    listed = {**choices, "measures": named["others"], "measure": named["main"][0] if main else None}
    listed = {key: value for key, value in listed.items() if value is not None}
    own = [one for one in [measure, *_as_list(choices["measures"])] if isinstance(one, Measure)]
    if options.get("plan") is None:
        options |= {"measures": main, "primary": main}
    else:
        stored = read_plan(options["plan"])
        of_a_hypothesis = of_one_difference(stored, listed.get("measure"))
        if of_a_hypothesis is not stored:
            options["plan"] = of_a_hypothesis.model_dump()
    return request(only="robustness", defining=own, robustness=listed, **options)


def _as_list(measures: Any) -> list[Any]:
    return list(measures) if pd.api.types.is_list_like(measures) else [measures]


@with_options("baseline")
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
    **options: Any,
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
    choices = {
        "exclusions": exclusions,
        "measures": measures,
        "phases": phases,
        "hands": hands,
        "covariates": covariates,
        "summaries": summaries,
    }
    return request_of_choices(measure, choices, **options).run(log, Robustness)
