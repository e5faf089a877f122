"""Switches NumPy's floating-point errors off for one call: overflow and NaN are results here, as on a GPU.

``with numpy.errstate`` would leave them off for good if Ctrl-C came while it is entered or left.
"""

from typing import Any, Callable, TypeVar

import numpy

Result = TypeVar("Result")

np: Any = numpy  # its functions for this differ by version

if hasattr(np, "seterrobj"):  # NumPy 1 keeps the state for each thread
    _IGNORE_ALL = 0

    def without_float_errors(function: Callable[..., Result], *arguments: Any) -> Result:
        before = np.geterrobj()
        ours = [before[0], _IGNORE_ALL, None]
        try:
            np.seterrobj(ours)
            result = function(*arguments)
            np.seterrobj(before)
        except BaseException:
            if np.geterrobj() is ours:  # NumPy counts the changes, so a second restore would upset other threads
                np.seterrobj(before)
            raise
        return result

    in_fast_path = without_float_errors

else:  # NumPy 2 keeps it in a context variable, so the caller's own context is never changed
    import contextvars  # noqa: TID251

    _SWITCHED_OFF = contextvars.Context()
    _SWITCHED_OFF.run(np.seterr, all="ignore")
    _SETTINGS = list(_SWITCHED_OFF.items())  # to set these again takes a tenth of the time of ``errstate``

    def without_float_errors(function: Callable[..., Result], *arguments: Any) -> Result:
        context = contextvars.copy_context()
        for variable, value in _SETTINGS:
            context.run(variable.set, value)
        return context.run(function, *arguments)

    in_fast_path = without_float_errors
