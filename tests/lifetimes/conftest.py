import pytest

from .libraries import LIBRARIES


@pytest.fixture
def library(gpu):
    """Each GPU backend's library, with CuPy's pool on: without it every free waits, and no reuse can race."""
    library = LIBRARIES[gpu.name](gpu)
    yield library
    library.wait()
