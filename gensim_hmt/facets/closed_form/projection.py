"""Cutting features that are part sparse and part dense down to a few dimensions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.blocks import blocks, map_on_threads
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.terms.compact import CompactRows

_MAX_COLUMNS = 60_000
_MANY_ROWS = 5000  # among so many, a column of only one row is not worth its room
_POWER_STEPS = 2  # more leave the scores as they are
_SPARE = 16
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 1024, 64
_SHIFT = 3e-7  # for each column, which outweighs the rounding of float32


@dataclass(frozen=True)
class Projection:
    """A truncated SVD. Of the sparse features it keeps only the sorted `columns`."""

    columns: Positions
    axes: CompactRows  # rows for `columns`, then for the dense features

    @classmethod
    def fit(
        cls,
        counts: SparseRows,
        dense: Floats,
        size: int,
        rng: "np.random.Generator",
        workers: int = 1,
    ) -> Self:
        n_holding = counts.n_holding()
        columns = np.flatnonzero(n_holding > (len(dense) >= _MANY_ROWS))
        columns = np.sort(columns[np.argsort(-n_holding[columns], kind="stable")[:_MAX_COLUMNS]])
        counts = _selected(counts, columns)
        if len(columns) + dense.shape[1] < len(dense):
            axes = _axes_by_columns(counts, dense, size, rng)
        else:
            axes = _axes_by_rows(counts, dense, size, rng, workers if len(dense) > 2 * size else 1)
        if n_free := size - axes.shape[1]:
            # Few rows span few axes. Random ones beside them keep later texts from all looking
            # alike, and add nothing to these rows.
            free = rng.standard_normal((len(axes), n_free), np.float32) * n_free**-0.5
            axes = np.hstack([axes, free - axes @ (axes.T @ free)])
        return cls(columns, CompactRows.rounded(axes.astype(np.float32, copy=False)))

    def renumbered(self, numbers: Positions) -> Self:
        """For sparse features that have these new, rising `numbers`. Those with -1 are gone."""
        columns = numbers[self.columns]
        is_kept = np.ones(len(self.axes), bool)
        is_kept[: len(columns)] = columns >= 0
        return type(self)(columns[columns >= 0], self.axes.take(is_kept))


def _selected(counts: SparseRows, columns: Positions) -> SparseRows:
    """`counts[:, columns]`"""
    numbers = np.full(counts.n_columns, -1, np.int32)
    numbers[columns] = np.arange(len(columns))
    return counts.renumbered(numbers, len(columns))


def _axes_by_rows(
    counts: SparseRows, dense: Floats, size: int, rng: "np.random.Generator", workers: int
) -> Floats:
    """The leading right singular vectors of `[counts, dense]`, by way of the left ones."""
    by_column = counts.transposed()

    def times_gram(basis: Floats) -> Floats:
        product = dense @ (dense.T @ basis)

        def add(columns: slice) -> None:
            product[:, columns] += by_column.gram_dot(basis[:, columns])

        list(map_on_threads(add, blocks(basis.shape[1], _COLUMNS_AT_ONCE), workers))
        return product

    values, left = _eigenvectors(times_gram, len(dense), size, rng)
    left /= np.sqrt(values)
    axes = np.empty((len(by_column) + dense.shape[1], left.shape[1]), np.float32)
    sparse_axes, dense_axes = np.split(axes, [len(by_column)])

    def fill(rows: slice) -> None:
        sparse_axes[rows] = by_column.part(rows).dot(left)

    list(map_on_threads(fill, blocks(len(by_column), _ROWS_AT_ONCE), workers))
    dense_axes[:] = dense.T @ left
    return axes


def _axes_by_columns(
    counts: SparseRows, dense: Floats, size: int, rng: "np.random.Generator"
) -> Floats:
    """The same directly, which is quicker where the columns are fewer than the rows."""
    across, within = counts.transposed().dot(dense), dense.T @ dense

    def times_gram(basis: Floats) -> Floats:
        upper, lower = basis[: counts.n_columns], basis[counts.n_columns :]
        return np.vstack(
            [counts.gram_dot(upper) + across @ lower, across.T @ upper + within @ lower]
        )

    return _eigenvectors(times_gram, counts.n_columns + dense.shape[1], size, rng)[1]


def _eigenvectors(
    times_gram: Callable[[Floats], Floats], n: int, size: int, rng: "np.random.Generator"
) -> tuple[Floats, Floats]:
    """Up to `size` leading eigenvalues of an n x n matrix, and vectors, by subspace iteration."""
    if n <= 2 * size:
        values, vectors = _leading(times_gram(np.eye(n, dtype=np.float32)), 1e-5)
        return values[:size].astype(np.float32), vectors[:, :size].astype(np.float32)
    basis = rng.random((n, size + _SPARE), np.float32) - np.float32(0.5)
    for _ in range(_POWER_STEPS - 1):
        basis = _spread_apart(times_gram(basis))
    basis = _orthonormal(times_gram(basis))
    values, turn = _leading(basis.T @ times_gram(basis), 1e-5)
    return values[:size].astype(np.float32), basis @ turn[:, :size].astype(np.float32)


def _leading(symmetric: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `floor` times the largest, falling, and their vectors."""
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    kept = np.flatnonzero(values > floor * values.max(initial=1e-9))[::-1]
    return values[kept], vectors[:, kept]


def _orthonormal(matrix: Floats) -> Floats:
    """As QR would give, several times quicker for a tall matrix."""
    parts = [matrix[rows] for rows in blocks(len(matrix), _ROWS_AT_ONCE)]
    gram = np.zeros((matrix.shape[1], matrix.shape[1]))
    for part in parts:
        exact = part.astype(np.float64)
        gram += exact.T @ exact
    values, turn = _leading(gram, 1e-11)
    turn /= np.sqrt(values)
    return np.vstack([(part @ turn).astype(np.float32) for part in parts])


def _spread_apart(matrix: Floats) -> Floats:
    """Only nearly orthonormal, which does between steps and can be had in float32."""
    gram = (matrix.T @ matrix).astype(np.float64)
    gram += np.diag(_SHIFT * len(gram) * gram.diagonal() + 1e-30)
    try:
        lower = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:  # many equal rows round alike, so that their errors add up
        return _orthonormal(matrix)
    return matrix @ np.linalg.inv(lower).T.astype(np.float32)
