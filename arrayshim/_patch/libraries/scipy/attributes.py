"""Attributes that SciPy's classes have lost."""

from typing import Any

A = property(lambda matrix: matrix.toarray())
H = property(lambda matrix: matrix.conj().T)
vertices = property(lambda triangulation: triangulation.simplices)
from_dcm: Any = classmethod(lambda cls, dcm: cls.from_matrix(dcm))


def as_dcm(self: Any) -> Any:
    """Return the rotation as a matrix of direction cosines."""
    return self.as_matrix()
