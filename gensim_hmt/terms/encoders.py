"""Term encoders: a unit vector for any string. This one is learned, and pretrained.py's is not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import sparse

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.blocks import blocks, map_on_threads
from gensim_hmt.terms._encoding import encode
from gensim_hmt.terms.compact import CompactRows
from gensim_hmt.terms.spellings import Spellings
from gensim_hmt.terms.table import Lexicon, TermTable
from gensim_hmt.terms.words import CorpusWords

SIZE = 192
_ROWS_AT_ONCE = 2048
# How far an untrained encoder leans on the corpus, beside spelling's 1.
_GRAM_MEANING, _OWN_VECTOR, _PARTS_VECTOR = 1.0, 1.3, 0.8


class TermEncoder(Protocol):
    def encode(self, table: TermTable, workers: int = 1) -> CompactRows:
        """A unit vector for each row, or zeros. The width is a multiple of 32."""


@dataclass(frozen=True)
class NgramEncoder:
    """unit(tf-idf of n-grams @ `gram_vectors` + [own vector, parts' vector] @ `corpus_map`)

    With `is_exact`, as in the finders of format 1, strings' vectors are not rounded to bytes.
    """

    lexicon: Lexicon
    gram_vectors: CompactRows
    corpus_map: Floats
    is_exact: bool = False

    def __post_init__(self) -> None:
        if len(self.gram_vectors) != len(self.lexicon.grams.idf):
            raise ValueError("the encoder does not fit the n-grams")

    @classmethod
    def untrained(cls, lexicon: Lexicon, rng: np.random.Generator) -> Self:
        """A random projection of spelling, leaning toward what the corpus says of it."""
        width = lexicon.words.vectors.width
        rotation = np.linalg.qr(rng.standard_normal((max(width, SIZE),) * 2))[0][:width, :SIZE]
        rotation = rotation.astype(np.float32)
        signs = rng.integers(2, size=(len(lexicon.grams.idf), SIZE), dtype=np.int8) * 2 - 1
        grams = signs * np.float32(SIZE**-0.5)
        if width:
            grams += _gram_meanings(lexicon) @ (_GRAM_MEANING * rotation)
        corpus_map = np.vstack([_OWN_VECTOR * rotation, _PARTS_VECTOR * rotation])
        return cls(lexicon, CompactRows.exact(grams), corpus_map)

    @classmethod
    def mean_of(cls, encoders: Sequence[Self]) -> Self:
        """Encoders that were trained from one start stay near enough to be averaged."""
        grams = sum(encoder.gram_vectors[:] for encoder in encoders) / np.float32(len(encoders))
        corpus_map = np.mean([encoder.corpus_map for encoder in encoders], axis=0)
        return cls(encoders[0].lexicon, CompactRows.exact(np.asarray(grams)), corpus_map)

    def encode(
        self, table: TermTable, workers: int = 1, rows: Positions | None = None
    ) -> CompactRows:
        wanted = np.arange(len(table)) if rows is None else rows
        keep: Callable[[Floats], CompactRows]
        keep = CompactRows.exact if self.is_exact else CompactRows.of_unit

        def encode_block(block: slice) -> CompactRows:
            return keep(encode(table.inputs, *self._weights, wanted[block])[0])

        each = map_on_threads(encode_block, blocks(len(wanted), _ROWS_AT_ONCE), workers)
        return CompactRows.stacked(list(each))

    def encode_pieces(self, table: TermTable) -> tuple[CompactRows, Floats]:
        """Each piece's unit vector, by its n-grams alone, and how much the piece matters."""
        rows = np.arange(len(table.rarity))
        vectors, lengths = encode(table.piece_inputs, *self._weights, rows)
        return CompactRows.exact(vectors) if self.is_exact else CompactRows.of_unit(
            vectors
        ), lengths

    @property
    def _weights(self) -> tuple[Floats, CorpusWords, CompactRows, Floats]:
        return self.lexicon.grams.idf, self.lexicon.words, self.gram_vectors, self.corpus_map


def _gram_meanings(lexicon: Lexicon) -> Floats:
    """For each n-gram, the mean direction of the corpus's words that hold it."""
    words = lexicon.words
    holders = sparse.csr_array(lexicon.grams.tfidf(Spellings.of(words.words)).T)
    meanings = holders @ (words.vectors[:] * words.trust[:, None])
    meanings[len(lexicon.grams.fingerprints) :] = 0
    # The constant keeps an n-gram of few, rare words from seeming sure.
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True) + np.float32(0.2)
    return meanings
