"""Analysed texts as roots and roles, in sentences that may stand under a heading."""

import threading
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Ints
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.words import (
    ARTICLE,
    COLON,
    COMMA,
    END,
    LINE_END,
    NUMBER,
    words_of,
)
from gensim_hmt.text.analysis import Analysis, UnitTable
from gensim_hmt.text.matching.spans import Spans

# In units. Over more text, a heading is a title, and no longer the subject of each clause.
_MAX_HEADING, _MAX_SECTION = 4, 60
_NEW = 255
# Alone, an adjective or a classical form stands for its noun. Another English noun seldom does, as
# computation and computer show.
_FORM_ENDINGS = ("ic", "al", "ar", "oid", "ous", "ed", "ing", "ant", "ent", "a", "os", "us", "is")


class Words(NamedTuple):
    """What is known of each unit of a `UnitTable`. One that was not met yet has the role _NEW."""

    roots: Ints
    roles: NDArray[np.uint8]
    is_slip: NDArray[np.bool_]
    is_form: NDArray[np.bool_]  # by its ending


class Vocabulary:
    """Reads each unit once. Threads can share it."""

    def __init__(self, index: BagIndex) -> None:
        self._index, self._adding = index, threading.Lock()
        self._table: UnitTable | None = None

    def words_in(self, analysis: Analysis) -> Words:
        """By id."""
        with self._adding:
            if self._table is not analysis.table:
                self._table = analysis.table
                self._words = Words(
                    np.zeros(0, np.int32), np.zeros(0, np.uint8), *np.zeros((2, 0), bool)
                )
            if (n_more := len(analysis.table.traits) - len(self._words.roles)) > 0:
                self._words = Words._make(
                    np.pad(each, (0, n_more), constant_values=_NEW) for each in self._words
                )
            known = self._words
            is_new = known.roles.take(analysis.ids) == _NEW
            if is_new.any():
                new = np.flatnonzero(np.bincount(analysis.ids[is_new]))
                words, roles = words_of(analysis.table, new.tolist())
                known.roots[new], known.is_slip[new] = self._index.number_words(words)
                known.is_form[new] = [word.endswith(_FORM_ENDINGS) for word in words]
                known.roles[new] = roles
            return known


@dataclass(frozen=True)
class Clauses:
    analysis: Analysis
    words: Words
    # For each unit
    roots: Ints
    roles: NDArray[np.uint8]
    in_term: NDArray[np.bool_]
    # For each sentence: its first unit and its stop, and then those of its heading
    sentences: Ints

    @classmethod
    def of(cls, analysis: Analysis, vocabulary: Vocabulary, terms: Spans) -> Self:
        words = vocabulary.words_in(analysis)
        roots, roles = words.roots.take(analysis.ids), words.roles.take(analysis.ids)
        if "," in analysis.text:  # "2,3 syndactyly" is no list
            inner = np.flatnonzero(roles[1:-1] == COMMA) + 1
            is_closed = analysis.ends[inner] == analysis.starts[inner + 1]
            is_in_number = (roles[inner - 1] == NUMBER) & (roles[inner + 1] == NUMBER)
            roles[inner[is_closed & is_in_number]] = ARTICLE
        in_term = terms.covered(len(roles))
        return cls(analysis, words, roots, roles, in_term, _sentences(roles, analysis.bounds))

    def sentences_of(self, units: np.ndarray) -> Ints:
        return self.sentences[self.sentences[:, 0].searchsorted(units, "right") - 1]

    def roles_at(self, units: np.ndarray, sentences: Ints) -> NDArray[np.uint8]:
        """END for those outside their `sentences`."""
        is_inside = (sentences[:, 0] <= units) & (units < sentences[:, 1])
        return np.where(is_inside, self.roles.take(units, mode="clip"), np.uint8(END))


def _sentences(roles: NDArray[np.uint8], bounds: np.ndarray) -> Ints:
    """A heading is a few words before a colon. It holds up to the next colon or the line's end."""
    (ends,) = (roles >= COLON).nonzero()
    if len(bounds) == 2 and len(roles) and (not len(ends) or ends[0] == len(roles) - 1 > 0):
        return np.array([[0, len(roles) - len(ends), 0, 0]], np.int32)  # one plain sentence
    stops = np.sort(np.append(ends, bounds[1:]), kind="stable")
    firsts = np.sort(np.append(ends + 1, bounds[:-1]), kind="stable")
    firsts = firsts[(firsts < len(roles)) & (np.diff(firsts, prepend=-1) > 0)]
    firsts = firsts[roles[firsts] < COLON]
    stops = stops[stops.searchsorted(firsts, "right")]
    texts = bounds.searchsorted(firsts, "right")
    has_colon = (roles.take(stops, mode="clip") == COLON) & (stops < bounds[texts])
    numbers = np.arange(len(firsts))
    latest = np.maximum.accumulate(np.where(has_colon, numbers, -1))
    is_headed = (latest >= 0) & (latest < numbers) & (texts[latest] == texts)
    # The line that counts is that of the first sentence, since a heading may have its own.
    lines = ends[roles[ends] == LINE_END].searchsorted(firsts)
    is_headed &= lines.take(latest + 1, mode="clip") == lines
    is_headed &= (stops - firsts)[latest] <= _MAX_HEADING
    is_headed &= roles[stops[latest] - 1] < NUMBER
    sections = np.cumsum(is_headed & (latest + 1 == numbers))
    is_headed &= np.bincount(sections, (stops - firsts) * is_headed)[sections] <= _MAX_SECTION
    headings = firsts[latest] * is_headed, stops[latest] * is_headed
    return np.column_stack([firsts, stops, *headings]).astype(np.int32)
