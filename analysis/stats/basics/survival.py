"""Times to an event that was not always seen.

`times` and `censored` have an entry for each person. A censored time says only that the event had not come by then.
"""

import numpy as np


def kaplan_meier(times: np.ndarray, censored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the times at which an event was seen, and Kaplan and Meier's estimate of the share left after each."""
    from scipy import stats  # it takes a second to import, and power sweeps never need it

    event_times = np.unique(times[~censored])
    survival = stats.ecdf(stats.CensoredData.right_censored(times, censored)).sf
    return event_times, survival.evaluate(event_times)


def restricted_mean(times: np.ndarray, censored: np.ndarray, horizon: float) -> float:
    """Estimate the mean time without the event up to `horizon`, as the area under the Kaplan-Meier curve."""
    event_times, share_left = kaplan_meier(times, censored)
    heights = np.append(1.0, share_left)
    widths = np.diff(event_times, prepend=0, append=horizon)
    return float(heights @ widths)
