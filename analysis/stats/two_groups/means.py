"""Tests of a difference of means that rest on the t distribution."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ALPHA, Samples

JZS_SCALE = np.sqrt(2) / 2
_LARGE_T = 300  # SciPy's noncentral t is slow and can fail beyond this


def t_row(estimate: float, error: float, df: float) -> Row:
    margin, t = special.stdtrit(df, 1 - ALPHA / 2) * error, estimate / error
    p = 2 * special.stdtr(df, -abs(t))
    return {
        "estimate": estimate,
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
        "statistic": t,
        "df": df,
        "p": p,
    }


def hedges_g(samples: Samples) -> Row:
    """Cohen's d times J = Γ(df/2) / (√(df/2) Γ((df-1)/2)), with the noncentral-t interval.

    As R's ``effectsize::hedges_g``: the pooled SD, or for pairs the SD of the differences.
    """
    t, df, size = samples.student()
    if df < 2:
        return {"effect": "hedges_g", "notes": [Note.NO_EFFECT_SIZE]}
    scale = _small_sample_factor(df) / np.sqrt(size)
    low, high = sorted(np.copysign(1, t) * _noncentrality(abs(t), df, q) for q in (1 - ALPHA / 2, ALPHA / 2))
    return {"effect": "hedges_g", "effect_size": t * scale, "effect_low": low * scale, "effect_high": high * scale}


def in_sds(row: Row, spread: Samples) -> Row:
    """The row's estimate on the scale of Hedges' g, by the SD of the samples `spread`.

    The interval is the row's own, widened because that SD is an estimate too: it adds g² / (2 df) to the variance.
    """
    if spread.defect or "ci_low" not in row or (df := spread.pooled()[1]) < 2:
        return {}
    scale = _small_sample_factor(df) / spread.sd
    size, margin = row["estimate"] * scale, (row["ci_high"] - row["ci_low"]) / 2 * scale
    margin = np.hypot(margin, special.ndtri(1 - ALPHA / 2) * size / np.sqrt(2 * df))
    return {"effect": "hedges_g", "effect_size": size, "effect_low": size - margin, "effect_high": size + margin}


def _small_sample_factor(df: int) -> float:
    return float(np.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / np.sqrt(df / 2))


def _noncentrality(t: float, df: int, below: float) -> float:
    """The noncentrality at which the chance of a value under `t` (0 or more) is `below`."""
    limit = t * np.sqrt(special.chdtri(df, below) / df)
    if t > _LARGE_T:
        return float(limit)  # the denominator's noise is all that is left

    def excess(noncentrality: float) -> float:
        chance = special.nctdtr(df, noncentrality, t)
        return (float(noncentrality < t) if np.isnan(chance) else chance) - below

    return float(optimize.brentq(excess, limit - 4, limit + 4, xtol=1e-12))


def welch(samples: Samples) -> Row:
    """Welch's t-test, or the paired t-test."""
    if samples.defect:
        return {"estimate": samples.estimate, "effect": "hedges_g", "notes": [samples.defect]}
    return t_row(samples.estimate, *samples.welch()) | hedges_g(samples)


def few_clusters(samples: Samples) -> Row:
    """Welch's t on the smaller number of clusters less one df (Ibragimov and Müller 2016, Review of Economics and
    Statistics 98, 83-96). It holds its 5% however much the clusters differ in their spread.
    """
    if samples.defect:
        return {"estimate": samples.estimate, "notes": [samples.defect]}
    return t_row(samples.estimate, samples.welch()[0], samples.smaller - 1) | {"notes": [Note.FEW_CLUSTERS]}


def welch_p(samples: Samples) -> float:
    """Also where the values have no spread: then 0 if the means differ, and 1 if not."""
    if samples.smaller < 2:
        return 1.0
    if samples.defect:
        return float(samples.estimate == 0)
    return float(t_row(samples.estimate, *samples.welch())["p"])


def tost(samples: Samples, bound: float, cautious: bool = False) -> Row:
    """Two one-sided t tests against ±`bound`. The row has the less convincing one, and the 90% interval.

    A small group often misses the rare, large values, and then seems less spread than it is. So unequal groups get
    the larger of Welch's p and the pooled one, and the wider interval.
    """
    if samples.defect:
        return {"estimate": samples.estimate, "notes": [samples.defect]}
    errors = [samples.cautious_welch() if cautious else samples.welch()]
    if len(samples.a) != len(samples.b):
        errors.append(samples.pooled())
    return within_bound(samples.estimate, errors, bound)


def within_bound(estimate: float, errors: Sequence[tuple[float, float]], bound: float) -> Row:
    """As `tost`, from an estimate and one or more standard errors, each with its degrees of freedom."""
    margin = max(special.stdtrit(df, 1 - ALPHA) * error for error, df in errors)
    tests = [((abs(estimate) - bound) / error, df) for error, df in errors]
    t, df = max(tests, key=lambda test: special.stdtr(test[1], test[0]))
    return {
        "estimate": estimate,
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
        "statistic": t if estimate >= 0 else -t,
        "df": df,
        "p": special.stdtr(df, t),
        "notes": [Note.BOUND(bound=bound)],
    }


def bayes(samples: Samples) -> Row:
    """The JZS Bayes factor for a difference, as R's ``BayesFactor::ttestBF``.

    BF10 = ∫ k^(-1/2) ((1 + t²/(k df)) / (1 + t²/df))^(-(df+1)/2) p(g) dg, where k = 1 + n r² g and g is
    inverse-gamma(1/2, 1/2). The sum runs over log g and in logarithms, so that it cannot overflow.
    """
    if samples.defect:
        return {"notes": [samples.defect]}
    t, df, size = samples.student()
    step = 0.02
    log_g = np.arange(-12, 120, step)
    k = 1 + size * JZS_SCALE**2 * np.exp(log_g)
    likelihood = -np.log(k) / 2 - (df + 1) / 2 * (np.log1p(t**2 / (k * df)) - np.log1p(t**2 / df))
    prior = -(np.log(2 * np.pi) + log_g + np.exp(-log_g)) / 2
    log_factor = special.logsumexp(likelihood + prior) + np.log(step)
    if log_factor > 700:
        return {"notes": [Note.HUGE_BAYES_FACTOR(log10=log_factor / np.log(10))]}
    return {"statistic": np.exp(log_factor)}
