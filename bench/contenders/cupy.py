import cupy
import cupyx

from . import shrinking_limits


def scatter_any_order(table, ids, values):
    return lambda: cupyx.scatter_add(table, ids, values) or table


def take(table, ids):
    return lambda: table.take(ids, 0)


def norm(x, axis):
    return lambda: cupy.linalg.norm(x, axis=axis)


def clip(arrays):
    limits = shrinking_limits(arrays)

    def call():
        total = float(cupy.linalg.norm(cupy.stack([cupy.linalg.norm(x) for x in arrays])))
        factor = next(limits) / total
        for x in arrays:
            x *= factor
        return total

    return call


def flatten(arrays, pad):
    zeros = cupy.zeros((pad,) + arrays[0].shape[1:], arrays[0].dtype)
    return lambda: cupy.concatenate([zeros] + [each for x in arrays for each in (x, zeros)] if pad else arrays)


def unflatten(X, lengths, pad):
    return None if pad else lambda: cupy.split(X, lengths.cumsum()[:-1].tolist())


def reduce_sum(X, lengths, pad):
    return _by_segment(cupyx.scatter_add, 0, X, lengths)


def reduce_mean(X, lengths, pad):
    sums, divisors = reduce_sum(X, lengths, pad), cupy.asarray(lengths[:, None], X.dtype)
    return lambda: sums() / divisors


def reduce_max(X, lengths, pad):
    return _by_segment(cupyx.scatter_max, -cupy.inf, X, lengths)


def segment_sum(x, ids, size):
    return lambda: _scattered(cupyx.scatter_add, 0, x, ids, size)


def segment_max(x, ids, size):
    return lambda: _scattered(cupyx.scatter_max, -cupy.inf, x, ids, size)


def segment_softmax(x, ids, size):
    def call():
        terms = cupy.exp(x - segment_max(x, ids, size)()[ids])
        return terms / segment_sum(terms, ids, size)()[ids]

    return call


# CuPy has no use for an order that was found beforehand.
grouped_sum, grouped_max, grouped_softmax = segment_sum, segment_max, segment_softmax


def eigh(a):
    return lambda: cupy.linalg.eigh(a)[0]


def _by_segment(scatter, neutral, X, lengths):
    ids = cupy.asarray(cupy.arange(len(lengths)).get().repeat(lengths))
    return lambda: _scattered(scatter, neutral, X, ids, len(lengths))


def _scattered(scatter, neutral, x, ids, size):
    result = cupy.full((size, x.shape[1]), neutral, x.dtype)
    scatter(result, ids, x)
    return result
