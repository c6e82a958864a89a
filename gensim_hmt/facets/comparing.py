"""Scoring the documents of an index against one query, facet by facet and by keywords."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.blocks import blocks, map_on_threads
from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.common.checks import count_workers
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets._ranking import Likeness
from gensim_hmt.facets.analysis.reading import TokenizedDocuments
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.queries import Queries
from gensim_hmt.facets.search import Ranking, Search
from gensim_hmt.facets.weights import Weights, check_scheme, own_weights

_QUERIES_AT_ONCE = 64  # as many as one scan of the vectors serves
_FEW_QUERIES = 16  # which are not worth a second thread
_SCORES_AT_ONCE = 16_000_000  # each query of a block has one for every document
_LEAST_GAIN = 0.1  # of a difference, so that it still shows as one


@dataclass(frozen=True)
class Share:
    """`weight * values` is what a facet, or the keywords, add to each document's score."""

    weight: Floats | np.float32
    values: Floats


def search_many(
    index: DocumentIndex, texts: Sequence[str], weights: Weights, topn: int, workers: int | None
) -> list[Ranking]:
    """`Comparison(index, text).best(weights, topn)` for each text."""
    if not isinstance(weights, str | None):
        own_weights(weights, index.indexer.parts)
    elif weights is not None:
        check_scheme(weights)
    n_threads = count_workers(workers) if len(texts) > 1 or workers is not None else 1
    size = 1
    if _is_by_candidates(index, weights, topn):
        size = _block_size(len(texts), len(index.store.tags), n_threads)

    def rank(block: Sequence[str]) -> list[Ranking]:
        if len(block) < 2:
            return [Comparison(index, text).best(weights, topn) for text in block]
        return Search(Queries(index, block), index.scheme(weights)).best(topn)

    parts = [texts[rows] for rows in blocks(len(texts), size)]
    return [ranking for part in map_on_threads(rank, parts, n_threads) for ranking in part]


class Comparison:
    """Of a free `text`, or else of the document in `row`. It lasts until the index changes."""

    def __init__(self, index: DocumentIndex, text: str, row: int | None = None) -> None:
        self._index = index
        self._indexer = index.indexer
        self._store = index.store
        self.row = row
        self.text = text if row is None else index.text(row)
        self._queries = Queries(index, [self.text])
        self._searches: dict[str, Search] = {}
        self._encodings: dict[tuple[int, ...], EncodedDocuments] = {}

    @property
    def tokenized(self) -> TokenizedDocuments:
        return self._queries.tokenized

    @unlocked_cached_property
    def query(self) -> EncodedDocuments:
        if self.row is not None:
            return self._index.document(self.row)
        return self._indexer.encode([self.text], self.tokenized)

    @unlocked_cached_property
    def masses(self) -> SparseRows:
        return self._indexer.weigh(self.tokenized) if self.row is None else self.query.masses

    def weights(self, weights: Weights) -> Floats:
        """The query's own: one for each facet, and then that of the keywords."""
        indexer = self._indexer
        if not isinstance(weights, str | None):
            return own_weights(weights, indexer.parts)
        if self.row is not None:
            found = indexer.weightings.weights(self._index.scheme(weights), self.masses)[0]
            return np.append(found, np.float32(0))
        search = self._search(weights)
        return (search.ranked(0)[1] if indexer.has_text_facet else search.balance())[0]

    def shares(self, weights: Weights, rows: Positions | None = None) -> dict[int, Share]:
        """By their place in `Indexer.parts`, for all rows. For some `rows`, even if unweighted."""
        own, n_facets = self.weights(weights), len(self._indexer.facets)
        facets = np.flatnonzero(own[:n_facets]).tolist() if rows is None else [*range(n_facets)]
        chosen = np.arange(len(self._store.tags)) if rows is None else rows
        is_own = isinstance(weights, Mapping)
        is_plain = self.row is not None and not is_own
        is_search = self.row is None and not is_own and self._indexer.has_text_facet
        query = self._encoded(facets)
        likeness = Likeness(
            self._store.collection,
            self._search(weights).aimed(query) if is_search else query,
            facets,
            None if is_plain else self._queries.holders(),
            self._indexer.encoder.graph,
            self._index.rules,
            self.row is None,
        )
        values = dict(zip(facets, likeness.compare(chosen.astype(np.int32), own), strict=True))

        factors = own
        if is_search and n_facets - 1 in values:
            values[n_facets - 1] = self._lifted(values[n_facets - 1], chosen, weights)
        elif is_plain and self._index.scheme(weights) == "document-tfidf":
            # As in `dv`, both documents have a say.
            theirs = self._store.each(
                lambda others: self._indexer.weightings.weights("document-tfidf", others.masses)
            )
            factors = np.sqrt(own[:n_facets] * theirs[chosen]).T

        found = {facet: Share(factors[facet], each) for facet, each in values.items()}
        if own[n_facets]:
            found[n_facets] = Share(own[n_facets], self._keyword_scores()[chosen])
        if is_own:
            _temper_differences(found, len(self._indexer.encoder.graph.types))
        return found

    def best(self, weights: Weights, topn: int) -> Ranking:
        """A document that cannot be compared with the query is no hit."""
        if self.row is None and _is_by_candidates(self._index, weights, topn):
            return self._search(weights).best(topn)[0]
        store, n_facets = self._store, len(self._indexer.facets)
        shares = self.shares(weights)
        scores = np.zeros(len(store.tags), np.float32)
        for share in shares.values():
            scores += share.weight * share.values
        is_found = np.zeros(len(scores), bool)
        if min(shares, default=n_facets) < n_facets and not self._is_empty:
            is_found = store.is_live & ~store.each(lambda encoded: encoded.is_empty)
        # A concept that came after the fit has no vector, but it is still shared or not.
        for facet in shares.keys() & range(len(self._indexer.encoder.graph.types)):
            if np.all(shares[facet].weight > 0):
                is_shared = shares[facet].values > self._index.rules.evidence_level
                is_found |= store.is_live & is_shared
            elif np.all(shares[facet].weight < 0) and facet in self.masses.indices:
                is_found |= store.is_live & (shares[facet].values < 0)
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

    @property
    def _is_empty(self) -> bool:
        encoded = next(iter(self._encodings.values()), None)
        return bool((self._encoded([]) if encoded is None else encoded).is_empty[0])

    def _search(self, weights: Weights) -> Search:
        if (scheme := self._index.scheme(weights)) not in self._searches:
            self._searches[scheme] = search = Search(self._queries, scheme)
            self._encodings.setdefault((), search.encoded)
        return self._searches[scheme]

    def _encoded(self, facets: list[int]) -> EncodedDocuments:
        """A free text is encoded only in the facets that count, but there even with no mention."""
        if self.row is not None:
            return self.query
        if (key := tuple(facets)) not in self._encodings:
            self._encodings[key] = self._indexer.encode([self.text], self.tokenized, facets)
        return self._encodings[key]

    def _keyword_scores(self) -> Floats:
        """Each row's BM25+, over that of the best."""
        matches = self._queries.matches
        best = matches.of_rank(int(matches.best[0, 0] == self.row))[0]
        scores = matches.scores[0] / (best or np.float32(1))
        if self.row is not None and scores[self.row] > 0:
            scores[self.row] = 1  # it was left out of the best, which it would exceed
        return scores

    def _lifted(self, cosines: Floats, rows: Positions, weights: Weights) -> Floats:
        """The text facet's values in a search, from its cosines."""
        ranker, _ = self._search(weights).ranked(self._index.rules.n_neighbours)
        lifts = np.zeros(len(self._store.tags) + 1, np.float32)  # the last stands for no row
        lifts[ranker.rows[0]] = ranker.lifts[0]
        return (cosines + lifts[rows]) / ranker.stretches[0]


def _temper_differences(shares: dict[int, Share], n_types: int) -> None:
    """A difference gains only as far as the document is alike in the parts of positive weight.

    Where those include a type, text and keywords have no say, since the difference lowers them.
    """
    positive = {part: share for part, share in shares.items() if share.weight > 0}
    wanted = [share for part, share in positive.items() if part < n_types] or [*positive.values()]
    if not wanted:
        return
    likeness = sum(share.weight * share.values for share in wanted) / sum(s.weight for s in wanted)
    factors = np.clip(likeness, _LEAST_GAIN, 1)
    for facet, share in shares.items():
        if facet < n_types and share.weight < 0:
            np.multiply(share.values, factors, out=share.values, where=share.values < 0)


def _block_size(n_queries: int, n_rows: int, n_threads: int) -> int:
    """Such that the threads get equal shares."""
    most = max(min(_QUERIES_AT_ONCE, _SCORES_AT_ONCE // n_rows), 1)
    n_blocks = n_threads * max(math.ceil(n_queries / most / n_threads), 1)
    return max(math.ceil(n_queries / n_blocks), min(most, _FEW_QUERIES))


def _is_by_candidates(index: DocumentIndex, weights: Weights, topn: int) -> bool:
    """Whether a search scores only its candidates, rather than every document."""
    is_default = isinstance(weights, str | None) and index.indexer.has_text_facet
    return is_default and topn <= index.rules.n_by_meaning


def _highest(scores: Floats, rows: Positions, n: int) -> Positions:
    """The best `n` of `rows`, in order. Ties go to the earlier."""
    if 0 < n < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -n)[-n]]
    return rows[np.argsort(-scores[rows], kind="stable")[:n]]
