"""Fitting an encoder to a collection, and the vectors that it gives."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, is_filled
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.facets.closed_form import ClosedFormEncoder
from gensim_hmt.facets.graph import Graph, graph_of
from gensim_hmt.facets.paper.encoder import PaperEncoder, train_word_vectors
from gensim_hmt.facets.reading import CountedDocuments, TokenizedDocuments
from gensim_hmt.facets.vocabulary import Vocabulary, WordVectors
from gensim_hmt.facets.weights import Weightings, weigh_mentions
from gensim_hmt.text.mentions import Token
from gensim_hmt.text.stopwords import STOP_WORDS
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
class EncodedDocuments:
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


Rows = EncodedDocuments  # its name in pickles of release 0.1.0


@dataclass(frozen=True)
class Indexer:
    """What was learned from a collection, with which any text can be encoded."""

    tokenizer: Tokenizer
    encoder: ClosedFormEncoder | PaperEncoder
    weightings: Weightings

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        tokenizer: Tokenizer,
        wv: WordVectors | None,
        settings: Settings,
        progress: bool,
    ) -> tuple[Self, EncodedDocuments]:
        assert tokenizer.kb is not None
        graph, rng = graph_of(tokenizer.kb), np.random.default_rng(settings.seed)
        tokenized = _read(texts, tokenizer, graph, STOP_WORDS, progress)
        if not any(tokenized.words):
            raise InputError("The documents hold no words, apart from numbers and stop words.")
        is_paper = settings.encoder == "paper"
        if is_paper and wv is None:
            wv = WordVectors.of(train_word_vectors(tokenized, rng), mention_reader(tokenizer))
        vocabulary = Vocabulary.build(tokenized, wv, STOP_WORDS)
        documents = tokenized.count(vocabulary.rows)
        encoder: ClosedFormEncoder | PaperEncoder
        if is_paper:
            size, epochs = settings.vector_size, settings.epochs
            encoder = PaperEncoder.fit(graph, vocabulary, documents, size, epochs, rng, progress)
        else:
            encoder = ClosedFormEncoder.fit(
                graph, vocabulary, documents, settings.vector_size or 128, rng
            )
        encoded = _encode(encoder, documents, progress)
        weightings = Weightings.fit(
            documents, graph, vocabulary, encoded.masses, has_text=not is_paper
        )
        return cls(tokenizer, encoder, weightings), encoded

    @cached_property
    def facets(self) -> tuple[str, ...]:
        types, name = self.encoder.graph.kb.types, TEXT_FACET
        while name in types:
            name += "_"
        return (*types, name) if isinstance(self.encoder, ClosedFormEncoder) else types

    def encode(self, texts: Sequence[str], progress: bool = False) -> EncodedDocuments:
        graph, vocabulary = self.encoder.graph, self.encoder.vocabulary
        tokenized = _read(texts, self.tokenizer, graph, vocabulary.stop_word_set, progress)
        return _encode(self.encoder, tokenized.count(vocabulary.rows), progress)

    def attend(self, text: str) -> tuple[list[Token], Floats]:
        """The tokens, and tokens x facets: their weights, which sum to 1 in each facet."""
        tokens = mention_reader(self.tokenizer).read(text)
        graph, vocabulary = self.encoder.graph, self.encoder.vocabulary
        tokenized = TokenizedDocuments.of([tokens], graph, vocabulary.stop_word_set)
        scores = self.encoder.attention(tokenized.count(vocabulary.rows))
        totals = scores.sum(axis=0)
        return tokens, (scores / np.where(totals > 0, totals, 1)).astype(np.float32)

    def attention(self, text: str, facet: str) -> list[tuple[int, int, float]]:
        tokens, scores = self.attend(text)
        # An abbreviation is several tokens in one place.
        weights: defaultdict[tuple[int, int], float] = defaultdict(float)
        for token, score in zip(tokens, scores[:, self.facets.index(facet)].tolist(), strict=True):
            weights[token.start, token.end] += score
        return [(*span, weight) for span, weight in weights.items() if weight]


def _read(
    texts: Sequence[str],
    tokenizer: Tokenizer,
    graph: Graph,
    stop_words: Container[str],
    progress: bool,
) -> TokenizedDocuments:
    with progress_bar(progress, "Reading", "documents", len(texts)) as bar:
        bar.iterable = texts
        return TokenizedDocuments.of(map(mention_reader(tokenizer).read, bar), graph, stop_words)


def _encode(
    encoder: ClosedFormEncoder | PaperEncoder, documents: CountedDocuments, progress: bool
) -> EncodedDocuments:
    vectors: list[Floats] = []
    with progress_bar(progress, "Encoding", "documents", len(documents)) as bar:
        for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            rows = slice(start, start + _DOCUMENTS_AT_ONCE)
            blocks = encoder.encode(documents.take(rows))
            if not vectors:
                vectors = [np.empty((len(documents), b.shape[1]), np.float32) for b in blocks]
            for whole, block in zip(vectors, blocks, strict=True):
                whole[rows] = block
            bar.update(len(blocks[0]))
    return EncodedDocuments(vectors, weigh_mentions(documents, encoder.graph, encoder.vocabulary))
