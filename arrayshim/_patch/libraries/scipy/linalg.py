"""The functions that ``scipy.linalg`` has lost."""

from typing import Any

import numpy as np
from scipy.linalg import pinv


def pinv2(a: Any, cond: Any = None, rcond: Any = None, return_rank: bool = False, check_finite: bool = True) -> Any:
    """Return the pseudo-inverse. Singular values up to ``cond`` or ``rcond``, both absolute, count as zero."""
    limit = cond if rcond is None else rcond
    tolerances = {} if limit in (None, -1) else {"atol": limit, "rtol": 0}
    return pinv(a, return_rank=return_rank, check_finite=check_finite, **tolerances)


def tri(N: int, M: Any = None, k: int = 0, dtype: Any = None) -> Any:
    """Return a matrix that is true on and below a diagonal. Unlike NumPy's, it is of booleans by default."""
    if isinstance(M, str):
        M, dtype = None, M
    return np.tri(N, M, k, bool if dtype is None else dtype)


def kron(a: Any, b: Any) -> Any:
    """Return the Kronecker product, as an array even of matrices."""
    return np.kron(np.asarray(a), np.asarray(b))
