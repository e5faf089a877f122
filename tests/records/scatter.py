import functools

import numpy as np
from hypothesis import strategies as st

from .. import oracle
from .. import strategies as some
from ..cases import LAYOUTS, Arr, Case, assert_same_bits
from .record import Record


@st.composite
def slices(draw, size):
    bound = st.none() | st.integers(-size - 1, size + 1)
    return slice(draw(bound), draw(bound), draw(st.sampled_from([None, 2, -1, -3])))


@st.composite
def masks(draw, shape):
    mask = np.asarray(draw(some.generators()).random_sample(shape) < draw(st.sampled_from([0.5, 1, 0])))
    return draw(some.laid_out(mask, may_be_host=True))


@st.composite
def any_index(draw, shape):
    """A tuple with any mix of integers, slices, arrays, a mask, None and an ellipsis."""
    items, axis = [], 0
    index_shape = draw(some.shapes(12, [1, 2, 0]))
    has_mask = draw(st.booleans())
    for _ in range(draw(st.integers(1, len(shape) + 1))):
        kind = draw(st.sampled_from(["array", "slice", "array", "int", "none", "ellipsis"]))
        if kind == "ellipsis" and not any(item is Ellipsis for item in items):
            items.append(Ellipsis)
            axis = draw(st.integers(axis, len(shape)))
        elif kind in ("none", "ellipsis") or axis == len(shape):
            items.append(None)
        elif kind == "array" and has_mask:
            count = draw(st.integers(0, len(shape) - axis))
            items.append(draw(masks(shape[axis : axis + count])))
            axis, has_mask, index_shape = axis + count, False, ()
        else:
            if kind == "slice" or shape[axis] == 0:
                items.append(draw(slices(shape[axis])))
            elif kind == "int":
                items.append(draw(st.integers(-shape[axis], shape[axis] - 1)))
            else:
                items.append(draw(some.indices(shape[axis], draw(broadcastable(index_shape)))))
            axis += 1
    if any(item is Ellipsis for item in items):
        items += [slice(None)] * (len(shape) - axis)
    return tuple(items)


@st.composite
def broadcastable(draw, shape):
    if not draw(st.booleans()):
        return shape
    return tuple(1 if draw(st.booleans()) else n for n in shape[draw(st.integers(0, len(shape))) :])


@st.composite
def scatters(draw, place, dtype):
    form = draw(st.sampled_from(["rows", "any", "mask"]))
    if form == "rows":
        count, width = draw(some.shapes(3 * place.longest, [2], least=1))
        shape = (draw(some.sizes(40, least=1)), min(width, 65))[: draw(st.sampled_from([2, 1]))]
        index = draw(some.indices(shape[0], (count,)))
    elif form == "mask":
        shape = draw(some.shapes(place.longest, [1, 2, 3]))
        index = draw(masks(shape[: draw(st.integers(1, len(shape)))]))
    else:
        shape = draw(some.shapes(min(place.longest, 64), [3, 2, 4, 1, 0]))
        index = draw(any_index(shape))
    table = draw(some.arrays(dtype, shape, LAYOUTS))
    selected = np.shape(table.values[Case(index).plain()[0][0]])
    castable = {"f": some.REALS, "c": some.NUMBERS}.get(table.values.dtype.kind, ("bool",) + some.INTEGERS)
    values_dtype = draw(st.just(dtype) | some.dtypes(castable, place))
    return Case(table, index, draw(some.arrays(values_dtype, draw(broadcastable(selected)), may_be_host=True)))


def judge(how, place, case, attempt, result):
    assert result is attempt.args[0]
    assert_same_bits(attempt.now(case.args[0]), oracle.scatter(how, *case.plain()[0]))
    return case.args[:1]


TABLE = Arr(np.ones((3, 2)), "float32")
INTEGER_TABLE = Arr([1, 2, 3], "int32")
FAILURES = [
    (Case(TABLE, Arr([0, 1, 3, 7]), 1), [IndexError], "index 3 at position 2 .* axis 0 with size 3"),
    (Case(TABLE, Arr([[0, 1], [-4, 0]], "int8"), 1), [IndexError], r"index -4 at position \(1, 0\)"),
    (Case(TABLE, [0, 3], 1), [IndexError], "index 3 at position 1"),
    (Case(TABLE, Arr([2**64 - 1], "uint64"), 1), [IndexError], "index 18446744073709551615 "),
    (Case(TABLE, Arr([-(2**63)], "int64"), 1), [IndexError], "index -9223372036854775808 "),
    (Case(TABLE, [0, 2**70], 1), [IndexError], f"index {2**70} at position 1"),
    (Case(TABLE, [-1, 2**63], 1), [IndexError], f"index {2**63} at position 1"),
    (Case(TABLE, 3, 1), [IndexError], "index 3 is out of bounds"),
    (Case(TABLE, Arr(3), 1), [IndexError], "index 3 is out of bounds"),
    (Case(TABLE, (Arr([[0], [1]]), Arr([0, 2])), 1), [IndexError], "index 2 at position 1 .* axis 1 with size 2"),
    (Case(TABLE, (Arr([0, 5]), [9, 0]), 1), [IndexError], "index 5 at position 1 .* axis 0"),
    (Case(Arr(np.ones((0, 2))), Arr([0]), 1), [IndexError], "size 0"),
    (Case(Arr(np.ones((2, 0))), Arr([2]), 1), [IndexError], "size 2"),
    (Case(TABLE, (0, 0, 0), 1), [IndexError], "too many indices"),
    (Case(TABLE, (..., ...), 1), [IndexError], "ellipses"),
    (Case(TABLE, Arr([True, False]), 1), [IndexError], r"mask of shape \(2,\)"),
    (Case(TABLE, (Arr([0, 1, 2]), Arr([0, 1])), 1), [IndexError], "cannot be broadcast together"),
    (Case(TABLE, Arr([0.0]), 1), [IndexError, TypeError], "must be integers"),
    (Case(TABLE, "0", 1), [IndexError, TypeError], "must hold numbers"),
    (Case(TABLE, slice(0, 2, 0), 1), [ValueError], "bad slice"),
    (Case(TABLE, [[0], [0, 1]], 1), [ValueError], "ragged"),
    (Case(TABLE, [0, 1], Arr(np.ones(3))), [ValueError], r"shape \(3,\) cannot be broadcast to \(2, 2\)"),
    (Case(TABLE, [], Arr(np.ones((3, 2)))), [ValueError], "cannot be broadcast"),
    (Case(TABLE, [0], Arr([1j])), [TypeError], "imaginary"),
    (Case(TABLE, [0], None), [TypeError], "must hold numbers"),
    (Case(INTEGER_TABLE, [0], Arr([1.0])), [TypeError], "truncated"),
    (Case(INTEGER_TABLE, [0], 0.5), [TypeError], "truncated"),
    (Case(INTEGER_TABLE, [0], Arr(0.5)), [TypeError], "truncated"),
    (Case(INTEGER_TABLE, [0], np.inf), [TypeError], "truncated"),
    (Case(Arr(np.ones((3, 2)), layout="broadcast"), [0], 1), [ValueError], "share memory"),
    (Case([1.0, 2.0], [0], 1), [TypeError], "must be an array, not list"),
]
UNORDERED = [(Case(Arr([1j]), [0], 1), [TypeError], "no order")]

RECORDS = [
    Record("scatter_add", some.NUMBERS, scatters, functools.partial(judge, "add"), FAILURES),
    Record("scatter_max", some.REALS, scatters, functools.partial(judge, "max"), FAILURES + UNORDERED),
    Record("scatter_min", some.REALS, scatters, functools.partial(judge, "min"), FAILURES + UNORDERED),
]
