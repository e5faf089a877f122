"""The old arguments of ``scipy.sparse`` and its iterative solvers."""

from typing import Any

from scipy import sparse
from scipy.sparse import linalg

from ...old_code.api import like
from .calls import Keywords, Removed, change, old_form

_ITERABLE = change("scipy.sparse.vstack() of an iterator", "list")
_LEGACY = change('an iterative solver\'s atol="legacy" or None', "atol=0")


def _mend_atol(keywords: Keywords) -> None:
    if "atol" in keywords and keywords["atol"] in (None, "legacy") and _LEGACY.applies():
        del keywords["atol"]


def _solver(name: str, later: str, **removed: Removed) -> Any:
    return old_form(linalg, name, 3, later, _mend_atol, tol=Removed("rtol"), **removed)


bicg = _solver("bicg", "tol maxiter M callback atol")
bicgstab = _solver("bicgstab", "tol maxiter M callback atol")
cg = _solver("cg", "tol maxiter M callback atol")
cgs = _solver("cgs", "tol maxiter M callback atol")
gcrotmk = _solver("gcrotmk", "tol maxiter M callback m k CU discard_C truncate atol")
gmres = _solver("gmres", "tol restart maxiter M callback restrt atol callback_type", restrt=Removed("restart"))
lgmres = _solver("lgmres", "tol maxiter M callback inner_m outer_k outer_v store_outer_Av prepend_outer_v atol")
minres = _solver("minres", "shift tol maxiter M callback show check")
qmr = _solver("qmr", "tol maxiter M1 M2 callback atol")


@like(sparse.vstack)
def vstack(blocks: Any, *args: Any, **kwargs: Any) -> Any:
    if not hasattr(blocks, "__getitem__") and _ITERABLE.applies():
        blocks = list(blocks)
    return sparse.vstack(blocks, *args, **kwargs)
