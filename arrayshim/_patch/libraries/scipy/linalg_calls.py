"""The old arguments of ``scipy.linalg``."""

import importlib
import sys
from typing import Any

import numpy as np
from scipy import linalg

from ...old_code.api import like
from .calls import Function, Removed, change, old_form

_SPARSE = change("scipy.linalg.expm() of a sparse matrix", "scipy.sparse.linalg.expm")
_SUBSET = {"eigvals": Removed("subset_by_index"), "turbo": Removed()}
_REST = "overwrite_a overwrite_b turbo eigvals type check_finite"

eigh = old_form(linalg, "eigh", 2, f"lower eigvals_only {_REST}", **_SUBSET)
eigvalsh = old_form(linalg, "eigvalsh", 2, f"lower {_REST}", **_SUBSET)
solve = old_form(linalg, "solve", sym_pos=Removed("assume_a", lambda is_so: "pos" if is_so else None), debug=Removed())
solve_banded = old_form(linalg, "solve_banded", debug=Removed())
solve_triangular = old_form(linalg, "solve_triangular", debug=Removed())

# pinv's limit was relative to the greatest singular value, and pinvh's was absolute. -1 asked for the default.
_RELATIVE = Removed("rtol", lambda limit: None if limit < 0 else limit)
_ABSOLUTE = _RELATIVE._replace(successor="atol")
pinv = old_form(linalg, "pinv", 1, "cond rcond return_rank check_finite", cond=_RELATIVE, rcond=_RELATIVE)
pinvh = old_form(linalg, "pinvh", cond=_ABSOLUTE, rcond=_ABSOLUTE)


def _with_error(name: str, error_of: Function) -> Any:
    """Return a function of a matrix that, with ``disp=False``, also gives an estimate of its error."""
    today = getattr(linalg, name)
    options = change(f"scipy.linalg.{name}(disp=)", f"scipy.linalg.{name}()")

    def call(A: Any, disp: Any = None, blocksize: Any = None) -> Any:
        if disp is not None or blocksize is not None:
            options.applies()
        result = today(A)
        return result if disp is None or disp else (result, error_of(np.asarray(A), result))

    return like(today)(call)


sqrtm = _with_error("sqrtm", lambda a, root: np.linalg.norm(root @ root - a) ** 2 / np.linalg.norm(a))
logm = _with_error("logm", lambda a, log: np.linalg.norm(linalg.expm(log) - a, 1) / np.linalg.norm(a, 1))


@like(linalg.expm)
def expm(A: Any) -> Any:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(A) and _SPARSE.applies():
        return importlib.import_module("scipy.sparse.linalg").expm(A)
    return linalg.expm(A)


def _of_flat_vectors(name: str) -> Any:
    """A column or a row was taken as a vector. Today it is a batch, and the result has another shape."""
    today = getattr(linalg, name)
    flattened = change(f"scipy.linalg.{name}() of a matrix", "numpy.ravel")

    def flat(vector: Any) -> Any:
        return np.asarray(vector).ravel() if np.ndim(vector) > 1 and flattened.applies() else vector

    def call(*args: Any, **kwargs: Any) -> Any:
        return today(*map(flat, args), **{key: flat(value) for key, value in kwargs.items()})

    return like(today)(call)


circulant, toeplitz = _of_flat_vectors("circulant"), _of_flat_vectors("toeplitz")
