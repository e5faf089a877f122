"""The removed decorators with which other packages deprecated their own functions."""

import functools
import inspect
import warnings
from typing import Any, Callable, Optional

Function = Callable[..., Any]


def deprecate(*args: Any, **kwargs: Any) -> Function:
    """Mark the function that is given first, or return a decorator if there is none."""
    return _marked(*args, **kwargs) if args else functools.partial(_marked, **kwargs)


def deprecate_with_doc(msg: str) -> Function:
    return deprecate(message=msg)


def _marked(
    function: Function, old_name: Optional[str] = None, new_name: Optional[str] = None, message: Optional[str] = None
) -> Function:
    name = old_name or function.__name__
    notice = f"`{name}` is deprecated" + (f", use `{new_name}` instead!" if new_name else "!")
    if message:
        notice += f"\n{message}"

    @functools.wraps(function)
    def warning_first(*args: Any, **kwargs: Any) -> Any:
        warnings.warn(notice, DeprecationWarning, stacklevel=2)
        return function(*args, **kwargs)

    warning_first.__name__ = name
    warning_first.__doc__ = "\n\n".join(filter(None, [notice, inspect.getdoc(function)]))
    return warning_first
