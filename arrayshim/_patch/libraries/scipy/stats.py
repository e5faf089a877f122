"""The functions that ``scipy.stats`` has lost."""

from collections import namedtuple
from typing import Any, Callable

import numpy as np
from scipy import stats

RepeatedResults = namedtuple("RepeatedResults", "values counts")


def chisqprob(chisq: Any, df: Any) -> Any:
    """Return the upper tail of the chi-squared distribution."""
    return stats.chi2.sf(chisq, df)


def itemfreq(a: Any) -> Any:
    """Return a row for each distinct value: the value, and its count."""
    return np.column_stack(np.unique(a, return_counts=True))


def find_repeats(arr: Any) -> RepeatedResults:
    """Return the values that occur more than once, and their counts."""
    values, counts = np.unique(np.asarray(arr, float), return_counts=True)
    return RepeatedResults(values[counts > 1], counts[counts > 1])


def median_absolute_deviation(
    x: Any, axis: Any = 0, center: Callable[..., Any] = np.median, scale: float = 1.4826, nan_policy: str = "propagate"
) -> Any:
    """Return the median deviation, times ``scale``. Its successor divides by its own, which is 1 by default."""
    x = np.asarray(x)
    if np.isnan(x).any():
        if nan_policy == "propagate":
            return np.nan
        if nan_policy == "omit":
            x = x[~np.isnan(x)]
    return scale * stats.median_abs_deviation(x, axis, center, nan_policy=nan_policy)


def binom_test(x: Any, n: Any = None, p: float = 0.5, alternative: str = "two-sided") -> Any:
    """Return the p-value of ``x`` successes in ``n`` trials. ``x`` may instead be the successes and the failures."""
    counts = np.atleast_1d(x).astype(int)
    if len(counts) == 2:
        n = counts.sum()
    elif len(counts) != 1 or n is None:
        raise ValueError("Give the successes and n, or a pair of the successes and the failures")
    return 1.0 if n == counts[0] == 0 else stats.binomtest(counts[0], int(n), p, alternative).pvalue


def rvs_ratio_uniforms(
    pdf: Callable[..., Any],
    umax: float,
    vmin: float,
    vmax: float,
    size: Any = 1,
    c: float = 0,
    random_state: Any = None,
) -> Any:
    """Draw from a density by the ratio of uniforms."""
    from scipy.stats.sampling import RatioUniforms

    return RatioUniforms(pdf, umax=umax, vmin=vmin, vmax=vmax, c=c, random_state=random_state).rvs(size)
