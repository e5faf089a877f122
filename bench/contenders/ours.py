from arrayshim import ops

from . import shrinking_limits


def scatter_add(table, ids, values):
    return lambda: ops.scatter_add(table, ids, values)


def scatter_any_order(table, ids, values):
    return lambda: ops.scatter_add(table, ids, values, deterministic=False)


def take(table, ids):
    return lambda: ops.take(table, ids, 0)


def norm(x, axis):
    return (lambda: ops.norm(x)) if axis is None else (lambda: ops.norm(x, axis=axis))


def clip(arrays):
    limits = shrinking_limits(arrays)
    return lambda: ops.clip_grad_norm(arrays, next(limits))


def clip_model(arrays):
    from .torch import parameters_with  # not at the top, as the other workloads need no PyTorch

    limits, parameters = shrinking_limits(arrays), parameters_with(arrays)
    return lambda: ops.clip_grad_norm(parameters, next(limits))


def flatten(arrays, pad):
    return lambda: ops.flatten(arrays, pad=pad)


def unflatten(X, lengths, pad):
    return lambda: ops.unflatten(X, lengths, pad)


def reduce_sum(X, lengths, pad):
    return lambda: ops.reduce_sum(X, lengths)


def reduce_mean(X, lengths, pad):
    return lambda: ops.reduce_mean(X, lengths)


def reduce_max(X, lengths, pad):
    return lambda: ops.reduce_max(X, lengths)[0]


def segment_sum(x, ids, size):
    return lambda: ops.segment_sum(x, ids, size)


def tensor_sum(x, ids, size):
    import torch

    return segment_sum(torch.from_numpy(x), torch.from_numpy(ids), size)


def segment_max(x, ids, size):
    return lambda: ops.segment_max(x, ids, size)


def segment_softmax(x, ids, size):
    return lambda: ops.segment_softmax(x, ids, size)


def grouped_sum(x, ids, size):
    return segment_sum(x, ops.group(ids, size), size)


def grouped_max(x, ids, size):
    return segment_max(x, ops.group(ids, size), size)


def grouped_softmax(x, ids, size):
    return segment_softmax(x, ops.group(ids, size), size)


def eigh(a):
    return lambda: ops.eigh(a)[0]
