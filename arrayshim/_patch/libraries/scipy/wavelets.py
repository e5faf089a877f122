"""The wavelets that ``scipy.signal`` had, and its transform by them."""

from typing import Any, Callable

import numpy as np
from scipy.signal import convolve


def _centred(count: Any) -> Any:
    return np.arange(count) - (count - 1) / 2


def ricker(points: Any, a: Any) -> Any:
    """Return the Mexican hat of width ``a``."""
    squares = (_centred(points) / a) ** 2
    return 2 / np.sqrt(3 * a * np.sqrt(np.pi)) * (1 - squares) * np.exp(-squares / 2)


def morlet(M: int, w: float = 5.0, s: float = 1.0, complete: bool = True) -> Any:
    """Return Morlet's wavelet from ``-2 pi s`` to ``2 pi s``. The complete one has a mean of zero."""
    x = np.linspace(-2 * np.pi * s, 2 * np.pi * s, int(M))
    offset = np.exp(-(w**2) / 2) if complete else 0
    return (np.exp(1j * w * x) - offset) * np.exp(-(x**2) / 2) / np.pi**0.25


def morlet2(M: Any, s: Any, w: float = 5) -> Any:
    """Return Morlet's wavelet of width ``s``, scaled for ``cwt``."""
    x = _centred(M) / s
    return np.exp(1j * w * x - x**2 / 2) / np.sqrt(s * np.sqrt(np.pi))


def qmf(hk: Any) -> Any:
    """Return the high-pass mirror of a low-pass filter."""
    return np.asarray(hk)[::-1] * (-1) ** np.arange(len(hk))


def cwt(data: Any, wavelet: Callable[..., Any], widths: Any, dtype: Any = None, **kwargs: Any) -> Any:
    """Return the correlation of the data with the wavelet, in a row for each width."""
    if dtype is None:
        dtype = complex if np.iscomplexobj(wavelet(1, widths[0], **kwargs)) else float
    rows = np.empty((len(widths), len(data)), dtype)
    for row, width in zip(rows, widths):
        row[:] = convolve(data, np.conj(wavelet(min(10 * width, len(data)), width, **kwargs))[::-1], "same")
    return rows
