"""Taking out of an indexer the words and concepts that only removed documents had.

Nothing is learned again, so the other documents keep their vectors.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.analysis.reading import TokenizedDocuments
from gensim_hmt.facets.analysis.vocabulary import Vocabulary, vector_key
from gensim_hmt.facets.closed_form.encoder import ClosedFormEncoder
from gensim_hmt.facets.indexer import Indexer

Mask = NDArray[np.bool_]


def words_with_vectors(indexer: Indexer, texts: Sequence[str]) -> set[str]:
    """Those of `texts`. Such a word need be in no document, so its removal has to be noted."""
    vocabulary = indexer.encoder.vocabulary
    if not vocabulary.n_vectors or not texts:
        return set()
    rows = _rows_held(indexer, indexer.read(texts))
    words = {vocabulary.words[row] for row in rows if row < vocabulary.n_vectors}
    # The vectors' own words may be numbers, phrases, or Chinese that was cut in other places.
    for text in texts:
        words.update(vocabulary.vector_words_in(vector_key(text)))
    return words


def without_removed(indexer: Indexer, texts: Sequence[str], noted: Collection[str]) -> Indexer:
    """`texts` are the documents that are left, and `noted` the others' `words_with_vectors`."""
    encoder, tokenized = indexer.encoder, indexer.read(texts)
    vocabulary = encoder.vocabulary
    is_kept = np.arange(len(vocabulary.words)) < vocabulary.n_vectors
    is_kept[[vocabulary.rows[word] for word in noted]] = False
    is_kept[_rows_held(indexer, tokenized)] = True
    is_mentioned = tokenized.nodes.n_holding() > 0
    smaller = replace(
        vocabulary.take(np.flatnonzero(is_kept)),
        node_idf=_as_unseen(vocabulary.node_idf, ~is_mentioned),
    )
    if isinstance(encoder, ClosedFormEncoder):
        return replace(indexer, encoder=_narrowed(encoder, smaller, is_kept, is_mentioned))
    return replace(indexer, encoder=replace(encoder, vocabulary=smaller))


def _rows_held(indexer: Indexer, tokenized: TokenizedDocuments) -> list[int]:
    """In the vocabulary. A word that got a vector from these texts was stemmed once more."""
    words = set(chain.from_iterable(tokenized.words))
    row_of_word = indexer.encoder.vocabulary.rows
    if indexer.encoder.vocabulary.n_vectors:
        words |= set(map(vector_key, words))
    return [row_of_word[word] for word in words if word in row_of_word]


def _narrowed(
    encoder: ClosedFormEncoder, smaller: Vocabulary, is_kept: Mask, is_mentioned: Mask
) -> ClosedFormEncoder:
    """With the words of `smaller`, and the concepts that are mentioned or lie above such."""
    limits = encoder.constants.max_steps_up, encoder.constants.max_loose_pairs
    is_reached = encoder.graph.ancestors(np.flatnonzero(is_mentioned), *limits).n_holding() > 0
    # For each old feature its new number, or -1.
    words = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    nodes = np.where(is_reached, np.arange(len(is_reached)), -1)
    roots = np.full(len(words), -1)
    roots[encoder.vocabulary.roots[is_kept]] = smaller.roots
    n_words = len(smaller.words)
    of_text = np.concatenate(
        [
            words,
            np.where(roots >= 0, roots + n_words, -1),
            np.where(nodes >= 0, nodes + 2 * n_words, -1),
        ]
    )
    *typed, text = encoder.projections
    return replace(
        encoder,
        vocabulary=smaller,
        affinities=encoder.affinities.renumbered(words, n_words),
        ancestor_weights=_as_unseen(encoder.ancestor_weights, ~is_reached),
        topics=encoder.topics.renumbered(words),
        projections=[*(each.renumbered(nodes) for each in typed), text.renumbered(of_text)],
    )


def _as_unseen(rarities: Floats, is_gone: Mask) -> Floats:
    """A concept that no document ever mentioned is the rarest."""
    return np.where(is_gone, rarities.max(initial=0), rarities)
