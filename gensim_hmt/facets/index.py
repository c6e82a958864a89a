"""Fitting an encoder to a collection, and the vectors that it gives."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, is_filled
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.facets.closed_form import ClosedForm
from gensim_hmt.facets.graph import Graph, graph_of
from gensim_hmt.facets.paper import PaperEncoder, train_word_vectors
from gensim_hmt.facets.reading import Bags, Reading
from gensim_hmt.facets.vocabulary import Vocabulary, WordVectors
from gensim_hmt.facets.weights import Schemes, weigh_mentions
from gensim_hmt.text.mentions import Token
from gensim_hmt.text.tokenizer import Tokenizer, mention_reader

TEXT_FACET = "text"
_DOCUMENTS_AT_ONCE = 4096


@dataclass(frozen=True)
class Settings:
    encoder: str
    weighting: str
    vector_size: int | None
    epochs: int
    seed: int | None


@dataclass(frozen=True)
class Rows:
    """Encoded documents."""

    vectors: list[Floats]  # for each facet; unit rows, or zeros for a text with no known word
    masses: Floats  # see `weigh_mentions`

    def take(self, rows: Positions | slice) -> Self:
        return type(self)([vectors[rows] for vectors in self.vectors], self.masses[rows])

    def joined(self, other: Self) -> Self:
        vectors = [np.vstack(pair) for pair in zip(self.vectors, other.vectors, strict=True)]
        return type(self)(vectors, np.vstack([self.masses, other.masses]))

    @cached_property
    def is_empty(self) -> np.ndarray:
        return ~is_filled(self.vectors[-1])


@dataclass(frozen=True)
class Indexer:
    tokenizer: Tokenizer
    encoder: ClosedForm | PaperEncoder
    schemes: Schemes

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        tokenizer: Tokenizer,
        wv: WordVectors | None,
        settings: Settings,
        progress: bool,
    ) -> tuple[Self, Rows]:
        assert tokenizer.kb is not None
        graph, rng = graph_of(tokenizer.kb), np.random.default_rng(settings.seed)
        reading = _read(texts, tokenizer, graph, progress)
        if not any(reading.words):
            raise InputError("The documents hold no words, apart from numbers and stop words.")
        is_paper = settings.encoder == "paper"
        if is_paper and wv is None:
            wv = WordVectors.of(train_word_vectors(reading, rng), mention_reader(tokenizer))
        vocabulary = Vocabulary.build(reading, wv)
        bags = reading.count(vocabulary.rows)
        encoder: ClosedForm | PaperEncoder
        if is_paper:
            size, epochs = settings.vector_size, settings.epochs
            encoder = PaperEncoder.fit(graph, vocabulary, bags, size, epochs, rng, progress)
        else:
            encoder = ClosedForm.fit(graph, vocabulary, bags, settings.vector_size or 128, rng)
        rows = _encode(encoder, bags, progress)
        schemes = Schemes.fit(bags, graph, vocabulary, rows.masses, has_text=not is_paper)
        return cls(tokenizer, encoder, schemes), rows

    @cached_property
    def facets(self) -> tuple[str, ...]:
        types, name = self.encoder.graph.kb.types, TEXT_FACET
        while name in types:
            name += "_"
        return (*types, name) if isinstance(self.encoder, ClosedForm) else types

    def encode(self, texts: Sequence[str], progress: bool = False) -> Rows:
        reading = _read(texts, self.tokenizer, self.encoder.graph, progress)
        return _encode(self.encoder, reading.count(self.encoder.vocabulary.rows), progress)

    def attend(self, text: str) -> tuple[list[Token], Floats]:
        """The tokens, and tokens x facets: their weights, which sum to 1 in each facet."""
        tokens = mention_reader(self.tokenizer).read(text)
        bags = Reading.of([tokens], self.encoder.graph).count(self.encoder.vocabulary.rows)
        scores = self.encoder.attention(bags)
        totals = scores.sum(axis=0)
        return tokens, (scores / np.where(totals > 0, totals, 1)).astype(np.float32)

    def attention(self, text: str, facet: str) -> list[tuple[int, int, float]]:
        tokens, scores = self.attend(text)
        # An abbreviation is several tokens in one place.
        weights: defaultdict[tuple[int, int], float] = defaultdict(float)
        for token, score in zip(tokens, scores[:, self.facets.index(facet)].tolist(), strict=True):
            weights[token.start, token.end] += score
        return [(*span, weight) for span, weight in weights.items() if weight]


def _read(texts: Sequence[str], tokenizer: Tokenizer, graph: Graph, progress: bool) -> Reading:
    with progress_bar(progress, "Reading", "documents", len(texts)) as bar:
        bar.iterable = texts
        return Reading.of(map(mention_reader(tokenizer).read, bar), graph)


def _encode(encoder: ClosedForm | PaperEncoder, bags: Bags, progress: bool) -> Rows:
    vectors: list[Floats] = []
    with progress_bar(progress, "Encoding", "documents", len(bags)) as bar:
        for start in range(0, len(bags), _DOCUMENTS_AT_ONCE):
            rows = slice(start, start + _DOCUMENTS_AT_ONCE)
            blocks = encoder.encode(bags.take(rows))
            vectors = vectors or [np.empty((len(bags), b.shape[1]), np.float32) for b in blocks]
            for whole, block in zip(vectors, blocks, strict=True):
                whole[rows] = block
            bar.update(len(blocks[0]))
    return Rows(vectors, weigh_mentions(bags, encoder.graph, encoder.vocabulary))
