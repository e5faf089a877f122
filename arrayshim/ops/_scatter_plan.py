"""Runs a checked scatter in as few pieces as the bound on scratch memory allows."""

from typing import Any, Tuple

import numpy as np

from .._backends.interface import Backend
from .._backends.numpy import NUMPY
from .._base.dtypes import native_dtype
from .._base.geometry import Shape, is_aligned, product, shape_of, stored_bytes, unbroadcast
from .._base.reducers import ADD, Reducer
from ._pieces import Job, Piece

_FLOAT32 = np.dtype(np.float32)
_ROW_COPIES = 4  # that a backend may make of the row which it is working on
_SMALL_CAST_BYTES = 1 << 20


class ScatterPlan:
    def __init__(
        self, backend: Backend[Any], reducer: Reducer, job: Job, values: Any, shape: Shape, spare_bytes: int
    ) -> None:
        """``values`` broadcast to ``shape``, which is that of ``table[indices]``."""
        self.job = job
        self._backend, self._combine, self._spare_bytes = backend, reducer, spare_bytes
        self._values, self._shape = values, shape
        self._dtype = native_dtype(job.table.dtype)

    def run(self, deterministic: bool) -> None:
        job, values = self.job, self._values
        if values.dtype.itemsize >= self._dtype.itemsize or self._cast_bytes(values) <= _SMALL_CAST_BYTES:
            values = self._cast(values)  # else that would take more memory than they do, so each piece casts its own
        values = job.arranged(self._backend_of(values).broadcast(values, self._shape))
        copies = (values.dtype != self._dtype) + (not job.is_matrix(values))
        most_ids, most_columns = self._piece_size(copies * self._dtype.itemsize)
        if most_ids < job.count and self._combine == ADD and self._dtype.char == "e":
            self._add_float16(values, copies)
            return
        for piece in job.pieces(most_ids, most_columns):
            self._backend.scatter(self._combine, *job.rows(job.table, piece), self._terms(values, piece), deterministic)
            del piece  # before the next one's ids are made

    def _add_float16(self, values: Any, copies: int) -> None:
        """A cell is rounded once, so all its terms must be in one piece, or else meet in a float32 table."""
        backend, job, table = self._backend, self.job, self.job.table
        terms_per_cell, id_bytes = job.ids_per_outer_position, self._bytes_per_id(1)
        narrowed = (self._spare_bytes // terms_per_cell - id_bytes) // max(2 * copies, 1)
        if narrowed > 0 or terms_per_cell * id_bytes < table.size * _FLOAT32.itemsize:
            most_ids, most_columns = self._piece_size(2 * copies)
            if most_ids < terms_per_cell:
                most_ids, most_columns = terms_per_cell, min(most_columns, max(narrowed, 1))
            for piece in job.pieces(most_ids, most_columns):
                backend.scatter(ADD, *job.rows(table, piece), self._terms(values, piece), True)
            return
        wide, size = backend.copy(table, _FLOAT32), self._piece_size(2 * copies + 6)
        for piece in job.pieces(*size):
            backend.scatter(ADD, *job.rows(wide, piece), backend.copy(self._terms(values, piece), _FLOAT32), True)
        rounded = backend.copy(wide, self._dtype)
        del wide
        for piece in job.pieces(*size):
            backend.put_rows(*job.rows(table, piece), job.gather(rounded, piece)[0])

    def _piece_size(self, bytes_per_element: int) -> Tuple[int, int]:
        """The most ids, and the most columns."""
        width = min(self.job.width, self._spare_bytes // (2 * _ROW_COPIES * max(self._dtype.itemsize, 4)))
        return self._spare_bytes // (self._bytes_per_id(width) + width * bytes_per_element), width

    def _bytes_per_id(self, width: int) -> int:
        table = self.job.table
        aligned = table.flags.aligned if isinstance(table, np.ndarray) else is_aligned(table)
        return self.job.bytes_per_id + self._backend.scatter_scratch(self._combine, table.dtype, width, aligned)

    def _terms(self, values: Any, piece: Piece) -> Any:
        """The piece's values, as a matrix with a row for each id."""
        backend, shape = self._backend, shape_of(piece.block)
        terms = values if shape == values.shape else values[piece.block]
        if terms.dtype != self._dtype:
            terms = backend.broadcast(self._cast(terms), shape)
        return backend.reshape(terms, (piece.ids.size, product(shape) // piece.ids.size))

    def _cast_bytes(self, values: Any) -> int:
        return stored_bytes(values) // values.dtype.itemsize * self._dtype.itemsize

    def _cast(self, values: Any) -> Any:
        """With the table's dtype and in its place, less any repeats that broadcasting brings back."""
        stored = unbroadcast(values)
        if stored.dtype != self._dtype:
            stored = self._backend_of(stored).copy(stored, self._dtype, self._combine != ADD)
        return self._backend.upload(stored) if isinstance(stored, np.ndarray) else stored

    def _backend_of(self, x: Any) -> Backend[Any]:
        return NUMPY if isinstance(x, np.ndarray) else self._backend
