"""Gives old code the NumPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "NumPy",
    __name__,
    [
        Repair("numpy-names", "NumPy removed names such as np.int and ndarray.ptp", {"numpy": "spellings.restore"}),
        Repair(
            "numpy-calls",
            "NumPy's functions dropped arguments such as histogram's normed, or changed their results",
            symptom=r"arrays to stack must be passed as a|binary mode of fromstring|np\.sum\(generator\)"
            r"|must be \(arrays of\) 3-dimensional vectors|can_cast\(\) does not support Python",
        ),
        Repair(
            "numpy-copy",
            "copy=False meant to copy only if needed",
            symptom=r"Unable to avoid copy while creating an array",
        ),
        Repair(
            "numpy-ragged",
            "lists of unequal lengths made an array of objects",
            symptom=r"The requested array has an inhomogeneous shape",
        ),
        Repair(
            "numpy-scalars",
            "an array of one element served as a number, and an empty one as False",
            symptom=r"only 0-dimensional arrays can be converted|truth value of an empty array is ambiguous",
        ),
        Repair(
            "numpy-promotion",
            "a narrow scalar became wide beside a Python integer, and so did not overflow",
            symptom=r"Python integer -?\d+ out of bounds for",
            warning=r"overflow encountered in scalar",
        ),
    ],
    before_numpy_2="1.26",
    not_in_star="abs acos acosh asin asinh astype atan atan2 atanh bool concat core dtypes f2py lib max min polynomial "
    "pow round strings test testing typing ulong",
)
