"""The paper's encoder, apart from its PyTorch parts, which are imported when they are used."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

from gensim_hmt.common.arrays import Floats, count_matrix, is_filled, scale_columns, unit_rows
from gensim_hmt.common.errors import InputError, import_extra
from gensim_hmt.facets.graph import Graph
from gensim_hmt.facets.paper.records import Examples, NetworkWeights, Sequences
from gensim_hmt.facets.paper.walks import SIZE, node_vectors
from gensim_hmt.facets.reading import CountedDocuments, TokenizedDocuments
from gensim_hmt.facets.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from gensim_hmt.facets.paper.network import AttentiveGRU

MAX_EXAMPLES = 4000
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
        chosen = documents.take(rng.permutation(np.flatnonzero(is_typed))[:MAX_EXAMPLES])
        examples = _examples(chosen, graph, vocabulary, nodes)
        size = size or int(np.clip(_HIDDEN // n_facets, 8, 128))
        weights, losses = train(examples, size, epochs, rng, progress)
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


def _examples(
    documents: CountedDocuments, graph: Graph, vocabulary: Vocabulary, nodes: Floats
) -> Examples:
    whole = _sequences(documents, vocabulary, nodes)
    sequences = Sequences(whole.table, [rows[:MAX_TRAINING_TOKENS] for rows in whole.rows])
    mentions = scale_columns(documents.kind_nodes, vocabulary.node_idf)
    counts = count_matrix(sequences.rows, len(whole.table)) @ mentions
    walked = np.ascontiguousarray(nodes[:, :SIZE])
    places = [_graph_places(scale_columns(counts, has), walked) for has in graph.membership.T]
    words = documents.kind_words
    return Examples(
        sequences,
        word_size=vocabulary.vectors.shape[1],
        word_idf=words @ vocabulary.idf / np.maximum(words.sum(axis=1), 1),
        mention_idf=mentions @ graph.membership,
        targets=np.stack(places, axis=1),
    )


def _graph_places(counts: sparse.csr_array, nodes: Floats) -> Floats:
    """Each document's weighted mean of nodes, seen from the centre of all documents.

    Uncentred, a facet's cosines are all high, and are most easily matched by ignoring its mentions.
    """
    places = unit_rows(counts @ nodes)
    has_place = is_filled(places)
    # The 1 leaves a direction to documents that are all alike.
    places[has_place] -= places.sum(axis=0) / (has_place.sum() + 1)
    return unit_rows(places)


def _sequences(documents: CountedDocuments, vocabulary: Vocabulary, nodes: Floats) -> Sequences:
    words = unit_rows(documents.kind_words @ vocabulary.vectors)
    table = np.hstack([words, unit_rows(documents.kind_nodes @ nodes)])
    is_known = is_filled(table)
    return Sequences(
        table, [row[is_known[row]] for row in map(documents.sequence, range(len(documents)))]
    )


def train_word_vectors(tokenized: TokenizedDocuments, rng: np.random.Generator) -> "KeyedVectors":
    from gensim_hmt.embedding.model import HMTWord2Vec

    kinds = tokenized.kinds
    sentences = [
        [word for kind in row.tolist() for word in tokenized.words[kind][-1:]]
        for row in np.split(kinds.indices, kinds.indptr[1:-1])
    ]
    settings = {"vector_size": 100, "min_count": 1, "sample": 1e-3, "workers": 1}
    return HMTWord2Vec(sentences, seed=int(rng.integers(2**31)), **settings).wv  # type: ignore[arg-type]
