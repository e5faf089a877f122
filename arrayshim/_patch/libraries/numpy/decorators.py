"""The decorators for tests that numpy.testing.dec held."""

import functools
import importlib
import unittest
from typing import Any, Callable, Optional

import numpy.testing

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


def slow(t: Any) -> Any:
    t.slow = True
    return t


def setastest(tf: bool = True) -> Decorator:
    def decorate(test: Any) -> Any:
        test.__test__ = tf
        return test

    return decorate


def skipif(skip_condition: Any, msg: Optional[str] = None) -> Decorator:
    return _raising_if(skip_condition, unittest.SkipTest, msg or "its condition holds")


def knownfailureif(fail_condition: Any, msg: Optional[str] = None) -> Decorator:
    return _raising_if(fail_condition, numpy.testing.KnownFailureException, msg or "it is known to fail")


def deprecated(conditional: Any = True) -> Decorator:
    def decorate(test: Function) -> Function:
        @functools.wraps(test)
        def checked(*args: Any, **kwargs: Any) -> None:
            with unittest.TestCase().assertWarns(DeprecationWarning):
                test(*args, **kwargs)

        return checked if _holds(conditional) else test

    return decorate


def parametrize(vars: Any, input: Any) -> Decorator:
    return importlib.import_module("pytest").mark.parametrize(vars, input)


def _holds(condition: Any) -> bool:
    return bool(condition() if callable(condition) else condition)


def _raising_if(condition: Any, error: Any, why: str) -> Decorator:
    def decorate(test: Function) -> Function:
        @functools.wraps(test)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if _holds(condition):
                raise error(why)
            return test(*args, **kwargs)

        return guarded

    return decorate
