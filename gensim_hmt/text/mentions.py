"""Reading documents as words and mentions of terms, each with its place in the raw text.

Keys are exact, since a word vector belongs to one spelling. Mentions are looser, and are found by
the matcher that the linker uses too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.normalize import normalize
from gensim_hmt.text.analysis import Analysis
from gensim_hmt.text.matching.glossary import Glossary
from gensim_hmt.text.matching.matcher import TermMatcher
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.respelling import american, simplified
from gensim_hmt.text.spelling import stem
from gensim_hmt.text.status import Status

_LATIN_WORD = re.compile(r"([a-z]+)(?:'s\b)?")


@dataclass(frozen=True, slots=True)
class Mention:
    """`text` is the raw text from `start` to `end`, and `terms` are those that it may stand for."""

    start: int
    end: int
    text: str
    terms: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class DocumentMention(Mention):
    """A mention in an indexed document, with what the document says of it."""

    status: Status


class Token(NamedTuple):
    start: int
    end: int
    words: tuple[str, ...]  # lower-case stems; several for a phrase
    terms: tuple[str, ...]  # empty unless it is a mention
    status: Status


def stem_words(text: str) -> str:
    """In small letters and simplified characters, with each Latin word as its stem."""
    if text.isascii():
        if text.isalpha():
            return stem(american(text.lower()))
        if text.upper() == text.lower():
            return text
    plain = simplified(normalize(text)).lower()
    return _LATIN_WORD.sub(lambda word: stem(american(word[1])), plain)


class _Found(NamedTuple):
    """The mentions that are written out, which do not overlap and are in order."""

    analysis: Analysis
    spans: Spans
    terms: list[tuple[str, ...]]
    glossary: Glossary

    def within_long_forms(self, firsts: np.ndarray) -> Iterator[tuple[int, int]]:
        """For each short form, the range of the tokens that its long form is in.

        Tokens start at the units `firsts`. A long form takes all of a mention that it starts in.
        """
        long_forms = self.glossary.long_forms
        mention_before = self.spans.firsts.searchsorted(long_forms.firsts, "right") - 1
        starts_in_mention = np.append(self.spans.stops, 0)[mention_before] > long_forms.firsts
        starts = np.where(
            starts_in_mention,
            firsts.searchsorted(long_forms.firsts, "right") - 1,
            firsts.searchsorted(long_forms.firsts),
        )
        return zip(starts.tolist(), firsts.searchsorted(long_forms.stops).tolist(), strict=True)


class MentionReader:
    """Many texts at once are much quicker than one by one."""

    def __init__(self, terms: TermTrie) -> None:
        self.matcher = TermMatcher(terms)

    def mentions(self, raws: Sequence[str]) -> list[list[Mention]]:
        """A defined abbreviation gives the mentions in its long form, all in its place."""
        found = self._find(raws)
        analysis, uses = found.analysis, found.glossary.uses
        is_written = found.spans.n_marked(~uses.covered(len(analysis.ids))) > 0
        placed = [(*span, n) for n, span in enumerate(found.spans.pairs()) if is_written[n]]
        for use, meant in zip(
            uses.pairs(), found.within_long_forms(found.spans.firsts), strict=True
        ):
            placed += [(*use, n) for n in range(*meant)]
        placed.sort()
        spans = Spans.of([each[:2] for each in placed])
        results: list[list[Mention]] = [[] for _ in raws]
        columns = (analysis.owners_of(spans.firsts), *analysis.raw_offsets(*spans))
        for (owner, start, end), each in zip(
            np.column_stack(columns).tolist(), placed, strict=True
        ):
            results[owner].append(Mention(start, end, raws[owner][start:end], found.terms[each[2]]))
        return results

    def _find(self, raws: Sequence[str]) -> _Found:
        """Where terms overlap, the leftmost wins, and then the longest."""
        analysis = Analysis(raws)
        matches = self.matcher.find(analysis)
        order = np.flatnonzero(matches.is_whole)
        order = order[np.lexsort((-matches.spans.stops[order], matches.spans.firsts[order]))]
        kept = matches.spans.disjoint(order)
        spans, terms = matches.spans.take(kept), self.matcher.terms.terms
        named = [tuple(map(terms.__getitem__, each.rows)) for each in matches.spellings]
        own = list(map(named.__getitem__, matches.numbers[kept].tolist()))
        return _Found(analysis, spans, own, Glossary(analysis, spans))
