"""The old arguments of ``scipy.spatial``."""

from typing import Any

import numpy as np
from scipy.spatial import cKDTree, distance

from ...old_code.api import like, real_member
from .calls import Removed, change, translated

query, query_ball_point = (
    translated(f"scipy.spatial.cKDTree.{name}", real_member(cKDTree, name), n_jobs=Removed("workers"))
    for name in ("query", "query_ball_point")
)

_SQUEEZED = change("a distance of scipy.spatial between numbers, rows or columns", "numpy.ravel")


def _vector(value: Any) -> Any:
    array = np.asarray(value)
    is_vector = array.ndim == 1 or array.squeeze().ndim > 1 or not _SQUEEZED.applies()
    return array if is_vector else array.ravel()


def _between_vectors(today: Any) -> Any:
    def call(u: Any, v: Any, *args: Any, **kwargs: Any) -> Any:
        return today(_vector(u), _vector(v), *args, **kwargs)

    return like(today)(call)


chebyshev = _between_vectors(distance.chebyshev)
cityblock = _between_vectors(distance.cityblock)
correlation = _between_vectors(distance.correlation)
cosine = _between_vectors(distance.cosine)
euclidean = _between_vectors(distance.euclidean)
hamming = _between_vectors(distance.hamming)
jaccard = _between_vectors(distance.jaccard)
mahalanobis = _between_vectors(distance.mahalanobis)
minkowski = _between_vectors(distance.minkowski)
sqeuclidean = _between_vectors(distance.sqeuclidean)
