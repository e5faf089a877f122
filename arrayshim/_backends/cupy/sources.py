"""Finds the CUDA C for a kernel."""

import functools
import re
from pathlib import Path
from typing import Dict, List, Optional

import numpy as np

FILES = (
    "arrays.cu", "indexing.cu", "sort.cu", "scatter.cu", "sums.cu", "folds.cu", "softmax.cu", "segments.cu", "norm.cu",
    "eigh.cu", "jacobi.cu", "small_scatter.cu", "scatter_in_order.cu",
)  # fmt: skip

# For each dtype, the macros STORED and WIDE: the type in memory, and the type that it is accumulated in.
C_TYPES = {
    "bool": ("bool", "u64"),
    "int8": ("signed char", "i64"),
    "int16": ("short", "i64"),
    "int32": ("int", "i64"),
    "int64": ("i64", "i64"),
    "uint8": ("unsigned char", "u64"),
    "uint16": ("unsigned short", "u64"),
    "uint32": ("unsigned", "u64"),
    "uint64": ("u64", "u64"),
    "float16": ("Half", "float"),
    "float32": ("float", "float"),
    "float64": ("double", "double"),
    "complex128": ("Complex", "Complex"),
}


def source(file: str, dtype: Optional[np.dtype] = None) -> str:
    """The file with its headers in place, as CuPy's cache would not notice a change in an included one."""
    defines = "" if dtype is None else "#define STORED {}\n#define WIDE {}\n".format(*C_TYPES[dtype.name])
    return defines + re.sub(r'#include "(.+)"', lambda match: source(match.group(1)), _read(file))


def kernels_in(file: str) -> List[str]:
    return re.findall(r"^KERNEL (\w+)", _read(file), re.MULTILINE)


def file_of(kernel: str) -> str:
    return _files_by_kernel()[kernel]


@functools.lru_cache(maxsize=None)
def _files_by_kernel() -> Dict[str, str]:
    files: Dict[str, str] = {}
    for file in FILES:
        for kernel in kernels_in(file):
            if files.setdefault(kernel, file) != file:
                raise ValueError(f"{files[kernel]} and {file} both define the kernel {kernel}. Rename one.")
    return files


def _read(file: str) -> str:
    return Path(__file__).with_name(file).read_text(encoding="ascii")
