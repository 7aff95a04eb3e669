"""Times to an event that was not always seen."""

import numpy as np


def kaplan_meier(times: np.ndarray, censored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times at which an event was seen, and the share that is left after each."""
    from scipy import stats  # it takes a second to import, and power sweeps never need it

    events = np.unique(times[~censored])
    return events, stats.ecdf(stats.CensoredData.right_censored(times, censored)).sf.evaluate(events)


def restricted_mean(times: np.ndarray, censored: np.ndarray, horizon: float) -> float:
    """The area under the Kaplan-Meier curve up to `horizon`."""
    events, left = kaplan_meier(times, censored)
    return float(np.append(1.0, left) @ np.diff(events, prepend=0, append=horizon))
