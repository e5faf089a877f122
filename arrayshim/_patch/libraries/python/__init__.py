"""Gives old code the Python of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "Python",
    __name__,
    [Repair("python-names", "Python removed aliases such as collections.Iterable")],
    before_numpy_2="3.11",
)
