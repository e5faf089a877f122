"""The pytest plugin of own_tests.py. It writes each outcome, and runs the forms of test that pytest has dropped."""

import inspect
import json
import random
from typing import Any, Callable, Dict, Iterator, List, Optional

import pytest


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--outcomes", help="the file that gets a line for each test")
    parser.addoption("--only", help="a file with a list of the tests to run")
    parser.addoption("--cases", type=int, help="or else the most cases to draw from one test function")


def _case(function: Callable[..., Any], *arguments: Any) -> Callable[[], None]:
    def case() -> None:
        function(*arguments)

    vars(case)["pytestmark"] = getattr(function, "pytestmark", [])
    return case


def _raise(error: Exception) -> None:
    raise error


def _cases(generator: Callable[[], Iterator[Any]]) -> Iterator[Callable[[], None]]:
    try:
        for each in generator():
            yield _case(*each) if isinstance(each, tuple) else _case(each)
    except Exception as error:
        yield _case(_raise, error)


def pytest_pycollect_makeitem(collector: Any, name: str, obj: Any) -> Optional[List[Any]]:
    if not (name.startswith("test") and inspect.isgeneratorfunction(obj)):
        return None
    return [pytest.Function.from_parent(collector, name=f"{name}[{n}]", callobj=c) for n, c in enumerate(_cases(obj))]


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: Any) -> None:
    """A case could be written as ``pytest.mark.xfail(values, raises=...)``."""
    for mark in metafunc.definition.iter_markers("parametrize"):
        names, cases = mark.args[:2]
        for index, case in enumerate(cases if isinstance(cases, list) else ()):
            if isinstance(case, type(pytest.mark.skip)):
                values = case.args[-1] if "," in names else case.args[-1:]
                cases[index] = pytest.param(*values, marks=getattr(pytest.mark, case.name)(**case.kwargs))


def pytest_collection_modifyitems(config: Any, items: List[Any]) -> None:
    functions: Dict[str, List[Any]] = {}
    for item in items:
        function, bracket, _ = item.nodeid.partition("[")
        cases = functions.setdefault(function, [])
        item.key = f"{function}[{len(cases)}]" if bracket else function  # each pytest has its own names for cases
        cases.append(item)
    if config.getoption("only"):
        with open(config.getoption("only")) as file:
            chosen = set(json.load(file))
    else:
        most, draw = config.getoption("cases"), random.Random(0).sample
        chosen = {item.key for cases in functions.values() for item in draw(cases, min(most, len(cases)))}
    items[:] = [item for item in items if item.key in chosen]


def pytest_runtest_call(item: Any) -> None:
    """Before version 8, pytest called these two methods around each test of a class."""
    if not item.config.pluginmanager.has_plugin("nose"):
        getattr(item.instance, "setup", lambda: None)()
        item.addfinalizer(getattr(item.instance, "teardown", lambda: None))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Any:
    report = (yield).get_result()
    if call.when == "call" or not report.passed:
        outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
        error = call.excinfo.exconly().splitlines()[0][:120] if call.excinfo else ""
        with open(item.config.getoption("outcomes"), "a") as file:
            print(json.dumps([item.key, outcome, error]), file=file)
