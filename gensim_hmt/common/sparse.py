"""A sparse matrix for the path of a query, where SciPy's is slow to import and to call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common._sparse import check_rows, times_dense, times_gram, times_sparse, transpose
from gensim_hmt.common.archive import Schema
from gensim_hmt.common.arrays import Floats, Ints, Positions
from gensim_hmt.common.lists import Lists


@dataclass(frozen=True)
class SparseRows:
    """Compressed rows, with SciPy's names. A row may hold a column twice until it is `merged`."""

    data: Floats
    indices: Ints
    indptr: NDArray[np.int64]
    n_columns: int

    @classmethod
    def of(cls, columns: Lists, n_columns: int, data: np.ndarray | None = None) -> Self:
        """With a row for each list. `data` stand for the items in order, and are 1 by default."""
        values = np.ones(len(columns.items), np.float32) if data is None else data
        return cls(
            np.ascontiguousarray(values, np.float32),
            np.ascontiguousarray(columns.items, np.int32),
            np.ascontiguousarray(columns.starts, np.int64),
            n_columns,
        )

    @classmethod
    def counts(cls, rows: Iterable[Iterable[int]], n_columns: int) -> Self:
        """How often each row lists each column."""
        return cls.of(Lists.of(rows), n_columns).merged()

    @classmethod
    def of_cells(
        cls, rows: np.ndarray, columns: np.ndarray, data: np.ndarray | None, shape: Sequence[int]
    ) -> Self:
        """`rows` are sorted."""
        return cls.of(Lists.of_sorted(rows, columns, shape[0]), shape[1], data)

    @classmethod
    def of_dense(cls, matrix: np.ndarray) -> Self:
        rows, columns = np.nonzero(matrix)
        return cls.of_cells(rows, columns, matrix[rows, columns], matrix.shape)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """`np.vstack(parts)`"""
        data = np.concatenate([part.data for part in parts])
        return cls.of(Lists.joined([part.columns for part in parts]), parts[0].n_columns, data)

    @classmethod
    def diagonal(cls, parts: Sequence[Self]) -> Self:
        """Each part with rows and columns of its own."""
        firsts = np.cumsum([0, *(part.n_columns for part in parts)]).tolist()
        shifted = [
            cls(part.data, part.indices + np.int32(first), part.indptr, firsts[-1])
            for part, first in zip(parts, firsts, strict=False)
        ]
        return cls.stacked(shifted)

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """`np.hstack(parts)`"""
        if len(parts) == 1:
            return parts[0]
        whole = cls.diagonal(parts)
        in_turn = whole.take(np.arange(len(whole)).reshape(len(parts), -1).T.ravel())
        starts = in_turn.indptr[:: len(parts)]
        return cls.of(Lists(in_turn.indices, starts), whole.n_columns, in_turn.data)

    def check(self) -> Self:
        """Raises ValueError if the arrays of a file do not make a matrix."""
        check_rows(self)
        return self

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def columns(self) -> Lists:
        return Lists(self.indices, self.indptr)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """How many cells each row has."""
        return self.columns.sizes

    def __matmul__(self, other: Self) -> Self:
        return type(self)(*times_sparse(self, other), other.n_columns)

    def dot(self, dense: np.ndarray) -> Floats:
        """`self @ dense`, for a matrix or a vector."""
        if dense.ndim == 1:
            return self.dot(dense[:, None])[:, 0]
        if dense.dtype != np.int8:
            dense = dense.astype(np.float32, copy=False)
        return times_dense(self, np.ascontiguousarray(dense))

    def gram_dot(self, dense: Floats) -> Floats:
        """`self.T @ self @ dense`"""
        return times_gram(self, np.ascontiguousarray(dense))

    def plus(self, other: Self) -> Self:
        """`self + other`, not merged, and as wide as the wider."""
        both = self.stacked([self, other])
        in_turn = both.take(np.arange(len(both)).reshape(2, -1).T.ravel())
        columns = Lists(in_turn.indices, in_turn.indptr[::2])
        return self.of(columns, max(self.n_columns, other.n_columns), in_turn.data)

    def transposed(self) -> Self:
        return type(self)(*transpose(self), len(self))

    def merged(self) -> Self:
        """With the cells that a row has in one column added up."""
        rows = np.arange(len(self) + 1)
        return self.of(Lists(rows[:-1], rows), len(self)) @ self  # type: ignore[arg-type]

    def take(self, rows: np.ndarray) -> Self:
        data = Lists(self.data, self.indptr).take(rows).items  # type: ignore[arg-type]
        return self.of(self.columns.take(rows), self.n_columns, data)

    def part(self, rows: slice) -> Self:
        """`take` for consecutive rows, which copies no cells."""
        first, stop, _ = rows.indices(len(self))
        starts = self.indptr[first : stop + 1]
        cells = slice(starts[0], starts[-1])
        return type(self)(self.data[cells], self.indices[cells], starts - starts[0], self.n_columns)

    def renumbered(self, numbers: np.ndarray, n_columns: int) -> Self:
        """With column `i` as column `numbers[i]`, or left out if that is negative."""
        indices = numbers[self.indices].astype(np.int32, copy=False)
        return type(self)(self.data, indices, self.indptr, n_columns)._keeping(indices >= 0)

    def with_data(self, data: np.ndarray) -> Self:
        return self.of(self.columns, self.n_columns, data)

    def scale_rows(self, factors: np.ndarray) -> Self:
        return self.with_data(self.data * np.repeat(factors, self.sizes))

    def scale_columns(self, factors: np.ndarray) -> Self:
        """Cells that become zero are left out."""
        scaled = self.with_data(self.data * factors[self.indices])
        return scaled._keeping(scaled.data != 0)

    def sums(self) -> Floats:
        return self.columns.sums(self.data)

    def lengths(self) -> Floats:
        """The Euclidean length of each merged row."""
        return np.sqrt(self.columns.sums(np.square(self.data)))

    def with_length(self, lengths: float | Floats) -> Self:
        """Each merged row scaled to its length. Empty rows stay so."""
        own = self.lengths()
        return self.scale_rows(lengths / np.where(own > 0, own, 1))

    def n_holding(self) -> Positions:
        """For each column, the number of merged rows that have it."""
        return np.bincount(self.indices, minlength=self.n_columns)

    def used_columns(self) -> Positions:
        """Those that some row has, in order."""
        return np.flatnonzero(self.n_holding())

    def row(self, number: int) -> Floats:
        """A merged row, as a dense vector."""
        cells = slice(self.indptr[number], self.indptr[number + 1])
        dense = np.zeros(self.n_columns, np.float32)
        dense[self.indices[cells]] = self.data[cells]
        return dense

    def toarray(self) -> Floats:
        dense = np.zeros((len(self), self.n_columns), np.float32)
        np.add.at(dense, (self.columns.owners, self.indices), self.data)
        return dense

    def _keeping(self, is_kept: NDArray[np.bool_]) -> Self:
        if is_kept.all():
            return self
        return self.of(self.columns.keeping(is_kept), self.n_columns, self.data[is_kept])


SPARSE_ROWS = Schema(
    lambda **arrays: SparseRows(**arrays).check(),
    {"values": "data", "columns": "indices", "starts": "indptr", "width": "n_columns"},
)
