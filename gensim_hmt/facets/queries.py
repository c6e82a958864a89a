"""Some texts that are asked of an index together. Each part is worked out when first needed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.arrays import Floats, Ints
from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.facets._ranking import Holders, match_keywords
from gensim_hmt.facets.analysis.keywords import Keywords
from gensim_hmt.facets.analysis.reading import TokenizedDocuments
from gensim_hmt.facets.index import DocumentIndex


class KeywordMatches(NamedTuple):
    scores: Floats  # queries x rows: BM25+
    best: Ints  # each query's best rows, or -1; as many as give feedback come first, in order

    def of_rank(self, rank: int) -> Floats:
        """Each query's score at one of the sorted ranks, or 0."""
        rows = self.best[:, rank]
        return self.scores[np.arange(len(rows)), rows] * (rows >= 0)


class Queries:
    """They last until the index changes."""

    def __init__(self, index: DocumentIndex, texts: Sequence[str]) -> None:
        self.index, self.texts = index, texts

    @unlocked_cached_property
    def tokenized(self) -> TokenizedDocuments:
        return self.index.indexer.read(self.texts)

    @unlocked_cached_property
    def keywords(self) -> Keywords:
        return self.index.indexer.keywords_of(self.tokenized)

    @unlocked_cached_property
    def matches(self) -> KeywordMatches:
        rules = self.index.rules
        n_sorted = max(rules.n_feedback, rules.n_neighbours, 2)
        n_best = max(rules.n_by_keywords, n_sorted)
        found = match_keywords(self.holders(), self.keywords.weights, n_best, n_sorted)
        return KeywordMatches(*found)

    def holders(self) -> Holders:
        """A new one each time, since threads cannot share its scratch space."""
        indexer = self.index.indexer
        graph, rules = indexer.encoder.graph, indexer.keyword_rules
        return Holders(self.index.store.collection, self.keywords, graph, rules)
