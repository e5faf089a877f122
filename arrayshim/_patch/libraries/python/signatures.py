"""What ``inspect`` had for signatures before ``getfullargspec`` and ``signature``."""

import inspect
from collections import namedtuple
from typing import Any, Callable

ArgSpec = namedtuple("ArgSpec", "args varargs keywords defaults")
Format = Callable[[Any], str]


def getargspec(func: Any) -> ArgSpec:
    """Return the names and defaults of a function's parameters. Raise ValueError if they do not tell all."""
    full = inspect.getfullargspec(func)
    if full.kwonlyargs or full.annotations:
        raise ValueError("getargspec cannot describe annotations or keyword-only parameters. Use getfullargspec.")
    return ArgSpec(*full[:4])


def formatargspec(
    args: Any,
    varargs: Any = None,
    varkw: Any = None,
    defaults: Any = None,
    kwonlyargs: Any = (),
    kwonlydefaults: Any = None,
    annotations: Any = None,
    formatarg: Format = str,
    formatvarargs: Format = "*{}".format,
    formatvarkw: Format = "**{}".format,
    formatvalue: Format = "={!r}".format,
    formatreturns: Format = " -> {}".format,
    formatannotation: Format = inspect.formatannotation,
) -> str:
    """Return the parameters as a definition would have them, in brackets."""
    notes = annotations or {}
    values = dict(zip(reversed(args), reversed(defaults or ())), **(kwonlydefaults or {}))

    def written(name: str) -> str:
        note = f": {formatannotation(notes[name])}" if name in notes else ""
        return formatarg(name) + note + (formatvalue(values[name]) if name in values else "")

    star = [formatvarargs(written(varargs))] if varargs is not None else ["*"] if kwonlyargs else []
    stars = [formatvarkw(written(varkw))] if varkw is not None else []
    parameters = ", ".join([*map(written, args), *star, *map(written, kwonlyargs or ()), *stars])
    return f"({parameters})" + (formatreturns(formatannotation(notes["return"])) if "return" in notes else "")
