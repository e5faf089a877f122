"""Keeps spaCy's table of word vectors on the host, where its methods work. The layers get a copy on the GPU.

``Vectors`` and ``Vocab`` are closed types, but their compiled code looks up its module's names at each call.
"""

import importlib
import sys
from types import SimpleNamespace
from typing import Any, Optional

import numpy as np

from ... import ops
from ..edits import Edits, Function
from . import NO_CUPY, has_cupy, thinc_ops


def keep_on_host(edits: Edits, language: Any) -> Optional[str]:
    if not has_cupy():
        return NO_CUPY
    # Vectors.from_disk loads with Model.ops.xp, and has no other use for Model.
    edits.set(sys.modules["spacy.vectors"], "Model", SimpleNamespace(ops=thinc_ops().NumpyOps()))
    for name in ("begin_training", "resume_training"):  # with device=0, these move the table
        edits.wrap(language.Language, name, _move_back)
    edits.wrap_spacy_layer("SpacyVectors", _look_up)
    edits.wrap(sys.modules.get("spacy.tokens._retokenize"), "get_array_module", _array_module)
    return None


def give_layers_a_copy(edits: Edits, static_vectors: Any) -> Optional[str]:
    if not has_cupy():
        return NO_CUPY
    edits.wrap(static_vectors, "get_vectors", _get_vectors)
    return None


def _move_back(original: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
    was_on_host = isinstance(self.vocab.vectors.data, np.ndarray)
    try:
        return original(self, *args, **kwargs)
    finally:
        if was_on_host:
            self.vocab.vectors.data = ops.to_numpy(self.vocab.vectors.data)


def _look_up(original: Function, docs: Any, drop: Optional[float] = 0.0) -> Any:
    batch, backprop = original(docs, drop=drop)
    asarray = sys.modules["thinc.neural"].Model.ops.asarray
    return [asarray(vectors) for vectors in batch], backprop


def _get_vectors(original: Function, layer_ops: Any, lang: str) -> Any:
    """A table that was not linked to the layers is loaded by name, and comes from the host."""
    table = original(layer_ops, lang)
    if not isinstance(table, layer_ops.xp.ndarray):
        table = sys.modules["thinc.extra.load_nlp"].VECTORS[layer_ops.device, lang] = layer_ops.asarray(table)
    return table


def _array_module(original: Function, array: Any) -> Any:
    xp = original(array)
    return xp if xp is np else _CupyForRetokenizing()


class _CupyForRetokenizing:
    """``Doc.tensor`` stays on the GPU, and older CuPy lacks the two functions that resize it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("cupy"), name)

    def delete(self, array: Any, positions: Any, axis: int) -> Any:
        return ops.take(array, np.delete(np.arange(array.shape[axis]), positions), axis)

    def append(self, array: Any, more: Any, axis: int) -> Any:
        return self.concatenate([array, more], axis)
