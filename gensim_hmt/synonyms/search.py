"""A fitted finder's work on strings: resolving them, scoring pairs and ranking candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gensim_hmt.common.arrays import Positions
from gensim_hmt.knowledge.base import KnowledgeBase, are_synonyms, is_linked
from gensim_hmt.synonyms.features import Comparer, Encoded
from gensim_hmt.synonyms.paper import PaperClassifier
from gensim_hmt.synonyms.profiles import Strings
from gensim_hmt.synonyms.reranker import Reranker
from gensim_hmt.synonyms.retrieval import N_CANDIDATES, Points, retrieve
from gensim_hmt.text.spelling import pieces_of
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms

Ranking = list[tuple[str, float]]
Probabilities = NDArray[np.float64]

# 1 and 0 are kept for what the terminology itself says.
_MARGIN = 1e-6
_PAIRS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Searcher:
    kb: KnowledgeBase
    tokenizer: Tokenizer
    comparer: Comparer
    scorer: Reranker | PaperClassifier

    @cached_property
    def terms(self) -> Points:
        keys, types = keys_of_terms(self.tokenizer).values(), map(self.kb.types_of, self.kb)
        return Points.of(self.kb.terms, list(keys), self.comparer.term_vectors, list(types))

    @cached_property
    def different(self) -> set[tuple[str, str]]:
        return {pair for a, b in self.kb.non_synonym_pairs for pair in ((a, b), (b, a))}

    def resolve(self, text: str) -> str:
        """The terminology's spelling of `text`, or else `text` itself."""
        if text in self.kb:
            return text
        key = self.tokenizer.key(text)
        row = self.terms.row_of_key.get(key) if key else None
        return text.strip() if row is None else self.kb.terms[row]

    def locate(self, terms: Sequence[str]) -> Points:
        rows = np.array([self.terms.row_of_term.get(term, -1) for term in terms], np.intp)
        vectors = self.terms.vectors[rows]
        foreign = self._read([term for term in terms if term not in self.kb])
        vectors[rows < 0] = self.comparer.encoder.encode(self.comparer.lexicon, foreign.inputs)
        return Points.of(terms, self._keys(terms), vectors, list(map(self.kb.types_of, terms)))

    def encode(self, terms: Sequence[str]) -> Encoded:
        linked = np.array([is_linked(self.kb, term) for term in terms], bool)
        return self.comparer.encode(self._read(terms), linked)

    def verdict(self, first: str, second: str) -> bool | None:
        """Whether the terminology has these for synonyms, or None if it does not say."""
        if first == second or are_synonyms(self.kb, first, second):
            return True
        return False if (first, second) in self.different else None

    def score(self, encoded: Encoded, first: Positions, second: Positions) -> Probabilities:
        logits = self.scorer.logits(self.comparer, encoded, first, second)
        scores = _MARGIN + (1 - 2 * _MARGIN) * expit(logits.astype(np.float64))
        for index, (a, b) in enumerate(zip(*encoded.strings.pick(first, second), strict=True)):
            if (verdict := self.verdict(a.term, b.term)) is not None:
                scores[index] = verdict
            elif not a.stems or not b.stems:
                scores[index] = 0
        return scores

    def score_pairs(self, pairs: Sequence[tuple[str, str]]) -> Probabilities:
        scores = np.zeros(len(pairs))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            row: dict[str, int] = {}
            block = pairs[start : start + _PAIRS_AT_ONCE]
            rows = np.array([[row.setdefault(term, len(row)) for term in pair] for pair in block])
            scores[start : start + len(block)] = self.score(self.encode(list(row)), *rows.T)
        return scores

    def rank(
        self, queries: Sequence[str], pool: Points, topn: int, with_known: bool
    ) -> list[Ranking]:
        k = min(max(N_CANDIDATES, topn) + 1, len(pool.terms))
        step = max(_PAIRS_AT_ONCE // max(k, 1), 1)
        blocks = (queries[start : start + step] for start in range(0, len(queries), step))
        rankings = (ranking for block in blocks for ranking in self._rank(block, pool, k))
        return [[hit for hit in hits if with_known or hit[1] < 1][:topn] for hits in rankings]

    def _rank(self, queries: Sequence[str], pool: Points, k: int) -> list[Ranking]:
        rankings: list[Ranking] = [
            [(term, 1.0) for term in self.kb.synonyms_of(query) if term in pool.row_of_term]
            for query in queries
        ]
        # Known synonyms must not use up the places of new ones.
        wanted = k + np.array(list(map(len, rankings)))
        asking, found = retrieve(self.locate(queries), pool, wanted, self.comparer.evidence)
        pairs = [(queries[i], pool.terms[j]) for i, j in zip(asking, found, strict=True)]
        scores = self.score_pairs(pairs)
        for index in np.argsort(-scores, kind="stable").tolist():
            if 0 < scores[index] < 1:
                rankings[asking[index]].append((pairs[index][1], float(scores[index])))
        return rankings

    def _keys(self, terms: Sequence[str]) -> list[str]:
        known = keys_of_terms(self.tokenizer)
        return [known[term] if term in known else self.tokenizer.key(term) for term in terms]

    def _read(self, terms: Sequence[str]) -> Strings:
        pieces = list(map(pieces_of, terms))
        return Strings.read(terms, self._keys(terms), pieces, self.comparer.lexicon, self.kb)
