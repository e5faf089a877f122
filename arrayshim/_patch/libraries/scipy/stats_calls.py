"""The old arguments and results of ``scipy.stats``."""

from typing import Any

import numpy as np
from scipy import stats

from ...old_code.api import like, real_member
from .calls import Function, Removed, change, old_form, translated

_MODE = change("scipy.stats.mode()", "scipy.stats.mode(keepdims=True)")
_PAIRS = change("scipy.stats.linregress() of one array", "scipy.stats.linregress(x, y)")
_ALPHA = change("a distribution's interval(alpha=)", "interval(confidence=)")

kendalltau = old_form(stats, "kendalltau", 2, "initial_lexsort nan_policy method", initial_lexsort=Removed())
ttest_ind = old_form(stats, "ttest_ind", 2, "axis equal_var nan_policy")
init = translated("scipy.stats.rv_continuous", real_member(stats.rv_continuous, "__init__"), extradoc=Removed())


def _interval_of(cls: type) -> Function:
    today = real_member(cls, "interval")

    def interval(self: Any, *args: Any, **kwargs: Any) -> Any:
        # After a confidence, alpha is the shape of a distribution such as levy_stable.
        if not args and "alpha" in kwargs and "confidence" not in kwargs and _ALPHA.applies():
            args = (kwargs.pop("alpha"),)
        return today(self, *args, **kwargs)

    return interval


continuous_interval = _interval_of(stats.rv_continuous)
discrete_interval = _interval_of(stats.rv_discrete)
frozen_interval = _interval_of(stats.distributions.rv_frozen)


@like(stats.mode)
def mode(a: Any, axis: Any = 0, nan_policy: str = "propagate", keepdims: Any = None) -> Any:
    """The reduced axis stayed, with a length of one, and the values did not have to be numbers."""
    if keepdims is not None or not _MODE.applies():
        return stats.mode(a, axis, nan_policy, keepdims=bool(keepdims))
    a = np.atleast_1d(np.asarray(a))
    if axis is None:
        a, axis = a.ravel(), 0
    if a.size == 0:
        return type(stats.mode([0]))(np.array([]), np.array([]))
    if a.dtype.kind in "iufc":
        return stats.mode(a, axis, nan_policy, keepdims=True)
    values, codes = np.unique(a, return_inverse=True)
    found = stats.mode(codes.reshape(a.shape), axis, keepdims=True)
    return found._replace(mode=values[found.mode])


@like(stats.linregress)
def linregress(x: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
    if y is None and np.ndim(x) == 2 and 2 in np.shape(x) and _PAIRS.applies():
        x, y = np.asarray(x) if len(x) == 2 else np.asarray(x).T
    return stats.linregress(x, y, *args, **kwargs)
