"""How much each facet counts: by one of the paper's schemes, or as the user says."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.checks import label_among, one_of, real_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets import _features
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.reading import CountedDocuments
from gensim_hmt.facets.analysis.vocabulary import Vocabulary

SCHEMES = ("corpus-idf", "document-tfidf", "uniform")
Weights = str | Mapping[str, float] | None

_TYPED_SHARE, _TYPED_SHARE_BESIDE_PRETRAINED = 0.5, 0.25
_FULL_COVERAGE = 0.15
_FULLY_FILLED = 0.8  # the share of the facets that a document mentions
_MAX_WEIGHT = 1e9


def weigh_mentions(documents: CountedDocuments, graph: Graph, vocabulary: Vocabulary) -> SparseRows:
    """documents x (types + 1): the summed idf of each type's mentions, and of all other tokens."""
    cells = _features.masses(documents, graph.shares, vocabulary.idf, vocabulary.node_idf)
    return SparseRows(*cells, len(graph.types) + 1)


@dataclass(frozen=True)
class Weightings:
    """What the schemes need to know of the collection."""

    corpus_idf: Floats  # for each type, the summed idf of the distinct concepts that were mentioned
    typed_share: float  # the rest goes to the text facet; 1 if there is none

    @classmethod
    def fit(
        cls,
        documents: CountedDocuments,
        graph: Graph,
        vocabulary: Vocabulary,
        has_text: bool,
        has_pretrained: bool,
    ) -> Self:
        nodes = documents.kind_nodes.used_columns()
        corpus_idf = graph.shares.take(nodes).transposed().dot(vocabulary.node_idf[nodes])
        if not has_text:
            return cls(corpus_idf, 1.0)
        # Where a terminology covers little, or the texts are short, the facets are mostly guesses.
        masses = weigh_mentions(documents, graph, vocabulary)
        of_columns = masses.transposed().sums()
        coverage = float(of_columns[:-1].sum() / of_columns.sum())
        mentioning = masses.n_holding()[:-1] / len(masses)
        filled = float(mentioning @ corpus_idf / (corpus_idf.sum() or 1))
        share = _TYPED_SHARE_BESIDE_PRETRAINED if has_pretrained else _TYPED_SHARE
        return cls(corpus_idf, share * min(coverage / _FULL_COVERAGE, filled / _FULLY_FILLED, 1))

    def weights(self, scheme: str, masses: SparseRows) -> Floats:
        """documents x facets; each row sums to 1."""
        if scheme != "document-tfidf":
            return self._same_for_all[scheme].repeat(len(masses), axis=0)
        n_types = len(self.corpus_idf)
        typed, others = np.split(masses.toarray(), [n_types], axis=1)
        return self._shared_out(typed + others / max(n_types, 1))

    @cached_property
    def _same_for_all(self) -> dict[str, Floats]:
        typed = {"corpus-idf": self.corpus_idf, "uniform": np.ones_like(self.corpus_idf)}
        return {scheme: self._shared_out(row[None]) for scheme, row in typed.items()}

    def _shared_out(self, typed: np.ndarray) -> Floats:
        typed = np.where(typed.any(axis=1, keepdims=True), typed, 1)
        weights = self.typed_share * typed / np.maximum(typed.sum(axis=1, keepdims=True), 1e-30)
        if self.typed_share < 1:
            weights = np.column_stack([weights, np.full(len(weights), 1 - self.typed_share)])
        return weights.astype(np.float32)


def check_scheme(scheme: Any) -> str:
    spelled = scheme.strip().lower().replace("_", "-") if isinstance(scheme, str) else scheme
    return one_of("weighting", spelled, SCHEMES)


def own_weights(weights: Any, facets: tuple[str, ...]) -> Floats:
    """A weight for each facet, and 0 for those not named."""
    if not isinstance(weights, Mapping):
        raise InputError(
            f"weights must map facets to numbers, as in {{{facets[0]!r}: 1}}, "
            f"not {reprlib.repr(weights)}."
        )
    row = np.full(len(facets), math.nan, np.float32)
    for name, weight in weights.items():
        index = facets.index(label_among("facet", name, facets))
        if not math.isnan(row[index]):
            raise InputError(f"The facet {facets[index]!r} is given two weights. Remove one.")
        row[index] = real_number(f"The weight of {name!r}", weight, -_MAX_WEIGHT, _MAX_WEIGHT)
    row = np.nan_to_num(row)
    if not row.any():
        raise InputError("All weights are zero, so nothing would rank. Give some facet a weight.")
    return row
