"""The old arguments of ``scipy.spatial``."""

from scipy.spatial import cKDTree

from ...old_code.api import real_member
from .calls import Removed, translated

query, query_ball_point = (
    translated(f"scipy.spatial.cKDTree.{name}", real_member(cKDTree, name), n_jobs=Removed("workers"))
    for name in ("query", "query_ball_point")
)
