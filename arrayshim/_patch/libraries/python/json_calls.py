"""``json`` took an encoding, and ignored it."""

import json
from typing import Any

from ...old_code.api import Change, like

_ENCODING = Change("python-arguments", "json.loads(encoding=)", "json.loads()")


def _ignoring_encoding(today: Any) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        if "encoding" in kwargs and _ENCODING.applies():
            del kwargs["encoding"]
        return today(*args, **kwargs)

    return like(today)(call)


load, loads = _ignoring_encoding(json.load), _ignoring_encoding(json.loads)
