"""A text cut into the pieces that the explorer marks: keywords, mentions, denials and attention."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.analysis.highlights import Keyword, Match, Span
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED, content_words, spelled_out
from gensim_hmt.facets.indexer import Indexer
from gensim_hmt.facets.passages import Passage, Passages
from gensim_hmt.text.mentions import Token

View = dict[str, Any]

_WEAKEST_FIRST = ["character", "narrower", "word", "concept"]
_UNMARKED = "", ""
_N_LISTED = 50


class MarkedText:
    """An abbreviation is several tokens in one place, and they become one piece."""

    def __init__(self, indexer: Indexer, text: str) -> None:
        self._text = text
        self._kb = indexer.encoder.graph.kb
        self._stop_words = indexer.encoder.vocabulary.stop_word_set
        self.tokens, scores = indexer.attend(text)
        spans = np.array([token[:2] for token in self.tokens], np.int64).reshape(-1, 2)
        firsts = np.flatnonzero(np.diff(spans, axis=0, prepend=-1).any(axis=1))
        self._bounds = np.append(firsts, len(spans))  # of each piece's tokens
        self._ends = np.maximum.accumulate(spans[firsts, 1])
        self._scores = np.add.reduceat(scores, firsts) if len(firsts) else scores  # pieces x facets

    def view(
        self, span: Span, stress: Floats, matches: Iterable[Match], keywords: Sequence[Keyword]
    ) -> View:
        """Of `span`, widened to whole pieces.

        A piece has the text before it, its own, its words as the index reads them, its term, that
        term's types, and its attention, in which the facets count by their `stress`.
        """
        start, end = self._widened(span)
        first, stop = self._ends.searchsorted([start, end], "right").tolist()
        attention = self._scores @ stress
        weights = (attention[first:stop] / (attention.max(initial=0) or 1)).tolist()
        labels = _labels(matches, keywords, start, end)
        view: View = {"tokens": [], "denied": [], "other_person": [], "matched": []}
        done = start
        for place, weight in enumerate(weights):
            same = self._tokens_of(first + place)
            own_start, own_end = max(same[0].start, done), max(same[0].end, done)
            own = self._text[own_start:own_end]
            piece = [self._text[done:own_start], own, *self._reading(same), round(weight, 2)]
            view["tokens"].append(piece)
            if same[0].words[0].startswith(DENIED):
                view["denied"].append(place)
            elif same[0].words[0].startswith(ANOTHERS):
                view["other_person"].append(place)
            own_labels = labels[own_start - start : own_end - start]
            if own_labels.count(_UNMARKED) < len(own_labels):
                view["matched"].append([place, _runs(own, own_labels)])
            done = own_end
        return view | {"rest": self._text[done:end], "start": start, "end": end}

    def _tokens_of(self, piece: int) -> list[Token]:
        return self.tokens[self._bounds[piece] : self._bounds[piece + 1]]

    def _widened(self, span: Span) -> Span:
        start, end = span
        first, last = self._ends.searchsorted(span, "right").tolist()
        if first < len(self._ends):
            start = min(start, self._tokens_of(first)[0].start)
        if last < len(self._ends) and self._tokens_of(last)[0].start < end:
            end = int(self._ends[last])
        return start, end

    def _reading(self, tokens: list[Token]) -> tuple[str, str, list[str]]:
        terms = [term for token in tokens for term in token.terms]
        words = " ".join(
            word
            for token in tokens
            for word in content_words(token.words, bool(token.terms), self._stop_words)[-1:]
        )
        types = sorted({name for term in terms for name in self._kb.types_of(term)})
        return spelled_out(words), terms[0] if terms else "", types


def in_query(matched: Iterable[int], keywords: Sequence[Keyword]) -> list[Match]:
    """The places in the query of the keywords with these numbers."""
    return [
        Match(*span, number, keywords[number].kind)
        for number in sorted(matched)
        for span in keywords[number].spans
    ]


def list_keywords(passage: Passage, passages: Passages, text: str) -> list[View]:
    """What a hit's `text` matches, in the query's own words and the weightiest first."""
    keywords = passages.highlighter.keywords
    examples: dict[int, str] = {}
    for match in sorted(passage.matches, key=lambda match: match.kind == "narrower"):
        examples.setdefault(match.keyword, text[match.start : match.end])
    # Keywords that overlap in the query are one entry, as a term and its words are.
    groups: list[list[int]] = []
    reached = 0
    for number in sorted(passage.keywords, key=lambda number: keywords[number].spans[0]):
        start, end = keywords[number].spans[0]
        if start >= reached:
            groups.append([])
        groups[-1].append(number)
        reached = max(reached, end)
    groups.sort(key=lambda group: -sum(passages.worths[number] for number in group))
    return [
        _entry([(keywords[n], examples.get(n, "")) for n in group], passages.query)
        for group in groups[:_N_LISTED]
    ]


def _entry(group: list[tuple[Keyword, str]], query: str) -> View:
    """What was `asked`, and if it is matched as a concept and not by its words, as what."""
    start = min(keyword.spans[0][0] for keyword, _ in group)
    end = max(keyword.spans[0][1] for keyword, _ in group)
    asked = query[start:end]
    words = [keyword for keyword, _ in group if keyword.kind == "word"]
    for word in words:
        if str(word.key).startswith((DENIED, ANOTHERS)):
            return {"asked": spelled_out(str(word.key)[0]) + asked, "found": ""}
    covered = {place for word in words for place in range(*word.spans[0])}
    is_literal = all(place in covered or not query[place].isalnum() for place in range(start, end))
    others = [example for keyword, example in group if keyword.kind == "concept" and example]
    if is_literal or not others or others[0].casefold() == asked.casefold():
        return {"asked": asked, "found": ""}
    return {"asked": asked, "found": others[0]}


def _labels(
    matches: Iterable[Match], keywords: Sequence[Keyword], start: int, end: int
) -> list[tuple[str, str]]:
    """For each character: the kind of its strongest match, and the query's concept if it is one."""
    labels = [_UNMARKED] * (end - start)
    inside = (match for match in matches if match.start < end and match.end > start)
    for match in sorted(inside, key=lambda match: _WEAKEST_FIRST.index(match.kind)):
        keyword = keywords[match.keyword]
        label = match.kind, keyword.name if keyword.kind == "concept" else ""
        low, high = max(match.start, start) - start, min(match.end, end) - start
        labels[low:high] = [label] * (high - low)
    return labels


def _runs(text: str, labels: list[tuple[str, str]]) -> list[list[str]]:
    """The text itself is cut, since a browser counts characters in another way."""
    groups = groupby(zip(text, labels, strict=True), lambda pair: pair[1])
    return [["".join(character for character, _ in run), *label] for label, run in groups]
