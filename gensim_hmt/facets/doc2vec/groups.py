"""The documents that share a tag, as one: in each facet, the mean direction of their vectors."""

from collections.abc import Sequence

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, unit_rows
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.tags import Tag
from gensim_hmt.facets.weights import Weights, check_scheme, own_weights


def encode_tags(index: DocumentIndex, tags: Sequence[Tag]) -> EncodedDocuments:
    """A row for each tag. In a rare facet, only the documents that mention it count."""
    members = SparseRows.counts(map(index.rows_of, tags), len(index.store.tags))
    rows = members.used_columns()
    members = members.renumbered(rows.searchsorted(np.arange(members.n_columns)), len(rows))
    documents, layout = index.store.take(rows), index.indexer.layout
    masses = members @ documents.masses
    owners = layout.owners(masses)
    means = []
    for facet, (width, holders) in enumerate(zip(layout.widths, owners, strict=True)):
        sums = members.dot(np.ascontiguousarray(documents.vectors(facet)[:, :width]))
        means.append(unit_rows(sums if holders is None else sums[holders]))
    return EncodedDocuments.of(layout, means, owners, masses)


def encode_tag(index: DocumentIndex, tag: Tag) -> EncodedDocuments:
    rows = index.rows_of(tag)
    return index.document(rows[0]) if len(rows) == 1 else encode_tags(index, [tag])


class GroupComparison:
    """Of any tag, by its vectors alone, since many documents have no one text to match."""

    def __init__(self, index: DocumentIndex, tag: Tag) -> None:
        self._index = index
        self._query = encode_tag(index, tag)
        self.masses = self._query.masses

    def best(self, weights: Weights, topn: int) -> list[tuple[int, float]]:
        """Rows and their scores, with the tag's own documents among them."""
        store = self._index.store
        scores = store.each(lambda others: self.scores(others, weights))
        if self._query.is_empty[0]:
            return []
        rows: Positions = np.flatnonzero(store.is_live & ~store.each(lambda each: each.is_empty))
        rows = rows[np.argsort(-scores[rows], kind="stable")[:topn]]
        return list(zip(rows.tolist(), scores[rows].tolist(), strict=True))

    def why_nothing(self) -> str:
        return "The tag's documents have no word that the index knows, so nothing was found."

    def scores(self, others: EncodedDocuments, weights: Weights) -> Floats:
        factors = self._factors(others, weights)
        facets = np.flatnonzero(factors.any(axis=0)).tolist()
        cosines = np.column_stack(others.cosines(self._query, facets))
        return np.asarray((factors[:, facets] * cosines).sum(axis=1))

    def _factors(self, others: EncodedDocuments, weights: Weights) -> Floats:
        """Each facet's weight: one row for all of `others`, or one for each."""
        indexer = self._index.indexer
        if isinstance(weights, str | None):
            scheme = self._index.settings.weighting if weights is None else check_scheme(weights)
            own = indexer.weightings.weights(scheme, self.masses)
            return np.sqrt(own * indexer.weightings.weights(scheme, others.masses))
        own = own_weights(weights, indexer.parts)
        if own[-1]:
            raise InputError(
                "A tag that several documents share has no keywords. Weight only the facets."
            )
        return own[None, :-1]


def comparison_of(index: DocumentIndex, tag: Tag) -> Comparison | GroupComparison:
    rows = index.rows_of(tag)
    return Comparison(index, "", rows[0]) if len(rows) == 1 else GroupComparison(index, tag)
