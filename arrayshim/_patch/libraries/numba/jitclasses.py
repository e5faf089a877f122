"""The package ``numba.jitclass``. No path of attributes leads to its successor, which a function of its name hides."""

from numba.experimental.jitclass import base, boxing, decorators, jitclass

__all__ = ["base", "boxing", "decorators", "jitclass"]
