"""Functions that Python has removed."""

import sys
import time
from typing import Any

_start = time.perf_counter()


def clock() -> float:
    """Return the processor's time. On Windows it was the time that has passed since the first call."""
    return time.perf_counter() - _start if sys.platform == "win32" else time.process_time()


def gcd(a: Any, b: Any) -> Any:
    """Return the greatest common divisor. Unlike ``math.gcd``, it has the sign of ``b``, and takes any numbers."""
    while b:
        a, b = b, a % b
    return a


def makeSuite(testCaseClass: Any, prefix: str = "test") -> Any:
    """Return a suite of the tests in a class."""
    import unittest

    loader = unittest.TestLoader()
    loader.testMethodPrefix = prefix
    return loader.loadTestsFromTestCase(testCaseClass)
