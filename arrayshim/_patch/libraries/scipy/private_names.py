"""The modules that SciPy made private or removed, and its removed private helpers."""

from typing import List

from ...old_code.rows import Name, aliases, defined, module, moved


def _solvers(last: str, package: str, names: str) -> List[Name]:
    owner = "scipy.sparse.linalg"
    return [module(last, f"{owner}.{package}.{name}", owner, f"{owner}._{package}.{name}") for name in names.split()]


ROWS = [
    *_solvers("1.7", "dsolve", "linsolve"),
    *_solvers("1.7", "eigen", "arpack lobpcg"),
    *_solvers("1.7", "isolve", "iterative lgmres lsmr lsqr minres utils"),
    module("1.7", "scipy.signal.sigtools", "scipy.signal", "scipy.signal._sigtools"),
    module("1.4", "scipy._lib.six", "six", ".six"),
    module("1.4", "scipy._lib._version", "numpy.lib", "."),
    *moved("1.4", "scipy._lib._version", "numpy.lib", "NumpyVersion"),
    module("1.4", "scipy._lib._numpy_compat", "numpy", "."),
    *moved("1.4", "scipy._lib._numpy_compat", "numpy", "broadcast_to cov unique"),
    *moved("1.4", "scipy._lib._numpy_compat", "numpy.testing", "suppress_warnings"),
    *defined("1.5", "scipy._lib._util", "helpers", _valarray="numpy.full"),
    *aliases("1.10", "scipy._lib._util", prod="math.prod"),
    *defined("1.15", "scipy._lib._util", "helpers", _lazywhere="numpy.where"),
    *defined("1.7", "scipy.optimize.zeros", "helpers", _results_select="scipy.optimize.RootResults"),
]
