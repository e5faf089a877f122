"""Run by every Python that ``python -m arrayshim run`` starts. Any version must parse it, so it has no annotations."""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_the_sitecustomize_that_this_one_hides():
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


def _start_arrayshim():
    """An interpreter that lacks arrayshim gets this copy, and none of the packages beside it."""
    import importlib.util

    if importlib.util.find_spec("arrayshim") is None:
        package = os.path.dirname(os.path.dirname(_HERE))
        spec = importlib.util.spec_from_file_location("arrayshim", os.path.join(package, "__init__.py"))
        sys.modules["arrayshim"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["arrayshim"])
    importlib.import_module("arrayshim._runner.child").start()


_this_module = sys.modules[__name__]  # Python 2 empties a module once it has left sys.modules
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
try:
    _run_the_sitecustomize_that_this_one_hides()
finally:
    if sys.version_info >= (3, 6):  # noqa: UP036
        _start_arrayshim()
