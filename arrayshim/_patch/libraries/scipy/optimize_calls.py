"""The old arguments of ``scipy.optimize``."""

from typing import Any

import numpy as np
from scipy import optimize

from ...old_code.api import like
from .calls import Removed, change, old_form
from .scalars import giving_numbers, number

_INDEXED = change("scipy.optimize.minimize().fun[0]", "scipy.optimize.minimize().fun")
_START = change("scipy.optimize.minimize(), from a start of several dimensions", "numpy.ravel(x0)")

dual_annealing = old_form(optimize, "dual_annealing", local_search_options=Removed("minimizer_kwargs"))
fmin_l_bfgs_b = old_form(
    optimize,
    "fmin_l_bfgs_b",
    10,
    "iprint maxfun maxiter disp callback maxls",
    disp=Removed(),
    iprint=Removed(),
)


class _Minimum(np.float64):
    """Until SciPy 1.8, some methods gave back the objective's array of one element. This serves code of either time."""

    def __getitem__(self, index: Any) -> Any:
        is_position = isinstance(index, int) and _INDEXED.applies()
        return np.array([self] if is_position else self)[index]

    def __reduce__(self) -> Any:
        return np.float64, (float(self),)


@like(optimize.minimize)
def minimize(fun: Any, x0: Any, *args: Any, **kwargs: Any) -> Any:
    if np.ndim(x0) > 1 and _START.applies():
        x0 = np.ravel(np.asarray(x0))
    result = optimize.minimize(fun, x0, *args, **kwargs)
    method = str(args[1] if len(args) > 1 else kwargs.get("method")).upper()
    kept_arrays = method in ("CG", "TNC") or isinstance(getattr(result, "hess_inv", None), optimize.LbfgsInvHessProduct)
    if kept_arrays and _INDEXED.is_on and isinstance(result.fun, float):
        result.fun = _Minimum(result.fun)
    return result


def _of_one_element(today: Any) -> Any:
    def call(f: Any, a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
        return today(giving_numbers(f), number(a), number(b), *args, **kwargs)

    return like(today)(call)


bisect, brenth, brentq = map(_of_one_element, (optimize.bisect, optimize.brenth, optimize.brentq))
nnls = old_form(optimize, "nnls", 2, "maxiter", atol=Removed())
