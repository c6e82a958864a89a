"""The paper's encoder, apart from its PyTorch parts, which are imported when they are used."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from gensim.models import KeyedVectors

from gensim_hmt.common.arrays import Floats, is_filled, scale_columns, unit_rows
from gensim_hmt.common.errors import InputError, import_extra
from gensim_hmt.embedding.model import HMTWord2Vec
from gensim_hmt.facets.graph import Graph
from gensim_hmt.facets.paper.records import NetworkWeights, Sequences
from gensim_hmt.facets.paper.walks import node_vectors
from gensim_hmt.facets.reading import CountedDocuments, TokenizedDocuments
from gensim_hmt.facets.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gensim_hmt.facets.paper.network import AttentiveGRU

MAX_TRAINING_DOCUMENTS = 1000
MAX_TRAINING_TOKENS = 200
LEAST_DOCUMENTS = 8
_HIDDEN = 512


def require_torch() -> None:
    import_extra("torch", "torch", "The paper's encoder")


@dataclass(frozen=True)
class PaperEncoder:
    graph: Graph
    vocabulary: Vocabulary
    node_vectors: Floats
    weights: NetworkWeights
    losses: list[float]  # on the validation documents, after each epoch

    @classmethod
    def fit(
        cls,
        graph: Graph,
        vocabulary: Vocabulary,
        documents: CountedDocuments,
        size: int | None,
        epochs: int,
        rng: np.random.Generator,
        progress: bool,
    ) -> Self:
        require_torch()
        from gensim_hmt.facets.paper.training import train

        n_facets = graph.membership.shape[1]
        is_typed = documents.nodes @ graph.membership.sum(axis=1) > 0
        if is_typed.sum() < LEAST_DOCUMENTS:
            raise InputError(
                f"The paper's encoder learns from documents that mention typed terms. It needs "
                f"{LEAST_DOCUMENTS}, and found {is_typed.sum()}. Use the default encoder."
            )
        nodes = node_vectors(graph, 0)
        chosen = documents.take(rng.permutation(np.flatnonzero(is_typed))[:MAX_TRAINING_DOCUMENTS])
        whole = _sequences(chosen, vocabulary, nodes)
        sequences = Sequences(whole.table, [rows[:MAX_TRAINING_TOKENS] for rows in whole.rows])
        # A facet's place in the graph is the idf-weighted mean of its mentions' nodes.
        mentions = scale_columns(chosen.kind_nodes, vocabulary.node_idf)
        counts = [np.ones((1, len(rows)), np.float32) @ mentions[rows] for rows in sequences.rows]
        targets = np.stack([_graph_places(row[0], graph, nodes) for row in counts])
        size = size or int(np.clip(_HIDDEN // n_facets, 8, 128))
        weights, losses = train(sequences, targets, size, epochs, rng, progress)
        return cls(graph, vocabulary, nodes, weights, losses)

    @cached_property
    def _network(self) -> "AttentiveGRU":
        require_torch()
        from gensim_hmt.facets.paper.network import AttentiveGRU

        return AttentiveGRU.of(self.weights)

    def encode(self, documents: CountedDocuments) -> list[Floats]:
        vectors = self._network.embed(_sequences(documents, self.vocabulary, self.node_vectors))
        return list(vectors.transpose(1, 0, 2))

    def attention(self, documents: CountedDocuments) -> Floats:
        """tokens x facets, for one document; 0 for the tokens that the network never sees."""
        sequences = _sequences(documents, self.vocabulary, self.node_vectors)
        scores = np.zeros((documents.kinds.nnz, self.graph.membership.shape[1]), np.float32)
        if len(sequences.rows[0]):
            is_seen = is_filled(sequences.table)[documents.sequence(0)]
            scores[is_seen] = self._network.attend(sequences)
        return scores


def _graph_places(counts: Floats, graph: Graph, nodes: Floats) -> Floats:
    found = np.flatnonzero(counts)
    return unit_rows((graph.membership[found].T * counts[found]) @ nodes[found])


def _sequences(documents: CountedDocuments, vocabulary: Vocabulary, nodes: Floats) -> Sequences:
    words = unit_rows(documents.kind_words @ vocabulary.vectors)
    table = np.hstack([words, unit_rows(documents.kind_nodes @ nodes)])
    is_known = is_filled(table)
    return Sequences(
        table, [row[is_known[row]] for row in map(documents.sequence, range(len(documents)))]
    )


def train_word_vectors(tokenized: TokenizedDocuments, rng: np.random.Generator) -> KeyedVectors:
    kinds = tokenized.kinds
    sentences = [
        [word for kind in row.tolist() for word in tokenized.words[kind][-1:]]
        for row in np.split(kinds.indices, kinds.indptr[1:-1])
    ]
    settings = {"vector_size": 100, "min_count": 1, "sample": 1e-3, "workers": 1}
    return HMTWord2Vec(sentences, seed=int(rng.integers(2**31)), **settings).wv  # type: ignore[arg-type]
