"""An inverted index: for each key, the documents that hold it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Ints, Positions
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows

Keys = NDArray[np.uint64]

_MOST = 2048  # of a count, which is kept in 16 bits


@dataclass(frozen=True)
class Postings:
    """The documents of `keys[i]` are `rows[starts[i] : starts[i + 1]]`. The keys are sorted."""

    keys: Keys
    starts: NDArray[np.int64]
    rows: Ints
    counts: NDArray[np.float16]
    lengths: Floats  # of each document

    def __post_init__(self) -> None:
        if len(self.starts) != len(self.keys) + 1 or len(self.rows) != len(self.counts):
            raise ValueError("the keywords do not fit their documents")

    @classmethod
    def of(cls, parts: list[SparseRows], keys: Keys, lengths: Floats) -> Self:
        """From merged blocks of documents x `keys`, which are used up, so that memory is freed."""
        distinct, places = np.unique(keys, return_inverse=True)
        if len(distinct) < len(keys):
            parts[:] = [part.renumbered(places, len(distinct)).merged() for part in parts]
            places = np.arange(len(distinct))
        sizes = np.zeros(len(distinct), np.int64)
        for part in parts:
            sizes[places[: part.n_columns]] += part.n_holding()
        starts = np.append(0, sizes.cumsum())
        rows, counts = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float16)
        ends, n_done = starts[:-1].copy(), 0
        while parts:
            part = parts.pop(0)
            by_key = part.renumbered(places, len(distinct)).transposed()
            cells = np.arange(len(by_key.data)) + (ends - by_key.indptr[:-1]).repeat(by_key.sizes)
            rows[cells] = by_key.indices + n_done
            counts[cells] = np.minimum(by_key.data, _MOST)
            ends += by_key.sizes
            n_done += len(part)
        is_held = sizes > 0
        starts = np.append(0, starts[1:][is_held])
        return cls(distinct[is_held], starts, rows, counts, lengths.astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        keys = np.unique(np.concatenate([part.keys for part in parts]))
        blocks = [
            part._by_document().renumbered(keys.searchsorted(part.keys), len(keys))
            for part in parts
        ]
        return cls.of(blocks, keys, np.concatenate([part.lengths for part in parts]))

    def take(self, rows: Positions) -> Self:
        return self.of([self._by_document().take(rows)], self.keys, self.lengths[rows])

    def find(self, keys: Keys) -> SparseRows:
        """`keys` x documents: how often each holds each."""
        places = np.searchsorted(self.keys, keys)
        asking = np.flatnonzero(places < len(self.keys))
        asking = asking[self.keys[places[asking]] == keys[asking]]
        rows = Lists(self.rows, self.starts).take(places[asking])
        counts = Lists(self.counts, self.starts).take(places[asking]).items  # type: ignore[arg-type]
        shape = len(keys), len(self.lengths)
        return SparseRows.of_cells(asking[rows.owners], rows.items, counts, shape)

    def _by_document(self) -> SparseRows:
        by_key = SparseRows.of(Lists(self.rows, self.starts), len(self.lengths), self.counts)
        return by_key.transposed()
