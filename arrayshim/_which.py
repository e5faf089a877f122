"""Explains the choice of backend for a call."""

from typing import Any, Dict, NamedTuple

from . import _registry
from ._support import numba_cuda_refusal


class Choice(NamedTuple):
    """The backend that would serve a call, and for each other backend the reason why it would not."""

    backend: str
    reasons: Dict[str, str]

    def __str__(self) -> str:
        return "\n".join([self.backend] + [f"  not {name}: {reason}" for name, reason in self.reasons.items()])


def which(op: str, *args: Any, **kwargs: Any) -> Choice:
    """The backend that would serve ``ops.<op>(*args, **kwargs)``, and why not the others. Nothing is computed.

    The first argument is enough; for ``norm``, add ``ord`` and ``axis``. Print the result, or read its
    ``backend`` and ``reasons``.
    """
    # Not at the top: importing arrayshim must be quick, and must not import NumPy.
    import inspect

    from . import _dispatch, ops
    from .ops._call import Call, members_of
    from .ops._norm import needs_svd

    names = [name for name in ops.__all__ if inspect.isfunction(getattr(ops, name))]
    if op not in names:
        raise ValueError(f"which: there is no op named {op!r}. Choose from {', '.join(names)}.")
    signature = inspect.signature(getattr(ops, op))
    given = signature.bind_partial(*args, **kwargs).arguments
    name = next(iter(signature.parameters))
    if name not in given:
        raise TypeError(f"which: the choice depends on {op}'s first argument. Call which({op!r}, {name}).")
    if op == "asarray" and given.get("backend") is not None:
        backend = given["backend"]
        ops.asarray((), backend=backend)  # raises if it cannot run
        return Choice(backend, {other: f"backend={backend!r}" for other in _registry.BACKENDS if other != backend})
    if hasattr(given[name], "__next__"):
        raise TypeError(f"which: {name} is an iterator, which looking would use up. Make a list of it first.")
    arrays = [ops.asarray(given[name]) if op in ("asarray", "to_numpy") else given[name]]
    if op in ("clip_grad_norm", "flatten"):
        arrays = [member for member in members_of(op, name, given[name]) if member is not None]

    with Call(op, name, arrays[0] if arrays else ()) as call:
        in_place = op == "clip_grad_norm" or op.startswith("scatter")
        arrays = [call.view(name, array) if in_place else call.array(name, array) for array in arrays]
    svd = op == "norm" and needs_svd(arrays[0].ndim, given.get("ord"), given.get("axis"))
    if call.gpu is not None:
        backend = call.gpu.name
        reasons = {other: f"{name} is {call.place}" for other in _registry.BACKENDS if other != backend}
        on_host = numba_cuda_refusal(op, arrays, svd) if backend == "numba_cuda" else None
        if on_host:
            reasons["numpy"] += f", though NumPy computes {on_host} for it, with a FallbackWarning"
        return Choice(backend, reasons)
    route = _dispatch.route_on_host(op, arrays, svd)
    reasons = {other: route.why_not_other for other in _registry.HOST_BACKENDS if other != route.backend}
    for other in _registry.GPU_BACKENDS:
        reasons[other] = f"{name} is on the host; move it with ops.asarray({name}, backend={other!r})"
    return Choice(route.backend, reasons)
