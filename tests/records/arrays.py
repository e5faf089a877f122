"""The ops that move elements: asarray, to_numpy, take, flatten and unflatten."""

import numpy as np
from hypothesis import strategies as st

from .. import oracle
from .. import strategies as some
from ..cases import Arr, Case, assert_same_bits
from .record import Record, bit_for_bit

AxisError = getattr(np, "exceptions", np).AxisError
NATIVE_LAYOUTS = ("c", "fortran", "reversed", "stepped", "rolled", "unaligned", "read_only", "broadcast")


def cast_targets(place, dtype):
    return some.dtypes(some.COMPLEXES if dtype in some.COMPLEXES else some.NUMBERS, place)


@st.composite
def single_arrays(draw, place, dtype):
    return Case(draw(some.arrays(dtype, draw(some.shapes(3 * place.longest, [2, 1, 3, 5, 0])), NATIVE_LAYOUTS)))


@st.composite
def casts(draw, place, dtype):
    return Case(*draw(single_arrays(place, dtype)).args, np.dtype(draw(cast_targets(place, dtype))))


def judge_asarray(place, case, attempt, result):
    source, dtype = case.args
    if dtype == source.values.dtype:
        assert result is attempt.args[0]
    else:
        assert_same_bits(place.get(result), oracle.cast(source.values, dtype))


def judge_to_numpy(place, case, attempt, result):
    assert type(result) is np.ndarray
    assert_same_bits(result, case.args[0].values)


@st.composite
def takes(draw, place, dtype):
    a = draw(some.arrays(dtype, draw(some.shapes(min(place.longest, 100), [2, 1, 3, 0]))))
    ndim = max(a.values.ndim, 1)
    axis = draw(st.integers(-ndim, ndim - 1) | st.none())
    size = a.values.size if axis is None or a.values.ndim == 0 else a.values.shape[axis]
    shape = draw(some.shapes(place.longest // 4, [1, 2, 0])) if size else (0,)
    return Case(a, draw(some.indices(size, shape)), axis)


@st.composite
def flattens(draw, place, dtype):
    trailing = draw(some.shapes(9, [1, 0, 2]))
    dtypes = (
        some.dtypes(some.NUMBERS if dtype in some.COMPLEXES else some.REALS, place) if draw(st.booleans()) else None
    )
    members = []
    for rows in draw(st.lists(some.sizes(place.longest // 4), min_size=1, max_size=5)):
        shape = (rows,) + (trailing if rows or draw(st.booleans()) else (7,))
        members.append(draw(some.arrays(draw(dtypes) if dtypes is not None and members else dtype, shape)))
    return Case(members, draw(st.none() | cast_targets(place, dtype)), draw(st.sampled_from([0, 1, 3])))


@st.composite
def unflattens(draw, place, dtype):
    lengths, pad = draw(some.lengths(40)), draw(st.sampled_from([0, 1, 3]))
    rows = lengths.sum() + pad * (np.count_nonzero(lengths) + 1) if lengths.any() or draw(st.booleans()) else 0
    layouts = ("c", "read_only") if place.is_gpu else NATIVE_LAYOUTS  # Numba cannot download a strided view
    X = draw(some.arrays(dtype, (int(rows),) + draw(some.shapes(9, [1, 0, 2])), layouts))
    return Case(X, draw(some.integer_arguments(lengths)), pad)


ROWS = Arr(np.ones((4, 2)))
ASARRAY_FAILURES = [
    (Case(Arr([1j]), "float32"), [TypeError], "imaginary"),
    (Case(ROWS, "U3"), [TypeError], "not supported"),
    (Case(ROWS, backend="cuda"), [ValueError], "numpy, numba, cupy, numba_cuda"),
    (Case(["a"]), [TypeError], "must hold numbers"),
    (Case([[1, 2], [3]]), [ValueError], "ragged"),
]
TAKE_FAILURES = [
    (Case(ROWS, Arr([0, 4]), 0), [IndexError], "index 4 at position 1 .* axis 0 with size 4"),
    (Case(ROWS, Arr([-3], "int8"), -1), [IndexError], "index -3 at position 0 .* axis 1 with size 2"),
    (Case(ROWS, 8), [IndexError], "index 8 is out of bounds .* size 8"),
    (Case(ROWS, 2**64), [IndexError], f"index {2**64} "),
    (Case(Arr(np.ones((0, 2))), [0], 0), [IndexError], "size 0"),
    (Case(ROWS, Arr([True])), [TypeError], "booleans"),
    (Case(ROWS, True), [TypeError], "booleans"),
    (Case(ROWS, Arr([1.0])), [TypeError], "must be integers"),
    (Case(ROWS, [0], 2), [AxisError], "axis 2"),
    (Case(ROWS, [0], 0.0), [TypeError], "axis must be an integer"),
]
FLATTEN_FAILURES = [
    (Case([ROWS, Arr(np.ones((1, 3)))]), [ValueError], r"X\[1\] has shape \(1, 3\)"),
    (Case([ROWS, Arr(1.0)]), [ValueError], r"X\[1\] is a scalar"),
    (Case([ROWS], pad=-1), [ValueError], "pad must be 0 or more"),
    (Case([ROWS], pad=1.5), [TypeError], "pad must be an integer"),
    (Case([Arr([1j])], dtype="float64"), [TypeError], "imaginary"),
    (Case(3), [TypeError], "must be arrays"),
]
UNFLATTEN_FAILURES = [
    (Case(ROWS, Arr([1, 2])), [ValueError], "add up to 3, but X has 4 rows"),
    (Case(ROWS, [3, 2]), [ValueError], "add up to 5"),
    (Case(ROWS, [4], 1), [ValueError], "6 rows with pad=1"),
    (Case(ROWS, [0, 0], 1), [ValueError], "X has 4 rows"),
    (Case(ROWS, Arr([5, -1])), [ValueError], r"lengths\[1\] is -1"),
    (Case(ROWS, Arr([2.0, 2.0])), [TypeError], "must be integers"),
    (Case(Arr(1.0), []), [ValueError], "scalar"),
]

RECORDS = [
    Record("asarray", some.NUMBERS, casts, judge_asarray, ASARRAY_FAILURES),
    Record("to_numpy", some.NUMBERS, single_arrays, judge_to_numpy, [(Case({}), [TypeError], "must hold numbers")]),
    Record("take", some.NUMBERS, takes, bit_for_bit(oracle.take), TAKE_FAILURES),
    Record("flatten", some.NUMBERS, flattens, bit_for_bit(oracle.flatten), FLATTEN_FAILURES),
    Record("unflatten", some.NUMBERS, unflattens, bit_for_bit(oracle.unflatten), UNFLATTEN_FAILURES),
]
