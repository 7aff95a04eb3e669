"""Generalised estimating equations (GEE) over hands, and differences that are adjusted for covariates."""

import numpy as np
import pandas as pd

from analysis.stats.basics.clustered import cr2
from analysis.stats.basics.level import ALPHA
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.means import t_row

_EVENTS, _EXPOSURE = 0, 1  # the columns of a group's totals
_FULL_LEVERAGE = 1 - 1e-8  # the fit passes through such a unit, whatever its value


def gee(a: np.ndarray, b: np.ndarray, binomial: bool, paired: bool, alpha: float = ALPHA) -> Row:
    """Estimate the ratio of two groups' means or odds, with Mancl and DeRouen's (2001) bias-reduced errors.

    `a` and `b` are [cluster, 2]: each cluster's events, and its exposure (hands, or trials). With the group as
    the only predictor and an independence working correlation, these totals give the same fit as the single
    hands. The model is saturated, so the binomial result is the Poisson one moved to the logit scale, and the
    errors have a closed form. statsmodels gives the same, but takes seconds for thousands of clusters.
    """
    a, b = _exposed_clusters(a, b, paired)
    rates = np.array([totals[:, _EVENTS].sum() / totals[:, _EXPOSURE].sum() for totals in (a, b)])
    if not rates.all() or (binomial and (rates == 1).any()):
        return {"notes": [Note.EXTREME_RATE if binomial else Note.ZERO_MEAN]}

    # `slopes` are the derivatives of the log ratio by the log of each rate.
    signs = np.array([1.0, -1.0])
    if binomial:
        kind = Note.ODDS_RATIO
        log_ratio = float(np.log(rates / (1 - rates)) @ signs)
        slopes = signs / (1 - rates)
    else:
        kind = Note.RATIO_OF_MEANS
        log_ratio = float(np.log(rates) @ signs)
        slopes = signs
    own_rates = Samples(a[:, _EVENTS] / a[:, _EXPOSURE], b[:, _EVENTS] / b[:, _EXPOSURE], paired)
    if own_rates.defect:
        return {"estimate": np.exp(log_ratio), "notes": [kind, own_rates.defect]}

    influences = [_influence_on_log_rate(a), _influence_on_log_rate(b)]
    if paired:
        covariance = np.array(influences) @ np.array(influences).T
        df = len(a) - 1
    else:
        covariance = np.diag([influence @ influence for influence in influences])
        df = len(a) + len(b) - 2
    variance = float(slopes @ covariance @ slopes)
    if not variance > 1e-12 * np.trace(covariance):
        return {"estimate": np.exp(log_ratio), "notes": [kind, Note.CONSTANT_RATIO]}

    row = t_row(log_ratio, np.sqrt(variance), df, alpha)
    with np.errstate(over="ignore"):
        for name in ("estimate", "ci_low", "ci_high"):
            row[name] = np.exp(row[name])
    return row | {"notes": [kind]}


def _exposed_clusters(a: np.ndarray, b: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
    """Drop the clusters without exposure, and sort the rest, so that no result depends on the order of rows."""
    if paired:
        is_exposed = (a[:, _EXPOSURE] > 0) & (b[:, _EXPOSURE] > 0)
        both = _sorted_rows(np.column_stack([a, b])[is_exposed])
        return both[:, :2], both[:, 2:]
    return _sorted_rows(a[a[:, _EXPOSURE] > 0]), _sorted_rows(b[b[:, _EXPOSURE] > 0])


def _sorted_rows(table: np.ndarray) -> np.ndarray:
    return table[np.lexsort(table.T)]


def _influence_on_log_rate(totals: np.ndarray) -> np.ndarray:
    """Return each cluster's share of the events less its share of the exposure, stretched by its leverage."""
    events, exposure = totals.T
    leverage = exposure / exposure.sum()
    return (events / events.sum() - leverage) / (1 - leverage)


def adjusted(
    values: np.ndarray,
    in_first: np.ndarray,
    covariates: pd.DataFrame,
    clusters: np.ndarray | None = None,
    alpha: float = ALPHA,
) -> Row:
    """Estimate the first group minus the second at equal `covariates`, by an analysis of covariance.

    Each argument has a row for each unit. The estimate is the group's coefficient in a least-squares fit. Its error
    is HC3, which allows for unequal spreads, or CR2 if there are `clusters`.
    """
    from statsmodels.regression.linear_model import OLS

    is_complete = _is_complete(values, covariates)
    values = values[is_complete]
    in_first = in_first[is_complete]
    owners = np.arange(len(values)) if clusters is None else clusters[is_complete]
    n_a = len(np.unique(owners[in_first]))
    n_b = len(np.unique(owners[~in_first]))
    row: Row = {"n_a": n_a, "n_b": n_b}
    note = Note.ADJUSTED_FOR(names=list(covariates.columns))
    if min(n_a, n_b) < 2:
        return row | {"notes": [note, Note.TOO_FEW]}

    design = np.column_stack([in_first, np.ones(len(values)), standardised(covariates[is_complete])])
    coefficients = design.shape[1]
    if len(values) <= coefficients or np.linalg.matrix_rank(design) < coefficients:
        return row | {"notes": [note, Note.COLLINEAR]}
    fit = OLS(values, design).fit()
    row["estimate"] = fit.params[0]
    if np.abs(fit.resid).max() < 1e-10 * max(1, np.abs(values).max()):
        return row | {"notes": [note, Note.NOTHING_LEFT]}

    if clusters is not None:
        sandwich = cr2(design, fit.resid, owners)
        error, df = sandwich.errors[0], sandwich.df[0]
        if np.isnan(df) or not error:
            return row | {"notes": [note, Note.COLLINEAR]}
    else:
        if fit.get_influence().hat_matrix_diag.max() > _FULL_LEVERAGE:
            return row | {"notes": [note, Note.SINGLED_OUT]}
        error, df = fit.HC3_se[0], fit.df_resid
        groups = Samples(values[in_first], values[~in_first])
        if groups.small_and_unequal:  # for the reason that `Samples.cautious_welch` gives
            df = min(groups.smaller - 1, df)
    return row | t_row(row["estimate"], error, df, alpha) | {"se": error, "notes": [note]}


def _is_complete(values: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    return ~np.isnan(values) & covariates.notna().all(axis=1).to_numpy()


def standardised(covariates: pd.DataFrame) -> np.ndarray:
    """Turn covariates into an array [unit, term] with a mean of 0 and an SD of 1 in each term.

    Labels become indicators, and a term that does not vary is dropped.
    """
    terms = pd.get_dummies(covariates, drop_first=True).to_numpy(float)
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    return (terms - terms.mean(axis=0)) / terms.std(axis=0)


def at_the_mean(values: np.ndarray, cell: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    """Estimate each unit's value if its covariates had been the mean ones. It is NaN where anything is missing.

    Each argument has a row for each unit. The slopes are estimated within the cells, so that a difference between
    the cells does not pass for the effect of a covariate.
    """
    if covariates.columns.empty:
        return values
    is_complete = _is_complete(values, covariates)
    found = np.full(len(values), np.nan)
    if is_complete.any():
        terms = standardised(covariates[is_complete])
        cell_means = pd.DataFrame(terms).groupby(cell[is_complete]).transform("mean").to_numpy()
        slopes = np.linalg.lstsq(terms - cell_means, values[is_complete], rcond=1e-9)[0]
        found[is_complete] = values[is_complete] - terms @ slopes
    return found


def cell_means_at_the_mean(
    values: np.ndarray, cell: np.ndarray, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Adjust the cells of a design by an analysis of covariance.

    `values` is [unit, condition], `cell` is [unit], and `terms` is [unit, covariate] with means of 0.

    Return the adjusted values, [unit, condition], and the adjusted cell means as they are without each unit,
    [unit, cell, condition]. Those are a jackknife, whose errors are HC3's. Return None if the covariates repeat the
    cells or each other, or single out one unit.
    """
    cells = cell.max() + 1
    design = np.column_stack([cell[:, None] == np.arange(cells), terms])
    weights = np.linalg.pinv(design)  # [coefficient, unit]
    leverage = (design * weights.T).sum(axis=1)
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > _FULL_LEVERAGE:
        return None
    coefficients = weights @ values
    means, slopes = coefficients[:cells], coefficients[cells:]
    # Leaving a unit out moves a coefficient by the unit's weight times its residual over (1 - leverage).
    residuals = (values - design @ coefficients) / (1 - leverage)[:, None]
    without_each = means - weights[:cells].T[:, :, None] * residuals[:, None, :]
    return values - terms @ slopes, without_each
