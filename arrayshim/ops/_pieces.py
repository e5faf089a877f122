"""Cuts the work of a scatter or a ``take`` into pieces, so that its memory goes by the job and never by the table."""

import functools
from typing import Any, Iterator, List, NamedTuple, Optional, Tuple

from .._backends.interface import Backend
from .._base.geometry import Block, Shape, are_one_axis, blocks, position_in, product, shape_of, slowest_first
from .._core.records import Cells
from ._index_arrays import MaskPositions, check_indices, checked_ids, ids_in_block
from ._indexing import Selection

# The bound on scratch memory is twice the inputs and the result, plus 16 MB. The pieces get half of the first part
# and this much of the second. The rest is for a copy of each input, and for the backends' buffers.
SPARE_BYTES = 10 << 20
_BYTES_PER_PLAIN_ID = 8
_BYTES_PER_COMBINED_ID = 64  # at the peak of making one from several indices, and of finding its row


class Piece(NamedTuple):
    ids: Any  # flat, over the row axes
    columns: Block
    block: Block  # of the job's shape


class Job:
    """A non-empty selection as rows of columns. Its shape is ``outer + index_shape + column_shape``.

    The columns are axes that no index selects from, and that a view can merge. Any other such axis is an outer one,
    and is indexed from end to end.
    """

    def __init__(self, op: str, backend: Backend[Any], selection: Selection) -> None:
        self._op, self._backend, self._selection = op, backend, selection
        view = selection.view
        self._indexed = view.ndim - len(selection.rest)  # the view's leading axes
        rest = list(range(self._indexed, view.ndim))
        self._columns = rest if are_one_axis(view, rest) else _widest_run(view, rest)
        self._outer = [axis for axis in rest if axis not in self._columns]
        self._axes = [*self._outer, *range(self._indexed), *self._columns]
        self._row_ndim = view.ndim - len(self._columns)
        self.table = view if self._columns is rest else view.transpose(self._axes)
        self._id_shape = self.table.shape[: len(self._outer)] + selection.index_shape
        self._column_shape = self.table.shape[self._row_ndim :]
        self.count, self.width = product(self._id_shape), product(self._column_shape)
        self.ids_per_outer_position = product(selection.index_shape)
        is_one_array = len(selection.indices) == 1 and not self._outer
        self._is_one_array = is_one_array and not isinstance(selection.indices[0].array, MaskPositions)
        is_plain = is_one_array and len(self._id_shape) == self._row_ndim == 1
        self.bytes_per_id = _BYTES_PER_PLAIN_ID if is_plain else _BYTES_PER_COMBINED_ID

    def arranged(self, x: Any) -> Any:
        """An array of the shape of ``table[indices]``, as a view of the job's shape."""
        split, count = self._selection.split, len(self._selection.index_shape)
        if not split and self.table is self._selection.view:
            return x
        rest = [*range(split), *range(split + count, x.ndim)]
        outer, columns = ([rest[axis - self._indexed] for axis in axes] for axes in (self._outer, self._columns))
        return x.transpose([*outer, *range(split, split + count), *columns])

    def is_matrix(self, arranged: Any) -> bool:
        """Whether each piece of it is a view of ids by columns."""
        ndim = len(self._id_shape)
        return are_one_axis(arranged, range(ndim)) and are_one_axis(arranged, range(ndim, arranged.ndim))

    def pieces(self, most_ids: int, most_columns: int) -> Iterator[Piece]:
        """In index order. A bad index is raised before the first."""
        backend, indices = self._backend, self._selection.indices
        is_one_pass = self._is_one_array and self.count <= most_ids
        if not is_one_pass:
            check_indices(self._op, backend, indices)
        for block in blocks(self._id_shape, most_ids):
            if is_one_pass:
                ids = checked_ids(self._op, backend, indices[0])
            else:
                ids = ids_in_block(backend, indices, block, self._id_shape[: len(self._outer)])
            for columns in blocks(self._column_shape, most_columns):
                yield Piece(ids, columns, block + columns)
            del ids

    def rows(self, table: Any, piece: Piece) -> Tuple[Any, Any]:
        """Of ``self.table`` or an array of its shape: a matrix that views the piece's columns, and its rows there."""
        part = table[(slice(None),) * self._row_ndim + piece.columns + (Ellipsis,)]
        if not are_one_axis(part, range(self._row_ndim)):
            return self._backend.locate(part, self._row_ndim, piece.ids)
        width = product(part.shape[self._row_ndim :])
        return self._backend.reshape(part, (part.size // width, width)), piece.ids

    def gather(self, table: Any, piece: Piece) -> Any:
        """The piece's cells, as a new array of one matrix."""
        rows, ids = self.rows(table, piece)
        return self._backend.take(rows[None], ids)

    def pieces_to_gather(self, spare_bytes: int) -> Iterator[Piece]:
        most_cells = spare_bytes // (2 * self.table.dtype.itemsize)  # byte-swapped ones are copied once more
        width = min(self.width, most_cells)
        return self.pieces(spare_bytes // (self.bytes_per_id + 2 * width * self.table.dtype.itemsize), width)

    def cells(self) -> Iterator[Cells]:
        """All that is selected, for debug mode."""
        for piece in self.pieces_to_gather(SPARE_BYTES):
            yield Cells(self.gather(self.table, piece), functools.partial(self._position_in_table, piece))

    def _position_in_table(self, piece: Piece, flat_position: int) -> Shape:
        shape = shape_of(piece.columns)
        number, column = divmod(flat_position, product(shape))
        row = int(self._backend.download(piece.ids[number, ...]))
        position = position_in(self.table.shape[: self._row_ndim], row)
        position += tuple([cut.start + at for cut, at in zip(piece.columns, position_in(shape, column))])
        return self._selection.position_in_table([at for _, at in sorted(zip(self._axes, position))])


def job_for(op: str, backend: Backend[Any], selection: Selection) -> Optional[Job]:
    """None if no cell is selected. The indices are then checked, if there are any."""
    if 0 in selection.index_shape:
        return None
    if selection.view.size:
        return Job(op, backend, selection)
    check_indices(op, backend, selection.indices)
    return None


def _widest_run(x: Any, axes: List[int]) -> List[int]:
    """The axes that merge into the most columns, which leaves the fewest ids."""
    runs: List[List[int]] = []
    for axis in slowest_first(x, axes):
        if runs and are_one_axis(x, [*runs[-1], axis]):
            runs[-1].append(axis)
        else:
            runs.append([axis])
    return max(reversed(runs), key=lambda run: product([x.shape[axis] for axis in run]))
