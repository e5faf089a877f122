"""``interp2d``, on the FITPACK routines that it used, which SciPy still has."""

from typing import Any

import numpy as np
from scipy.interpolate import RectBivariateSpline, bisplev, bisplrep

_DEGREES = {"linear": 1, "cubic": 3, "quintic": 5}


class interp2d:
    """A spline through ``z``, which has a row for each ``y`` and a column for each ``x``, or a value for each pair."""

    def __init__(
        self,
        x: Any,
        y: Any,
        z: Any,
        kind: str = "linear",
        copy: bool = True,
        bounds_error: bool = False,
        fill_value: Any = None,
    ) -> None:
        if kind not in _DEGREES:
            raise ValueError(f"kind must be 'linear', 'cubic' or 'quintic', not {kind!r}")
        degree = _DEGREES[kind]
        x, y, z = np.array(x).ravel(), np.array(y).ravel(), np.array(z)
        if z.size == x.size * y.size:
            if z.ndim == 2 and z.shape != (y.size, x.size):
                raise ValueError(f"On this grid z must have the shape {(y.size, x.size)}, not {z.shape}")
            across, down = np.argsort(x), np.argsort(y)
            x, y, z = x[across], y[down], z.T.reshape(x.size, y.size)[np.ix_(across, down)]
            self.tck = (*RectBivariateSpline(x, y, z, kx=degree, ky=degree).tck, degree, degree)
        elif x.size == y.size == z.size:
            # SciPy 1.18 misreads integers here.
            self.tck = bisplrep(*np.array([x, y, z.ravel()], float), kx=degree, ky=degree, s=0.0)
        else:
            raise ValueError("z must have a value for each point of the grid, or x, y and z must be equally long")
        self.x, self.y, self.z = x, y, z.ravel()
        self.x_min, self.x_max, self.y_min, self.y_max = x.min(), x.max(), y.min(), y.max()
        self.bounds_error, self.fill_value = bounds_error, fill_value

    def __call__(self, x: Any, y: Any, dx: int = 0, dy: int = 0, assume_sorted: bool = False) -> Any:
        """Return the values on a grid, in the ascending order of its coordinates."""
        x, y = np.atleast_1d(x, y)
        if x.ndim > 1 or y.ndim > 1:
            raise ValueError("x and y must be numbers or have one dimension")
        if not assume_sorted:
            x, y = np.sort(x), np.sort(y)
        z = np.atleast_2d(bisplev(x, y, self.tck, dx, dy)).T.copy(order="K")
        if self.bounds_error or self.fill_value is not None:
            outside = ((x < self.x_min) | (x > self.x_max)) | ((y < self.y_min) | (y > self.y_max))[:, None]
            if self.bounds_error and outside.any():
                raise ValueError(
                    f"x must be from {self.x_min} to {self.x_max}, and y from {self.y_min} to {self.y_max}"
                )
            if self.fill_value is not None:
                z[outside] = self.fill_value
        return z[0] if len(z) == 1 else z
