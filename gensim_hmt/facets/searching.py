"""A collection with its vectors: comparing, ranking and adding documents, by row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.closed_form import MAX_SAMPLE
from gensim_hmt.facets.documents import Tag
from gensim_hmt.facets.index import EncodedDocuments, Indexer, Settings
from gensim_hmt.facets.vocabulary import WordVectors
from gensim_hmt.facets.weights import Weights, check_scheme, own_weights
from gensim_hmt.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Rules:
    """Saved with an index, so that new defaults leave its answers alone."""

    related_steps: int  # the most steps up from each of two related concepts
    related_distance: int  # and from both together
    refit_growth: int  # a collection is learned again at this many times its size,
    refit_below: int  # if it was learned from fewer documents than this


DEFAULT_RULES = Rules(
    related_steps=2, related_distance=3, refit_growth=2, refit_below=MAX_SAMPLE // 2
)


@dataclass(frozen=True)
class DocumentIndex:
    """All that a FacetDoc2Vec saves. Adding documents gives a new one."""

    settings: Settings
    rules: Rules
    indexer: Indexer
    texts: dict[Tag, str]
    encoded: EncodedDocuments
    n_fitted: int  # how many of the documents the indexer learned from

    @classmethod
    def fit(
        cls,
        texts: dict[Tag, str],
        tokenizer: Tokenizer,
        wv: WordVectors | None,
        settings: Settings,
        progress: bool,
    ) -> Self:
        indexer, encoded = Indexer.fit(list(texts.values()), tokenizer, wv, settings, progress)
        return cls(settings, DEFAULT_RULES, indexer, texts, encoded, len(texts))

    def with_documents(self, added: dict[Tag, str], refit: bool | None, progress: bool) -> Self:
        texts, indexer = self.texts | added, self.indexer
        if refit is None:
            has_grown = len(texts) >= self.rules.refit_growth * self.n_fitted
            was_small = self.n_fitted < self.rules.refit_below
            refit = has_grown and was_small and self.settings.encoder != "paper"
        if refit:
            wv = indexer.encoder.vocabulary.word_vectors
            return self.fit(texts, indexer.tokenizer, wv, self.settings, progress)
        if not added:
            return self
        encoded = indexer.encode(list(added.values()), progress)
        return replace(self, texts=texts, encoded=self.encoded.joined(encoded))

    @cached_property
    def tags(self) -> list[Tag]:
        return list(self.texts)

    @cached_property
    def row_of_tag(self) -> dict[Tag, int]:
        return {tag: row for row, tag in enumerate(self.texts)}

    def text(self, row: int) -> str:
        return self.texts[self.tags[row]]

    def document(self, row: int) -> EncodedDocuments:
        return self.encoded.take(slice(row, row + 1))

    def estimated_facets(self, row: int) -> tuple[str, ...]:
        types, masses = self.indexer.encoder.graph.kb.types, self.encoded.masses[row, :-1]
        return tuple(name for name, mass in zip(types, masses, strict=True) if not mass)

    def default_weights(self, documents: EncodedDocuments) -> Floats:
        """documents x facets, by the weighting that the index was made with."""
        return self.indexer.weightings.weights(self.settings.weighting, documents.masses)

    def vectors(self, documents: EncodedDocuments, facet: str | None) -> Floats:
        """Of one facet, or of all end to end, each scaled by the root of its weight."""
        if facet is not None:
            return documents.vectors[self.indexer.facets.index(facet)]
        roots = np.sqrt(self.default_weights(documents))
        whole = np.hstack(documents.vectors)
        ends = np.cumsum([vectors.shape[1] for vectors in documents.vectors])
        for part, root in zip(np.split(whole, ends[:-1], axis=1), roots.T, strict=True):
            part *= root[:, None]
        return whole

    def factors(
        self, query: EncodedDocuments, others: EncodedDocuments, weights: Weights
    ) -> Floats:
        """others x facets: what each cosine with `query` is multiplied by."""
        if weights is None or isinstance(weights, str):
            scheme = self.settings.weighting if weights is None else check_scheme(weights)
            weigh = self.indexer.weightings.weights
            return np.sqrt(weigh(scheme, query.masses) * weigh(scheme, others.masses))
        facets = self.indexer.facets
        return np.broadcast_to(own_weights(weights, facets), (len(others.masses), len(facets)))

    def compare(self, first: int, second: int, weights: Weights) -> tuple[Floats, Floats]:
        """Each facet's factor and cosine."""
        a, b = self.document(first), self.document(second)
        cosines = [x[0] @ y[0] for x, y in zip(a.vectors, b.vectors, strict=True)]
        return self.factors(a, b, weights)[0], np.array(cosines)

    def similarities(self, query: EncodedDocuments, weights: Weights) -> Floats:
        factors = self.factors(query, self.encoded, weights).T
        scores = np.zeros(len(self.texts), np.float32)
        for factor, vectors, own in zip(factors, self.encoded.vectors, query.vectors, strict=True):
            if factor.any():
                scores += factor * (vectors @ own[0])
        return scores

    def best_rows(self, scores: Floats, topn: int, own_row: int | None) -> list[int]:
        """Best first, without `own_row` and the empty documents."""
        rows = np.flatnonzero(~self.encoded.is_empty)
        rows = rows[rows != own_row]
        if 0 < topn < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -topn)[-topn]]
        return rows[np.argsort(-scores[rows], kind="stable")[:topn]].tolist()
