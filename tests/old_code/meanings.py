"""Evaluates a table of expressions as old code, in one child process, and compares them with a real old release's."""

import json

import pytest

from ..children import under_runner

EVALUATE = """
import json as _json, sys as _sys, warnings as _warnings

def _plain(value):
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, complex):
        return {"re": value.real, "im": value.imag}
    return [_plain(each) for each in value] if isinstance(value, (list, tuple)) else value

def _outcome(function):
    try:
        return _plain(function())
    except Exception as error:
        print(repr(error), file=_sys.stderr)
        return "raises " + type(error).__name__

_warnings.simplefilter("ignore")
"""


def program(setup, expressions):
    functions = ", ".join(f"lambda: ({expression})" for expression in expressions)
    return f"{setup}\n{EVALUATE}\nprint(_json.dumps([_outcome(each) for each in [{functions}]]))"


def as_old_code(setup, expressions):
    """Return the value of each expression, in plain lists and numbers."""
    result = under_runner("--old", "__main__", "-c", program(setup, expressions))
    assert result.returncode == 0, result.stderr
    print(result.stderr)
    return dict(zip(expressions, json.loads(result.stdout)))


def about(value):
    """Floats in the tables have seven digits."""
    if isinstance(value, list):
        return [about(each) for each in value]
    return pytest.approx(value, rel=1e-6, abs=1e-12, nan_ok=True) if isinstance(value, (float, dict)) else value
