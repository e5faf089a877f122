"""Our own eigensolver for small matrices. For the rest cuSOLVER, through CuPy's public functions, with its known faults
stepped around and its results checked.
"""

import math
from contextlib import ExitStack
from typing import Any, Callable, List, Tuple

import cupy
import cupyx
import numpy as np

from ..._base.dtypes import FLOAT64, double_dtype, dtype_code
from ..._base.versions import is_at_least
from ..gpu.arrays import assign, contiguous, copy, reshape
from ..gpu.device import Device
from ..gpu.eigh import jacobi
from ..gpu.norm import norms
from ..gpu.view import View

_LARGEST_FOR_JACOBI = 32  # it fits in shared memory
# The batched solver's workspace size overflows near two million small matrices.
_MOST_MATRICES = 1 << 18
_MOST_ELEMENTS = 1 << 27


def solver_scratch(device: Device, n: int) -> int:
    """CuPy's copy, the joined results, the probes, and the workspace that cuSOLVER 11.7 asks for."""
    return 0 if n <= _LARGEST_FOR_JACOBI else 2 * n * n + 4 * n + 1024 + (n + 1) ** 2


def solve(device: Device, stack: View, vectors: bool, status: View) -> Tuple[View, View]:
    count, n, _ = stack.shape
    if n <= _LARGEST_FOR_JACOBI:
        return jacobi(device, stack, vectors, status), stack
    code = dtype_code(stack.dtype)
    probes = device.empty((count, n, 3), FLOAT64)
    device.launch("probe_matrices", count * n, stack, code, count, n, probes)
    if vectors:
        values, basis = _in_batches(device, cupy.linalg.eigh, stack)
    else:
        values, basis = _in_batches(device, lambda a: [cupy.linalg.eigvalsh(a)], stack)[0], stack
    values = contiguous(device, values)
    solution = (values, basis if vectors else 0, *basis.strides)
    device.launch("verify_eigenpairs", count * n, stack, code, count, n, probes, *solution, status)
    return values, basis


def singular_norms(device: Device, stack: View, p: float, dtype: np.dtype) -> View:
    # CuPy's own arithmetic is right in double precision, where it flushes no subnormals.
    wide = copy(device, stack, double_dtype(stack.dtype))
    count = stack.shape[0]
    parts = reshape(device, wide.view(FLOAT64), (count, wide.size * wide.dtype.itemsize // 8 // count, 1))
    peaks = device.unwrap(norms(device, parts, math.inf, FLOAT64))
    finite = peaks < math.inf
    divisors = cupy.where(finite & (peaks > 0), peaks, 1.0)
    scaled = cupy.where(finite, device.unwrap(parts[:, :, 0]) / divisors, 0.0)
    matrices = View(scaled, scaled.data.ptr, wide.shape, wide.dtype)

    [values] = _in_batches(device, lambda a: [cupy.linalg.svd(a, compute_uv=False)], matrices)
    result = device.unwrap(norms(device, values[:, :, None], p, FLOAT64)) * divisors
    return copy(device, device.wrap(cupy.where(finite, result, peaks if p > 0 else math.nan)), dtype)


def batches_are_safe() -> bool:
    """Before cuSOLVER 11.1.2, of CUDA 11.3.1, the batched solver may return just the diagonal."""
    return is_at_least(cupy, 9, 0) and cusolver_version() >= (11, 1, 2)


def cusolver_version() -> Tuple[int, ...]:
    """Of the library that is loaded. From CuPy 13, the runtime's version is that of CuPy's build."""
    from cupy_backends.cuda.libs import cusolver

    return tuple(map(cusolver.getProperty, range(3)))


def _in_batches(device: Device, routine: Callable[[Any], Any], stack: View) -> List[View]:
    """The routine's results for a whole stack, from as few calls as is safe."""
    count = stack.shape[0]
    step = min(_MOST_MATRICES, max(1, _MOST_ELEMENTS * count // stack.size)) if batches_are_safe() else 1
    batches = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    outputs = []
    with ExitStack() as context:
        if hasattr(cupyx, "errstate"):  # CuPy otherwise ignores cuSOLVER's status
            context.enter_context(cupyx.errstate(linalg="raise"))
        for batch in batches:
            alone = batch.stop - batch.start == 1  # one matrix gets the faster divide-and-conquer solver
            results = map(device.wrap, routine(device.unwrap(stack[batch.start if alone else batch])))
            outputs.append([x[None] if alone else x for x in results])
    if len(outputs) == 1:
        return outputs[0]
    joined = [device.empty((count,) + x.shape[1:], x.dtype) for x in outputs[0]]
    assign(device, [x[batch] for batch in batches for x in joined], [x for output in outputs for x in output])
    return joined
