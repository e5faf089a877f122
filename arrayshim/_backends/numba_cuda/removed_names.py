"""Lets numba-cuda load under NumPy 2.5, which removed a name that it reads."""

import importlib

import numpy as np

from ..._base.interruptions import ignoring


def import_array_support() -> None:
    """Import the module that numba-cuda would load at its first compilation, with ``np.row_stack`` lent to it.

    The module reads the name once, to register an overload, so NumPy is left as it was.
    """
    if "row_stack" in vars(np):  # hasattr would count as a use in the patch's report
        return
    vars(np)["row_stack"] = np.vstack
    try:
        with ignoring(ModuleNotFoundError):  # Numba's built-in target has no such module, nor has an early numba-cuda
            importlib.import_module("numba.cuda.np.arrayobj")
    finally:
        del vars(np)["row_stack"]
