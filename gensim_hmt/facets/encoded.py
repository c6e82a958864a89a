"""Documents' vectors in a byte a number, and a rare facet's only where it is mentioned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Positions, unit_rows
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.terms.compact import CompactRows


@dataclass(frozen=True)
class Layout:
    """In a facet that `is_rare`, a vector is its own part and then a shared one, the backoff.

    That is the start of its vector for the whole text. A document with no mention has only that.
    """

    widths: list[int]  # of each facet's own part
    is_rare: list[bool]
    backoff_width: int
    own_share: float  # of the squared length

    def owners(self, masses: SparseRows) -> list[Positions | None]:
        return owners_of(masses.transposed(), self.is_rare)

    @cached_property
    def no_vectors(self) -> list[CompactRows]:
        """For each facet. They are made once, since a query has none in most."""
        return [CompactRows.of_unit_padded(np.zeros((0, n), np.float32)) for n in self.widths]


def owners_of(mentioning: SparseRows, is_rare: list[bool]) -> list[Positions | None]:
    """For each rare facet, the documents that mention it. `mentioning` is facets x documents."""
    rows, spans = mentioning.indices.astype(np.intp), pairwise(mentioning.indptr.tolist())
    return [rows[a:b] if rare else None for (a, b), rare in zip(spans, is_rare, strict=False)]


@dataclass(frozen=True)
class EncodedDocuments:
    layout: Layout
    own: list[CompactRows]  # unit rows, or zeros for a text with no known word
    owners: list[Positions | None]  # for each rare facet, the documents that `own` has a row for
    backoffs: CompactRows
    masses: SparseRows  # see `weigh_mentions`

    def __post_init__(self) -> None:
        sizes = [len(self) if rows is None else len(rows) for rows in self.owners]
        if sizes != [len(rows.scales) for rows in self.own] or len(self.backoffs) != len(self):
            raise ValueError("the vectors do not fit the documents")

    @classmethod
    def of(
        cls,
        layout: Layout,
        vectors: Sequence[Floats | None],
        owners: list[Positions | None],
        masses: SparseRows,
    ) -> Self:
        """`vectors` are None in a facet with no owners."""
        own = [
            nothing if rows is None else CompactRows.of_unit_padded(rows)
            for rows, nothing in zip(vectors, layout.no_vectors, strict=True)
        ]
        assert vectors[-1] is not None
        backoffs = CompactRows.of_unit_padded(unit_rows(vectors[-1][:, : layout.backoff_width]))
        return cls(layout, own, owners, backoffs, masses)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls.gathered(parts, sum(map(len, parts)))

    @classmethod
    def gathered(cls, parts: Iterable[Self], n_documents: int) -> Self:
        """`joined` for parts that are let go one by one, so that no vector is in memory twice."""
        piles: list[_Pile] = []
        masses, owners_by_part, start = [], [], 0
        for part in parts:
            each = [*part.own, part.backoffs]
            piles = piles or [_Pile(n_documents, vectors.width) for vectors in each]
            for pile, vectors in zip(piles, each, strict=True):
                pile.add(vectors)
            masses.append(part.masses)
            owners_by_part.append([None if rows is None else rows + start for rows in part.owners])
            start += len(part)
        *own, backoffs = (pile.finish() for pile in piles)
        owners = [
            None if rows[0] is None else np.concatenate(rows)
            for rows in zip(*owners_by_part, strict=True)
        ]
        return cls(part.layout, own, owners, backoffs, SparseRows.stacked(masses))

    def __len__(self) -> int:
        return len(self.masses)

    def take(self, rows: Positions) -> Self:
        own: list[CompactRows] = []
        owners: list[Positions | None] = []
        for vectors, holders in zip(self.own, self.owners, strict=True):
            if holders is None:
                own.append(vectors.take(rows))
                owners.append(None)
            else:
                places = np.searchsorted(holders, rows)
                kept = np.flatnonzero(places < np.searchsorted(holders, rows, "right"))
                own.append(vectors.take(places[kept]))
                owners.append(kept)
        return type(self)(
            self.layout, own, owners, self.backoffs.take(rows), self.masses.take(rows)
        )

    @cached_property
    def is_empty(self) -> NDArray[np.bool_]:
        return self.own[-1].scales == 0

    def vectors(self, facet: int) -> Floats:
        layout, rows = self.layout, self.owners[facet]
        own = self.own[facet][:][:, : layout.widths[facet]]
        if rows is None:
            return np.ascontiguousarray(own)
        whole = np.zeros((len(self), own.shape[1] + layout.backoff_width), np.float32)
        whole[rows, : own.shape[1]] = own * layout.own_share**0.5
        backoffs = self.backoffs[:][:, : layout.backoff_width]
        whole[:, own.shape[1] :] = backoffs * self._backoff_lengths(facet)[:, None]
        return whole

    def _backoff_lengths(self, facet: int) -> Floats:
        lengths, rows = np.ones(len(self), np.float32), self.owners[facet]
        assert rows is not None
        lengths[rows[self.own[facet].scales > 0]] = (1 - self.layout.own_share) ** 0.5
        return lengths


class _Pile:
    """Room for up to `most` rows. Pages that are never written take no memory."""

    def __init__(self, most: int, width: int) -> None:
        self._room = CompactRows(np.empty((most, width), np.int8), np.empty(most, np.float32))
        self._n_rows = 0

    def add(self, rows: CompactRows) -> None:
        place = slice(self._n_rows, self._n_rows + len(rows))
        self._room.values[place] = rows.values
        self._room.scales[place] = rows.scales
        self._n_rows = place.stop

    def finish(self) -> CompactRows:
        return self._room.take(slice(self._n_rows))
