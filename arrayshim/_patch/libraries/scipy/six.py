"""What programs took from SciPy's copy of six."""

import builtins
import functools
from typing import Any

PY2, PY3 = False, True
string_types, integer_types, class_types = (str,), (int,), (type,)
text_type, binary_type = str, bytes
xrange, zip, callable, next = range, builtins.zip, builtins.callable, builtins.next
exec_, print_, reduce = exec, print, functools.reduce


def iterkeys(d: Any) -> Any:
    return iter(d.keys())


def itervalues(d: Any) -> Any:
    return iter(d.values())


def iteritems(d: Any) -> Any:
    return iter(d.items())
