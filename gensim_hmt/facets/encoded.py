"""Documents' vectors in a byte a number, and a rare facet's only where it is mentioned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gensim_hmt.common.arrays import Floats, Positions, is_filled, scale_rows, unit_rows
from gensim_hmt.terms.compact import CompactRows, reciprocals


@dataclass(frozen=True)
class Layout:
    """In a facet that `is_rare`, a vector is its own part and then a shared one, the gist.

    A document with no mention there has only the gist: the start of its vector for the whole text.
    """

    widths: list[int]  # of each facet's own part
    is_rare: list[bool]
    gist_width: int
    own_share: float  # of the squared length
    is_exact: bool  # as in older files, whose numbers are floats

    def owners(self, masses: sparse.csr_array) -> list[Positions | None]:
        """For each rare facet, the documents that mention it."""
        holders = masses.tocsc()
        each = np.split(holders.indices.astype(np.intp), holders.indptr[1:-1])
        return [
            rows if is_rare else None for rows, is_rare in zip(each, self.is_rare, strict=False)
        ]

    def packed(self, unit: Floats) -> CompactRows:
        return CompactRows.exact(unit) if self.is_exact else CompactRows.of_unit_padded(unit)


@dataclass(frozen=True)
class EncodedDocuments:
    layout: Layout
    own: list[CompactRows]  # unit rows, or zeros for a text with no known word
    owners: list[Positions | None]  # for each rare facet, the documents that `own` has a row for
    gists: CompactRows
    masses: sparse.csr_array  # see `weigh_mentions`

    def __post_init__(self) -> None:
        sizes = [len(self) if rows is None else len(rows) for rows in self.owners]
        if sizes != list(map(len, self.own)) or len(self.gists) != len(self):
            raise ValueError("the vectors do not fit the documents")

    @classmethod
    def of(
        cls,
        layout: Layout,
        vectors: list[Floats],
        owners: list[Positions | None],
        masses: sparse.csr_array,
    ) -> Self:
        gists = layout.packed(unit_rows(vectors[-1][:, : layout.gist_width]))
        return cls(layout, list(map(layout.packed, vectors)), owners, gists, masses)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *map(len, parts[:-1])])
        owners = [
            None if each[0] is None else np.concatenate(list(map(np.add, each, starts)))
            for each in zip(*(part.owners for part in parts), strict=True)
        ]
        return cls(
            parts[0].layout,
            list(map(CompactRows.stacked, zip(*(part.own for part in parts), strict=True))),
            owners,
            CompactRows.stacked([part.gists for part in parts]),
            sparse.vstack([part.masses for part in parts], "csr"),
        )

    def __len__(self) -> int:
        return self.masses.shape[0]

    def take(self, rows: Positions) -> Self:
        own, owners = list[CompactRows](), list[Positions | None]()
        for vectors, holders in zip(self.own, self.owners, strict=True):
            if holders is None:
                own.append(vectors.take(rows))
                owners.append(None)
            else:
                places = np.searchsorted(holders, rows)
                kept = np.flatnonzero(places < np.searchsorted(holders, rows, "right"))
                own.append(vectors.take(places[kept]))
                owners.append(kept)
        return type(self)(self.layout, own, owners, self.gists.take(rows), self.masses[rows])

    @cached_property
    def is_empty(self) -> NDArray[np.bool_]:
        return ~is_filled(self.own[-1].values)

    def prominence(self, facet: int) -> Floats:
        """For each document, the share of its weight that lies in a typed facet's mentions."""
        found, cells = np.zeros(len(self), np.float32), slice(*self._by_facet.indptr[facet:][:2])
        found[self._by_facet.indices[cells]] = self._by_facet.data[cells]
        return found

    def vectors(self, facet: int) -> Floats:
        layout, rows = self.layout, self.owners[facet]
        if layout.is_exact:
            return self.own[facet].values
        own = self.own[facet][:][:, : layout.widths[facet]]
        if rows is None:
            return np.ascontiguousarray(own)
        whole = np.zeros((len(self), own.shape[1] + layout.gist_width), np.float32)
        whole[rows, : own.shape[1]] = own * layout.own_share**0.5
        gists = self.gists[:][:, : layout.gist_width]
        whole[:, own.shape[1] :] = gists * self._gist_lengths(facet)[:, None]
        return whole

    def cosines(self, query: Self, facets: Sequence[int]) -> list[Floats]:
        """`vectors(facet) @ query.vectors(facet)[0]` for each of `facets`."""
        is_any_rare = any(self.layout.is_rare[facet] for facet in facets)
        gists = self.gists.dots(query.gists) if is_any_rare else np.zeros(0, np.float32)
        found = []
        for facet in facets:
            if (rows := self.owners[facet]) is None:
                found.append(self.own[facet].dots(query.own[facet]))
                continue
            found.append(gists * self._gist_lengths(facet) * query._gist_lengths(facet)[0])
            if len(query.own[facet]):
                found[-1][rows] += self.layout.own_share * self.own[facet].dots(query.own[facet])
        return found

    def _gist_lengths(self, facet: int) -> Floats:
        lengths, rows = np.ones(len(self), np.float32), self.owners[facet]
        assert rows is not None
        lengths[rows[self.own[facet].scales > 0]] = (1 - self.layout.own_share) ** 0.5
        return lengths

    @cached_property
    def _by_facet(self) -> sparse.csc_array:
        return scale_rows(self.masses, reciprocals(self.masses.sum(axis=1))).tocsc()
