"""Counting the keywords of documents, for their postings."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from gensim_hmt.common.arrays import Ints
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.keywords import KeywordRules, concept_keys, keys_of_words, word_key
from gensim_hmt.facets.analysis.postings import Postings
from gensim_hmt.facets.analysis.reading import TokenizedDocuments, stressing_the_start
from gensim_hmt.terms.spellings import fingerprints_of
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.units import is_han

_DOCUMENTS_AT_ONCE = 4096


def index_keywords(
    tokenized: TokenizedDocuments, stop_words: frozenset[str], rules: KeywordRules
) -> Postings:
    # The concepts come first among the columns, so that blocks can add words at the end.
    nodes, node_columns = np.unique(tokenized.nodes.indices, return_inverse=True)
    column_of: defaultdict[str, int] = defaultdict(count(len(nodes)).__next__)
    words = _word_columns(tokenized.spellings, stop_words, column_of)
    n_columns = len(nodes) + len(column_of)
    concepts = Lists(node_columns.astype(np.int32), tokenized.nodes.indptr)
    of_kinds = SparseRows.of(concepts, n_columns).plus(SparseRows.of(words, n_columns))
    of_kinds = of_kinds.scale_rows(np.where(tokenized.is_hypothetical, rules.hypothetical, 1))
    pairs = _CharacterPairs(tokenized.spellings, column_of)

    boost = rules.start_boost, rules.start_span, rules.full_boost_length
    parts, lengths = [], []
    for rows in blocks(len(tokenized), _DOCUMENTS_AT_ONCE):
        kinds = stressing_the_start(tokenized.kinds.part(rows), *boost)
        counts = kinds @ of_kinds
        if pairs.are_possible:
            across = pairs.across_tokens(kinds)
            counts = counts.plus(SparseRows.of(across, len(nodes) + len(column_of))).merged()
        is_word = counts.indices >= len(nodes)
        # A text of stop words that are a term, such as "all", has no other length.
        n_concepts = counts.columns.sums((~is_word).astype(np.float32))
        lengths.append(np.maximum(counts.columns.sums(counts.data * is_word), n_concepts))
        parts.append(counts)
    keys = np.append(concept_keys(nodes), fingerprints_of(list(column_of)))
    return Postings.of(parts, keys, np.concatenate(lengths))


def _word_columns(
    spellings: list[tuple[str, ...]], stop_words: frozenset[str], column_of: dict[str, int]
) -> Lists:
    """For each kind of token, the columns of its keys."""
    of_word = Memo(lambda word: () if word in stop_words else (column_of[word_key(word)],))

    def columns(words: tuple[str, ...]) -> Iterable[int]:
        if len(words) == 1 and words[0].isascii():  # nearly all are, and they take a short cut
            return of_word[words[0]]
        return [column_of[each.key] for each in keys_of_words(words, stop_words)]

    return Lists.of(map(columns, spellings))


class _CharacterPairs:
    """The pair that two Chinese tokens make where they meet, which neither has as a key."""

    def __init__(self, spellings: list[tuple[str, ...]], column_of: dict[str, int]) -> None:
        self._column_of = column_of
        self._firsts = _han_codes([words[0] for words in spellings], 0)
        self.are_possible = bool(self._firsts.any())
        if self.are_possible:
            self._lasts = _han_codes([words[-1] for words in spellings], -1)

    def across_tokens(self, kinds: SparseRows) -> Lists:
        """Each document's columns."""
        before, after = self._lasts[kinds.indices[:-1]], self._firsts[kinds.indices[1:]]
        rows = kinds.columns.owners
        is_pair = (before > 0) & (after > 0) & (rows[:-1] == rows[1:])
        codes = before[is_pair].astype(np.int64) << 32 | after[is_pair]
        codes, places = np.unique(codes, return_inverse=True)
        pairs = (chr(code >> 32) + chr(code & 0xFFFFFFFF) for code in codes.tolist())
        columns = np.fromiter(map(self._column_of.__getitem__, pairs), np.int32, len(codes))
        return Lists.of_sorted(rows[1:][is_pair], columns[places], len(kinds))


def _han_codes(words: list[str], place: int) -> Ints:
    """The code point at `place` in each Chinese word, and 0 for the others."""
    codes = (0 if word.isascii() or not is_han(word) else ord(word[place]) for word in words)
    return np.fromiter(codes, np.int32, len(words))
