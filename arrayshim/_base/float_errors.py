"""Switches NumPy's floating-point errors off for one call: overflow and NaN are results here, as on a GPU.

``with numpy.errstate`` would leave them off for good if Ctrl-C came while it is entered or left.
"""

from types import SimpleNamespace
from typing import Any, Callable, TypeVar, cast

import numpy

Result = TypeVar("Result")

np: Any = numpy  # its functions for this differ by version


class Context:
    """The part of ``contextvars.Context`` that is used, as Python 3.6 has none."""

    run: Callable[..., Any]


if hasattr(np, "seterrobj"):  # NumPy 1 keeps the state for each thread
    _IGNORE_ALL = 0
    _BUFFER_SIZE = 8192  # the default. A smaller one would cut up reductions, and change the bits of a norm

    def _run_quietly(function: Callable[..., Result], *arguments: object) -> Result:
        before = np.geterrobj()
        ours = [_BUFFER_SIZE, _IGNORE_ALL, None]
        try:
            np.seterrobj(ours)
            result = function(*arguments)
            np.seterrobj(before)
        except BaseException:
            if np.geterrobj() is ours:  # NumPy counts the changes, so a second restore would upset other threads
                np.seterrobj(before)
            raise
        return result

    _QUIET = cast(Context, SimpleNamespace(run=_run_quietly))

    def quiet_context() -> Context:
        """Return a context in which to run one function."""
        return _QUIET

else:  # NumPy 2 keeps it in a context variable, so the caller's own context is never changed
    import contextvars  # noqa: TID251

    _SWITCHED_OFF = contextvars.Context()
    _SWITCHED_OFF.run(np.seterr, all="ignore")
    _SETTINGS = list(_SWITCHED_OFF.items())  # to set these again takes a tenth of the time of ``errstate``

    def quiet_context() -> Context:
        """Return a context in which to run one function."""
        context = contextvars.copy_context()
        for variable, value in _SETTINGS:
            context.run(variable.set, value)
        return context  # type: ignore[return-value]


def without_float_errors(function: Callable[..., Result], *arguments: object) -> Result:
    """Return ``function(*arguments)``."""
    return quiet_context().run(function, *arguments)
