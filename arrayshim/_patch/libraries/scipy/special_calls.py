"""The old arguments and results of ``scipy.special``."""

from typing import Any

import numpy as np
from scipy import special

from ...old_code.api import like
from .calls import change

_BY_POSITION = change("scipy.special.comb(), with options by position or legacy=", "scipy.special.comb(exact=)")
_WHOLE_FLOAT = change("scipy.special.factorial(exact=True) of a float", "int")
_MINUS_ONE = change("scipy.special.factorial2(-1)", "1")


@like(special.comb)
def comb(N: Any, k: Any, *options: Any, **kwargs: Any) -> Any:
    if options or "legacy" in kwargs:
        _BY_POSITION.applies()
        kwargs.update(zip(("exact", "repetition"), options))
        kwargs.pop("legacy", None)
    return special.comb(N, k, **kwargs)


@like(special.factorial2)
def factorial2(n: Any, *args: Any, **kwargs: Any) -> Any:
    # Formulas for Gaussian integrals count on (-1)!! being 1, as 0!! is. Today it is 0.
    is_minus_one = np.equal(n, -1)
    if is_minus_one.any() and _MINUS_ONE.applies():
        n = n + is_minus_one
    return special.factorial2(n, *args, **kwargs)


@like(special.factorial)
def factorial(n: Any, exact: bool = False, *args: Any, **kwargs: Any) -> Any:
    if exact and isinstance(n, float) and n.is_integer() and _WHOLE_FLOAT.applies():
        n = int(n)
    return special.factorial(n, exact, *args, **kwargs)
