"""The old arguments of ``scipy.optimize``."""

from typing import Any

import numpy as np
from scipy import optimize

from ...old_code.api import like
from .calls import Removed, change, old_form
from .scalars import giving_numbers, number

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


@like(optimize.minimize)
def minimize(fun: Any, x0: Any, *args: Any, **kwargs: Any) -> Any:
    if np.ndim(x0) > 1 and _START.applies():
        x0 = np.ravel(np.asarray(x0))
    return optimize.minimize(fun, x0, *args, **kwargs)


def _of_one_element(today: Any) -> Any:
    def call(f: Any, a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
        return today(giving_numbers(f), number(a), number(b), *args, **kwargs)

    return like(today)(call)


bisect, brenth, brentq = map(_of_one_element, (optimize.bisect, optimize.brenth, optimize.brentq))
nnls = old_form(optimize, "nnls", 2, "maxiter", atol=Removed())
