"""``cupy.testing.gpu``."""

from typing import Any


def gpu(test: Any) -> Any:
    """It only marked a test as needing a GPU, as all of CuPy's do."""
    return test
