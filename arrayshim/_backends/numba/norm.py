"""Norms in float64. Vectors are cut into pieces of a fixed length, so the thread count changes no result."""

import math
from typing import Any, Sequence

import numpy as np

from ..interface import SMALLEST_SCALED_ORDER, real_dtype
from ..numpy import norm as numpy_norm
from .kernel import Kernel, any_order_helper, helper
from .threads import parts_for

_SHORT_PIECE = 256  # keeps float64's rounding within 1e-13, and neighbouring columns in the cache
_LONG_PIECE = 8192  # for contiguous single precision, which has digits to spare
_SMALLEST_SAFE_SQUARES = 2.0**-900
_RESCALE = 2.0**600


def norms(x: np.ndarray, p: float, dtype: np.dtype) -> np.ndarray:
    return numpy_norm.norms_by_pieces(_piece_norms, x.view(np.uint8) if x.dtype.kind == "b" else x, p, dtype)


def whole_norms(arrays: Sequence[np.ndarray], p: float) -> np.ndarray:
    return np.concatenate([norms(x.reshape(1, -1, 1), p, np.dtype(np.float64))[0] for x in arrays])


def scale(arrays: Sequence[np.ndarray], factor: float) -> None:
    for x in arrays:
        if x.flags.c_contiguous:
            _scale(parts_for(x.size), [x.reshape(-1).view(real_dtype(x.dtype))], factor)
        else:
            numpy_norm.scale([x], factor)


def _piece_norms(x: np.ndarray, p: float) -> np.ndarray:
    piece = _LONG_PIECE if x.dtype.char in "fF" and x.flags.c_contiguous else _SHORT_PIECE
    result = np.empty(x.shape[:2] + (-(-x.shape[2] // piece),))
    _norm_of_each_piece(parts_for(x.size), [result], x, p, piece)
    return result


@helper
def _magnitude(value: Any) -> float:
    real, imag = np.float64(value.real), np.float64(value.imag)
    return abs(real) if imag == 0 else math.hypot(real, imag)


@any_order_helper
def _sum_of_magnitudes(vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += _magnitude(vector[i])
    return total


@any_order_helper
def _sum_of_squares(vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        real, imag = np.float64(vector[i].real), np.float64(vector[i].imag)
        total += real * real + imag * imag
    return total


@helper
def _euclidean(vector: np.ndarray) -> float:
    squares = _sum_of_squares(vector)
    if not (squares < _SMALLEST_SAFE_SQUARES or squares == math.inf):
        return math.sqrt(squares)
    factor = _RESCALE if squares < 1 else 1 / _RESCALE
    squares = 0.0
    for i in range(len(vector)):
        real, imag = np.float64(vector[i].real) * factor, np.float64(vector[i].imag) * factor
        squares += real * real + imag * imag
    return math.sqrt(squares) / factor


@helper
def _general_norm(vector: np.ndarray, p: float) -> float:
    dominant = 1.0
    if abs(p) >= SMALLEST_SCALED_ORDER:
        dominant = _magnitude(vector[0])
        for i in range(1, len(vector)):
            size = _magnitude(vector[i])
            if size != size or (size > dominant if p > 0 else size < dominant):
                dominant = size
        if math.isinf(p) or not 0 < dominant < math.inf:
            return dominant
    total = 0.0
    for i in range(len(vector)):
        size = _magnitude(vector[i])
        total += np.float64(size != 0) if p == 0 else (size / dominant) ** p
    return total if p == 0 else dominant * total ** (1 / p)


@Kernel
def _norm_of_each_piece(result: np.ndarray, x: np.ndarray, p: float, piece: int, part: int, parts: int) -> None:
    _, inner, pieces = result.shape
    first, stop = result.size * part // parts, result.size * (part + 1) // parts
    outer, k, i = first // (inner * pieces), first // inner % pieces, first % inner
    for _ in range(first, stop):
        vector = x[outer, i, k * piece : (k + 1) * piece]
        if p == 2:
            result[outer, i, k] = _euclidean(vector)
        else:
            result[outer, i, k] = _sum_of_magnitudes(vector) if p == 1 else _general_norm(vector, p)
        i += 1
        if i == inner:
            i, k = 0, k + 1
            if k == pieces:
                k, outer = 0, outer + 1


@Kernel
def _scale(x: np.ndarray, factor: float, part: int, parts: int) -> None:
    share = x[len(x) * part // parts : len(x) * (part + 1) // parts]
    for i in range(len(share)):
        share[i] = np.float64(share[i]) * factor
