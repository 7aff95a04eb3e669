"""Analyse a factorial study, or fit a model to its hands."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.api.comparing import Result
from analysis.api.measures import Measure, as_settings
from analysis.comparing.labels import CONTRAST, SIMPLE_EFFECT
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.study.plan import gather_plan
from analysis.loading.sources.files import Source
from sim.support.errors import InputError, quoted


class Anova(Result):
    """An analysis of variance of one measure. `anova` returns one. It has all that a `Result` has, and:

    Attributes
    ----------
    table, classic : DataFrame
        Each effect's ``df1``, ``df2``, F, p and generalised eta squared: from the tests that the verdicts rest on,
        and from the classic ANOVA of R's afex.
    cells : DataFrame
        Each cell's n, mean and SD, with a 95% interval.
    simple_effects, contrasts : DataFrame
        Each two levels of a factor at the levels of the others; and the planned contrasts, with the difference in
        differences of each two factors that have two levels.

    Examples
    --------
    >>> result = analysis.anova(sim.simulate("null", 6), "moves", between=["group"], within=["phase"])
    >>> result.contrasts["contrast"].tolist()
    ['(red − blue) at test − (red − blue) at training']
    """

    @property
    def _anova(self) -> AnovaData:
        return next(iter(self.anovas.values()))

    @property
    def table(self) -> pd.DataFrame:
        return self._anova.table

    @property
    def classic(self) -> pd.DataFrame:
        return self._anova.classic

    @property
    def cells(self) -> pd.DataFrame:
        return self._anova.cells

    @property
    def simple_effects(self) -> pd.DataFrame:
        return self.contrast_table(self._anova.name, SIMPLE_EFFECT)

    @property
    def contrasts(self) -> pd.DataFrame:
        return self.contrast_table(self._anova.name, CONTRAST)


class Model(Result):
    """A regression over hands. `model` returns one. It has all that a `Result` has, and:

    Attributes
    ----------
    coefficients : DataFrame
        Each term's estimate, error, df, t or z, p and 95% interval; and ``p_clustered``, the p with clustered errors.
    random_effects : DataFrame
        The SD of each random effect, and its correlation with its grouping's first.
    effects : DataFrame
        A type III test of each whole term, as in lmerTest's ``anova``, with ``p_clustered`` beside it.
    means, differences : DataFrame
        The mean of each cell of the factors, in the outcome's own unit; and each two of them, with Tukey's p. They are
        those of emmeans. A Poisson, binomial or log model compares means by their ratio, or that of their odds.

    Examples
    --------
    >>> result = analysis.model(sim.simulate("null", 6), "moves ~ group + (1 | participant) + (1 | hand)")
    >>> result.random_effects["grouping"].tolist()
    ['participant', 'hand', 'residual']
    """

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.models[0].coefficients

    @property
    def random_effects(self) -> pd.DataFrame:
        return self.models[0].random_effects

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
        ['blue − red']
        """
        return self.model_effects[0].means(factors), self.model_differences(self.model_effects[0], factors)


def anova(
    log: Source,
    measure: str | Measure = "moves",
    between: Sequence[str] | None = None,
    within: Sequence[str] | None = None,
    *,
    contrasts: Mapping[str, str | Mapping[str, float]] | None = None,
    method: str | None = None,
    covariates: Sequence[str] | None = None,
    baseline: str | None = None,
    cluster: str | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    phase: str | None = None,
    exclude: Mapping[str, Any] | None = None,
) -> Anova:
    """Analyse one measure by between and within factors.

    With equal cells the numbers are those of R's afex: type III, with the Greenhouse-Geisser correction. Unequal cells
    get the Welch-James test, which does not pool their spreads. An effect that different deals, or a fixed order of
    conditions, could have made gets no verdict. See docs/explanation/anova-and-models.md.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    measure : str or Measure
        Each participant gives one value of it in each of their cells.
    between, within : list of str, optional
        Columns that are the same in all of a participant's hands, and columns that change between them.
    contrasts : dict, optional
        Planned contrasts by name, such as ``{"gain": "short:test - short:training"}``, or with a dictionary of
        weights. A factor that a cell's name leaves out is averaged over.
    method : {"classic"}, optional
        Rest the verdicts on afex's tests, whatever the cells' sizes and the hands that each person played.
    covariates : list of str, optional
        Columns to adjust for. The table, the cells and the verdicts are then those of an analysis of covariance.
    baseline : str, optional
        An earlier phase, whose value of the same measure is adjusted for likewise.
    cluster : str, optional
        As for `compare`. Each cluster's means are then analysed.
    levels : dict, optional
        For a factor, the levels to use, in order.
    phase : str, optional
        As for `compare`. All phases are used if ``phase`` is a factor.
    exclude : dict, optional
        As for `compare`.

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
    if not isinstance(measure, str | Measure):
        raise InputError(f"The measure is {quoted(measure)}. Give one; a plan can name several.")
    named, functions = as_settings(primary=[measure])
    given = {"contrasts": contrasts, "cluster": cluster, "levels": levels, "phase": phase, "exclude": exclude}
    plan, _ = gather_plan(
        None,
        **named,
        measures=named["primary"],
        between=between,
        within=within,
        method=method,
        covariates=covariates,
        baseline=baseline,
        **given,
    )
    if not plan.factors:
        raise InputError('An ANOVA needs a factor. Give between=["COLUMN"], within=["COLUMN"] or both.')
    return Anova.from_log(log, plan, [], functions)


def model(
    log: Source,
    formula: str,
    family: str = "gaussian",
    *,
    measures: Sequence[Measure] | None = None,
    cluster: str | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    phase: str | None = None,
    exclude: Mapping[str, Any] | None = None,
) -> Model:
    """Fit a formula in lme4's notation to the compared hands, or to all if it names ``phase``.

    With random terms the numbers are those of R's lmerTest and lme4. Without, it is a regression with CR2 errors
    by participant, as in clubSandwich. A verdict takes the larger p of the two.
    See docs/explanation/anova-and-models.md.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    formula : str
        The outcome is a measure or a column. A column may stand within ``factor``, ``numeric``, ``log``, ``log2``,
        ``log1p``, ``sqrt``, ``scale`` or ``I(x^2)``.
    family : {"gaussian", "poisson", "binomial"}
        A binomial outcome is a rate such as ``pass_rate``, which brings its numerator and denominator.
    measures : list of Measure, optional
        Ratios of your own, which can then be the outcome.
    cluster : str, optional
        As for `compare`. It clusters the errors, and in a mixed model it gets a random intercept.
    levels : dict, optional
        For a factor, the levels to use, with the reference first. By default they are in alphabetical order.
    phase : str, optional
        As for `compare`.
    exclude : dict, optional
        As for `compare`.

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
    if not isinstance(formula, str):
        raise InputError(f"The formula is {quoted(formula)}. Give one as text; a plan can hold several.")
    named, functions = as_settings(measures=measures)
    given = {"cluster": cluster, "levels": levels, "phase": phase, "exclude": exclude}
    plan, _ = gather_plan(None, define=named["define"], formula=formula, family=family, **given)
    return Model.from_log(log, plan, [], functions)
