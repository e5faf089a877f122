"""Traces and checks the methods of ``NumpyOps`` and ``CupyOps``."""

import functools
import inspect
import math
import sys
from typing import Any, Iterable, List, Optional, Tuple

import numpy as np

from ...._debug.finite import Named, NonFinite, first_non_finite
from ...._debug.watch import Checks, this_thread, watch
from ...._interop.kinds import CUPY, HOST
from ...engine.edits import Edits, Function

_NOT_COMPUTATIONS = ("allocate", "asarray", "expand_dims", "get_dropout_mask", "unzip", "xp")
_MAY_BE_MASKED = ("argmax", "max_pool", "maxout", "softmax", "softmax_sequences")  # with -inf
# clip_gradient is checked by the repair that lets a program skip a bad batch. The others follow it in the optimizer,
# where looking at each of their tables would take longer than the update.
_UNCHECKED = ("clip_gradient", "adam", "update_averages")
_OVERWRITTEN = ("out", "output")  # so they may hold anything


def wrap(edits: Edits, neural: Any) -> None:
    module = sys.modules["thinc.neural.ops"]
    for ops_class, backend in ((module.NumpyOps, "numpy"), (module.CupyOps, "cupy")):
        for name in dir(ops_class):
            method = getattr(ops_class, name)
            if callable(method) and not name.startswith("_") and name not in _NOT_COMPUTATIONS:
                edits.set(ops_class, name, _watched(f"{ops_class.__name__}.{name}", backend, method))


def _watched(op: str, backend: str, method: Function) -> Function:
    name = op.partition(".")[2]
    parameters = list(inspect.signature(method).parameters)[1:]
    allowed = -math.inf if name in _MAY_BE_MASKED else None

    @functools.wraps(method)
    def watched(self: Any, *args: Any, **kwargs: Any) -> Any:
        if this_thread.is_in_op:
            return method(self, *args, **kwargs)
        arrays = _arrays_in([*zip(parameters, args), *kwargs.items()])
        inputs = [each for each in arrays if each.name not in _OVERWRITTEN]

        def in_output(result: Any) -> Optional[NonFinite]:
            return first_non_finite(arrays if result is None else _arrays_in([("the result", result)]), allowed)

        checks = None if name in _UNCHECKED else Checks(lambda: first_non_finite(inputs, allowed), in_output)
        try:
            this_thread.is_in_op = True
            return watch(op, backend, arrays, lambda: method(self, *args, **kwargs), checks)
        finally:
            this_thread.is_in_op = False

    return watched


def _arrays_in(values: Iterable[Tuple[str, Any]]) -> List[Named]:
    arrays = []
    for name, value in values:
        if isinstance(value, np.ndarray):
            arrays.append(Named(name, value, HOST))
        elif isinstance(value, (list, tuple)):
            if value and hasattr(value[0], "shape"):
                arrays += _arrays_in((f"{name}[{i}]", member) for i, member in enumerate(value))
        elif isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ())):
            arrays.append(Named(name, value, CUPY))
    return arrays
