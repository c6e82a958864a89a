"""The default search: keywords and meaning, in a balance that each query gets for itself."""

from dataclasses import replace

import numpy as np

from gensim_hmt.common.arrays import Floats, Ints
from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.facets._ranking import Likeness, Ranker, with_feedback
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.queries import Queries
from gensim_hmt.terms.compact import CompactRows, nearest_rows

Ranking = list[tuple[int, float]]  # rows with their scores


class Search:
    """Only candidates are scored: the best matches by keywords, and the nearest in meaning.

    The paper's encoder has no text facet, so it gets `balance` but cannot be `ranked`.
    """

    def __init__(self, queries: Queries, scheme: str) -> None:
        self._queries, self._scheme = queries, scheme
        self._index, self._rules = queries.index, queries.index.rules
        self.encoded = self._index.indexer.encode(queries.texts, queries.tokenized, "mentioned")
        keywords, least = queries.keywords, self._rules.least_words
        self._lengths = np.maximum(keywords.n_words(), least) / least
        self._best = queries.matches.of_rank(0)

    def balance(self) -> Floats:
        """queries x parts: a weight for each facet, and then that of the keywords."""
        indexer, masses, rules = self._index.indexer, self.encoded.masses, self._rules
        of_facets = indexer.weightings.weights(self._scheme, masses)
        found = np.zeros((len(masses), len(indexer.parts)), np.float32)
        if indexer.has_text_facet:
            # A few words say little of the facets that they do not mention.
            mentioned = masses.columns.owners, masses.indices
            found[mentioned] = of_facets[mentioned]
            found[:, -2] = 1 - found[:, :-2].sum(axis=1)
        else:
            found[:, :-1] = of_facets
        # The rarer the words that match, the more they decide.
        worth = rules.facet_worth * self._lengths**rules.worth_growth
        share = self._best / (self._best + worth)
        found *= 1 - share[:, None]
        found[:, -1] = share
        return found

    @unlocked_cached_property
    def aims(self) -> CompactRows:
        """The text vectors, moved towards the best matches, whose like is wanted in any words."""
        rules, (scores, best) = self._rules, self._queries.matches
        shares = (rules.feedback_share * self._lengths**-rules.feedback_decay).astype(np.float32)
        collection, vectors = self._index.store.collection, self.encoded.own[-1]
        sources = best[:, : rules.n_feedback]
        return CompactRows(
            *with_feedback(collection, vectors, scores, sources, shares, rules.feedback_scale)
        )

    def aimed(self, encoded: EncodedDocuments) -> EncodedDocuments:
        return replace(encoded, own=[*encoded.own[:-1], self.aims])

    def ranked(self, k: int) -> tuple[Ranker, Floats]:
        """The best `k` of each query, and the weights that their scores are sums by."""
        index, weights = self._index, self.balance()
        typed = np.flatnonzero(weights[:, :-2].any(axis=0)).tolist()
        likeness = Likeness(
            index.store.collection,
            self.aimed(self.encoded),
            [*typed, len(index.indexer.facets) - 1],
            self._queries.holders(),
            index.indexer.encoder.graph,
            index.rules,
            True,
        )
        scores, best = self._queries.matches
        return Ranker(likeness, weights, scores, best, self._nearest(), k, index.rules), weights

    def best(self, topn: int) -> list[Ranking]:
        ranker, _ = self.ranked(topn)
        sizes = (ranker.rows >= 0).sum(axis=1).tolist()
        lists = zip(ranker.rows.tolist(), ranker.scores.tolist(), sizes, strict=True)
        return [list(zip(rows[:n], scores[:n], strict=True)) for rows, scores, n in lists]

    def _nearest(self) -> Ints:
        """queries x rows, or -1."""
        rules, store = self._rules, self._index.store
        is_wanting = ~self.encoded.is_empty
        # A pretrained encoder knows more than the keywords do.
        if len(store) >= rules.many_documents and self._index.indexer.pretrained is None:
            matches = self._queries.matches
            last = matches.of_rank(max(rules.n_neighbours, 1) - 1)
            are_few = np.count_nonzero(matches.best >= 0, axis=1) < rules.n_by_meaning
            is_wanting &= are_few | (last <= rules.good_match * self._best)
        (asking,) = is_wanting.nonzero()
        found = np.full((len(is_wanting), rules.n_by_meaning), -1, np.int32)
        if len(asking) and rules.n_by_meaning:
            found[asking] = nearest_rows(self.aims[asking], rules.n_by_meaning, store.filled)
        return found
