"""Checks segment ids."""

from typing import Any, Optional

import numpy as np

from .._backends.interface import BadIndex
from .._backends.numpy import NUMPY
from .._base.errors import IndexTypeError
from .._base.geometry import Shape
from .._base.sizes import check_broadcast_size, check_size, checked_length
from .._core.call import Call, on_host
from .._interop.host_data import cast_python_integers
from ._arguments import checked_count

_LARGEST_INT64 = 2**63 - 1


def ids_vector(call: Call, data: Any) -> Any:
    """Host or device integers, with their values unchecked."""
    ids = call.auxiliary("segment_ids", data)
    if ids.size == 0 and isinstance(data, (list, tuple, range)):
        ids = ids.astype(np.int64)
    check_ids_form(call.op, ids)
    check_broadcast_size(call.op, "segment_ids", ids)
    return ids


def ids_for_rows(call: Call, data: Any, name: str, shape: Shape, axis: int) -> Any:
    """Return ``ids_vector``, once it is known to have an id for each position along an axis of the array ``name``."""
    if type(data) is range:  # it takes no memory until it is converted
        check_one_id_per_row(call.op, checked_length(call.op, "segment_ids", data), name, shape, axis)
    ids = ids_vector(call, data)
    check_one_id_per_row(call.op, ids.size, name, shape, axis)
    return ids


def check_table_size(op: str, shape: Shape, num_segments: Any) -> None:
    """Raise ValueError if a result with a row for each group is past the limit. ``num_segments`` is as it was given."""
    check_size(
        op,
        "the largest of segment_ids" if num_segments is None else "num_segments",
        shape,
        "Number the ids from 0, as with numpy.unique(ids, return_inverse=True), and count only those groups.",
    )


def check_ids_form(op: str, ids: Any) -> None:
    if ids.dtype.kind not in "iuO":
        raise IndexTypeError(f"{op}: segment_ids must be integers, not {ids.dtype}. Cast them to int32 or int64.")
    if ids.ndim != 1:
        raise ValueError(f"{op}: segment_ids has shape {ids.shape}. Pass one dimension, with an id for each row.")


def check_one_id_per_row(op: str, count: int, name: str, shape: Shape, axis: int) -> None:
    if count != shape[axis]:
        raise ValueError(
            f"{op}: there are {count} segment_ids, but {name} of shape {shape} has {shape[axis]} along axis {axis}. "
            "Pass an id for each, with -1 for those in no group."
        )


def checked_size(call: Call, ids: Any, num_segments: Optional[int], first_position: int = 0) -> int:
    """Return the number of groups, however large, once the ids fit it. They may be a part of a longer vector."""
    wanted = None if num_segments is None else checked_count(call.op, "num_segments", num_segments)
    size: Any = wanted or 0
    if ids.size:
        fitted = cast_python_integers(ids, np.dtype(np.int64), saturate=True) if ids.dtype.kind == "O" else ids
        owner = NUMPY if isinstance(ids, np.ndarray) else call.memory
        size = owner.check_segment_ids(fitted, None if wanted is None else min(wanted, _LARGEST_INT64))
    if isinstance(size, BadIndex):
        bad = int(on_host(call.memory, ids[size.position, ...]))
        bound = "" if wanted is None else f" for an axis of groups with size {wanted}"
        valid = "from 0 up" if wanted is None else f"from 0 to {wanted - 1}" if wanted else "only with more segments"
        raise IndexError(
            f"{call.op}: index {bad} at position {first_position + size.position} is out of bounds{bound}. "
            f"Use segment_ids {valid}, or -1 for padding."
        )
    return size if wanted is None else wanted
