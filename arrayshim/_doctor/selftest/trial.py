"""Puts the cases to one backend, through the public functions."""

import traceback
from typing import Any, Dict, Iterator, List, Optional

import numpy as np

from ... import ops, use_backend
from ..._core.records import OPS
from ..._core.samples import Samples
from ..facts import FAILED, OK, WRONG
from .cases import SIZES, Answers, Case, Cases

_SAMPLE_TOLERANCE = 1e-5  # for float32, where the bits may differ between backends


def results(backend: str, done: List[str], small: bool) -> Iterator[Dict[str, Any]]:
    names = [name for name in dict.fromkeys([*vars(Answers), *OPS]) if name in OPS]
    yield {"ops": names}
    with use_backend("numba" if backend == "numba" else "numpy"):
        ops.asarray([0], backend=backend)
        sizes = [Answers(*size) for size in (SIZES[:1] if small else SIZES)]
        for op in (name for name in names if name not in done):
            yield {"op": op}
            try:
                for case in _cases(op, sizes):
                    fault = _fault(op, case, backend)
                    if fault:
                        yield {"result": (WRONG, f"{case.what}: {fault}")}
                        break
                    yield {}  # a sign of life
                else:
                    yield {"result": (OK, "")}
            except Exception:
                yield {"result": (FAILED, traceback.format_exc())}
                ops.to_numpy(ops.asarray([0], backend=backend))  # after a fault that sticks, this ends the process


def _cases(op: str, sizes: List[Answers]) -> Cases:
    """An op with no answers of its own gets its record's typical call, and must agree with the numpy backend."""
    if hasattr(Answers, op):
        yield from (case for answers in sizes for case in getattr(answers, op)())
        return
    traits = OPS[op].traits
    case = Case("a typical call", traits.sample(Samples(2000)), None, 0 if traits.bit_exact else _SAMPLE_TOLERANCE)
    with use_backend("numpy"):
        answer = _call(op, case, "numpy")
    yield case._replace(answer=answer)


def _fault(op: str, case: Case, backend: str) -> Optional[str]:
    if isinstance(case.answer, type) and issubclass(case.answer, Exception):
        try:
            _call(op, case, backend)
        except case.answer:
            return None
        return f"raised no {case.answer.__name__}"
    first, second = _call(op, case, backend), _call(op, case, backend)
    fault = _difference(first, _arrays_in(case.answer), case.tolerance)
    if fault:
        return fault
    fault = _difference(second, first, 0)
    return fault and f"a second run differs from the first, as in a race: {fault}"


def _call(op: str, case: Case, backend: str) -> List[np.ndarray]:
    def placed(value: Any) -> Any:
        if isinstance(value, list):
            return [placed(each) for each in value]
        return ops.asarray(value.copy(), backend=backend) if isinstance(value, np.ndarray) else value

    arguments = placed(list(case.arguments))
    result = getattr(ops, op)(*arguments, **case.keywords)
    if OPS[op].traits.in_place and result is not arguments[0]:
        result = (result, arguments[0])
    return [ops.to_numpy(array) for array in _arrays_in(result)]


def _arrays_in(value: Any) -> List[Any]:
    if isinstance(value, ops.Groups):
        return [value.counts]
    return [array for each in value for array in _arrays_in(each)] if isinstance(value, (list, tuple)) else [value]


def _difference(seen: List[np.ndarray], expected: List[np.ndarray], tolerance: float) -> Optional[str]:
    if len(seen) != len(expected):
        return f"gave {len(seen)} arrays, not {len(expected)}"
    for got, want in zip(seen, expected):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return f"gave {got.dtype} of shape {got.shape}, not {want.dtype} of shape {want.shape}"
        if tolerance:
            is_right = abs(got - want) <= tolerance * abs(want).max()
        else:
            bits = f"u{want.itemsize}"
            is_right = (got.view(bits) == want.view(bits)) | (np.isnan(got) & np.isnan(want))
        if not is_right.all():
            first = int(np.argmin(is_right))
            wrong = f"{is_right.size - is_right.sum()} of {is_right.size} values are wrong"
            return f"{wrong}; number {first} is {got.flat[first].item()!r}, not {want.flat[first].item()!r}"
    return None
