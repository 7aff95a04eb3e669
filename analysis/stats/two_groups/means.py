"""Tests of a difference of means that rest on the t distribution.

They call `scipy.special`, which is much quicker than `scipy.stats`. There, ``stdtr(df, t)`` is the distribution
function of t, ``stdtrit(df, p)`` is its inverse, and ``ndtri(p)`` is the inverse for the normal distribution.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from analysis.stats.basics.level import ALPHA, USUAL, Level
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples

JZS_SCALE = np.sqrt(2) / 2  # of the Cauchy prior on the standardised effect
_LARGE_T = 300  # SciPy's noncentral t is slow and can fail beyond this
_LARGEST_LOG = 700  # the exponential of a number not much larger overflows


def t_row(estimate: float, error: float, df: float, alpha: float = ALPHA) -> Row:
    """Test an estimate against 0 by t = estimate / error, two-sided, and give its interval."""
    t = estimate / error
    margin = special.stdtrit(df, 1 - alpha / 2) * error
    return {
        "estimate": estimate,
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
        "statistic": t,
        "df": df,
        "p": 2 * special.stdtr(df, -abs(t)),
    }


def hedges_g(samples: Samples) -> Row:
    """Estimate the difference in SDs as Hedges' g, with the interval from the noncentral t distribution.

    As in R's ``effectsize::hedges_g``, g is Cohen's d times a correction for small samples. The SD is the pooled
    one, or for pairs that of the differences.
    """
    t, df, size = samples.student()
    if df < 2:
        return {"effect": "hedges_g", "notes": [Note.NO_EFFECT_SIZE]}
    t_to_g = _small_sample_factor(df) / np.sqrt(size)
    # The ends are found for |t|, and mirrored if t is negative.
    sign = np.copysign(1, t)
    one_end = sign * _noncentrality(abs(t), df, 1 - samples.level.alpha / 2)
    other_end = sign * _noncentrality(abs(t), df, samples.level.alpha / 2)
    low, high = sorted([one_end, other_end])
    return {"effect": "hedges_g", "effect_size": t * t_to_g, "effect_low": low * t_to_g, "effect_high": high * t_to_g}


def in_sds(row: Row, spread: Samples) -> Row:
    """Put the row's estimate on the scale of Hedges' g, by the SD of the samples `spread`.

    The interval is the row's own, widened because that SD is an estimate too: it adds g² / (2 df) to the variance.
    """
    if spread.defect or "ci_low" not in row:
        return {}
    _, df = spread.pooled()
    if df < 2:
        return {}
    scale = _small_sample_factor(df) / spread.sd
    g = row["estimate"] * scale
    margin_of_estimate = (row["ci_high"] - row["ci_low"]) / 2 * scale
    margin_of_sd = special.ndtri(1 - spread.level.alpha / 2) * g / np.sqrt(2 * df)
    margin = np.hypot(margin_of_estimate, margin_of_sd)
    return {"effect": "hedges_g", "effect_size": g, "effect_low": g - margin, "effect_high": g + margin}


def _small_sample_factor(df: int) -> float:
    """Return J = Γ(df/2) / (√(df/2) Γ((df-1)/2)), which removes the bias of Cohen's d."""
    log_ratio = special.gammaln(df / 2) - special.gammaln((df - 1) / 2)
    return float(np.exp(log_ratio) / np.sqrt(df / 2))


def _noncentrality(t: float, df: int, below: float) -> float:
    """Find the noncentrality at which a value under `t` has the chance `below`. `t` is 0 or more."""
    # For a large t, only the noise in the estimated SD matters, and that has a chi-squared distribution.
    approximate = t * np.sqrt(special.chdtri(df, below) / df)
    if t > _LARGE_T:
        return float(approximate)

    def excess(noncentrality: float) -> float:
        chance = special.nctdtr(df, noncentrality, t)
        if np.isnan(chance):  # SciPy fails far out in a tail
            chance = float(noncentrality < t)
        return chance - below

    return float(optimize.brentq(excess, approximate - 12, approximate + 12, xtol=1e-12))


def welch(samples: Samples) -> Row:
    """Run Welch's t test, or the paired t test, and add Hedges' g."""
    if samples.defect:
        return {"estimate": samples.estimate, "effect": "hedges_g", "notes": [samples.defect]}
    error, df = samples.welch()
    return t_row(samples.estimate, error, df, samples.level.alpha) | hedges_g(samples)


def few_clusters(samples: Samples) -> Row:
    """Run Welch's t test on clusters' means, with the smaller number of clusters less one as its degrees of freedom.

    It holds its 5% however much the clusters differ in their spread (Ibragimov and Müller 2016, Review of Economics
    and Statistics 98, 83-96).
    """
    if samples.defect:
        return {"estimate": samples.estimate, "notes": [samples.defect]}
    error, _ = samples.welch()
    return t_row(samples.estimate, error, samples.smaller - 1, samples.level.alpha) | {"notes": [Note.FEW_CLUSTERS]}


def welch_p(samples: Samples) -> float:
    """Return the p of Welch's test, and never NaN. Values without spread give 0 if the means differ, and 1 if not."""
    if samples.smaller < 2:
        return 1.0
    if samples.defect:
        return 1.0 if samples.estimate == 0 else 0.0
    error, df = samples.welch()
    return float(t_row(samples.estimate, error, df)["p"])


def tost(samples: Samples, bound: float, cautious: bool = False) -> Row:
    """Test whether the difference lies within ±`bound`, by two one-sided t tests (Schuirmann 1987).

    A small group often misses the rare, large values, and then seems less spread than it is. So unequal groups get
    the larger of Welch's p and the pooled one, and the wider interval. `cautious` uses `Samples.cautious_welch`.
    """
    if samples.defect:
        return {"estimate": samples.estimate, "notes": [samples.defect]}
    errors = [samples.cautious_welch() if cautious else samples.welch()]
    if len(samples.a) != len(samples.b):
        errors.append(samples.pooled())
    return within_bound(samples.estimate, errors, bound, samples.level)


def within_bound(estimate: float, errors: Sequence[tuple[float, float]], bound: float, level: Level = USUAL) -> Row:
    """Run the tests of `tost` on an estimate with one or more standard errors, each with its degrees of freedom.

    The row has the least convincing test, and the widest interval, which leaves out alpha on each side.
    """
    tests = []
    margins = []
    for error, df in errors:
        # Of the two one-sided tests, that against the nearer bound has the larger p.
        t = (abs(estimate) - bound) / error
        tests.append({"statistic": t if estimate >= 0 else -t, "df": df, "p": special.stdtr(df, t)})
        margins.append(special.stdtrit(df, 1 - level.alpha) * error)
    weakest = max(tests, key=lambda test: test["p"])
    return {
        "estimate": estimate,
        "ci_low": estimate - max(margins),
        "ci_high": estimate + max(margins),
        **weakest,
        "notes": [Note.BOUND(bound=bound, confidence=level.confidence_of_equivalence)],
    }


def bayes(samples: Samples) -> Row:
    """Compute the JZS Bayes factor for a difference (Rouder et al. 2009), as R's ``BayesFactor::ttestBF`` does.

    BF10 = ∫ k^(-1/2) ((1 + t²/(k df)) / (1 + t²/df))^(-(df+1)/2) p(g) dg, where k = 1 + n r² g and g is
    inverse-gamma(1/2, 1/2). The sum runs over log g and in logarithms, so that it cannot overflow.
    """
    if samples.defect:
        return {"notes": [samples.defect]}
    t, df, size = samples.student()
    step = 0.02
    log_g = np.arange(-12, 120, step)
    k = 1 + size * JZS_SCALE**2 * np.exp(log_g)
    log_ratio = np.log1p(t**2 / (k * df)) - np.log1p(t**2 / df)
    log_likelihood = -np.log(k) / 2 - (df + 1) / 2 * log_ratio
    log_prior = -(np.log(2 * np.pi) + log_g + np.exp(-log_g)) / 2
    log_factor = special.logsumexp(log_likelihood + log_prior) + np.log(step)
    if log_factor > _LARGEST_LOG:
        return {"notes": [Note.HUGE_BAYES_FACTOR(log10=log_factor / np.log(10))]}
    return {"statistic": np.exp(log_factor)}
