"""Gives old code the CuPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "CuPy",
    __name__,
    [Repair("cupy-names", "CuPy removed names such as cupy.util and compile_with_cache")],
    before_numpy_2="13.1",
)
