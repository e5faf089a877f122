"""Lets Numba type the stand-ins that old code holds, such as its ``numpy.array``, as what they stand for."""

import functools
from typing import Any

from ...engine.edits import Edits
from ...old_code.api import original


def type_as_arguments(edits: Edits, typeof: Any) -> None:
    today = typeof.typeof_impl

    @functools.wraps(today)  # which also copies its register
    def typeof_impl(val: Any, c: Any) -> Any:
        return today(original(val), c)

    edits.set(typeof, "typeof_impl", typeof_impl)


def type_as_constants(edits: Edits, context: Any) -> None:
    edits.wrap(context.BaseContext, "resolve_value_type", lambda resolve, typing, val: resolve(typing, original(val)))
