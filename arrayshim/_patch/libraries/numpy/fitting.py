"""The warning of a poor fit, which was a UserWarning and is now a RuntimeWarning."""

import warnings
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from ...old_code.api import like

_TODAYS = np.exceptions.RankWarning


class _AlsoTodays(type):
    def __subclasscheck__(cls, other: type) -> bool:
        """Let old code's filter catch the warning of a fit that new code makes for it."""
        return (cls is RankWarning and other is _TODAYS) or super().__subclasscheck__(other)


class RankWarning(UserWarning, _TODAYS, metaclass=_AlsoTodays):
    """The matrix of a polynomial fit is of too low a rank."""


def _warn(message: str, category: type, stacklevel: int) -> None:
    warnings.warn(message, RankWarning if category is _TODAYS else category, stacklevel=stacklevel + 2)


_body: Any = vars(np.polyfit)["__wrapped__"]
_warning_as_of_old = FunctionType(
    _body.__code__, {**_body.__globals__, "warnings": SimpleNamespace(warn=_warn)}, "polyfit", _body.__defaults__
)


@like(np.polyfit)
def polyfit(x: Any, y: Any, *args: Any, **kwargs: Any) -> Any:
    protocols = {getattr(type(each), "__array_function__", None) for each in (x, y, kwargs.get("w"))}
    is_numpys = protocols <= {None, np.ndarray.__array_function__}
    return (_warning_as_of_old if is_numpys else np.polyfit)(x, y, *args, **kwargs)
