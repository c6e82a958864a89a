"""The default encoder: concepts with their ancestors, word vectors and LSA, cut by SVD."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.blocks import map_on_threads
from gensim_hmt.common.checks import check_fields
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.common.thrift import thrifty
from gensim_hmt.facets._features import Counter, Counts, Encoder
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.reading import CountedDocuments, stressing_the_start
from gensim_hmt.facets.analysis.vocabulary import Vocabulary, inverse_frequency
from gensim_hmt.facets.closed_form.projection import Projection
from gensim_hmt.facets.encoded import owners_of

MAX_SAMPLE = 10_000
_TOTAL_SIZE = 12  # times vector_size, over all common facets
_STEP, _CONCEPTS_A_STEP = 32, 200  # dimensions come in steps, and a rare facet earns them
_COMMON_SHARE, _ALWAYS_COMMON = 0.2, 4
_N_TOPICS = 200
_SHRINK = 200  # documents


@dataclass(frozen=True)
class FeatureConstants:
    """How a text becomes features. They are saved with the projections that were fitted to them."""

    # Titles and first sentences name the topic: see `stressing_the_start`.
    start_boost: float
    start_span: float
    full_boost_length: float
    count_power: float  # of a word's count in a text
    rarity_power: float  # of a word's idf, within a typed facet
    ancestor_decay: float  # for each step up
    max_steps_up: int
    max_loose_pairs: int  # followed on the way up, beyond a term's own
    half_evidence: float  # the weight of mentions at which the concepts count half
    # Squared, these are the parts' shares of a cosine, in a typed facet and in the text facet.
    facet_vectors: float
    facet_topics: float
    text_vectors: float
    text_concepts: float
    text_words: float
    text_roots: float

    def __post_init__(self) -> None:
        check_fields(self)


DEFAULT_CONSTANTS = FeatureConstants(
    start_boost=5.0,
    start_span=15.0,
    full_boost_length=120.0,
    count_power=0.65,
    rarity_power=2.0,
    ancestor_decay=0.85,
    max_steps_up=16,
    max_loose_pairs=100,
    half_evidence=0.6,
    facet_vectors=1.3,
    facet_topics=0.95,
    text_vectors=0.4,
    text_concepts=0.9,
    text_words=0.6,
    text_roots=0.8,
)


@dataclass(frozen=True)
class ClosedFormEncoder:
    """In `means` and `projections` the typed facets come first, and the text facet last."""

    graph: Graph
    vocabulary: Vocabulary
    constants: FeatureConstants
    affinities: SparseRows  # typed facets x words
    ancestor_weights: Floats
    topics: Projection
    means: Floats
    projections: list[Projection]

    @classmethod
    @thrifty()
    def fit(
        cls,
        graph: Graph,
        vocabulary: Vocabulary,
        documents: CountedDocuments,
        affinities: SparseRows,
        size: int,
        rng: "np.random.Generator",
        workers: int,
    ) -> tuple[Self, list[bool]]:
        """With which typed facets are rare. Those learn only from documents that mention them."""
        sample = documents.take(np.sort(rng.permutation(len(documents))[:MAX_SAMPLE]))
        counts = _counter(graph, vocabulary, affinities, DEFAULT_CONSTANTS).count(sample)
        rarity = inverse_frequency(SparseRows(*counts.reached(), len(graph)).merged())
        weights = np.sqrt(rarity / np.float32(np.log(2 * len(sample) + 2)))  # from 0 to 1
        tfidf = SparseRows(*counts.tfidf(), len(vocabulary.words))
        no_dense = np.zeros((len(sample), 0), np.float32)
        topics = Projection.fit(tfidf, no_dense, _N_TOPICS, rng, workers)
        mentioning = (sample.nodes @ graph.facets).transposed()
        is_rare = _are_rare(mentioning.sizes / len(sample))
        owners = [*owners_of(mentioning, is_rare.tolist()), None]
        n_concepts = graph.facets.take(sample.nodes.used_columns()).n_holding()
        sizes = [*_share_out(n_concepts, is_rare, size), 3 * size]
        means = np.zeros((len(owners), vocabulary.compact.width or _N_TOPICS), np.float32)
        encoder = cls(graph, vocabulary, DEFAULT_CONSTANTS, affinities, weights, topics, means, [])
        projections = encoder._fit_facets(counts, owners, sizes, rng, workers)
        return replace(encoder, projections=projections), is_rare.tolist()

    def encode(
        self, documents: CountedDocuments, owners: list[Positions | None]
    ) -> list[Floats | None]:
        """For each facet, the vectors of its `owners`, or for None of all the documents.

        They are padded as `CompactRows.of_unit_padded` would. A facet with no owners gets None.
        """
        return self._kernel.encode(self._counter.count(documents), owners)

    def attention(self, documents: CountedDocuments) -> Floats:
        """tokens x facets, for one document: roughly what each token adds."""
        constants = self.constants
        words = documents.kind_words.scale_columns(self.vocabulary.idf**constants.rarity_power)
        each = np.column_stack([(words @ self.affinities.transposed()).toarray(), words.sums()])
        boost = constants.start_boost, constants.start_span, constants.full_boost_length
        stress = stressing_the_start(documents.kinds, *boost).data
        return each[documents.sequence(0)] * stress[:, None] ** constants.count_power

    @cached_property
    def _counter(self) -> Counter:
        return _counter(self.graph, self.vocabulary, self.affinities, self.constants)

    @cached_property
    def _kernel(self) -> Encoder:
        return Encoder(self)

    def _fit_facets(
        self,
        counts: Counts,
        owners: list[Positions | None],
        sizes: list[int],
        rng: "np.random.Generator",
        workers: int,
    ) -> list[Projection]:
        """Fills in the `means` too, which are zeros until then."""
        kernel, seeds = self._kernel, rng.integers(2**63, size=len(owners))
        topics = kernel.topics(counts)

        def fit(facet: int) -> Projection:
            vectors = kernel.word_vectors(counts, facet, owners[facet])
            # Shrunk, since what a few documents share is their topic, and no mere background.
            self.means[facet] = vectors.sum(axis=0) / (len(vectors) + _SHRINK)
            cells, dense = kernel.features(counts, topics, facet, owners[facet])
            own_rng = np.random.default_rng(seeds[facet])
            own_workers = workers if facet == len(owners) - 1 else 1
            return Projection.fit(SparseRows(*cells), dense, sizes[facet], own_rng, own_workers)

        # The text facet takes longer than all the others, so it starts first and has helpers.
        return list(map_on_threads(fit, reversed(range(len(owners))), workers))[::-1]


def _counter(
    graph: Graph, vocabulary: Vocabulary, affinities: SparseRows, constants: FeatureConstants
) -> Counter:
    return Counter(graph, vocabulary.idf, affinities.transposed(), constants)


def _are_rare(shares: np.ndarray) -> NDArray[np.bool_]:
    """From the share of the documents that mention each facet."""
    ranks = np.argsort(np.argsort(-shares, kind="stable"))
    return (shares < _COMMON_SHARE) & (ranks >= _ALWAYS_COMMON)


def _share_out(n_concepts: np.ndarray, is_rare: np.ndarray, size: int) -> list[int]:
    """`size` dimensions each if there is room, and otherwise fewer for the poorer facets."""
    roots = np.sqrt(n_concepts + 1)
    for scale in np.geomspace(size, 0.01, 200):
        sizes = np.minimum(_STEP * np.ceil(scale * roots / _STEP), size)
        if sizes[~is_rare].sum() <= _TOTAL_SIZE * size:
            break
    of_rare = np.minimum(_STEP * np.ceil((n_concepts + 1) / _CONCEPTS_A_STEP), size)
    return np.where(is_rare, of_rare, sizes).astype(int).tolist()
