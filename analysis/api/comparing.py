"""Compare the groups of a log."""

from collections.abc import Sequence
from typing import Any

from analysis.api.arguments import with_options
from analysis.api.measures import Measure
from analysis.api.request import request
from analysis.api.result import Result
from analysis.loading.sources.files import Source


@with_options("measures", "tests", "primary", "bounds", "covariates", "baseline")
def compare(
    log: Source,
    measures: Sequence[str | Measure] | None = None,
    tests: Sequence[str] | None = None,
    seed: int | None = None,
    **options: Any,
) -> Result:
    """Compare groups, with the participant (in PATTERNS, the table) as the unit.

    The primary test permutes the groups' labels under Welch's t, and Holm's method adjusts over the primary
    measures. docs/explanation/verdicts.md says what is done about different deals and people who left. A plan can also
    ask for ANOVAs, models and other analyses, and `compare` runs all that it asks for.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.

    Returns
    -------
    Result
        It shows itself in a notebook.

    References
    ----------
    Janssen (1997), Statistics & Probability Letters 36, 9-21: the studentised permutation test.
    Holm (1979), Scandinavian Journal of Statistics 6, 65-70.
    Mancl and DeRouen (2001), Biometrics 57, 126-134: the errors of ``gee``.
    Schuirmann (1987), Journal of Pharmacokinetics and Biopharmaceutics 15, 657-680: ``tost``.
    Rouder, Speckman, Sun, Morey and Iverson (2009), Psychonomic Bulletin & Review 16, 225-237: ``bayes``.

    Examples
    --------
    >>> log = sim.simulate("luiss", 8, player={"red": "route_422", "blue": "route_442"})
    >>> analysis.compare(log).verdicts.set_index("measure").loc["use_422", ["verdict", "higher"]].tolist()
    ['differs', 'red']
    """
    return request(measures=measures, tests=tests, seed=seed, **options).run(log, Result)
