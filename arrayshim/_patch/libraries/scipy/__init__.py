"""Gives old code the SciPy of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

LIBRARY = Library(
    "SciPy",
    __name__,
    [
        Repair("scipy-names", "SciPy removed names such as scipy.array and scipy.signal.hann"),
        Repair(
            "scipy-keywords",
            "SciPy removed arguments such as cg(tol=) and eigh(eigvals=), and changed the shape of stats.mode",
            steps={"scipy.fft": "callable_fft.allow_calls"},
            symptom=r"unexpected keyword argument '(eigvals|turbo|sym_pos|nyq|extradoc)'|x0. must only have one dim",
        ),
    ],
    before_numpy_2="1.12",
)
