"""All that a call gives and changes, in a form that two calls can be compared by."""

import numpy as np

from arrayshim import ops
from arrayshim._core.records import OPS

from .cases import Arr, Attempt, Case, Grouped, assert_same_bits
from .places import Host


def arrs_in(x):
    """Return the ``Arr`` objects in nested arguments, each once."""
    if isinstance(x, (list, tuple)):
        return list({id(arr): arr for item in x for arr in arrs_in(item)}.values())
    return arrs_in(x.ids) if isinstance(x, Grouped) else [x] if isinstance(x, Arr) else []


def changed_by(op, case):
    return arrs_in(case.args[0]) if OPS[op].traits.in_place else []


def replaced(case, replace):
    """Return the case with ``replace(arr)`` for each ``Arr``. One that is given twice still is."""
    new = {id(arr): replace(arr) for arr in arrs_in(case.args)}

    def rebuild(x):
        if isinstance(x, (list, tuple)):
            return type(x)(map(rebuild, x))
        return Grouped(rebuild(x.ids), x.size) if isinstance(x, Grouped) else new.get(id(x), x)

    return Case(*rebuild(case.args), **case.kwargs)


def outcome(op, case, place=None, call=Attempt.call):
    """Make the call. Return the arrays of its result, and then those that it changes."""
    place = place or Host()
    attempt = Attempt(place, case)
    result = call(attempt, op)
    if isinstance(result, float):
        results = [np.float64(result)]
    elif op.startswith("scatter"):
        results = []  # it is the table, which follows
    else:
        results = [result.counts] if isinstance(result, ops.Groups) else result
        results = results if isinstance(results, (list, tuple)) else [results]
    arrays = [x if isinstance(x, (np.ndarray, np.generic)) else place.get(x) for x in results]
    return [x.astype(x.dtype.newbyteorder("=")) for x in arrays] + list(map(attempt.now, changed_by(op, case)))


def assert_same_outcome(actual, expected, circumstances):
    """An outcome may also be an error's text."""
    try:
        if isinstance(actual, str) or isinstance(expected, str):
            assert type(actual) is type(expected) and actual == expected, f"got {actual}, expected {expected}"
        else:
            assert len(actual) == len(expected)
            for pair in zip(actual, expected):
                assert_same_bits(*pair)
    except AssertionError as error:
        raise AssertionError(f"{circumstances}: {error}") from None
