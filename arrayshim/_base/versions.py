"""Version checks, for faults that cannot be seen by looking."""

import re
from types import ModuleType


def is_at_least(library: ModuleType, major: int, minor: int) -> bool:
    return tuple(map(int, re.findall(r"\d+", library.__version__)[:2])) >= (major, minor)
