"""The words that an index knows, with their vectors, and the rarity of words and concepts."""

import re
import reprlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Ints, Positions, whitening
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.common.thrift import thrifty
from gensim_hmt.facets.analysis.reading import CountedDocuments, TokenizedDocuments
from gensim_hmt.terms.compact import CompactRows
from gensim_hmt.text.mentions import stem_words

MAX_WORD_VECTORS = 500_000
_WHITENING, _N_FREQUENT = 0.75, 30_000
_ROWS_AT_ONCE = 2048
_PRIOR_TOKENS = 120_000
_ROOT_LENGTH = 5
_UNIT = re.compile("[\u3400-\u9fff]|[^\\W_\u3400-\u9fff]+")


@dataclass(frozen=True)
class WordVectors:
    """The user's vectors, whitened, under their stems and most frequent first."""

    words: list[str]
    vectors: Floats

    @classmethod
    @thrifty()
    def of(cls, wv: Any) -> Self:
        from gensim.models import KeyedVectors, Word2Vec

        from gensim_hmt.embedding.model import corpus_vectors

        wv = corpus_vectors(wv) if isinstance(wv, Word2Vec) else getattr(wv, "wv", wv)
        if not isinstance(wv, KeyedVectors):
            raise InputError(f"word_vectors must be KeyedVectors, not {reprlib.repr(wv)}.")
        rows: dict[str, int] = {}
        for row, key in enumerate(wv.index_to_key[:MAX_WORD_VECTORS]):
            rows.setdefault(vector_key(str(key)), row)
        vectors = np.asarray(wv.vectors[list(rows.values())], np.float32)
        if not rows or not np.isfinite(vectors).all():
            raise InputError("word_vectors is empty or holds NaN or infinity. Train it again.")
        whitened = whitening(vectors[:_N_FREQUENT], _WHITENING)
        for block in blocks(len(vectors), _ROWS_AT_ONCE):
            vectors[block] = whitened(vectors[block])
        return cls(list(rows), vectors)


@dataclass(frozen=True)
class Vocabulary:
    """The `n_vectors` words that have a vector, and then the documents' others."""

    words: list[str]
    n_vectors: int
    compact: CompactRows  # see `vectors`
    idf: Floats
    node_idf: Floats
    stop_words: list[str]  # left out when the documents were read, and so of later texts too
    roots: Ints  # for each word, the number of its start: inhibit and inhibitor have the same

    @classmethod
    def build(
        cls, tokenized: TokenizedDocuments, wv: WordVectors | None, stop_words: Iterable[str]
    ) -> tuple[Self, CountedDocuments]:
        """With the documents in its terms."""
        wv = wv or WordVectors([], np.zeros((0, 0), np.float32))
        words = list(dict.fromkeys(chain(wv.words, *tokenized.words)))
        n_vectors, n_others = len(wv.words), len(words) - len(wv.words)
        counted = tokenized.count({word: row for row, word in enumerate(words)})
        # A few documents say little of rarity, so Zipf's law on the vectors' order helps out.
        length = len(tokenized.kinds.indices) / len(tokenized)
        zipf_shares = -np.expm1(-0.1 * length / np.arange(1, n_vectors + 1))
        n_prior = _PRIOR_TOKENS / length if n_vectors > 10_000 else 0.0
        prior = np.pad(zipf_shares, (0, n_others))
        idf = inverse_frequency(counted.kinds @ counted.kind_words, n_prior, prior)
        node_idf = inverse_frequency(counted.kinds @ counted.kind_nodes)
        none = CompactRows(
            np.zeros((n_others, wv.vectors.shape[1]), np.int8), np.zeros(n_others, np.float32)
        )
        vectors = CompactRows.stacked([CompactRows.rounded(wv.vectors), none])
        built = cls(words, n_vectors, vectors, idf, node_idf, sorted(stop_words), _roots(words))
        return built, counted

    def take(self, rows: Positions) -> Self:
        """With only the words in the sorted `rows`."""
        return replace(
            self,
            words=[self.words[row] for row in rows.tolist()],
            n_vectors=int(np.searchsorted(rows, self.n_vectors)),
            compact=self.compact.take(rows),
            idf=self.idf[rows],
            roots=np.unique(self.roots[rows], return_inverse=True)[1].astype(np.int32),
        )

    @cached_property
    def vectors(self) -> Floats:
        """Unit rows, or zeros; no columns if there are no word vectors."""
        return self.compact[:]

    @property
    def word_vectors(self) -> WordVectors:
        return WordVectors(self.words[: self.n_vectors], self.vectors[: self.n_vectors])

    def vector_words_in(self, text: str) -> Iterator[str]:
        """The words with vectors whose letters, digits and Han characters run through `text`."""
        units = _UNIT.findall(text)
        for start in range(len(units)):
            for stop in range(start + 1, len(units) + 1):
                words = self._vector_words_by_units.get(" ".join(units[start:stop]))
                if words is None:
                    break
                yield from words

    @cached_property
    def _vector_words_by_units(self) -> dict[str, tuple[str, ...]]:
        """The start of a longer word has an entry too, which may be empty."""
        found: dict[str, tuple[str, ...]] = {}
        for word in self.words[: self.n_vectors]:
            units = _UNIT.findall(word)
            for stop in range(1, len(units)):
                found.setdefault(" ".join(units[:stop]), ())
            key = " ".join(units)
            found[key] = (*found.get(key, ()), word)
        return found

    @cached_property
    def stop_word_set(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def _roots(words: list[str]) -> Ints:
    number: dict[str, int] = {}
    starts = (word if "_" in word else word[:_ROOT_LENGTH] for word in words)
    return np.array([number.setdefault(start, len(number)) for start in starts], np.int32)


def vector_key(key: str) -> str:
    """The word under which the vector of `key` is kept."""
    joined = key.replace(" ", "_").replace("-", "_").lower()
    if joined.isascii() and "'" not in joined:  # a shortcut, for the same result
        return "_".join(map(stem_words, joined.split("_")))
    return stem_words(joined)


def inverse_frequency(counts: SparseRows, n_prior: float = 0, prior: Any = 0) -> Floats:
    """Always positive. `prior` is each column's share among `n_prior` imagined documents."""
    n_holding = counts.n_holding() + n_prior * prior
    return np.log((len(counts) + n_prior + 1) / (n_holding + 0.5)).astype(np.float32)
