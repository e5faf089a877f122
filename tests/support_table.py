"""Builds the support table in docs/backends.md from the code. To rewrite it: python -m tests.support_table"""

import re

import numpy as np

from arrayshim import _support, ops

from .children import ROOT

PAGE = ROOT / "docs" / "backends.md"
BETWEEN_MARKS = re.compile(r"(?<=<!-- support table -->\n).*(?=<!-- end of support table -->)", re.DOTALL)
KINDS = {"bool": "?", "int": "l", "float": "f", "complex": "F"}
MORE_ARGUMENTS = {
    "scatter": ([0], 1), "take": ([0],), "clip": (1,), "unflatten": ([2],), "reduce": ([2],),
    "backprop_reduce_max": ([[0, 0]] * 2, [1, 1]), "backprop": ([1, 1],),
}  # fmt: skip


def accepts(op, code):
    arguments = next((more for prefix, more in MORE_ARGUMENTS.items() if op.startswith(prefix)), ())
    try:
        getattr(ops, op)(np.eye(2, dtype=code), *arguments)
    except TypeError:
        return False
    return True


def row(label, op, size=2, svd=False):
    single, half = ([np.eye(size, dtype=dtype)] for dtype in ("float32", "float16"))
    numba = "`numpy`" if _support.numba_refusal(op, single, svd) else "yes"
    if numba == "yes" and _support.numba_refusal(op, half, svd):
        numba = "yes*"
    numba_cuda = "host, with a warning" if _support.numba_cuda_refusal(op, single, svd) else "yes"
    dtypes = ", ".join(kind for kind, code in KINDS.items() if accepts(op, code))
    return f"| {label} | {dtypes} | yes | {numba} | yes | {numba_cuda} |\n"


def table():
    rows = ["| op | dtypes | `numpy` | `numba` | `cupy` | `numba_cuda` |\n", "|---" * 6 + "|\n"]
    for op in filter(str.islower, ops.__all__):
        rows.append(row(f"`{op}`", op))
        if op == "norm":
            rows.append(row("`norm`, matrix orders 2, -2, 'nuc'", op, svd=True))
        for limit in (
            (_support.NUMBA_LARGEST_MATRIX, _support.NUMBA_CUDA_LARGEST_MATRIX) if op in _support.SOLVERS else ()
        ):
            rows.append(row(f"`{op}`, over {limit} rows", op, size=limit + 1))
    return "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(BETWEEN_MARKS.sub(lambda _: table(), PAGE.read_text("utf-8")), "utf-8")
