"""Gives old code the Numba of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "Numba",
    __name__,
    [Repair("numba-names", "Numba removed names such as numba.decorators and generated_jit")],
    before_numpy_2="0.59",
)
