"""Each row of each table, against whichever real library is installed."""

import importlib
import importlib.util
import json
import sys

import pytest

from arrayshim._patch.libraries import LIBRARIES
from arrayshim._patch.old_code.library import numbers
from arrayshim._patch.old_code.rows import MISSING

from ..children import run, under_runner

BY_NAME = {each.name: each for each in LIBRARIES}
# These are past their last version, yet a name of that spelling can be reached.
STILL_THERE = {"cupy.cuda.nccl", "numba.float_", "numba.core.types.float_", "numpy.core.defchararray"}


def survey(name, *options):
    command = ("-m", "tests.old_code.survey", name)
    real = {"NUMBA_ENABLE_CUDASIM": "0"}  # the simulator has other classes
    result = under_runner(*options, *command, **real) if options else run(*command, **real)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def hold_table_against_library(name):
    if name != "python" and importlib.util.find_spec(name) is None:
        pytest.skip(f"{name} is not installed")
    version = sys.version_info[:2] if name == "python" else numbers(importlib.import_module(name).__version__)
    alone, as_new, as_old = survey(name), survey(name, "--skip", "bounds"), survey(name, "--old", "__main__")
    faults = []
    for row, unpatched, for_new, for_old in zip(BY_NAME[name].rows(), alone, as_new, as_old):
        is_past = version > numbers(row.last)
        if for_new != unpatched:
            faults.append(f"{row.name}: a probe in new code gives {for_new!r}, and unpatched {unpatched!r}")
        if version == numbers(row.last) and unpatched != "there":
            faults.append(f"{row.name}: its last release lacks it")
        if is_past and row.kind == MISSING and unpatched == "there" and row.name not in STILL_THERE:
            faults.append(f"{row.name}: it has not been removed")
        if is_past and row.is_restored and for_old != "there":
            faults.append(f"{row.name}: old code does not get it: {for_old}")
        if is_past and not row.is_restored and row.kind == MISSING and row.why_not not in for_old:
            faults.append(f"{row.name}: old code is not told the way out: {for_old}")
    assert faults == []


@pytest.mark.parametrize("name", ["python", "numpy", "scipy", "numba", "torch", "pandas"])
def test_the_table_fits_the_library(name):
    hold_table_against_library(name)


def test_the_table_fits_cupy(needs):
    needs("cupy")
    hold_table_against_library("cupy")


@pytest.mark.parametrize("name", BY_NAME)
def test_each_row_is_complete_and_stands_once(name):
    library = BY_NAME[name]
    keys = [(row.name, row.is_module, row.kind) for row in library.rows()]
    assert len(keys) == len(set(keys))
    assert [row.name for row in library.rows() if bool(row.source) == bool(row.why_not)] == []
    assert {repair for row in library.rows() for repair in row.repairs.split()} <= set(library.names)
