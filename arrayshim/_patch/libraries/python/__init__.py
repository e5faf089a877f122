"""Gives old code the Python of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "Python",
    __name__,
    [
        Repair("python-names", "Python removed aliases such as collections.Iterable"),
        Repair(
            "python-arguments",
            "Python refuses a set in random.sample, a NumPy integer in random.seed, and json.loads(encoding=)",
            symptom=r"Population must be a sequence|The only supported seed types are",
        ),
    ],
    before_numpy_2="3.11",
)
