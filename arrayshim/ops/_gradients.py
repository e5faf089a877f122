"""Finds the gradients in what is given to clipping: arrays, parameters, and either with names."""

import functools
from typing import Any, Dict, List, Mapping

from .._core.call import members_of
from .._interop import torch
from .._interop.kinds import is_own_array_type


def named_gradients(op: str, grads: Any) -> Dict[str, Any]:
    """By the names that errors use, and with None left out."""
    if callable(getattr(grads, "named_parameters", None)):
        raise TypeError(f"{op}: grads is a model ({type(grads).__name__}). Pass its .named_parameters().")
    is_dict = isinstance(grads, Mapping)
    members = list(grads.items()) if is_dict else members_of(op, "grads", grads)
    if all(map(is_own_array_type, set(map(type, members)))):
        return dict(zip(_numbered(len(members)), members))  # the usual case, with no Python code for each array
    found: Dict[str, Any] = {}
    for position, (name, member) in enumerate(zip(_numbered(len(members)), members)):
        if is_dict or (isinstance(member, (tuple, list)) and len(member) == 2 and isinstance(member[0], str)):
            name, member = f"grads[{member[0]!r}]", member[1]
        if torch.stands_for_gradient(member):
            name, member = f"{name}.grad", torch.gradient_of(op, name, member)
        if member is not None:
            found[f"{name} (number {position})" if name in found else name] = member
    return found


@functools.lru_cache(maxsize=4)
def _numbered(count: int) -> List[str]:
    return [f"grads[{i}]" for i in range(count)]
