"""A text cut into the pieces that the explorer's page marks: mentions, denials and attention."""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.index import Indexer
from gensim_hmt.facets.reading import DENIED, content_words

View = dict[str, Any]


class _Piece(NamedTuple):
    before: str  # the text since the last piece
    own: str
    words: str  # as the index reads it
    term: str
    types: list[str]


class MarkedText:
    """An abbreviation is several tokens in one place, and they become one piece."""

    def __init__(self, indexer: Indexer, text: str) -> None:
        tokens, scores = indexer.attend(text)
        kb, stop_words = indexer.encoder.graph.kb, indexer.encoder.vocabulary.stop_word_set
        self.terms = {term for token in tokens for term in token.terms}
        self._pieces: list[_Piece] = []
        self._denied: list[int] = []
        firsts, done = [], 0
        for (start, end), group in groupby(enumerate(tokens), lambda pair: pair[1][:2]):
            places, same = zip(*group, strict=True)
            terms = [term for token in same for term in token.terms]
            words = " ".join(
                word
                for token in same
                for word in content_words(token.words, bool(token.terms), stop_words)[-1:]
            )
            if same[0].words[0].startswith(DENIED):
                self._denied.append(len(self._pieces))
            start = max(start, done)
            self._pieces.append(
                _Piece(
                    text[done:start],
                    text[start:end],
                    words.replace(DENIED, "no "),
                    terms[0] if terms else "",
                    sorted({name for term in terms for name in kb.types_of(term)}),
                )
            )
            firsts.append(places[0])
            done = max(end, done)
        self._rest = text[done:]
        self._scores = np.add.reduceat(scores, firsts) if firsts else scores  # pieces x facets

    def view(self, stress: Floats) -> View:
        """Each piece ends with its attention, in which the facets count by their `stress`."""
        attention = self._scores @ stress
        weights = (attention / (attention.max(initial=0) or 1)).tolist()
        pairs = zip(self._pieces, weights, strict=True)
        return {
            "tokens": [[*piece, round(weight, 2)] for piece, weight in pairs],
            "rest": self._rest,
            "denied": self._denied,  # places in `tokens`
        }
