"""The parts of numpy.testing that went with nose. Tests are run by pytest, as nose no longer imports."""

import functools
import importlib
import os
import sys
from typing import Any, Callable, Optional, Sequence, Type

Function = Callable[..., Any]


class Tester:
    """Runs the tests of a package: by default, of the one that made it."""

    def __init__(self, package: Any = None, raise_warnings: Any = "release", depth: int = 0, **_: Any) -> None:
        if package is None:
            package = os.path.dirname(sys._getframe(1 + depth).f_globals.get("__file__", ""))
        self.package_path = package if isinstance(package, str) else os.path.dirname(package.__file__)

    def test(self, label: str = "fast", verbose: int = 1, extra_argv: Any = None, *_: Any, **__: Any) -> bool:
        return _pytest(self.package_path, *(["-m", "not slow"] if label == "fast" else []), *(extra_argv or ()))

    def bench(self, label: str = "fast", verbose: int = 1, extra_argv: Any = None) -> bool:
        names = ("-o", "python_files=bench*.py", "-o", "python_functions=bench*")
        return _pytest(self.package_path, "-s", *names, *(extra_argv or ()))


NoseTester = Tester


def run_module_suite(file_to_run: Optional[str] = None, argv: Optional[Sequence[str]] = None) -> None:
    _pytest(file_to_run or sys._getframe(1).f_globals["__file__"], *(argv or ())[1:])


def _pytest(*arguments: str) -> bool:
    return bool(importlib.import_module("pytest").main(list(arguments)) == 0)


def raises(*args: Type[BaseException]) -> Callable[[Function], Function]:
    """Return a decorator for a test that passes only by raising one of these."""

    def decorate(test: Function) -> Function:
        @functools.wraps(test)
        def checked(*arguments: Any, **keywords: Any) -> None:
            try:
                test(*arguments, **keywords)
            except args:
                return
            raise AssertionError(f"{test.__name__} raised none of {args}")

        return checked

    return decorate
