"""Gives old code the NumPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "NumPy",
    __name__,
    [Repair("numpy-names", "NumPy removed names such as np.int and ndarray.ptp")],
    before_numpy_2="1.26",
)
