"""Gives old code the Numba of its time."""

from ...engine.patch import Repair
from ...old_code.library import Library

# numba-cuda has its own copy of most of the compiler, under numba.cuda.
_CACHES = {"numba.core.caching": "disk_cache.guard", "numba.cuda.core.caching": "disk_cache.guard"}

LIBRARY = Library(
    "Numba",
    __name__,
    [
        Repair(
            "numba-names",
            "Numba removed names such as numba.decorators and generated_jit",
            steps={
                **_CACHES,
                "numba.core.interpreter": "jitted_names.restore",
                "numba.cuda.core.interpreter": "jitted_names.restore",
                "numba.core.pylowering": "jitted_names.restore_in_object_mode",
                "numba.core.typing.typeof": "stand_ins.type_as_arguments",
                "numba.cuda.typing.typeof": "stand_ins.type_as_arguments",
                "numba.core.typing.context": "stand_ins.type_as_constants",
                "numba.cuda.typing.context": "stand_ins.type_as_constants",
                "numba.cuda.dispatcher": "launches.allow_unconfigured",
                "numba.cuda.cudadrv.devicearray": "write_back.remember_hosts",
                "numba.cuda.cudadrv.driver": "handles.give_old_forms",
            },
            symptom=r"Kernel launch configuration was not specified",
        ),
        Repair("numba-keywords", "Numba removed keywords such as jit(target=) and cuda.jit(argtypes=)"),
        Repair(
            "numba-object-mode",
            "Since Numba 0.59 a bare @jit does not fall back to object mode",
            steps={
                **_CACHES,
                "numba.core.decorators": "fallback.note_bare_jits",
                "numba.core.dispatcher": "fallback.cover_functions",
                "numba.np.ufunc.ufuncbuilder": "fallback.cover_ufuncs",
            },
        ),
        Repair(
            "numba-locals",
            "Numba no longer casts an item of a tuple to the type that locals= declares",
            steps={**_CACHES, "numba.core.typed_passes": "declared_locals.cast_items"},
            symptom=r"Storing \S+ to ptr of",
        ),
    ],
    before_numpy_2="0.59",
)
