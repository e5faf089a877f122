"""Gives old code the CuPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "CuPy",
    __name__,
    [
        Repair("cupy-names", "CuPy removed names such as cupy.util and compile_with_cache"),
        Repair(
            "cupy-copy",
            "CuPy refuses cupy.array(copy=False) where it has to copy",
            symptom="Unable to avoid copy while creating an array",
        ),
        Repair(
            "cupy-scalars",
            "CuPy no longer takes an array of one element for a number",
            symptom="only 0-dimensional arrays can be converted|non-scalar cupy.ndarray cannot be used for fill",
        ),
        Repair(
            "cupy-options",
            "CuPy's headers refuse old dialects such as --std=c++11, and C++17 refuses old kernels",
            {"cupy.cuda.compiler": "dialects.try_others"},
            symptom=r'requires at least C\+\+17|"register" storage class',
        ),
    ],
    before_numpy_2="13.1",
)
