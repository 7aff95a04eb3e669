"""GEE over hands, and the difference adjusted for covariates."""

import numpy as np
import pandas as pd

from analysis.stats.basics.clustered import cr2
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.means import t_row


def gee(a: np.ndarray, b: np.ndarray, binomial: bool, paired: bool) -> Row:
    """The ratio of means or the odds ratio, with Mancl and DeRouen's bias-reduced errors.

    `a` and `b` have a row for each cluster: its events and its exposure (hands, or trials). With the group as
    the only predictor and an independence working correlation, these totals give the same fit as the single
    hands. The model is saturated, so the binomial result is the Poisson one moved to the logit scale, and the
    errors have a closed form. statsmodels gives the same, but takes seconds for thousands of clusters.
    """
    if paired:
        both = np.column_stack([a, b])
        both = both[(both[:, 1] > 0) & (both[:, 3] > 0)]
        a, b = np.hsplit(both[np.lexsort(both.T)], 2)
    else:
        a, b = (part[np.lexsort(part.T)] for part in (a[a[:, 1] > 0], b[b[:, 1] > 0]))
    rates = np.array([part[:, 0].sum() / part[:, 1].sum() for part in (a, b)])
    if not rates.all() or (binomial and (rates == 1).any()):
        return {"notes": [Note.EXTREME_RATE if binomial else Note.ZERO_MEAN]}
    slopes = np.array([1, -1]) / (1 - rates if binomial else 1)
    log_ratio = float(np.log(rates / (1 - rates) if binomial else rates) @ [1, -1])
    kind = Note.ODDS_RATIO if binomial else Note.RATIO_OF_MEANS
    if defect := Samples(a[:, 0] / a[:, 1], b[:, 0] / b[:, 1], paired).defect:
        return {"estimate": np.exp(log_ratio), "notes": [kind, defect]}
    pulls = [_pulls(*part.T) for part in (a, b)]
    covariance = np.array(pulls) @ np.array(pulls).T if paired else np.diag([pull @ pull for pull in pulls])
    spread = float(slopes @ covariance @ slopes)
    if not spread > 1e-12 * np.trace(covariance):
        return {"estimate": np.exp(log_ratio), "notes": [kind, Note.CONSTANT_RATIO]}
    row = t_row(log_ratio, np.sqrt(spread), len(a) - 1 if paired else len(a) + len(b) - 2)
    with np.errstate(over="ignore"):
        return row | {name: np.exp(row[name]) for name in ("estimate", "ci_low", "ci_high")} | {"notes": [kind]}


def _pulls(events: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """Each cluster's influence on the log of the rate, stretched by its leverage."""
    share = exposure / exposure.sum()
    return (events / events.sum() - share) / (1 - share)


def adjusted(
    values: np.ndarray, in_first: np.ndarray, covariates: pd.DataFrame, clusters: np.ndarray | None = None
) -> Row:
    """The group coefficient of a least-squares fit with `covariates` (ANCOVA), with HC3 errors or CR2 by cluster."""
    from statsmodels.regression.linear_model import OLS

    complete = ~np.isnan(values) & covariates.notna().all(axis=1).to_numpy()
    values, in_first = values[complete], in_first[complete]
    note = Note.ADJUSTED_FOR(names=list(covariates.columns))
    owners = np.arange(len(values)) if clusters is None else clusters[complete]
    row: Row = {"n_a": len(np.unique(owners[in_first])), "n_b": len(np.unique(owners[~in_first]))}
    if min(row.values()) < 2:
        return row | {"notes": [note, Note.TOO_FEW]}
    design = np.column_stack([in_first, np.ones(len(values)), standardised(covariates[complete])])
    if len(values) <= design.shape[1] or np.linalg.matrix_rank(design) < design.shape[1]:
        return row | {"notes": [note, Note.COLLINEAR]}
    fit = OLS(values, design).fit()
    row["estimate"] = fit.params[0]
    if np.abs(fit.resid).max() < 1e-10 * max(1, np.abs(values).max()):
        return row | {"notes": [note, Note.NOTHING_LEFT]}
    if clusters is not None:
        sandwich = cr2(design, fit.resid, owners)
        if np.isnan(sandwich.df[0]) or not sandwich.errors[0]:
            return row | {"notes": [note, Note.COLLINEAR]}
        return (
            row | t_row(fit.params[0], sandwich.errors[0], sandwich.df[0]) | {"se": sandwich.errors[0], "notes": [note]}
        )
    if fit.get_influence().hat_matrix_diag.max() > 1 - 1e-8:
        return row | {"notes": [note, Note.SINGLED_OUT]}
    # As in `Samples.cautious_welch`.
    groups = Samples(values[in_first], values[~in_first])
    df = min(groups.smaller - 1, fit.df_resid) if groups.small_and_unequal else fit.df_resid
    return row | t_row(fit.params[0], fit.HC3_se[0], df) | {"se": fit.HC3_se[0], "notes": [note]}


def standardised(covariates: pd.DataFrame) -> np.ndarray:
    """[unit, term], with a mean of 0 and an SD of 1 in each term. Labels become indicators."""
    terms = pd.get_dummies(covariates, drop_first=True).to_numpy(float)
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    return (terms - terms.mean(axis=0)) / terms.std(axis=0)


def at_the_mean(values: np.ndarray, cell: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    """Each unit's value if its covariates had been the mean ones, by their slopes within the cells.

    It is NaN where the value or a covariate is missing.
    """
    complete, found = ~np.isnan(values) & covariates.notna().all(axis=1).to_numpy(), np.full(len(values), np.nan)
    if covariates.columns.empty:
        return values
    if complete.any():
        terms = standardised(covariates[complete])
        within_cells = terms - pd.DataFrame(terms).groupby(cell[complete]).transform("mean").to_numpy()
        found[complete] = values[complete] - terms @ np.linalg.lstsq(within_cells, values[complete], 1e-9)[0]
    return found


def cell_means_at_the_mean(
    values: np.ndarray, cell: np.ndarray, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """An analysis of covariance: the adjusted `values`, and for each unit the adjusted cell means without it.

    Those are a jackknife, whose errors are HC3's. `values` is [unit, condition], and `terms` is [unit, covariate]
    with means of 0. There is no result if the covariates repeat the cells or each other, or single out one unit.
    """
    cells = cell.max() + 1
    design = np.column_stack([cell[:, None] == np.arange(cells), terms])
    weights = np.linalg.pinv(design)
    leverage, coefficients = (design * weights.T).sum(axis=1), weights @ values
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-8:
        return None
    errors = (values - design @ coefficients) / (1 - leverage)[:, None]
    without_each = coefficients[:cells] - weights[:cells].T[:, :, None] * errors[:, None, :]
    return values - terms @ coefficients[cells:], without_each
