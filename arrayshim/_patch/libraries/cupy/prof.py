"""``cupy.prof``. Its successor is both a context manager and a decorator."""

from cupyx.profiler import time_range

__all__ = ["TimeRangeDecorator", "time_range"]

TimeRangeDecorator = time_range
