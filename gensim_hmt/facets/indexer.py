"""Fitting an encoder to a collection, and the vectors and keywords that it gives."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions, is_filled
from gensim_hmt.common.blocks import blocks, map_on_threads, side_by_side
from gensim_hmt.common.checks import count_workers
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.common.thrift import rare_collections, return_freed_memory
from gensim_hmt.facets.analysis.counting import index_keywords
from gensim_hmt.facets.analysis.denials import DocumentReader
from gensim_hmt.facets.analysis.graph import Graph, graph_of
from gensim_hmt.facets.analysis.keywords import (
    DEFAULT_KEYWORD_RULES,
    KeywordRules,
    Keywords,
    keywords_of,
)
from gensim_hmt.facets.analysis.reading import CountedDocuments, TokenizedDocuments
from gensim_hmt.facets.analysis.vocabulary import Vocabulary, WordVectors
from gensim_hmt.facets.closed_form.affinity import facet_affinities
from gensim_hmt.facets.closed_form.encoder import ClosedFormEncoder
from gensim_hmt.facets.encoded import EncodedDocuments, Layout, owners_of
from gensim_hmt.facets.paper.encoder import PaperEncoder, train_network, train_word_vectors
from gensim_hmt.facets.paper.records import TrainedNetwork
from gensim_hmt.facets.store import Batch
from gensim_hmt.facets.weights import Weightings, weigh_mentions
from gensim_hmt.terms.pretrained import PretrainedEncoder
from gensim_hmt.text.mentions import Token
from gensim_hmt.text.negation import CUES
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.tokenizer import Tokenizer

TEXT_FACET, KEYWORDS = "text", "keywords"
_DOCUMENTS_AT_ONCE, _PAPER_AT_ONCE = 256, 4096
_BACKOFF_WIDTH = 64
_OWN_SHARE = 0.8
_PRETRAINED_SHARE = 0.65

Only = Container[int] | Literal["mentioned"] | None


@dataclass(frozen=True)
class Settings:
    encoder: str
    weighting: str
    vector_size: int | None
    epochs: int
    seed: int | None


@dataclass(frozen=True)
class Indexer:
    """What was learned from a collection, with which any text can be encoded."""

    tokenizer: Tokenizer
    reader: DocumentReader
    encoder: ClosedFormEncoder | PaperEncoder
    layout: Layout
    weightings: Weightings
    keyword_rules: KeywordRules
    pretrained: PretrainedEncoder | None
    pretrained_share: float  # of the text facet

    @classmethod
    @rare_collections()
    def fit(
        cls,
        texts: Sequence[str],
        tokenizer: Tokenizer,
        wv: WordVectors | None,
        pretrained: PretrainedEncoder | None,
        settings: Settings,
        progress: bool,
        network: TrainedNetwork | None,
    ) -> tuple[Self, Batch]:
        assert tokenizer.kb is not None
        graph = graph_of(tokenizer.kb)
        rng = np.random.default_rng(settings.seed)
        is_paper = settings.encoder == "paper"
        reader = DocumentReader.of(tokenizer, None if is_paper else CUES, texts)
        tokenized = _read(texts, reader, graph, STOP_WORDS, progress)
        if not any(tokenized.words):
            raise InputError("The documents hold no words, apart from numbers and stop words.")
        if is_paper and wv is None:
            wv = WordVectors.of(train_word_vectors(tokenized, rng))
        vocabulary, documents = Vocabulary.build(tokenized, wv, STOP_WORDS)

        size, rules = settings.vector_size, DEFAULT_KEYWORD_RULES
        keywords = partial(index_keywords, tokenized, STOP_WORDS, rules)
        encoder: ClosedFormEncoder | PaperEncoder
        if is_paper:
            if network is None:
                epochs = settings.epochs
                network = train_network(graph, vocabulary, documents, size, epochs, rng, progress)
            encoder, postings = PaperEncoder(graph, vocabulary, network), keywords()
            n_facets = len(graph.types)
            layout = Layout([encoder.facet_size] * n_facets, [False] * n_facets, 0, _OWN_SHARE)
        else:
            workers = count_workers(None)
            affinities = facet_affinities(graph, vocabulary, documents)
            fit = partial(
                ClosedFormEncoder.fit, graph, vocabulary, documents, affinities, size or 128, rng
            )
            # The keywords mostly hold the GIL, and the fit hardly needs it.
            fitted, postings = side_by_side(partial(fit, workers), keywords, workers)
            encoder, layout = fitted[0], _closed_form_layout(*fitted, pretrained)
            return_freed_memory()
        weightings = Weightings.fit(
            documents, graph, vocabulary, has_text=not is_paper, has_pretrained=bool(pretrained)
        )
        share = _PRETRAINED_SHARE
        indexer = cls(tokenizer, reader, encoder, layout, weightings, rules, pretrained, share)
        return indexer, Batch(indexer._encode_all(texts, documents, progress), postings)

    @property
    def has_text_facet(self) -> bool:
        return isinstance(self.encoder, ClosedFormEncoder)

    @cached_property
    def facets(self) -> tuple[str, ...]:
        types = tuple(self.encoder.graph.types)
        return (*types, _unused(TEXT_FACET, types)) if self.has_text_facet else types

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """All that can be given a weight."""
        return *self.facets, _unused(KEYWORDS, self.facets)

    def read(self, texts: Sequence[str], progress: bool = False) -> TokenizedDocuments:
        return _read(texts, self.reader, self.encoder.graph, self._stop_words, progress)

    def index(self, texts: Sequence[str], progress: bool) -> Batch:
        tokenized = self.read(texts, progress)
        documents = tokenized.count(self.encoder.vocabulary.rows)
        postings = index_keywords(tokenized, self._stop_words, self.keyword_rules)
        return Batch(self._encode_all(texts, documents, progress), postings)

    def keywords_of(self, text: TokenizedDocuments) -> Keywords:
        return keywords_of(text, self._stop_words, self.encoder.graph, self.keyword_rules)

    def weigh(self, tokenized: TokenizedDocuments) -> SparseRows:
        graph, vocabulary = self.encoder.graph, self.encoder.vocabulary
        return weigh_mentions(tokenized.count(vocabulary.rows), graph, vocabulary)

    def encode(
        self,
        texts: Sequence[str],
        tokenized: TokenizedDocuments,
        only: Only = None,
    ) -> EncodedDocuments:
        """Queries, in all facets, or in the text facet and `only` some others.

        Those are either listed, or for each query the ones that it has "mentioned". The paper's
        encoder always gives all.
        """
        return self._encode(texts, tokenized.count(self.encoder.vocabulary.rows), only, True)

    def attend(self, text: str) -> tuple[list[Token], Floats]:
        """The tokens, and tokens x facets: their weights, which sum to 1 in each facet."""
        tokens, numbered = self.reader.read_both_ways(text)
        tokenized = TokenizedDocuments.of(numbered, self.encoder.graph, self._stop_words)
        scores = self.encoder.attention(tokenized.count(self.encoder.vocabulary.rows))
        totals = scores.sum(axis=0)
        return tokens, (scores / np.where(totals > 0, totals, 1)).astype(np.float32)

    def attention(self, text: str, facet: str) -> list[tuple[int, int, float]]:
        tokens, scores = self.attend(text)
        # An abbreviation is several tokens in one place.
        weights: defaultdict[tuple[int, int], float] = defaultdict(float)
        for token, score in zip(tokens, scores[:, self.facets.index(facet)].tolist(), strict=True):
            weights[token.start, token.end] += score
        return [(*span, weight) for span, weight in weights.items() if weight]

    @property
    def _stop_words(self) -> frozenset[str]:
        return self.encoder.vocabulary.stop_word_set

    def _encode_all(
        self, texts: Sequence[str], documents: CountedDocuments, progress: bool
    ) -> EncodedDocuments:
        # The paper's network and a pretrained encoder have threads of their own.
        is_plain = self.has_text_facet and self.pretrained is None
        parts = blocks(len(texts), _DOCUMENTS_AT_ONCE if self.has_text_facet else _PAPER_AT_ONCE)
        workers = count_workers(None) if is_plain and len(parts) > 1 else 1

        def encode(rows: slice) -> EncodedDocuments:
            part = replace(documents, kinds=documents.kinds.part(rows))
            return self._encode(texts[rows], part, None, False)

        def encoded_parts() -> Iterator[EncodedDocuments]:
            with progress_bar(progress, "Encoding", "documents", len(texts)) as bar:
                for part in map_on_threads(encode, parts, workers):
                    bar.update(len(part))
                    yield part

        return EncodedDocuments.gathered(encoded_parts(), len(texts))

    def _encode(
        self,
        texts: Sequence[str],
        documents: CountedDocuments,
        only: Only,
        are_queries: bool,
    ) -> EncodedDocuments:
        masses = weigh_mentions(documents, self.encoder.graph, self.encoder.vocabulary)
        owners = self._owners(masses, only if self.has_text_facet else None)
        if isinstance(self.encoder, PaperEncoder):
            return EncodedDocuments.of(self.layout, self.encoder.encode(documents), owners, masses)
        vectors = self.encoder.encode(documents, owners)
        if self.pretrained is not None and (own := vectors[-1]) is not None:
            own = own[:, : self.encoder.projections[-1].axes.width]
            # It gives a vector even for nonsense, which would then find arbitrary documents.
            known = self.pretrained.encode_passages(texts, are_queries) * is_filled(own)[:, None]
            share = self.pretrained_share
            vectors[-1] = np.hstack([own * (1 - share) ** 0.5, known * share**0.5])
        return EncodedDocuments.of(self.layout, vectors, owners, masses)

    def _owners(self, masses: SparseRows, only: Only) -> list[Positions | None]:
        n_types = masses.n_columns - 1
        if only is None:
            return self.layout.owners(masses)
        if isinstance(only, str):
            return [*owners_of(masses.transposed(), [True] * n_types), None]
        rows = np.arange(len(masses))
        return [*(rows if facet in only else rows[:0] for facet in range(n_types)), None]


def _closed_form_layout(
    encoder: ClosedFormEncoder, is_rare: list[bool], pretrained: PretrainedEncoder | None
) -> Layout:
    widths = [projection.axes.width for projection in encoder.projections]
    backoff_width = min(_BACKOFF_WIDTH, widths[-1]) if any(is_rare) else 0
    if pretrained is not None:
        widths[-1] += len(pretrained.witness)
    return Layout(widths, [*is_rare, False], backoff_width, _OWN_SHARE)


def _read(
    texts: Sequence[str],
    reader: DocumentReader,
    graph: Graph,
    stop_words: Container[str],
    progress: bool,
) -> TokenizedDocuments:
    with rare_collections():
        return TokenizedDocuments.of(reader.read_numbered(texts, progress), graph, stop_words)


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
