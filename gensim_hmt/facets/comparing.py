"""Scoring the documents of an index against one query, facet by facet and by keywords."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, unit_rows
from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.keywords import Keywords, concept_keys
from gensim_hmt.facets.analysis.reading import TokenizedDocuments
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.weights import Weights, check_scheme, own_weights
from gensim_hmt.terms.compact import CompactRows


@dataclass(frozen=True)
class Share:
    """`weight * values` is what a facet, or the keywords, add to each document's score."""

    weight: Floats | np.float32
    values: Floats


class Comparison:
    """Of a free `text`, or else of the document in `row`. It lasts until the index changes."""

    def __init__(self, index: DocumentIndex, text: str, row: int | None = None) -> None:
        self._index = index
        self._indexer = index.indexer
        self._store = index.store
        self._keyword_rules = index.indexer.keyword_rules
        self.row = row
        self.text = text if row is None else index.text(row)
        self._encodings: dict[tuple[int, ...], EncodedDocuments] = {}

    @unlocked_cached_property
    def tokenized(self) -> TokenizedDocuments:
        return self._indexer.read([self.text])

    @unlocked_cached_property
    def query(self) -> EncodedDocuments:
        if self.row is not None:
            return self._index.document(self.row)
        return self._indexer.encode([self.text], self.tokenized)

    @unlocked_cached_property
    def masses(self) -> SparseRows:
        return self._indexer.weigh(self.tokenized) if self.row is None else self.query.masses

    @property
    def _is_empty(self) -> bool:
        encoded = next(iter(self._encodings.values()), None)
        return bool((self._encoded([]) if encoded is None else encoded).is_empty[0])

    @unlocked_cached_property
    def keywords(self) -> Keywords:
        return self._indexer.keywords_of(self.tokenized)

    @unlocked_cached_property
    def _matches(self) -> SparseRows:
        """keywords x rows: the parts of BM25."""
        counts = self._store.counts(self.keywords.keys)
        return self.keywords.matches(counts, self._store.lengths, self._keyword_rules)

    @unlocked_cached_property
    def _bm25(self) -> Floats:
        found = self._matches
        return np.bincount(found.indices, found.data, found.n_columns).astype(np.float32)

    @unlocked_cached_property
    def _best_bm25(self) -> float:
        return float(np.delete(self._bm25, [] if self.row is None else self.row).max(initial=0))

    def keywords_in(self, row: int) -> tuple[str, ...]:
        """Those that the document matches, the weightiest first."""
        matches, names = self._matches, self.keywords.names
        found = matches.with_data(matches.data * (matches.indices == row)).sums()
        best = np.argsort(-found, kind="stable")[: np.count_nonzero(found)]
        shown = {names[place].casefold(): names[place] for place in best}
        return tuple(shown.values())

    def weights(self, weights: Weights) -> Floats:
        """The query's own: one for each facet, and then that of the keywords."""
        indexer = self._indexer
        if not isinstance(weights, str | None):
            return own_weights(weights, indexer.parts)
        found = indexer.weightings.weights(self._scheme(weights), self.masses)[0]
        if self.row is not None:
            return np.append(found, np.float32(0))
        # A few words say little of the facets that they do not mention.
        if indexer.has_text_facet:
            found = found * np.isin(np.arange(len(found)), self.masses.indices)
            found[-1] = 1 - found[:-1].sum()
        # The rarer the words that match, the more they decide.
        rules = indexer.keyword_rules
        worth = rules.facet_worth * max(float(self.keywords.weights.sum()), rules.least_words)
        share = self._best_bm25 / (self._best_bm25 + worth)
        return np.append((1 - share) * found, np.float32(share)).astype(np.float32)

    def shares(self, weights: Weights, rows: Positions | None = None) -> dict[int, Share]:
        """By their place in `Indexer.parts`, for all rows. For some `rows`, even if unweighted."""
        own, n_facets = self.weights(weights), len(self._indexer.facets)
        if rows is None:
            facets = np.flatnonzero(own[:n_facets]).tolist()
            others = [batch.encoded for batch in self._store.batches]
        else:
            facets = list(range(n_facets))
            others = [self._store.take(rows)]
        query = self._encoded(facets)
        of_batches = zip(*(part.cosines(query, facets) for part in others), strict=True)
        cosines = dict(zip(facets, map(np.concatenate, of_batches), strict=True))

        factors = own
        if isinstance(weights, Mapping):
            self._put_evidence_first(cosines, others, rows)
        elif self.row is None:
            self._put_evidence_first(cosines, others, rows)
            if self._indexer.has_text_facet:
                self._add_feedback(cosines[n_facets - 1], others)
        elif self._scheme(weights) == "document-tfidf":  # as in `dv`, both documents have a say
            theirs = [self._indexer.weightings.weights("document-tfidf", p.masses) for p in others]
            factors = np.sqrt(own[:n_facets] * np.vstack(theirs)).T

        found = {facet: Share(factors[facet], values) for facet, values in cosines.items()}
        if own[n_facets]:
            matches = self._keyword_scores()
            found[n_facets] = Share(own[n_facets], matches if rows is None else matches[rows])
        return found

    def _keyword_scores(self) -> Floats:
        """Each row's BM25, over that of the best."""
        scores = self._bm25 / np.float32(self._best_bm25 or 1)
        if self.row is not None and scores[self.row] > 0:
            scores[self.row] = 1  # it was left out of the best, which it would exceed
        return scores

    def best(self, weights: Weights, topn: int) -> list[tuple[int, float]]:
        """Rows and their scores. A document that cannot be compared with the query is none."""
        store, n_facets = self._store, len(self._indexer.facets)
        shares = self.shares(weights)
        scores = np.zeros(len(store.tags), np.float32)
        for share in shares.values():
            scores += share.weight * share.values
        is_found = np.zeros(len(scores), bool)
        if min(shares, default=n_facets) < n_facets and not self._is_empty:
            is_found = store.is_live & ~store.each(lambda encoded: encoded.is_empty)
        # A concept that came after the fit has no vector, but sharing it still counts.
        for facet in shares.keys() & range(len(self._indexer.encoder.graph.types)):
            is_found |= store.is_live & (shares[facet].values > self._index.rules.evidence_level)
        if n_facets in shares:
            is_found |= shares[n_facets].values > 0
        if self.row is not None:
            is_found[self.row] = False
        rows = _highest(scores, np.flatnonzero(is_found), topn)
        return list(zip(rows.tolist(), scores[rows].tolist(), strict=True))

    def why_nothing(self) -> str:
        """For when `best` is empty."""
        subject = "The query" if self.row is None else "The document"
        if not self.text.strip():
            return f"{subject} is empty, so nothing was found."
        if self.row is not None and len(self._store) == 1:
            return "There is no other document to find."
        if self._is_empty:
            return f"{subject} has no word that the index knows, so nothing was found. Reword it."
        return f"{subject} has nothing in common with any document, by these weights."

    def _scheme(self, weights: Weights) -> str:
        return self._index.settings.weighting if weights is None else check_scheme(weights)

    def _encoded(self, facets: list[int]) -> EncodedDocuments:
        """A free text is encoded only in the facets that count, but there even with no mention."""
        if self.row is not None:
            return self.query
        if (key := tuple(facets)) not in self._encodings:
            self._encodings[key] = self._indexer.encode([self.text], self.tokenized, facets)
        return self._encodings[key]

    def _add_feedback(self, cosines: Floats, others: list[EncodedDocuments]) -> None:
        """Documents like the best matches are wanted too, whatever their words."""
        rules, rows = self._keyword_rules, np.flatnonzero(self._bm25)
        if not len(rows):
            return
        rows = np.sort(_highest(self._bm25, rows, rules.n_feedback))
        shares = np.exp((self._bm25[rows] - self._best_bm25) / rules.feedback_scale)
        mean = CompactRows.of_unit(unit_rows(shares[None] @ self._store.last_vectors(rows)))
        likeness = np.concatenate([part.own[-1].dots(mean) for part in others])
        cosines += rules.feedback_share * (likeness - cosines)

    def _put_evidence_first(
        self, cosines: dict[int, Floats], others: list[EncodedDocuments], rows: Positions | None
    ) -> None:
        """Where only the query has a mention, the cosine shrinks to below the `evidence_level`.

        Where both mention one concept, it is at least that. In a search, a mention in passing
        shrinks it part of the way.
        """
        level, graph = self._index.rules.evidence_level, self._indexer.encoder.graph
        typed = [facet for facet in cosines if facet < len(graph.types)]
        mentioned = [facet for facet in typed if facet in self.masses.indices]
        if not mentioned:
            return
        passing = self._index.rules.passing_share if self.row is None else 0
        nodes = self.tokenized.nodes.used_columns()
        holders = self._store.counts(concept_keys(nodes.tolist()))
        for facet in mentioned:
            is_shared = holders.take(np.flatnonzero(graph.members(facet)[nodes])).n_holding() > 0
            if rows is not None:
                is_shared = is_shared[rows]
            values = cosines[facet]
            prominence = np.concatenate([part.prominence(facet) for part in others])
            trust = np.sqrt((prominence / passing).clip(max=1)) if passing else prominence > 0
            values *= level + (1 - level) * trust
            # The slope keeps the lifted documents in their order.
            values[is_shared] = np.maximum(values[is_shared], level + (1 + values[is_shared]) / 50)


def _highest(scores: Floats, rows: Positions, n: int) -> Positions:
    """The best `n` of `rows`, in order. Ties go to the earlier."""
    if 0 < n < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -n)[-n]]
    return rows[np.argsort(-scores[rows], kind="stable")[:n]]
