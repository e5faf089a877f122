"""The modules that moved in Numba 0.49. Those that it kept for one release, with a warning, end at 0.49."""

from typing import List

from ...old_code.rows import Name, module


def _into(last: str, old: str, new: str, names: str) -> List[Name]:
    return [module(last, f"{old}.{name}", f"numba.{new}.{name}") for name in names.split()]


def _renamed(last: str, old: str, **successors: str) -> List[Name]:
    return [module(last, f"{old}.{name}", f"numba.{new}") for name, new in successors.items()]


_TARGETS = "numba.targets"

MODULES = [
    *_into(
        "0.49",
        "numba",
        "core",
        """analysis annotations bytecode byteflow caching callwrapper cgutils compiler compiler_lock compiler_machinery
        config consts controlflow datamodel debuginfo decorators dispatcher entrypoints errors funcdesc generators
        inline_closurecall interpreter ir ir_utils itanium_mangler lowering object_mode_passes postproc pylowering
        pythonapi rewrites runtime serialize sigutils tracing transforms typeconv typed_passes typeinfer typing unsafe
        untyped_passes utils withcontexts""",
    ),
    *_into("0.49", "numba", "cpython", "charseq unicode unicode_support"),
    *_into("0.49", "numba", "misc", "appdirs special"),
    *_into("0.49", "numba", "np", "numpy_support"),
    *_into("0.49", "numba", "parfors", "array_analysis parfor"),
    *_into("0.49", "numba", "stencils", "stencilparfor"),
    *_into("0.49", "numba", "typed", "dictobject listobject typedobjectutils"),
    *_into("0.49", "numba.unsafe", "np.unsafe", "ndarray"),
    *_renamed("0.49", "numba", npdatetime="np.npdatetime_helpers"),
    *_into("0.48", "numba", "core", "ccallback"),
    *_into("0.48", "numba", "core.annotations", "pretty_annotate"),
    *_into("0.48", "numba", "misc", "findlib help numba_entry"),
    *_into("0.48", "numba.unsafe", "cpython.unsafe", "numbers tuple"),
    *_renamed(
        "0.48", "numba", cffi_support="core.typing.cffi_utils", npyufunc="np.ufunc", numpy_extensions="np.extensions"
    ),
    module("0.48", "numba.ctypes_support", "ctypes"),
    module("0.48", "numba.io_support", "io"),
    module("0.48", "numba.unittest_support", "unittest"),
    module("0.48", "numba.six", "six", "six .python_2"),
    module("0.49", _TARGETS, "numba.core", "."),
    *_into("0.49", _TARGETS, "core", "boxing callconv cpu imputils options registry"),
    *_into("0.49", _TARGETS, "cpython", "builtins hashing listobj setobj slicing"),
    *_into("0.49", _TARGETS, "np", "arraymath arrayobj npdatetime ufunc_db"),
    *_into("0.48", _TARGETS, "core", "base codegen cpu_options descriptors externals fastmathpass intrinsics optional"),
    *_into(
        "0.48",
        _TARGETS,
        "cpython",
        "cmathimpl enumimpl heapq iterators mathimpl numbers printimpl randomimpl rangeobj tupleobj",
    ),
    *_into("0.48", _TARGETS, "misc", "cffiimpl gdb_hook literal mergesort quicksort"),
    *_into("0.48", _TARGETS, "np", "linalg npyfuncs npyimpl polynomial"),
    *_into("0.48", _TARGETS, "typed", "dictimpl"),
]
