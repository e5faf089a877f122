import functools

import numpy as np
from hypothesis import strategies as st

from .. import oracle
from .. import strategies as some
from ..cases import Arr, Case
from .record import Record, bit_for_bit

INEXACT = some.FLOATS + some.COMPLEXES


@st.composite
def batches(draw, place):
    """Lengths, and the shape of a row."""
    row = draw(some.shapes(min(place.longest // 8, 33), [1, 0, 2]))
    return draw(some.lengths(max(8, place.longest // int(max(np.prod(row), 1)) * 2))), row


@st.composite
def forwards(draw, place, dtype):
    lengths, row = draw(batches(place))
    return Case(draw(some.arrays(dtype, (int(lengths.sum()),) + row)), draw(some.integer_arguments(lengths)))


@st.composite
def backwards(draw, place, dtype):
    lengths, row = draw(batches(place))
    return Case(draw(some.arrays(dtype, lengths.shape + row)), draw(some.integer_arguments(lengths)))


@st.composite
def max_backwards(draw, place, dtype):
    case = draw(backwards(place, dtype))
    d, lengths = case.plain()[0]
    lengths = np.reshape(lengths, (-1,) + (1,) * (d.ndim - 1)).astype(np.int64)
    skipped = draw(st.booleans())
    which = np.floor(draw(some.generators()).random_sample(d.shape) * (lengths + skipped)) - (skipped | (lengths == 0))
    return Case(case.args[0], draw(some.integer_arguments(which)), case.args[1])


def max_backprop(d, which, lengths):
    return oracle.backprop(d, lengths, which=np.asarray(which))


BOTH = [ValueError, IndexError]
X = Arr(np.ones((4, 2)), "float32")
D = Arr(np.ones((2, 2)), "float32")
FORWARD_FAILURES = [
    (Case(X, Arr([1, 2])), BOTH, "add up to 3, but X has 4 rows"),
    (Case(X, [3, 2]), BOTH, "add up to 5"),
    (Case(X, []), BOTH, "add up to 0"),
    (Case(X, Arr([5, -1], "int8")), BOTH, r"lengths\[1\] is -1"),
    (Case(X, Arr([2**63, 2**63 + 4], "uint64")), BOTH, "more rows than any array"),
    (Case(X, [2**64, 4]), BOTH, "more rows than any array"),
    (Case(X, Arr([[2, 2]])), [ValueError], "one dimension"),
    (Case(X, Arr([2.0, 2.0])), [TypeError], "must be integers"),
    (Case(X, Arr([True] * 4)), [TypeError], "must be integers"),
    (Case(Arr(1.0), [1]), [ValueError], "scalar"),
]
BACKWARD_FAILURES = [
    (Case(D, Arr([1, 2, 3])), BOTH, "3 lengths, but d_.* has 2 rows"),
    (Case(D, Arr([3, -1])), BOTH, r"lengths\[1\] is -1"),
]
MAX_BACKWARD_FAILURES = [
    (Case(D, Arr([[0, 0], [2, 3]], "int32"), Arr([1, 3])), [IndexError], r"which\[1, 1\] is 3, .* length 3"),
    (Case(D, Arr([[0, -2], [0, 0]]), [1, 3]), [IndexError], r"which\[0, 1\] is -2"),
    (Case(D, [[0, 0], [-1, 0]], Arr([1, 0])), [IndexError], r"which\[1, 1\] is 0, .* length 0"),
    (Case(D, Arr(np.full((2, 2), 2**64 - 1, "uint64")), [1, 3]), [IndexError], "is 18446744073709551615"),
    (Case(D, Arr(np.zeros((2, 2), "int32")), Arr([1, -1])), BOTH, r"lengths\[1\] is -1"),
    (Case(D, Arr(np.zeros((2, 2), "int32")), [1]), BOTH, "1 lengths"),
    (Case(D, Arr([0, 0]), [1, 3]), [ValueError], r"which has shape \(2,\)"),
    (Case(D, D, [1, 3]), [TypeError], "which must be integers"),
]
NO_INTEGERS = [(Case(Arr([[1]]), [1]), [TypeError], "Cast it to float")]
NO_COMPLEX = [(Case(Arr([[1j]]), [1]), [TypeError], "no order")]

mean = functools.partial(oracle.reduce_sum, mean=True)
mean_backprop = functools.partial(oracle.backprop, mean=True)
RECORDS = [
    Record("reduce_sum", some.NUMBERS, forwards, bit_for_bit(oracle.reduce_sum), FORWARD_FAILURES),
    Record("reduce_mean", some.NUMBERS, forwards, bit_for_bit(mean), FORWARD_FAILURES),
    Record("reduce_max", some.REALS, forwards, bit_for_bit(oracle.reduce_max), FORWARD_FAILURES + NO_COMPLEX),
    Record("backprop_reduce_sum", some.NUMBERS, backwards, bit_for_bit(oracle.backprop), BACKWARD_FAILURES),
    Record("backprop_reduce_mean", INEXACT, backwards, bit_for_bit(mean_backprop), BACKWARD_FAILURES + NO_INTEGERS),
    Record("backprop_reduce_max", some.REALS, max_backwards, bit_for_bit(max_backprop), MAX_BACKWARD_FAILURES),
]
