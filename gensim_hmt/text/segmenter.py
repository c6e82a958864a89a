"""Cutting runs of Han characters into words, with a private copy of jieba's dictionary."""

import math
import warnings
from collections.abc import Iterable
from functools import cache
from importlib import metadata

from gensim_hmt.text._tries import likeliest_words

# The count that a term gets at least, among the 60 million words behind jieba's dictionary.
_MIN_COUNT = 20


def describe_segmenter() -> dict[str, str]:
    """The segmenter's name and version, found without importing it."""
    return {"name": "jieba", "version": metadata.version("jieba")}


@cache
def _dictionary() -> tuple[dict[str, int], int]:
    """The count of each word and start of a word, and their sum. Reading them takes a second."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

        reader = jieba.Tokenizer()
        dictionary = reader.get_dict_file()
    # `initialize` would log to stderr and trust a cache in the shared temporary folder.
    return reader.gen_pfdict(dictionary)


class Segmenter:
    """jieba's most probable route through its dictionary, to which `terms` are added.

    Its hidden Markov model for unknown words is not used: it obeys a list that any other user of
    jieba in the process can change, and takes quadratic time.
    """

    def __init__(self, terms: Iterable[str]) -> None:
        counts, self._total = _dictionary()
        self._counts = counts.copy()
        # Shortest first, since a term must outscore the terms within it.
        for term in sorted(terms, key=len):
            self._add(term)

    def _add(self, term: str) -> None:
        """Make `term` one word where it stands alone, yet no surer than that in context."""
        counts = self._counts
        _, log_chance = likeliest_words(term, counts, self._total)
        to_win = int(math.exp(log_chance) * self._total) + 2
        counts[term] = max(counts.get(term, 0), to_win, _MIN_COUNT)
        for end in range(1, len(term)):
            counts.setdefault(term[:end], 0)

    def cut(self, run: str) -> list[str]:
        """The words of `run`, which holds only Han characters."""
        return likeliest_words(run, self._counts, self._total)[0]
