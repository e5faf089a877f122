"""Gives old code the SciPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "SciPy",
    __name__,
    [Repair("scipy-names", "SciPy removed names such as scipy.array and scipy.signal.hann")],
    before_numpy_2="1.12",
)
