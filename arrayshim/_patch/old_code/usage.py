"""What this process has used of the repairs for old code, and where it first did."""

from typing import Callable, Dict, List, NamedTuple

from .callers import users_frame

_MOST_IN_SUMMARY = 3


class Use(NamedTuple):
    name: str  # of what was removed, or a few words for a behaviour
    successor: str
    repair: str
    place: str  # "file:line"


used: Dict[str, Use] = {}  # by name, in the order of first use
listeners: List[Callable[[Use], None]] = []
on_clear: List[Callable[[], None]] = []


def record(name: str, successor: str, repair: str, place: str = "") -> None:
    """The place is by default that of the user's code that is running."""
    if name not in used:
        frame = users_frame()
        place = place or (f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "")
        use = used[name] = Use(name, successor, repair, place)
        for listener in listeners:
            listener(use)


def clear() -> None:
    used.clear()
    while on_clear:
        on_clear.pop()()


def describe() -> str:
    names = list(used)
    more = f" and {len(names) - _MOST_IN_SUMMARY} more" if len(names) > _MOST_IN_SUMMARY else ""
    return f"restored {', '.join(names[:_MOST_IN_SUMMARY])}{more}" if names else ""
