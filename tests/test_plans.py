"""A cached plan serves only the calls that it fits, whatever their number of rows, and the caches are bounded."""

import gc
import sys
import weakref

import numpy as np
import pytest

import arrayshim
from arrayshim import ops
from arrayshim._core import plans
from arrayshim._core.records import OPS
from arrayshim._core.samples import Samples

from .cases import INPUT_LAYOUTS, Arr, Case, Grouped
from .outcomes import arrs_in, assert_same_outcome, outcome, replaced
from .places import Cupy
from .workout import arrays_in, calls, placed

REJECTIONS = (TypeError, ValueError, IndexError, np.linalg.LinAlgError)
ROWS, CUBE, IDS = Arr(Samples(4, 4).rows()), Arr(Samples(6).matrices()), Arr([2, 0, 2, 1])
# Calls whose plans differ from that of the op's sample.
MORE_CALLS = {
    "scatter_add": [Case(Arr(np.zeros(3, "float32")), IDS, 1), Case(ROWS, Grouped(IDS, 4), Arr(ROWS.values))],
    "scatter_max": [Case(CUBE, Arr([1, 0]), Arr(CUBE.values))],
    "take": [Case(ROWS, IDS, 1), Case(ROWS, Grouped(IDS, 4), 0)],
    "norm": [Case(Arr(ROWS.values[0]), 1), Case(ROWS, 2, 1, True), Case(CUBE, 1, (0, 1))],
    "segment_sum": [Case(ROWS, Grouped(IDS), axis=1)],
}


@pytest.fixture
def planners():
    """Every function that ``planned`` has wrapped."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("arrayshim.")]
    cached = {id(x): x for module in modules for x in vars(module).values() if type(x) is type(plans.planned(len))}
    return [x for x in cached.values() if getattr(x.__wrapped__, "__globals__", None) is vars(plans)]


def forget(planners):
    for planner in planners:
        planner.cache_clear()


def count(planners, what):
    return sum(getattr(planner.cache_info(), what) for planner in planners)


def arrays_near(x, dtypes):
    """Yield arrays that differ from this one in one respect."""
    yield from (Arr(x, layout=layout) for layout in INPUT_LAYOUTS)
    yield from (Arr(abs(x), dtype) for dtype in dtypes)
    yield from map(Arr, [x[:0], x[:1], x[1:], np.concatenate([x, x]), x[0], x[..., None], x[..., 1:], x.T, x + 5, -x])
    if x.dtype.kind == "f":
        yield Arr(x * np.nan)


def options_near(value):
    """Return other values, and above all those that compare equal to this one or hash alike, as -1 and -2 do."""
    if isinstance(value, tuple):
        return [value[::-1], value[:1], list(value), tuple(map(float, value)), tuple(map(bool, value))]
    if isinstance(value, (int, float)):
        kinds = [int, float, bool, complex, np.int64, np.float32, np.array]
        return [kind(value) for kind in kinds] + [None, 0, 1, -1, -2, -0.0]
    return [None, 0, False, 1, "U", "float64"]


def calls_near(op, case, dtypes):
    """Return the call, and calls that differ from it in one array or in one option."""
    given = OPS[op].signature.bind(*case.args, **case.kwargs)
    given.apply_defaults()
    near = [Case(*given.args, **given.kwargs)]
    for arr in arrs_in(case.args)[:3]:
        for other in arrays_near(arr.values, dtypes[arr.values.dtype.kind]):
            near.append(replaced(near[0], lambda each, arr=arr, other=other: other if each is arr else each))
    for dtype in dtypes["f"]:
        near.append(replaced(near[0], lambda x, to=dtype: Arr(abs(x.values), to) if x.values.dtype.kind == "f" else x))
    for name, value in list(given.arguments.items()):
        for other in [] if arrs_in(value) else options_near(value):
            given.arguments[name] = other
            near.append(Case(*given.args, **given.kwargs))
        given.arguments[name] = value
    return near


def outcome_or_error(op, case, place):
    try:
        return outcome(op, case, place)
    except REJECTIONS as error:
        return f"{type(error).__name__}: {error}"


def check_plans(request, planners, place, op, dtypes):
    """Each call must do after its neighbours what it does with no plan in any cache."""
    random = np.random.RandomState(request.config.getoption("seed"))
    for case in [Case(*calls(Arr, width=4)[op]), *MORE_CALLS.get(op, [])]:
        near = calls_near(op, case, dtypes)
        alone = [forget(planners) or outcome_or_error(op, each, place) for each in near]
        assert not isinstance(alone[0], str), alone[0]
        others = list(1 + random.permutation(len(near) - 1))
        for order in ([0, *others], [*others[::-1], 0]):
            forget(planners)
            for i in order:
                assert_same_outcome(outcome_or_error(op, near[i], place), alone[i], near[i])


@pytest.mark.parametrize("op", OPS)
def test_a_call_does_the_same_after_calls_that_are_nearly_like_it(request, planners, host_place, op):
    dtypes = {"f": ["float64", "longdouble"], "i": ["int32", "float64"]}  # each costs numba a kernel
    if host_place.name == "numpy":
        dtypes = {"f": [*dtypes["f"], "float16", "complex64", "int32", "bool"], "i": [*dtypes["i"], "uint64", "bool"]}
    check_plans(request, planners, host_place, op, dtypes)


@pytest.mark.parametrize("op", ["scatter_add", "take", "clip_grad_norm", "segment_sum", "reduce_sum"])
def test_the_same_on_a_gpu(request, planners, needs, op):
    needs("cupy")
    check_plans(request, planners, Cupy(), op, {"f": ["float64"], "i": ["int32"]})


@pytest.mark.parametrize("op", OPS)
def test_a_plan_is_not_for_one_backend(needs, planners, op):
    needs("numba")
    case, alone = Case(*calls(Arr)[op]), {}
    for backend in ("numpy", "numba"):
        forget(planners)
        with arrayshim.use_backend(backend):
            alone[backend] = outcome(op, case)
    with arrayshim.use_backend("numpy"):
        assert_same_outcome(outcome(op, case), alone["numpy"], "after numba")


def test_a_plan_for_separate_arrays_does_not_serve_those_that_share_memory(planners, host_place):
    forget(planners)
    ids = np.arange(1, 101) % 100  # each row takes the one before it
    for values_for in (np.copy, lambda table: table, lambda table: table[:]):
        table = np.ones((100, 2))
        assert (ops.scatter_add(table, ids, values_for(table)) == 2).all()
    for other_for, norm in [(np.copy, 6), (lambda x: x, 3), (lambda x: x[:], 3)]:
        x = np.array([1.0, 2])
        assert ops.clip_grad_norm([x, other_for(x)], 10, 1) == norm


def call(op, rows, width):
    arguments = placed(list(OPS[op].traits.sample(Samples(rows, width))), np.array)
    getattr(ops, op)(*arguments)
    return arguments


@pytest.mark.parametrize("op", OPS)
def test_batches_of_any_number_of_rows_share_their_plans(planners, host_place, op):
    call(op, 6, 4)
    misses = count(planners, "misses")
    for rows in (8, 14, 50):
        call(op, rows, 4)
    assert count(planners, "misses") == misses


def test_the_caches_are_bounded(planners):
    forget(planners)
    with arrayshim.use_backend("numpy"):
        for width in range(1, plans.MOST_PLANS + 20):
            x = np.ones((2, width))
            ops.norm(x, 1 + width / 7, 1), ops.segment_sum(x, [0, 0]), ops.take(x, np.arange(2), axis=np.array(0))
    assert max(planner.cache_info().misses for planner in planners) > plans.MOST_PLANS
    assert max(planner.cache_info().currsize for planner in planners) == plans.MOST_PLANS


def test_no_plan_keeps_an_array_alive(planners, host_place):
    forget(planners)
    references = [weakref.ref(x) for op in OPS for x in arrays_in(call(op, 6, 4))]
    gc.collect()
    assert count(planners, "currsize") and not any(reference() is not None for reference in references)
