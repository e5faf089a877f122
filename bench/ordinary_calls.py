"""Ordinary calls, each beside the NumPy call that it replaces, in many dtypes, layouts and shapes."""

import math
from functools import partial
from typing import Any, Callable, Iterator, NamedTuple, Tuple

import numpy as np

from arrayshim import ops

FLOATS = ("float32", "float64", "float16")
REALS = (*FLOATS, "int64", "uint8")
NUMBERS = (*REALS, "complex64")
LAYOUTS = {"": np.ascontiguousarray, "Fortran": np.asfortranarray, "stepped": lambda x: x.repeat(2, -1)[..., ::2]}


class Pair(NamedTuple):
    name: str
    ours: Callable[[], Any]
    numpys: Callable[[], Any]
    is_careful_sum: bool = False  # a Euclidean norm or an ordered sum, whose accuracy or order NumPy pays more for
    has_same_bits: bool = True  # on both host backends, so that ``auto`` is free to switch


def numbers(shape: Tuple[int, ...], dtype: str = "float32") -> np.ndarray:
    x = np.random.RandomState(0).standard_normal(shape)
    return (abs(x) * 20 if np.dtype(dtype).kind in "iu" else x).astype(dtype)


def integers(low: int, high: int, *shape: int) -> np.ndarray:
    return np.random.RandomState(high).randint(low, high, shape)


def arrays(shape: Tuple[int, ...], dtypes: Tuple[str, ...]) -> Iterator[Tuple[str, np.ndarray]]:
    """Yield each dtype in C order, and the first in the other layouts."""
    others = [(dtypes[0], layout) for layout in LAYOUTS if layout and (len(shape) > 1 or layout != "Fortran")]
    for dtype, layout in [(dtype, "") for dtype in dtypes] + others:
        yield f"{'x'.join(map(str, shape))} {dtype} {layout}".strip(), LAYOUTS[layout](numbers(shape, dtype))


def row_shapes(size: int) -> Iterator[Tuple[int, ...]]:
    yield (size,)
    yield from ((size // width, width) for width in (3, 16, 300) if size >= 2 * width)


def scatters(size: int) -> Iterator[Pair]:
    for op, ufunc, dtypes in [(ops.scatter_add, np.add, NUMBERS), (ops.scatter_max, np.maximum, REALS)]:

        def pair(name: str, *arguments: Any, op: Any = op, at: Any = ufunc.at) -> Pair:
            calls = partial(op, *arguments), partial(at, *arguments)
            return Pair(f"{op.__name__} {name}", *calls, op is ops.scatter_add)

        for shape in row_shapes(size):
            rows = max(2, shape[0] // 10)
            for name, values in arrays(shape, dtypes):
                yield pair(name, np.zeros_like(values[:rows]), integers(0, rows, shape[0]), values)
        for name, values in arrays((size // 64 + 1, 64), FLOATS):
            yield pair(name, np.zeros_like(values), integers(0, len(values), len(values)), values)
        rows, values = max(2, size // 10), numbers((size,))
        ids, table, side = integers(0, rows, size), np.zeros(rows, "float32"), math.ceil(size**0.5)
        yield pair(f"{size}, some negative ids", table, integers(-rows, rows, size), values)
        yield pair(f"{size}, int32 ids", table, ids.astype("int32"), values)
        yield pair(f"{size}, a list of ids", table, ids.tolist(), values)
        yield pair(f"{size}, a matrix of ids", table, ids.reshape(2, -1), values.reshape(2, -1))
        yield pair(f"{size}, one id", table, ids * 0, values)
        yield pair(f"{size}, a large table", np.zeros(20 * size, "float32"), integers(0, 20 * size, size), values)
        yield pair(f"{size}, many zeros", table * 0, ids, np.minimum(values, 0))
        yield pair(f"{size}, float64 into float32", table, ids, values.astype("float64"))
        yield pair(f"{size}, a scalar float", np.zeros(rows), ids, 1.0)
        yield pair(f"{size}, a scalar integer", np.zeros(rows, "int64"), ids, 1)
        yield pair(f"{size}, a mask", np.zeros(size), values > 0, 1.0)
        yield pair(f"{size}, a slice", np.zeros(size, "float32"), slice(None), values)
        grid, cells = np.zeros((side, side), "float32"), integers(0, side, 2, size)
        yield pair(f"{size}, two index arrays", grid, tuple(cells), values)
        yield pair(f"{size}, columns", grid, (slice(None), cells[0, :side]), numbers(grid.shape))
        yield pair(f"{size}, one row for all", grid, cells[0, :side], values[:side])


def takes(size: int) -> Iterator[Pair]:
    def pair(name: str, *arguments: Any) -> Pair:
        return Pair(f"take {name}", partial(ops.take, *arguments), partial(np.take, *arguments))

    for shape in row_shapes(size):
        for name, x in arrays(shape, ("float32", "uint8")):
            for axis in range(x.ndim):
                yield pair(f"{name}, axis {axis}", x, integers(0, shape[axis], shape[axis]), axis)
    x = numbers((size,))
    yield pair(f"{size}, some negative ids", x, integers(-size, size, size))
    yield pair(f"{size}, int32 ids", x, integers(0, size, size).astype("int32"))
    yield pair(f"{size}, a list of ids", x, integers(0, size, size).tolist())
    yield pair(f"{size}, one integer", x, 1)


def norms(size: int) -> Iterator[Pair]:
    def pair(name: str, x: np.ndarray, ord: Any = None, axis: Any = None) -> Pair:
        calls = (partial(norm, x, ord, axis) for norm in (ops.norm, np.linalg.norm))
        return Pair(f"norm {name}, ord {ord}, axis {axis}", *calls, ord is None)

    for shape in row_shapes(size):
        for name, x in arrays(shape, NUMBERS):
            for ord in (None, 1, math.inf):
                yield from (pair(name, x, ord, axis) for axis in [None, 0, 1][: 2 * x.ndim - 1])
    for name, x in arrays((size,), FLOATS[:2]):
        yield from (pair(name, x, ord) for ord in (0, 3, -math.inf))
        yield pair(f"{name}, zeros", x * 0)
    for name, x in arrays((max(2, size // 192), 3, *((8, 8) if size > 384 else (2, 2))), FLOATS[:2]):
        yield from (pair(name, x, None, axis) for axis in (0, 1, 3, (2, 3), (0, 2)))
        yield from (pair(name, x, ord, (2, 3)) for ord in (1, 2))
    yield pair(f"{size}, a list", numbers((size,)).tolist())


def clips(size: int) -> Iterator[Pair]:
    def by_numpy(grads: Any, ord: Any) -> None:
        factor = 1 - 1e-9 * float(np.linalg.norm([np.linalg.norm(x.ravel(), ord) for x in grads], ord) > 0)
        for x in grads:
            x *= factor

    def by_us(grads: Any, ord: Any, limit: Any) -> None:  # so that each call scales
        limit[0] = min(limit[0], ops.clip_grad_norm(grads, limit[0], ord)) * (1 - 2e-3)

    for count in (1, 4, 100):
        for name, x in arrays((max(2, size // (4 * count)), 4), (*FLOATS, "complex64")):
            for ord in (2, math.inf):
                ours, theirs = ([LAYOUTS[name.partition(str(x.dtype))[2].strip()](x * 1) for _ in range(count)]
                                for _ in range(2))  # fmt: skip
                calls = partial(by_us, ours, ord, [math.inf]), partial(by_numpy, theirs, ord)
                yield Pair(f"clip_grad_norm {count} of {name}, ord {ord}", *calls, ord == 2)


def poolings(size: int) -> Iterator[Pair]:
    def means(x: np.ndarray, starts: np.ndarray, divisors: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x, starts) / divisors

    def repeat_means(x: np.ndarray, lengths: np.ndarray, divisors: np.ndarray) -> np.ndarray:
        return np.repeat(x / divisors, lengths, 0)

    def place(x: np.ndarray, which: np.ndarray, starts: np.ndarray, shape: Tuple[int, ...]) -> None:
        np.put_along_axis(np.zeros(shape, x.dtype), which + starts, x, 0)

    for shape in row_shapes(size):
        for count in sorted({max(1, shape[0] // rows) for rows in (4, 100, 10_000)}):
            lengths = 1 + np.bincount(integers(0, count, shape[0] - count), minlength=count)
            starts, column = lengths.cumsum() - lengths, (-1,) + (1,) * (len(shape) - 1)
            for name, x in arrays(shape, REALS):
                name = f"{name}, {count} segments"
                ours = {op: partial(getattr(ops, f"reduce_{op}"), x, lengths) for op in ("sum", "mean", "max")}
                yield Pair(f"reduce_sum {name}", ours["sum"], partial(np.add.reduceat, x, starts), True)
                yield Pair(f"reduce_max {name}", ours["max"], partial(np.maximum.reduceat, x, starts))
                if x.dtype != "float32" or not x.flags.c_contiguous:
                    continue
                d, divisors, which = x[:count], lengths.astype(x.dtype).reshape(column), ours["max"]()[1]
                yield Pair(f"reduce_mean {name}", ours["mean"], partial(means, x, starts, divisors), True)
                for op, arguments, theirs in [
                    (ops.backprop_reduce_sum, (d, lengths), partial(np.repeat, d, lengths, 0)),
                    (ops.backprop_reduce_mean, (d, lengths), partial(repeat_means, d, lengths, divisors)),
                    (
                        ops.backprop_reduce_max,
                        (d, which, lengths),
                        partial(place, d, which, starts.reshape(column), shape),
                    ),
                ]:
                    yield Pair(f"{op.__name__} {name}", partial(op, *arguments), theirs)


def segments(size: int) -> Iterator[Pair]:
    def reduced(ufunc: np.ufunc, start: float, x: np.ndarray, ids: np.ndarray, count: int) -> np.ndarray:
        table = np.full((count, *x.shape[1:]), start, x.dtype)
        ufunc.at(table, ids, x)
        return table

    def softmax(x: np.ndarray, ids: np.ndarray, count: int) -> np.ndarray:
        terms = np.exp(x - maxes(x, ids, count)[ids])
        return terms / sums(terms, ids, count)[ids]

    sums, maxes = partial(reduced, np.add, 0), partial(reduced, np.maximum, -np.inf)
    for shape in [*row_shapes(size), (size // 64 + 1, 64)]:
        for count in sorted({max(2, shape[0] // rows) for rows in (5, 1000)}):
            ids = integers(0, count, shape[0])
            for name, x in arrays(shape, FLOATS):
                for op, theirs in [(ops.segment_sum, sums), (ops.segment_max, maxes), (ops.segment_softmax, softmax)]:
                    calls = partial(op, x, ids, count), partial(theirs, x, ids, count)
                    yield Pair(f"{op.__name__} {name}, {count} groups", *calls, theirs is not maxes)
            x, name = numbers(shape), f"segment_sum {'x'.join(map(str, shape))} float32, a Groups of {count}"
            yield Pair(name, partial(ops.segment_sum, x, ops.group(ids, count)), partial(sums, x, ids, count), True)


def ragged(size: int) -> Iterator[Pair]:
    for count in sorted({2, max(2, size // 200)}):
        for name, x in arrays((size // 4, 4), FLOATS[:1]):
            members = np.array_split(x, count)
            lengths, name = np.array([len(member) for member in members]), f"{name}, {count} members"
            mixed = [*members[:-1], members[-1].astype("float64")]
            yield Pair(f"flatten {name}", partial(ops.flatten, members), partial(np.concatenate, members))
            yield Pair(f"flatten {name}, one wider", partial(ops.flatten, mixed), partial(np.concatenate, mixed))
            for dtype in ("float64", "int32"):
                cast = partial(lambda members, dtype: np.concatenate(members).astype(dtype), members, dtype)
                yield Pair(f"flatten {name}, into {dtype}", partial(ops.flatten, members, dtype), cast)
            yield Pair(f"unflatten {name}", partial(ops.unflatten, x, lengths), partial(np.split, x, lengths.cumsum()))
        lists = [member[:, 0].tolist() for member in members]
        yield Pair(
            f"flatten {count} lists of {len(lists[0])}", partial(ops.flatten, lists), partial(np.concatenate, lists)
        )


def casts(size: int) -> Iterator[Pair]:
    for name, x in arrays((size,), REALS):
        for dtype in (None, "float32", "int64", "int32", "uint8"):
            yield Pair(f"asarray {name}, into {dtype}", partial(ops.asarray, x, dtype), partial(np.asarray, x, dtype))
    for shape in row_shapes(size):
        for name, x in list(arrays(shape, ("float64", "int64")))[:2]:
            lists = x.tolist()
            yield Pair(f"asarray {name}, a list", partial(ops.asarray, lists), partial(np.asarray, lists))


def eigenproblems(size: int) -> Iterator[Pair]:
    for n, count in [*((n, size // (20 * n * n)) for n in (2, 3, 8, 32, 60)), (8, size // 200 or 2)]:
        for name, a in arrays((count, n, n) if count else (n, n), ("float64", "float32", "complex128")):
            for op in ("eigh", "eigvalsh") if count or size < 1000 else ():
                calls = partial(getattr(ops, op), a), partial(getattr(np.linalg, op), a)
                yield Pair(f"{op} {name}", *calls, has_same_bits=count >= 1000 and n <= 8)


FAMILIES = {
    each.__name__: each for each in (scatters, takes, norms, clips, poolings, segments, ragged, casts, eigenproblems)
}
