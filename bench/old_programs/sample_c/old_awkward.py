"""A jagged array is summed in compiled code."""

import awkward
import awkward.numba
import numba


@numba.njit
def total(rows):
    out = 0.0
    for row in rows:
        for x in row:
            out += x
    return out


a = awkward.JaggedArray.fromiter([[1.0, 2.0], [], [3.5]])
print("RESULT", total(a), a.sum().tolist())
