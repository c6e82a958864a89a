"""An index's `wv`: vectors for the words of its documents, made from the texts when asked for.

Without word vectors of the user's, they are the main axes of how much each word's neighbours
exceed chance (positive pointwise mutual information).
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from gensim_hmt.common.arrays import Floats, Ints, is_filled, scale_rows, unit_rows
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.lists import Lists
from gensim_hmt.facets.analysis.vocabulary import Vocabulary, vector_key
from gensim_hmt.facets.doc2vec.views import View
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.text.tokenizer import Tokenizer

_SIZE = 100
_WINDOW = 5
_MAX_CONTEXTS = 20_000  # the commonest words, which are also those that the axes are fitted to
_CONTEXT_POWER = 0.75  # as in word2vec, so that a rare neighbour counts for less
_AXIS_POWER = 0.5
_COMMONNESS, _HALF_COMMON = 0.7, 20
_TOKENS_AT_ONCE = 500_000
_GAP = -1


class WordView(View):
    """The forms of a word share a vector. The commonest is the key, and the others find it.

    A compound such as "new_york" or "covid-19" is read as its words, and gets their mean.
    """

    _key_of_stem: dict[str, str]
    _tokenizer: Tokenizer
    _stop_words: frozenset[str]

    def get_index(self, key: Any, default: Any = None) -> Any:
        if isinstance(key, str) and key not in self.key_to_index:
            stems = map(vector_key, (key, self._tokenizer.key(key)))
            key = next(filter(None, map(self._key_of_stem.get, stems)), key)
        return super().get_index(key, default)

    def get_vector(self, key: Any, norm: bool = False) -> Floats:
        if not isinstance(key, str) or key in self:
            return np.asarray(super().get_vector(key, norm))
        words = [word for word in self._tokenizer(key) if _has_vector(word, self._stop_words)]
        if not words or not all(word in self for word in words):
            raise KeyError(
                f"Key '{key}' not present. Only the documents' words are, "
                "apart from stop words and numbers."
            )
        return unit_rows(self[words].sum(axis=0))

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        if not ignore_missing:  # as in `most_similar`, where gensim would refuse a compound
            keys = [self.get_vector(key) if isinstance(key, str) else key for key in keys]
        arguments = weights, pre_normalize, post_normalize, ignore_missing
        return np.asarray(super().get_mean_vector(keys, *arguments))


@dataclass(frozen=True)
class _Words:
    """The words of some texts, the commonest first, without stop words or numbers."""

    stems: list[str]
    keys: list[str]  # the commonest spelling of each
    counts: np.ndarray
    sequence: Ints  # the texts end to end, with a window of gaps after each

    @classmethod
    def of(cls, texts: Iterable[str], tokenizer: Tokenizer, stop_words: frozenset[str]) -> Self:
        number: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, gap = array("i"), [number[""]] * _WINDOW
        for text in texts:
            tokens.extend(map(number.__getitem__, tokenizer(text)))
            tokens.extend(gap)
        n_seen = np.bincount(tokens).tolist()

        # A term counts as itself and as each of its words.
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        stems_of_token = []
        for token, n_times in zip(number, n_seen, strict=True):
            words = [token, *token.split("_")] if "_" in token else [token]
            words = [word for word in words if _has_vector(word, stop_words)]
            stems_of_token.append(list(map(vector_key, words)))
            for stem, word in zip(stems_of_token[-1], words, strict=True):
                spellings[stem][word] += n_times

        stems = sorted(spellings, key=lambda stem: -spellings[stem].total())
        row_of_stem = {stem: row for row, stem in enumerate(stems)}
        rows = ([row_of_stem[stem] for stem in each] for each in stems_of_token[1:])
        return cls(
            stems,
            [spellings[stem].most_common(1)[0][0] for stem in stems],
            np.array([spellings[stem].total() for stem in stems], np.int64),
            Lists.of([[_GAP], *rows]).take(np.array(tokens)).items,
        )

    def neighbours(self) -> sparse.csr_array:
        """words x contexts: how often they are near, and the nearer the more."""
        shape = len(self.stems), min(len(self.stems), _MAX_CONTEXTS)
        total = sparse.csr_array(shape, dtype=np.float32)
        for block in blocks(len(self.sequence) - _WINDOW, _TOKENS_AT_ONCE):
            places = np.arange(len(self.sequence) - _WINDOW)[block]
            steps = np.arange(1, _WINDOW + 1)
            left = np.repeat(self.sequence[places], _WINDOW)
            right = self.sequence[places[:, None] + steps].ravel()
            nearness = np.tile(1 - (steps - 1) / _WINDOW, len(places)).astype(np.float32)
            for words, contexts in ((left, right), (right, left)):
                kept = (words != _GAP) & (contexts != _GAP) & (contexts < shape[1])
                total += sparse.csr_array((nearness[kept], (words[kept], contexts[kept])), shape)
        return total


def word_vectors(index: DocumentIndex) -> KeyedVectors:
    """They rest on the remaining texts and on what a saved index holds, so loading changes none."""
    indexer = index.indexer
    vocabulary = indexer.encoder.vocabulary
    words = _Words.of(index.store.texts.values(), indexer.tokenizer, vocabulary.stop_word_set)
    associations = _associations(words.neighbours())
    if vocabulary.n_vectors:
        vectors = _given_vectors(words, associations, index.indexer_to_save().encoder.vocabulary)
    else:
        vectors = _main_axes(associations)
    view = WordView.of(words.keys, _favouring_common(vectors, words.counts))
    view.expandos["count"] = words.counts
    view._key_of_stem = dict(zip(words.stems, words.keys, strict=True))
    view._tokenizer = indexer.tokenizer
    view._stop_words = vocabulary.stop_word_set
    return view


def _has_vector(word: str, stop_words: frozenset[str]) -> bool:
    return word not in stop_words and any(map(str.isalpha, word))


def _associations(neighbours: sparse.csr_array) -> sparse.csr_array:
    """Positive pointwise mutual information, in rows of length 1."""
    of_contexts = neighbours.sum(axis=0) ** _CONTEXT_POWER
    of_words = np.repeat(neighbours.sum(axis=1), np.diff(neighbours.indptr))
    expected = of_words * of_contexts[neighbours.indices] / of_contexts.sum()
    found = neighbours.copy()
    found.data = np.log(neighbours.data / expected).clip(min=0).astype(np.float32)
    found.eliminate_zeros()
    return scale_rows(found, 1 / np.sqrt((found * found).sum(axis=1)).clip(min=1e-9))


def _main_axes(associations: sparse.csr_array) -> Floats:
    if not associations.nnz:
        return np.zeros((associations.shape[0], _SIZE), np.float32)
    _, values, axes = randomized_svd(associations[:_MAX_CONTEXTS], _SIZE, n_iter=3, random_state=0)
    scales = values.clip(min=1e-3 * values[0]) ** (_AXIS_POWER - 1)
    vectors = unit_rows(associations @ (axes.T * scales))
    return np.pad(vectors, [(0, 0), (0, _SIZE - vectors.shape[1])])


def _given_vectors(words: _Words, associations: sparse.csr_array, vocabulary: Vocabulary) -> Floats:
    """A word that has none gets the mean of its neighbours' vectors."""
    rows = np.array([vocabulary.rows.get(stem, -1) for stem in words.stems], np.intp)
    vectors = unit_rows(vocabulary.compact[rows]) * (rows >= 0)[:, None]
    lacking = np.flatnonzero(~is_filled(vectors))
    vectors[lacking] = unit_rows(associations[lacking] @ vectors[: associations.shape[1]])
    return vectors


def _favouring_common(vectors: Floats, counts: np.ndarray) -> Floats:
    """One more dimension grows with a word's count, so that chance neighbours fall behind."""
    commonness = _COMMONNESS * counts / (counts + _HALF_COMMON)
    return unit_rows(np.column_stack([vectors, commonness * is_filled(vectors)]))
