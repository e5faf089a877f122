"""What Numba has removed or changed."""

from ...old_code.rows import Name, aliases, changed, defined, lost, members, module, moved
from .modules import MODULES

_UTILS = "numba.core.utils"
_KERNEL = "numba.cuda.dispatcher.CUDADispatcher"
_JITCLASS_PARTS = ("base", "boxing", "decorators")
_NO_AMD = "Numba has no target for AMD's GPUs. Use target='cpu' or 'cuda'."

ROWS = [
    *MODULES,
    *lost("0.38", "numba.hsa", "", _NO_AMD, is_module=True),
    *(
        Name(f"{owner}.{kind}Warning", "0.42", f"numba.Numba{kind}Warning", f"numba.Numba{kind}Warning")
        for owner in ("numba", "numba.errors")
        for kind in ("Performance", "ParallelSafety")
    ),
    *lost("0.45", "numba.SmartArray", "numba.cuda.to_device", "Copy with numba.cuda.to_device and copy_to_host."),
    *(Name(f"{owner}.autojit", "0.46", "numba.jit", ".keywords.autojit") for owner in ("numba", "numba.decorators")),
    Name("numba.cuda.autojit", "0.48", "numba.cuda.jit", ".kernel_keywords.autojit"),
    *moved("0.47", "numba.utils", "functools", "total_ordering"),
    *moved("0.47", "numba.utils", "weakref", "finalize"),
    *moved("0.48", "numba.utils", "functools", "singledispatch"),
    *moved("0.48", "numba.utils", "io", "StringIO"),
    *defined("0.48", "numba.utils", "python_2", IS_PY3="True"),
    *aliases("0.48", "numba.numpy_support", version="numba.np.numpy_support.numpy_version"),
    Name("numba.cuda.compiler.AutoJitCUDAKernel", "0.50", _KERNEL, f"{_KERNEL} numba.cuda.compiler.Dispatcher"),
    *aliases("0.51", _UTILS, longint="int", intern="sys.intern", get_ident="threading.get_ident"),
    *defined("0.51", _UTILS, "python_2", INT_TYPES="(int,)", iteritems="dict.items", itervalues="dict.values"),
    *moved("0.51", "numba", "numba.experimental", "jitclass"),
    module("0.48", "numba.jitclass", "numba.experimental", ".jitclasses"),
    *(
        module("0.48", f"numba.jitclass.{name}", f"numba.experimental.jitclass.{name}", f".jitclasses.{name}")
        for name in _JITCLASS_PARTS
    ),
    *members(defined("0.52", "numba.cuda.cudadrv.devicearray.DeviceNDArrayBase", "write_back", to_host="copy_to_host")),
    *lost("0.53", "numba.roc", "", _NO_AMD, is_module=True),
    *lost(
        "0.53",
        "numba.core.registry.dispatcher_registry",
        "numba.core.target_extension.dispatcher_registry",
        "Its successor's keys are classes. Use numba.core.target_extension.resolve_dispatcher_from_str.",
    ),
    *aliases("0.55", "numba.cuda.compiler", Dispatcher=_KERNEL),
    *moved("0.56", _UTILS, "functools", "cached_property"),
    *defined("0.58", "numba", "generated", generated_jit="numba.extending.overload"),
    *defined("0.58", "numba.core.decorators", "generated", generated_jit="numba.extending.overload"),
    *lost("0.58", "numba.core.compiler.compile_isolated", "numba.njit", "Use numba.njit(signature)(function)."),
    # Later releases have it too, but only under NumPy 1.
    *(Name(f"{owner}.float_", "0.59", "numba.float32", "numba.float32") for owner in ("numba", "numba.core.types")),
    *aliases(
        "0.61",
        "numba.core.caching",
        **{
            f"_{kind}CacheLocator": f"numba.core.caching.{kind}CacheLocator"
            for kind in ("UserProvided", "InTree", "UserWide", "IPython")
        },
    ),
    *changed(
        [
            Name(f"{owner}.{name}", "0.54", f"numba.{name}", f".keywords.{name}")
            for owner in ("numba", "numba.core.decorators")
            for name in ("jit", "njit")
        ],
        repairs="numba-keywords",
        keywords="target target_backend",
    ),
    *changed(
        defined("0.51", "numba.cuda", "kernel_keywords", jit="numba.cuda.jit"),
        repairs="numba-keywords",
        keywords="argtypes restype bind",
    ),
]
