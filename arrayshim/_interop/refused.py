"""Arrays that an op would misread, each with the way out."""

from typing import Any

from .kind import Kind, is_instance


class MaskedKind(Kind):
    def recognises(self, x: Any) -> bool:
        return is_instance(x, "numpy.ma", "MaskedArray")

    def refusal(self, x: Any) -> str:
        return "a masked array, and its mask would be ignored. Fill it first with .filled(value), or take its .data."


class SparseKind(Kind):
    """Sparse arrays of SciPy, CuPy, JAX and others."""

    def recognises(self, x: Any) -> bool:
        return hasattr(type(x), "todense")

    def refusal(self, x: Any) -> str:
        method = "toarray" if hasattr(x, "toarray") else "todense"
        return f"sparse ({type(x).__name__}). Use its .{method}(), a dense copy, in its place."


class TracerKind(Kind):
    """What stands for a JAX array inside ``jit``, ``grad`` or ``vmap``."""

    def recognises(self, x: Any) -> bool:
        return is_instance(x, "jax.core", "Tracer")

    def refusal(self, x: Any) -> str:
        return "being traced by JAX, and has no values yet. Call the op outside, or through jax.pure_callback."


class DaskKind(Kind):
    """Dask's collections. The ops that can stay lazy look for its arrays before they make a call."""

    goes_by_type = False

    def recognises(self, x: Any) -> bool:
        return hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None

    def refusal(self, x: Any) -> str:
        unwrapped = "" if is_lazy(x) else " Some ops take a plain dask.array.Array, and stay lazy."
        return (
            "a lazy (Dask) array, which would be loaded whole. Call .compute() first, and keep the result; "
            f"or apply the op to each block with map_blocks.{unwrapped}"
        )


def is_lazy(x: object) -> bool:
    """Return whether this is an array whose chunks are computed later."""
    return is_instance(x, "dask.array", "Array")
