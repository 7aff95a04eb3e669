"""Analyse a factorial study, or fit a model to its hands."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from analysis.api.arguments import with_options
from analysis.api.measures import Measure
from analysis.api.request import request
from analysis.api.result import Result
from analysis.comparing.labels import CONTRAST, SIMPLE_EFFECT
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.study.plan import read_plan
from analysis.loading.sources.files import Source
from analysis.report.tables.data_tables import below_each_other
from sim.support.errors import InputError, quoted


class Anova(Result):
    """An analysis of variance. `anova` returns one. It has all that a `Result` has, and the tables below.

    If a plan names several measures, each table has them all, with a first column ``measure``.

    Attributes
    ----------
    table, classic : DataFrame
        Each effect's ``df1``, ``df2``, F, p and generalised eta squared: from the tests that the verdicts rest on,
        and from the classic ANOVA of R's afex.
    cells : DataFrame
        Each cell's n, mean and SD, with an interval.
    simple_effects, contrasts : DataFrame
        Each two levels of a factor at the levels of the others; and the planned contrasts, with the difference in
        differences of each two factors that have two levels.

    Examples
    --------
    >>> result = analysis.anova(sim.simulate("null", 6), "moves", between=["group"], within=["phase"])
    >>> result.contrasts["contrast"].tolist()
    ['(red − blue) at test − (red − blue) at training']
    """

    _documented = (*Result._documented, "table", "classic", "cells", "simple_effects", "contrasts")

    def _of_each_measure(self, table_of: Callable[[AnovaData], pd.DataFrame]) -> pd.DataFrame:
        tables = {name: table_of(anova) for name, anova in self.anovas.items()}
        return below_each_other(tables, "measure") if len(tables) > 1 else next(iter(tables.values()))

    @property
    def table(self) -> pd.DataFrame:
        return self._of_each_measure(lambda anova: anova.table)

    @property
    def classic(self) -> pd.DataFrame:
        return self._of_each_measure(lambda anova: anova.classic)

    @property
    def cells(self) -> pd.DataFrame:
        return self._of_each_measure(lambda anova: anova.cells)

    @property
    def simple_effects(self) -> pd.DataFrame:
        return self._of_each_measure(lambda anova: self.contrast_table(anova.name, SIMPLE_EFFECT))

    @property
    def contrasts(self) -> pd.DataFrame:
        return self._of_each_measure(lambda anova: self.contrast_table(anova.name, CONTRAST))


class Model(Result):
    """A regression over hands or actions. `model` returns one. It has all that a `Result` has, and:

    Attributes
    ----------
    coefficients : DataFrame
        Each term's estimate, error, df, t or z, p and interval; and ``p_clustered``, the p with clustered errors.
    random_effects : DataFrame
        The SD of each random effect, and its correlation with its grouping's first.
    goodness_of_fit : DataFrame
        The number of ``rows``; ``r2_marginal`` for the fixed terms and ``r2_conditional`` for all terms, after
        Nakagawa; and for counts the ``dispersion``, which is near 1 if they vary as much as the model expects.
    effects : DataFrame
        A type III test of each whole term, as in lmerTest's ``anova``, with ``p_clustered`` beside it.
    means, differences : DataFrame
        The mean of each cell of the factors, in the outcome's own unit; and each two of them, with Tukey's p. They are
        those of emmeans. A difference has the sign that `compare` gives it. A Poisson, binomial or log model
        compares means by their ratio, or that of their odds.

    Examples
    --------
    >>> result = analysis.model(sim.simulate("null", 6), "moves ~ group + (1 | participant) + (1 | hand)")
    >>> result.random_effects["grouping"].tolist()
    ['participant', 'hand', 'residual']
    """

    _documented = (
        *Result._documented,
        "coefficients",
        "random_effects",
        "effects",
        "means",
        "differences",
        "means_by",
        "goodness_of_fit",
    )

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.models[0].coefficients

    @property
    def random_effects(self) -> pd.DataFrame:
        return self.models[0].random_effects

    @property
    def goodness_of_fit(self) -> pd.DataFrame:
        return self.models[0].goodness_of_fit

    @property
    def effects(self) -> pd.DataFrame:
        return self.model_effects[0].table

    @property
    def means(self) -> pd.DataFrame:
        return self.model_effects[0].means()

    @property
    def differences(self) -> pd.DataFrame:
        return self.model_differences(self.model_effects[0])

    def means_by(self, *factors: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Give `means` and `differences` for some of the factors, averaged over the levels of the others.

        Parameters
        ----------
        factors : str
            Their names in the formula.

        Returns
        -------
        tuple of DataFrame
            The means, and their differences.

        Examples
        --------
        >>> means, differences = analysis.model(sim.simulate("null", 6), "moves ~ group * phase").means_by("group")
        >>> differences["contrast"].tolist()
        ['red − blue']
        """
        return self.model_effects[0].means(factors), self.model_differences(self.model_effects[0], factors)


@with_options("between", "within", "contrasts", "method", "covariates", "baseline")
def anova(
    log: Source,
    measure: str | Measure | None = None,
    between: Sequence[str] | None = None,
    within: Sequence[str] | None = None,
    **options: Any,
) -> Anova:
    """Analyse one measure by between and within factors.

    With equal cells the numbers are those of R's afex: type III, with the Greenhouse-Geisser correction. Unequal cells
    get the Welch-James test, which does not pool their spreads. An effect that different deals, or a fixed order of
    conditions, could have made gets no verdict. See docs/explanation/anova-and-models.md.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    measure : str or Measure, optional
        Each participant gives one value of it in each of their cells. By default the plan's measures, or else moves.

    Returns
    -------
    Anova
        It shows itself in a notebook.

    References
    ----------
    Greenhouse and Geisser (1959), Psychometrika 24, 95-112.
    Johansen (1980), Biometrika 67, 85-92: the Welch-James test.
    Olejnik and Algina (2003), Psychological Methods 8, 434-447: generalised eta squared.

    Examples
    --------
    >>> result = analysis.anova(sim.simulate("null", 6), "moves", between=["group"], within=["phase"])
    >>> result.table["effect"].tolist()
    ['group', 'phase', 'group:phase']
    """
    if not isinstance(measure, str | Measure | None):
        raise InputError(f"The measure is {quoted(measure)}. Give one; a plan can name several.")
    stored = read_plan(options.get("plan"))
    if not (between or within or stored.factors):
        raise InputError('An ANOVA needs a factor. Give between=["COLUMN"], within=["COLUMN"] or both.')
    if measure is None and not (stored.measures or stored.primary or stored.factors):
        measure = "moves"
    measures = None if measure is None else [measure]
    asked = request(only="anova", measures=measures, primary=measures, between=between, within=within, **options)
    return asked.run(log, Anova)


@with_options()
def model(
    log: Source,
    formula: str | None = None,
    family: str | None = None,
    *,
    measures: Sequence[Measure] | None = None,
    **options: Any,
) -> Model:
    """Fit a formula in lme4's notation to the compared hands, or to all if it names ``phase``.

    A formula that names a column which changes within a hand, such as ``rt_ms`` or ``position``, has a row for each
    action. It can use the columns of `actions`. See docs/how-to/look-at-actions-and-people.md.

    With random terms the numbers are those of R's lmerTest and lme4. Without, it is a regression with CR2 errors
    by participant, as in clubSandwich. A verdict takes the larger p of the two.
    See docs/explanation/anova-and-models.md.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    formula : str, optional
        The outcome and each predictor is a measure or a column. It may stand within ``factor``, ``numeric``, ``log``,
        ``log2``, ``log1p``, ``sqrt``, ``scale`` or ``I(x^2)``. By default, the plan's formula.
    family : {"gaussian", "poisson", "binomial"}, optional
        By default the plan's, or else Gaussian. A binomial outcome is a rate such as ``pass_rate``, which brings its
        numerator and denominator.
    measures : list of Measure, optional
        Ratios of your own, which can then be the outcome.

    Returns
    -------
    Model
        It shows itself in a notebook.

    References
    ----------
    Bates, Mächler, Bolker and Walker (2015), Journal of Statistical Software 67(1).
    Kuznetsova, Brockhoff and Christensen (2017), Journal of Statistical Software 82(13).
    Pustejovsky and Tipton (2018), Journal of Business & Economic Statistics 36, 672-683: CR2.

    Examples
    --------
    >>> result = analysis.model(sim.simulate("null", 6), "pass_rate ~ group + (1 | participant)", "binomial")
    >>> result.coefficients["term"].tolist()
    ['Intercept', 'group[red]']
    """
    if not isinstance(formula, str | None):
        raise InputError(f"The formula is {quoted(formula)}. Give one as text; a plan can hold several.")
    planned = read_plan(options.get("plan")).models
    if formula is None and len(planned) > 1:
        raise InputError(
            f"The plan has {len(planned)} formulas. Give one of them as the formula, or fit them all with "
            "analysis.compare(log, plan=...)."
        )
    if formula and not family and planned:  # the family of the plan's other formulas may not suit this one
        family = dict(planned).get(formula, "gaussian")
    return request(only="model", defining=measures, formula=formula, family=family, **options).run(log, Model)
