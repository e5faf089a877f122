"""``to_host``, which copies a device array back into the host array that it was made from."""

import sys
from typing import Any

from ...engine.edits import Edits, Function
from ...old_code.api import is_old


def to_host(self: Any, stream: Any = 0) -> None:
    """Copy this array into the host array that it was made from."""
    host = vars(self).get("_made_from")
    if host is None:
        raise ValueError("No host array is known for this device array. Use copy_to_host(array).")
    self.copy_to_host(host, stream=stream)


def remember_hosts(edits: Edits, devicearray: Any) -> None:
    edits.wrap(devicearray, "from_array_like", _from_array_like)


def _from_array_like(today: Function, host: Any, *args: Any, **kwargs: Any) -> Any:
    device = today(host, *args, **kwargs)
    if _may_write_back():  # for other code, the reference would keep memory that it expects to be freed
        device._made_from = host
    return device


def _may_write_back() -> bool:
    """Return whether the caller is old, or is about to show that it is by calling to_host."""
    frame: Any = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in ("numba", "arrayshim"):
        frame = frame.f_back
    return "to_host" in frame.f_code.co_names or is_old(frame.f_globals)
