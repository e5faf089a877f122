"""Lists of like arrays, looked at with no Python code for each."""

import numpy as np

from ..clipping import clipping_factors
from ..interface import Pack
from . import norm
from .arrays import without_write_warning
from .euclidean import repeatable_sum_of_squares, root_if_safe


def clip_pack(pack: Pack, limit: float) -> float:
    total = root_if_safe(np.array([repeatable_sum_of_squares(x.ravel()) for x in pack.arrays]))
    for factor in clipping_factors(total, limit):
        norm.scale(list(map(without_write_warning, pack.arrays)), factor)
    return total
