"""Hypothesis draws a call's structure, and a seed and flavour from which NumPy fills its arrays."""

import numpy as np
from hypothesis import strategies as st

from .cases import INPUT_LAYOUTS, Arr

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64", "longdouble")
COMPLEXES = ("complex64", "complex128", "clongdouble")
REALS = ("bool",) + INTEGERS + FLOATS
NUMBERS = REALS + COMPLEXES
HOST_ONLY = ("longdouble", "clongdouble")

FINITE_FLAVOURS = ("normal", "ties", "huge", "tiny", "subnormal", "any_scale", "zeros")
FLAVOURS = FINITE_FLAVOURS + ("special",)

# Both sides of: the simulator's block, a staged load, a warp, a thread's share, the block, the limit for ufunc.at.
_EDGES = [edge + side for edge in (4, 8, 32, 64, 256, 512, 1024) for side in (-1, 0, 1)]


def sizes(most, least=0):
    edges = [size for size in _EDGES if least <= size <= most]
    return st.one_of(st.sampled_from(edges or [most]), st.sampled_from([n for n in (3, 2, 1, 0) if least <= n <= most]))


@st.composite
def shapes(draw, most, ndims, least=0):
    """Shapes of at most about ``most`` elements, any axis of which may be the long one."""
    shape = []
    for _ in range(draw(st.sampled_from(ndims))):
        shape.append(draw(sizes(max(most, 2), least)))
        most //= max(shape[-1], 1)
    return tuple(draw(st.permutations(shape)))


def dtypes(names, place):
    return st.sampled_from([name for name in names if not (place.is_gpu and name in HOST_ONLY)])


def generators():
    return st.integers(0, 2**31).map(np.random.RandomState)


def fill(random, dtype, shape, flavour):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(random.random_sample(shape) < 0.4)
    if dtype.kind in "iu":
        if flavour in ("ties", "zeros", "tiny"):
            return random.randint(-2, 3, shape).astype(dtype)
        extremes = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype)
        anything = np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
        return np.asarray(extremes[random.randint(4, size=shape)]) if flavour in ("special", "huge") else anything
    if dtype.kind == "c":
        result = np.empty(shape, dtype)
        result.real, result.imag = (fill(random, dtype.char.lower(), shape, flavour) for _ in range(2))
        return result
    info = np.finfo(dtype)
    low, high = info.minexp, info.maxexp
    exponents = {"huge": (high - 8, high - 3), "tiny": (low, low + 4), "subnormal": (low - info.nmant, low)}
    exponents["any_scale"] = (low - info.nmant, high - 3)
    with np.errstate(all="ignore"):
        x = np.clip(random.standard_normal(shape), -3, 3).astype(dtype) / dtype.type(3)
        x = np.ldexp(x, random.randint(*exponents.get(flavour, (-2, 3)), size=shape).astype(np.intc))
        if flavour in ("ties", "zeros"):
            x = np.copysign(random.randint(3 if flavour == "ties" else 1, size=shape).astype(dtype), x)
        if flavour == "special":
            specials = np.array([np.nan, np.inf, -np.inf, -0.0, info.tiny / 4, info.max / 2], dtype)
            x = np.where(random.random_sample(shape) < 0.15, specials[random.randint(6, size=shape)], x)
    return np.asarray(x, dtype)


@st.composite
def arrays(draw, dtype, shape, layouts=INPUT_LAYOUTS, flavours=FLAVOURS, may_be_host=False):
    values = fill(draw(generators()), dtype, shape, draw(st.sampled_from(flavours)))
    return draw(laid_out(values, layouts, may_be_host))


@st.composite
def laid_out(draw, values, layouts=INPUT_LAYOUTS, may_be_host=False):
    return Arr(values, layout=draw(st.sampled_from(layouts)), host=may_be_host and draw(st.booleans()))


@st.composite
def integer_arguments(draw, values):
    """These integers as indices, lengths or ``which``: a list, or an array of any dtype that holds them."""
    values = np.asarray(values, np.int64)
    low, high = values.min(initial=0), values.max(initial=0)
    fitting = [name for name in INTEGERS if np.iinfo(name).min <= int(low) and int(high) <= np.iinfo(name).max]
    dtype = draw(st.sampled_from(fitting + ["list"] * (values.size > 0 or values.ndim == 1)))
    if dtype == "list":
        return values.tolist()
    return draw(laid_out(values.astype(dtype), INPUT_LAYOUTS[:-1], may_be_host=True))


@st.composite
def indices(draw, size, shape):
    """Valid indices into an axis: spread evenly, with a few hot ones, or all the same."""
    random = draw(generators())
    positions = (random.random_sample(shape) ** np.float64(draw(st.sampled_from([1, 6, 1000]))) * size).astype(np.int64)
    if draw(st.booleans()):
        positions = positions - size * (random.random_sample(shape) < 0.5)
    return draw(integer_arguments(positions))


@st.composite
def lengths(draw, most):
    """Segment lengths: even, or with one long segment among short and empty ones."""
    count = draw(sizes(most // 4))
    result = draw(generators()).randint(0, draw(st.sampled_from([5, 2, 1])), count)
    if count and draw(st.booleans()):
        result[draw(st.integers(0, count - 1))] = draw(sizes(most))
    return result
