"""Solves Hermitian eigenproblems, one in each lane, by Householder's reduction to a real tridiagonal and implicit QL.

The ``numpy`` backend runs this code as it stands, on arrays of objects. The ``numba`` backend compiles it with its own
lanes in place of ``array_lanes``. No step is fused or reordered, so the bits are the same.

No lane affects another: where lanes would branch apart, each takes its own side of a ``where``. Nothing here may use
``+=`` or the like, which would change a NumPy vector under all of its names.
"""

import numpy as np

from .array_lanes import Lanes, any_lane, conjugate, filled_like, imag, larger, power_of_two, real, sqrt, squared, where
from .interface import NEARLY_LARGEST, NOT_CONVERGED, SOLVED

NOT_FINITE = 0  # a status, until the entry is found
SPARE_ROWS = 2  # of ``wide``, after its two matrices
VALUES, RANKS, STATUS, _OFF, NARROW_ROWS = range(5)  # the rows of ``narrow``, and their number

_EXTREME_SCALE = 2.0**1000
_EPSILON = 2.0**-53
_NEGLIGIBLE = 2.0**-70  # of the largest element. It keeps a graded matrix from starving the shifts
_SMALLEST_SQUARES = 2.0**-900
_STEPS_PER_EIGENVALUE = 60


def solve(wide: np.ndarray, narrow: np.ndarray, vectors: bool) -> None:
    """Solve the lower triangle in the first n rows of ``wide``, and leave the eigenvectors in the next n.

    ``narrow`` has real lanes. It gets the eigenvalues, the place of each in ascending order, and one status.
    """
    n = wide.shape[1]
    a, basis, taus, scratch = wide[:n], wide[n : 2 * n], wide[2 * n], wide[2 * n + 1]
    values, off = narrow[VALUES], narrow[_OFF]
    scale = _scale(a)
    _tridiagonalize(a, values, off, taus, scratch)
    if vectors:
        _multiply_reflectors(a, taus, basis)
    _diagonalize(values, off, basis, n if vectors else 0)
    _rank(values, narrow[RANKS])
    if vectors:
        _agree_on_signs(basis)
    status = where(scale > 0, SOLVED, NOT_FINITE)
    for i in range(n):
        status = where((off[i] == 0) & (values[i] == values[i]), status, NOT_CONVERGED)
        values[i] = values[i] * scale
    narrow[STATUS, 0] = status


def _scale(a: np.ndarray) -> Lanes:
    """Divide each matrix by a power of two, and return that. One that is not finite becomes zero, and its scale NaN."""
    spoiled = filled_like(real(a[0, 0]), 0.0)
    peak = spoiled + 1 / _EXTREME_SCALE
    for i in range(len(a)):
        for j in range(i + 1):
            spoiled = spoiled + (real(a[i, j]) * 0 + imag(a[i, j]) * 0)
            peak = larger(peak, abs(real(a[i, j])))
            if i > j:
                peak = larger(peak, abs(imag(a[i, j])))
    scale = power_of_two(where(peak < _EXTREME_SCALE, peak, _EXTREME_SCALE))
    is_finite, factor = spoiled == 0, 1 / scale
    for i in range(len(a)):
        for j in range(i + 1):
            a[i, j] = where(is_finite, a[i, j] * factor, 0)
    return scale + spoiled


def _reflector(a: np.ndarray, k: int, off: np.ndarray, taus: np.ndarray) -> None:
    """Turn column k below the diagonal into u, such that I - tau u u* maps a real multiple of e1 to that column."""
    head = a[k + 1, k]
    squares = squared(imag(head))
    for i in range(k + 2, len(a)):
        squares = squares + squared(a[i, k])
    is_needed = squares > _SMALLEST_SQUARES
    length = sqrt(squares + squared(real(head)))
    off[k] = where(is_needed, where(real(head) < 0, length, 0 - length), real(head))
    gap = where(is_needed, head - off[k], 1)
    taus[k] = where(is_needed, (0 - gap) / off[k], 0)
    inverse = conjugate(gap) / squared(gap)
    for i in range(k + 2, len(a)):
        a[i, k] = a[i, k] * inverse
    a[k + 1, k] = gap * 0 + 1


def _tridiagonalize(a: np.ndarray, diagonal: np.ndarray, off: np.ndarray, taus: np.ndarray, y: np.ndarray) -> None:
    """Reduce the lower triangle of ``a`` to ``diagonal`` and ``off``, and leave the reflectors there."""
    n = len(a)
    for k in range(n - 1):
        _reflector(a, k, off, taus)
        for i in range(k + 1, n):
            u = a[i, k]
            total = real(a[i, i]) * u
            for j in range(k + 1, i):
                total = total + a[i, j] * a[j, k]
                y[j] = y[j] + conjugate(a[i, j]) * u
            y[i] = total
        correction = taus[k] * 0
        for i in range(k + 1, n):
            y[i] = y[i] * taus[k]
            correction = correction - conjugate(y[i]) * a[i, k]
        correction = correction * (0.5 * taus[k])
        for i in range(k + 1, n):
            u, z = a[i, k], y[i] + correction * a[i, k]
            y[i] = z
            for j in range(k + 1, i + 1):
                a[i, j] = a[i, j] - (u * conjugate(y[j]) + z * conjugate(a[j, k]))
    for k in range(n):
        diagonal[k] = real(a[k, k])
    off[n - 1] = filled_like(diagonal[0], 0.0)


def _multiply_reflectors(a: np.ndarray, taus: np.ndarray, basis: np.ndarray) -> None:
    """Make each row of ``basis`` a column of the reflectors' product."""
    n = len(a)
    zero = where(filled_like(real(a[0, 0]), 0.0) == 0, 0, a[0, 0])  # real or complex, as the matrix is
    for j in range(n):
        for i in range(n):
            basis[j, i] = zero + (1 if i == j else 0)
    for k in range(n - 2, -1, -1):
        for j in range(k + 1, n):
            overlap = zero
            for i in range(k + 1, n):
                overlap = overlap + conjugate(a[i, k]) * basis[j, i]
            overlap = overlap * taus[k]
            for i in range(k + 1, n):
                basis[j, i] = basis[j, i] - overlap * a[i, k]


def _diagonalize(d: np.ndarray, e: np.ndarray, basis: np.ndarray, width: int) -> None:
    """Turn the diagonal ``d`` into the eigenvalues, and rotate ``basis``. A lane that converges leaves ``e`` zero."""
    n, largest = len(d), filled_like(d[0], 0.0)
    for i in range(n):
        largest = larger(largest, abs(d[i]) + abs(e[i]))
    negligible, nowhere, one = _NEGLIGIBLE * largest, filled_like(largest, float(n)), filled_like(largest, 1.0)
    settled = 0  # the rows above it are done in every lane
    for _ in range(_STEPS_PER_EIGENVALUE * n):
        # Each lane's first unreduced block runs from its top to its bottom.
        top = bottom = nowhere
        corner = beside = below = one
        lowest, highest = n, 0
        for i in range(settled, n - 1):
            is_coupled = abs(e[i]) > _EPSILON * (abs(d[i]) + abs(d[i + 1])) + negligible
            e[i] = where(is_coupled, e[i], 0)
            starts = is_coupled & (top == n)
            if any_lane(starts):
                corner, beside = where(starts, d[i], corner), where(starts, e[i], beside)
                top, below = where(starts, i, top), where(starts, d[i + 1], below)
            is_in_block = starts | (is_coupled & (bottom == i))
            bottom = where(is_in_block, i + 1, bottom)
            if any_lane(is_in_block):
                lowest, highest = min(lowest, i), i
        if lowest == n:
            return
        settled = lowest
        half_gap = (below - corner) * 0.5
        root = sqrt(squared(half_gap) + squared(beside))
        wilkinson_shift = corner - squared(beside) / (half_gap + where(half_gap < 0, 0 - root, root))
        _ql_step(d, e, top, bottom, wilkinson_shift, lowest, highest, basis, width)


def _ql_step(
    d: np.ndarray, e: np.ndarray, top: Lanes, bottom: Lanes, shift: Lanes, lowest: int, highest: int,
    basis: np.ndarray, width: int,
) -> None:  # fmt: skip
    """Chase one bulge up each lane's block. All the blocks lie between rows ``lowest`` and ``highest + 1``."""
    sine = cosine = filled_like(shift, 1.0)
    g = moved = filled_like(shift, 0.0)
    for i in range(highest, lowest - 1, -1):
        is_active, begins, ends = (top <= i) & (bottom > i), bottom == i + 1, top == i
        f, b = where(begins, e[i], sine * e[i]), cosine * e[i]  # until a lane begins, its cosine is 1
        g, moved = where(begins, d[i + 1] - shift, g), where(begins, 0, moved)
        squares = squared(f) + squared(g)
        radius, rotates = sqrt(squares), is_active & (squares > _SMALLEST_SQUARES)
        e[i + 1] = where(is_active & ~begins, radius, e[i + 1])
        sine, cosine = where(rotates, f / radius, 0), where(rotates, g / radius, 1)
        g = d[i + 1] - moved
        radius = (d[i] - g) * sine + 2 * cosine * b
        moved = sine * radius
        d[i + 1] = where(is_active, g + moved, d[i + 1])
        g = cosine * radius - b
        d[i], e[i] = where(ends, d[i] - moved, d[i]), where(ends, g, e[i])
        for j in range(width):
            upper, lower = basis[i, j], basis[i + 1, j]
            basis[i, j] = cosine * upper - sine * lower
            basis[i + 1, j] = sine * upper + cosine * lower


def _agree_on_signs(basis: np.ndarray) -> None:
    """Turn each row so that its first nearly largest component is real and positive."""
    zero = filled_like(real(basis[0, 0]), 0.0)
    for j in range(len(basis)):
        largest = zero
        for i in range(len(basis)):
            largest = larger(largest, squared(basis[j, i]))
        lead, pivot, bar = basis[j, 0], zero, NEARLY_LARGEST**2 * largest
        for i in range(len(basis) - 1, -1, -1):
            is_large = squared(basis[j, i]) >= bar
            lead, pivot = where(is_large, basis[j, i], lead), where(is_large, i, pivot)
        size = sqrt(squared(lead))
        turn = conjugate(lead) / size
        for i in range(len(basis)):
            # The pivot is real to the last bit. Adding 0 clears the sign of a zero, which idling lanes can flip.
            basis[j, i] = where(pivot == i, size, basis[j, i] * turn + 0)


def _rank(values: np.ndarray, ranks: np.ndarray) -> None:
    """Give each value its place in ascending order. Equal ones keep their order."""
    for j in range(len(values)):
        rank = filled_like(values[j], 0.0)
        for i in range(len(values)):
            rank = rank + where(values[i] <= values[j] if i < j else values[i] < values[j], 1, 0)
        ranks[j] = rank
