"""The documents that share a tag, as one: in each facet, the mean direction of their vectors."""

from collections.abc import Sequence

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, unit_rows
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.tags import Tag
from gensim_hmt.facets.weights import Weights, own_weights

_DOCUMENTS_AT_ONCE = 4096


class Groups:
    """A row for each of `tags`. They stay floats, as bytes would clip a mean's main component."""

    def __init__(self, index: DocumentIndex, tags: Sequence[Tag]) -> None:
        members = SparseRows.counts(map(index.rows_of, tags), len(index.store.tags))
        rows = members.used_columns()
        self._index = index
        self._members = members.renumbered(rows.searchsorted(range(members.n_columns)), len(rows))
        self._documents = index.store.take(rows)
        self.masses = self._members @ self._documents.masses

    def vectors(self, facet: int) -> Floats:
        return unit_rows(self._members.dot(self._documents.vectors(facet)))

    def whole_vectors(self) -> Floats:
        """As in `dv`."""
        index = self._index
        roots = np.sqrt(index.indexer.weightings.weights(index.settings.weighting, self.masses))
        return np.hstack([self.vectors(n) * roots[:, n, None] for n in range(roots.shape[1])])


class GroupComparison:
    """Of any tag, by its vectors alone, since many documents have no one text to match."""

    def __init__(self, index: DocumentIndex, tag: Tag) -> None:
        group = Groups(index, [tag])
        self._index = index
        self._vectors = [group.vectors(facet)[0] for facet in range(len(index.indexer.facets))]
        self.masses = group.masses

    def best(self, weights: Weights, topn: int) -> list[tuple[int, float]]:
        """Rows and their scores, with the tag's own documents among them."""
        store = self._index.store
        rows: Positions = np.flatnonzero(store.is_live & ~store.each(lambda each: each.is_empty))
        parts = (store.take(rows[block]) for block in blocks(len(rows), _DOCUMENTS_AT_ONCE))
        scores = np.concatenate([self.scores(part, weights) for part in parts])
        order = np.argsort(-scores, kind="stable")[: topn if self._vectors[-1].any() else 0]
        return list(zip(rows[order].tolist(), scores[order].tolist(), strict=True))

    def why_nothing(self) -> str:
        return "The tag's documents have no word that the index knows, so nothing was found."

    def scores(self, others: EncodedDocuments | Groups, weights: Weights) -> Floats:
        factors = self._factors(others.masses, weights)
        scores = np.zeros(len(others.masses), np.float32)
        for facet in np.flatnonzero(factors.any(axis=0)).tolist():
            scores += factors[:, facet] * (others.vectors(facet) @ self._vectors[facet])
        return scores

    def _factors(self, masses: SparseRows, weights: Weights) -> Floats:
        """Each facet's weight: in one row for all the others, or in one for each."""
        indexer = self._index.indexer
        if isinstance(weights, str | None):
            scheme = self._index.scheme(weights)
            own = indexer.weightings.weights(scheme, self.masses)
            return np.sqrt(own * indexer.weightings.weights(scheme, masses))
        own = own_weights(weights, indexer.parts)
        if own[-1]:
            raise InputError(
                "A tag that several documents share has no keywords. Weight only the facets."
            )
        return own[None, :-1]


def comparison_of(index: DocumentIndex, tag: Tag) -> Comparison | GroupComparison:
    rows = index.rows_of(tag)
    return Comparison(index, "", rows[0]) if len(rows) == 1 else GroupComparison(index, tag)


def vector_of(index: DocumentIndex, tag: Tag) -> np.ndarray:
    """As in `dv`."""
    rows = index.rows_of(tag)
    if len(rows) == 1:
        return np.asarray(index.vectors(index.document(rows[0]), None)[0])
    return np.asarray(Groups(index, [tag]).whole_vectors()[0])
