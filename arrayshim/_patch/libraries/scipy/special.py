"""The Legendre functions and spherical harmonics, with their old arguments and results."""

from typing import Any, Tuple

import numpy as np
from scipy.special import assoc_legendre_p_all, legendre_p_all, sph_harm_y


def sph_harm(m: Any, n: Any, theta: Any, phi: Any, out: Any = None) -> Any:
    """Return the harmonic of order ``m`` and degree ``n``, at the azimuth ``theta`` and the polar angle ``phi``."""
    m, n = np.asarray(m).astype(int), np.asarray(n).astype(int)
    values = np.where(abs(m) > n, np.nan, sph_harm_y(n, m, phi, theta))
    if out is None:
        return values[()]
    out[...] = values
    return out


def lpn(n: int, z: Any) -> Tuple[Any, ...]:
    """Return the Legendre polynomials up to degree ``n``, and their derivatives."""
    return tuple(legendre_p_all(int(n), z, diff_n=1))


def lpmn(m: int, n: int, z: Any) -> Tuple[Any, ...]:
    """Return the Legendre functions, with a row for each order from 0 to ``m``, and their derivatives."""
    m, n = int(m), int(n)
    if abs(m) > n or np.iscomplexobj(z):
        raise ValueError("lpmn needs a real z, and an order that is no greater than the degree")
    every = assoc_legendre_p_all(n, abs(m), z, branch_cut=np.where(np.abs(z) <= 1, 2, 3), diff_n=1)
    orders = np.sign(m) * np.arange(abs(m) + 1)
    return tuple(np.swapaxes(every[:, :, orders], 1, 2))
