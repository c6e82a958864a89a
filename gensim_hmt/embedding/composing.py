"""The last step to `wv`: terms lean on their spelling, and all rows on what synonyms share.

A corpus says little of a rare term, and the synonym regulariser reaches only terms that have known
synonyms. Spelling and one linear map reach the rest.
"""

from functools import cached_property

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

from gensim_hmt.common.arrays import Floats, unit_rows, unit_sparse_rows
from gensim_hmt.embedding.links import TermLinks
from gensim_hmt.terms.grams import inverse_frequencies, number_grams
from gensim_hmt.terms.spellings import Spellings

# Beside a frequent term's own unit vector.
MEANING_WEIGHT = 0.4
SPELLING_WEIGHT = 0.4
MAP_STRENGTH = 0.4
_HALF_TRUSTED_TERM, _HALF_TRUSTED_WORD = 5, 3  # occurrences
_MAX_PAIRS = 50_000
_AT_ONCE = 32_768


class Composer:
    """For one vocabulary, whose spelling it reads once however often the vectors change."""

    def __init__(self, wv: KeyedVectors, links: TermLinks) -> None:
        self._keys, self._counts = wv.index_to_key, wv.expandos["count"].astype(np.float32)
        self._terms = np.unique(np.fromiter(links.row_of_term.values(), np.intp))
        self._links = links

    def compose(self, blended: Floats) -> Floats:
        """Unit rows, written over `blended`."""
        blocks = [blended[start : start + _AT_ONCE] for start in range(0, len(blended), _AT_ONCE)]
        for block in blocks:
            block[:] = unit_rows(block)
        if len(self._terms):
            blended[self._terms] = unit_rows(self._spell_terms(blended))
        if self._links.synonyms.nnz:
            mapping = self._fit_map(blended)
            for block in blocks:
                block[:] = unit_rows(block @ mapping)
        return blended

    @cached_property
    def _grams(self) -> sparse.csc_array:
        """words x n-grams, as TF-IDF: those n-grams that a term shares with another word."""
        lists, fingerprints = number_grams(Spellings.of(self._keys))
        n_words = np.bincount(lists.items, minlength=len(fingerprints))
        grams = lists.as_matrix(inverse_frequencies(len(self._keys), n_words))
        grams.sort_indices()
        in_terms = np.unique(grams[self._terms].indices)
        return unit_sparse_rows(grams).tocsc()[:, in_terms[n_words[in_terms] > 1]]

    def _spell_terms(self, vectors: Floats) -> Floats:
        """An n-gram adds the mean of the words that hold it, and a random vector of its own."""
        counts, rng = self._counts, np.random.default_rng(0)
        own_trust = counts[self._terms] / (counts[self._terms] + _HALF_TRUSTED_TERM)
        sums = vectors[self._terms] * own_trust[:, None]
        meanings, trust = np.zeros_like(sums), counts / (counts + _HALF_TRUSTED_WORD)
        for start in range(0, self._grams.shape[1], _AT_ONCE):
            grams = self._grams[:, start : start + _AT_ONCE]
            of_terms = grams.tocsr()[self._terms]
            grams.data = grams.data * trust[grams.indices]
            means = grams.T @ vectors
            # The constant keeps an n-gram of few, rare words from seeming sure.
            means /= np.linalg.norm(means, axis=1, keepdims=True) + np.float32(0.2)
            meanings += of_terms @ means
            marks = rng.standard_normal(means.shape, np.float32)
            sums += of_terms @ marks * np.float32(SPELLING_WEIGHT / means.shape[1] ** 0.5)
        return sums + MEANING_WEIGHT * unit_rows(meanings)

    def _fit_map(self, vectors: Floats) -> Floats:
        """Shrinks the directions in which known synonyms differ most; less so if they are few."""
        synonyms = self._links.synonyms
        first, second = (rows[:: -(-synonyms.nnz // _MAX_PAIRS)] for rows in synonyms.nonzero())
        weights = np.diff(synonyms.indptr)[first].astype(np.float32) ** -0.5
        gaps = (vectors[first] - vectors[second]) * weights[:, None]
        variances, axes = np.linalg.eigh(gaps.T @ gaps)
        floor = 0.2 + len(variances) / len(gaps)
        shares = np.maximum(variances, 0) / max(variances.mean(), 1e-12)
        return ((axes * (shares + floor) ** (-MAP_STRENGTH / 2)) @ axes.T).astype(np.float32)
