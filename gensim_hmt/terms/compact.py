"""Vectors in one byte a number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.archive import Schema
from gensim_hmt.common.arrays import Floats, Ints, Positions
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.terms._search import Shortlists, dot_pairs, unit_codes

Codes = NDArray[np.int8]

_ROWS_AT_ONCE = 1024
_WIDTH_MULTIPLE = 32


@dataclass(frozen=True)
class CompactRows:
    """Row `i` is `values[i] * scales[i]`. The values are float32 only while they are learned."""

    values: np.ndarray  # Codes or Floats
    scales: Floats

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or self.scales.shape != self.values.shape[:1]:
            raise ValueError("some vectors do not fit their scales")
        is_typed = self.values.dtype in (np.int8, np.float32) and self.scales.dtype == np.float32
        if not is_typed or not self.values.flags.c_contiguous:
            raise ValueError("some vectors are not plain rows of int8 or float32")

    @classmethod
    def exact(cls, rows: Floats) -> Self:
        return cls(np.ascontiguousarray(rows), np.ones(len(rows), np.float32))

    @classmethod
    def rounded(cls, rows: Floats) -> Self:
        """Each row over the whole range of a byte."""
        scales = np.maximum(rows.max(axis=1, initial=0), -rows.min(axis=1, initial=0)) / 127
        return cls(_round(rows, reciprocals(scales)), scales.astype(np.float32))

    @classmethod
    def of_unit(cls, rows: Floats) -> Self:
        """Unit rows as the codes that a search reads, scaled so that they stay of unit length."""
        return cls(*unit_codes(np.ascontiguousarray(rows, np.float32)))

    @classmethod
    def of_unit_padded(cls, rows: Floats) -> Self:
        """`of_unit`, widened with zeros to what the kernels take."""
        n_missing = -rows.shape[1] % _WIDTH_MULTIPLE
        return cls.of_unit(np.pad(rows, [(0, 0), (0, n_missing)]) if n_missing else rows)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        values, scales = [part.values for part in parts], [part.scales for part in parts]
        if len(parts) == 1:
            return parts[0]
        return cls(np.concatenate(values), np.concatenate(scales))

    @property
    def is_exact(self) -> bool:
        return self.values.dtype == np.float32

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def take(self, rows: Any) -> Self:
        return type(self)(self.values[rows], self.scales[rows])

    def dots(self, other: Self) -> Floats:
        """`self[:] @ other[0]`"""
        if not len(self):
            return np.zeros(0, np.float32)
        return dot_pairs(other, np.zeros(len(self), np.intp), self, np.arange(len(self)))

    def paired_dots(self, first: Positions, second: Positions) -> Floats:
        """`(self[first] * self[second]).sum(axis=1)`"""
        return dot_pairs(self, first, self, second)

    def summed(self, weights: SparseRows) -> Floats:
        """`weights @ self[:]`"""
        return weights.scale_columns(self.scales).dot(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Floats:
        return np.asarray(self.values[rows] * self.scales[rows][..., None], np.float32)


COMPACT_ROWS = Schema(CompactRows, {"values": "values", "scales": "scales"})


def nearest_rows(
    vectors: Floats, k: int, parts: Iterable[tuple[CompactRows, Ints, int]]
) -> Positions:
    """vectors x k, in no order, or -1. No vector is longer than 1.

    Each part is unit codes, those of their rows that may be chosen, and the number of their first.
    """
    shortlists = Shortlists(vectors, k)
    for codes, rows, first in parts:
        shortlists.offer(codes.values, rows, first)
    return shortlists.rows


def search_codes(unit_rows: Floats) -> Codes:
    return CompactRows.of_unit(unit_rows).values


def reciprocals(values: Floats) -> Floats:
    """0 for 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _round(rows: Floats, factors: Floats) -> Codes:
    codes = np.empty(rows.shape, np.int8)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        scaled = rows[block] * factors[block, None]
        codes[block] = np.rint(scaled, out=scaled).clip(-127, 127, out=scaled)
    return codes
