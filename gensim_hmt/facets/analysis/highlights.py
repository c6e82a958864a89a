"""Where a query's keywords are in a text. The index only knows that a document holds them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.facets._ranking import nodes_below
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.keywords import (
    asked_words,
    concept_keys,
    keys_of_words,
    keyword_name,
)
from gensim_hmt.facets.analysis.postings import Keys
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED
from gensim_hmt.terms.spellings import fingerprints_of
from gensim_hmt.text.analysis import HAN, WORD, Analysis
from gensim_hmt.text.mentions import Token
from gensim_hmt.text.respelling import simplified
from gensim_hmt.text.units import is_han

Span = tuple[int, int]
Key = str | int  # a word's, or a concept's node
# A pair of Chinese characters is a word. A concept is matched by any of its synonyms.
MatchKind = Literal["word", "character", "concept", "narrower"]


@dataclass(frozen=True)
class Keyword:
    key: Key
    name: str
    kind: MatchKind
    spans: list[Span]  # in the query


class Match(NamedTuple):
    start: int
    end: int
    keyword: int  # its place in `Highlighter.keywords`
    kind: MatchKind


class Highlighter:
    """For one query, whose `tokens` are the reader's."""

    def __init__(
        self,
        query: str,
        tokens: Sequence[Token],
        graph: Graph,
        stop_words: frozenset[str],
        max_steps_down: int,
    ) -> None:
        self._graph, self._stop_words = graph, stop_words
        found: dict[Key, Keyword] = {}
        for span, key, word in self._occurrences(query, _as_asked(tokens), lambda _: True):
            if key not in found:
                name = _as_written(word, query[slice(*span)]) if isinstance(key, str) else word
                found[key] = Keyword(key, keyword_name(name), _kind_of(key), [])
            found[key].spans.append(span)
        self.keywords = list(found.values())

        stand_ins: defaultdict[Key, list[tuple[int, MatchKind]]] = defaultdict(list)
        for number, keyword in enumerate(self.keywords):
            stand_ins[keyword.key].append((number, keyword.kind))
            if isinstance(keyword.key, int):
                for node in nodes_below(graph, keyword.key, max_steps_down).tolist():
                    stand_ins[node].append((number, "narrower"))
        self.matched_by = dict(stand_ins)  # for each key that counts, the keywords that it matches

    def find(self, text: str, tokens: Sequence[Token]) -> list[Match]:
        """In the order of the text, whose `tokens` are the reader's. Matches may overlap."""
        found = {
            Match(*span, number, kind)
            for span, key, _ in self._occurrences(text, tokens, self.matched_by.__contains__)
            for number, kind in self.matched_by[key]
        }
        return sorted(found)

    def prefixes_of(self, key: Key) -> set[str]:
        """How most of a key's occurrences start, in small letters and simplified characters."""
        if isinstance(key, str):
            stem = key.lstrip(DENIED + ANOTHERS).partition("_")[0] or key
            stem = stem.lower()
            # A stem's last letter may be the stemmer's, as in "therapi".
            return {stem[:-1] if len(stem) > 3 and stem[-1] in "eil" else stem}
        concept = self._graph.kb.concepts.get(self._graph.id_of(key) or "")
        terms = concept.terms if concept else [self._graph.names[key]]
        return {simplified(term).lower() for term in terms}

    def _occurrences(
        self, text: str, tokens: Sequence[Token], is_wanted: Callable[[Key], bool]
    ) -> Iterator[tuple[Span, Key, str]]:
        """Each with the word that has the key, or the concept's name."""
        units = _Units(text)
        for token in tokens:
            for key, word, first, last in keys_of_words(token.words, self._stop_words):
                if is_wanted(key):
                    spans = units.of(token)
                    yield (spans[first][0], spans[last][1]), key, word
            if token.terms:
                for node in filter(is_wanted, self._graph.nodes_of(token.terms)):
                    yield (token.start, token.end), node, self._graph.names[node]
        if text.isascii():
            return
        for before, after in pairwise(tokens):
            pair = before.words[-1][-1] + after.words[0][0]
            if is_wanted(pair) and is_han(before.words[-1]) and is_han(after.words[0]):
                yield (units.of(before)[-1][0], units.of(after)[0][1]), pair, pair


def fingerprints_of_keys(keys: Sequence[Key]) -> Keys:
    is_node = np.array([isinstance(key, int) for key in keys], bool)
    found = np.empty(len(keys), np.uint64)
    found[is_node] = concept_keys([key for key in keys if isinstance(key, int)])
    found[~is_node] = fingerprints_of([key for key in keys if isinstance(key, str)])
    return found


class _Units:
    """The places of a text's words and Chinese characters, since a token may hold several."""

    def __init__(self, text: str) -> None:
        self._text = text

    def of(self, token: Token) -> list[Span]:
        """Words that are not written out, as an abbreviation's or a denial's, each take it all."""
        n_units = sum(len(word) if is_han(word) else 1 for word in token.words)
        if n_units > 1 and not token.words[0].startswith((DENIED, ANOTHERS)):
            starts, ends = self._offsets
            own = slice(*starts.searchsorted([token.start, token.end]))
            if own.stop - own.start == n_units:
                return list(zip(starts[own].tolist(), ends[own].tolist(), strict=True))
        return [(token.start, token.end)] * n_units

    @unlocked_cached_property
    def _offsets(self) -> tuple[np.ndarray, np.ndarray]:
        analysis = Analysis([self._text])
        units = np.flatnonzero(analysis.traits & (HAN | WORD))
        return analysis.raw_offsets(units, units + 1)


def _as_asked(tokens: Sequence[Token]) -> list[Token]:
    """A query's tokens. What one asks for besides its own words becomes a token in its place."""
    asked = []
    for token in tokens:
        asked.append(token)
        if more := asked_words(token.words)[len(token.words) :]:
            asked.append(token._replace(words=more, terms=()))
    return asked


def _as_written(word: str, written: str) -> str:
    """The reader takes endings off, which leaves "len" of "lens"."""
    is_longer_form = written.isalpha() and written.lower().startswith(word)
    return written.lower() if is_longer_form else word


def _kind_of(key: Key) -> MatchKind:
    if isinstance(key, int):
        return "concept"
    return "character" if len(key) == 1 and is_han(key) else "word"
