"""Keeps old code that has been cured from reading pandas' times as other numbers. No name of pandas comes back."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "pandas",
    __name__,
    [Repair("pandas-nanoseconds", "pandas 3 counts times in microseconds, where old code expects nanoseconds")],
    before_numpy_2="2.3",
)
