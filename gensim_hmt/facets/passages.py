"""The passage of a hit that best shows why it matched."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gensim_hmt.common.caching import unlocked_cached_property
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.highlights import (
    Highlighter,
    Key,
    Match,
    Span,
    fingerprints_of_keys,
)
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.documents import Tag
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.text.mentions import Token
from gensim_hmt.text.respelling import simplified
from gensim_hmt.text.units import is_han

Read = Callable[[str], Sequence[Token]]

# Of a longer text, only the sections that a search for plain strings finds promising are read.
MAX_SECTION = 10_000
_N_SECTIONS, _N_SECTIONS_IN_VAIN = 3, 20  # the most that are read, if one has a match and if none
_N_PREFIXES = 64
_SENTENCE_END = re.compile(r"[.?!][\"')]*\s+(?![a-z])|[。？！；]\s*|\n\s*")
_CLAUSE_END = re.compile(r"[\s，、：]+")
_REPEAT_WORTH = 0.01  # of a keyword's second match in a passage, beside its first
_MATCHES_SHARE = 0.85  # of a passage; the rest is left for the words around them


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    section: Span  # the one that it is in
    matches: list[Match]  # in the sections that were read
    keywords: set[int]  # those that all of the text matches


class Passages:
    """For one query. `read` gives a text's tokens, for a caller that keeps them."""

    def __init__(
        self, index: DocumentIndex, comparison: Comparison, read: Read | None = None
    ) -> None:
        self._index = index
        self.query = comparison.text
        self._best: dict[tuple[int, int], Passage] = {}
        indexer = index.indexer
        self._read: Read = read or (lambda text: indexer.reader.read([text])[0])
        self.highlighter = Highlighter(
            comparison.text,
            self._read(comparison.text),
            indexer.encoder.graph,
            indexer.encoder.vocabulary.stop_word_set,
            indexer.keyword_rules.max_steps_down,
        )

    def matches(self, text: str, section: Span) -> list[Match]:
        """With their places in `text`."""
        start, end = section
        found = self.highlighter.find(text[start:end], self._read(text[start:end]))
        if not start:
            return found
        return [each._replace(start=each.start + start, end=each.end + start) for each in found]

    def best(self, row: int, width: int) -> Passage:
        """About `width` columns with the most keywords, rare ones first. With none, the start."""
        if (row, width) not in self._best:
            self._best[row, width] = self._choose(row, width)
        return self._best[row, width]

    def _choose(self, row: int, width: int) -> Passage:
        text = self._index.text(row)
        held = self._held_by(row) if len(text) > MAX_SECTION else []
        matches: list[Match] = []
        best_worth, best = -1.0, ((0, 0), (0, 0))
        for n_read, (promised, section) in enumerate(self._promising(text, held, width)):
            if best_worth > 0 and (promised <= best_worth or n_read >= _N_SECTIONS):
                break
            found = self.matches(text, section)
            matches += found
            worth, core = self._richest(found, text, section, width)
            if worth > best_worth:
                best_worth, best = worth, (core, section)
        keywords = {match.keyword for match in matches}
        keywords.update(number for key in held for number, _ in self.highlighter.matched_by[key])
        core, section = best
        return Passage(*_around(core, text, section, width), section, matches, keywords)

    def _promising(self, text: str, held: list[Key], width: int) -> list[tuple[float, Span]]:
        """The sections to read, each after the worth that its best passage seems to have."""
        if not held:
            return [(0, next(sections_of(text)))]
        prefixes = [
            (prefix, number, kind)
            for key in held
            for number, kind in self.highlighter.matched_by[key]
            for prefix in self.highlighter.prefixes_of(key)
        ]
        prefixes.sort(key=lambda each: -self.worths[each[1]])
        promising = []
        for section in sections_of(text):
            plain = simplified(text[slice(*section)]).lower()
            guesses = [
                Match(found.start(), found.end(), number, kind)
                for prefix, number, kind in prefixes[:_N_PREFIXES]
                if prefix in plain
                for found in _starting_a_word(prefix).finditer(plain)
            ]
            promising.append((self._richest(sorted(guesses), text, section, width)[0], section))
        return sorted(promising, key=lambda each: -each[0])[:_N_SECTIONS_IN_VAIN]

    @unlocked_cached_property
    def worths(self) -> list[float]:
        """Of each keyword: its rarity, and less for a concept or a character, as in the search."""
        store, rules = self._index.store, self._index.indexer.keyword_rules
        keywords = self.highlighter.keywords
        n_holding = store.counts(fingerprints_of_keys([each.key for each in keywords])).sizes
        rarities = np.log1p(len(store) / (n_holding + 0.5)).tolist()
        shares = {"word": 1, "character": rules.character, "concept": rules.concept}
        return [shares[each.kind] * rarity for each, rarity in zip(keywords, rarities, strict=True)]

    def _held_by(self, row: int) -> list[Key]:
        """The query's keys that the index has for this document."""
        keys, counts = list(self.highlighter.matched_by), self._counts
        return [keys[place] for place in counts.columns.owners[counts.indices == row].tolist()]

    @unlocked_cached_property
    def _counts(self) -> SparseRows:
        return self._index.store.counts(fingerprints_of_keys(list(self.highlighter.matched_by)))

    def _richest(
        self, matches: list[Match], text: str, section: Span, width: int
    ) -> tuple[float, Span]:
        """The first of the runs of matches that fit in a passage and are worth most."""
        if not matches:
            return 0, (section[0], section[0])
        n_characters = _MATCHES_SHARE * _in_characters(width, text, section[0])
        best_worth, best = 0.0, (0, 1)
        counts: Counter[int] = Counter()
        worth, first = 0.0, 0
        for last, match in enumerate(matches):
            worth += self.worths[match.keyword] * (_REPEAT_WORTH if counts[match.keyword] else 1)
            counts[match.keyword] += 1
            while first < last and match.end - matches[first].start > n_characters:
                left = matches[first].keyword
                counts[left] -= 1
                worth -= self.worths[left] * (_REPEAT_WORTH if counts[left] else 1)
                first += 1
            if worth > best_worth + 1e-6:
                best_worth, best = worth, (first, last + 1)
        run = matches[slice(*best)]
        return best_worth, (run[0].start, max(each.end for each in run))


def sections_of(text: str) -> Iterator[Span]:
    """At least one. They end with a sentence where they can."""
    start = 0
    while len(text) - start > MAX_SECTION:
        end = cut_before(text, start + MAX_SECTION, MAX_SECTION // 50)
        yield start, end
        start = end
    yield start, len(text)


def opening(text: str, width: int) -> Passage:
    """The passage of a text in which nothing is looked for."""
    section = next(sections_of(text))
    return Passage(*_around((0, 0), text, section, width), section, [], set())


def cut_before(text: str, end: int, reach: int) -> int:
    """The last start of a sentence in `reach` of `end`, or else of a word, or else `end`."""
    for pattern in (_SENTENCE_END, _CLAUSE_END):
        if cuts := _cuts(pattern, text, end - reach, end):
            return cuts[-1]
    return end


def excerpts(index: DocumentIndex, query: str, tags: Iterable[Tag], width: int) -> dict[Tag, str]:
    """Each document's best passage on one line, with an ellipsis where the text goes on."""
    passages = Passages(index, Comparison(index, query))
    found = {}
    for tag in tags:
        row = index.store.row_of_tag[tag]
        text, passage = index.text(row), passages.best(row, width)
        line = " ".join(text[passage.start : passage.end].split())
        found[tag] = (
            ("…" if passage.start else "") + line + ("…" if passage.end < len(text) else "")
        )
    return found


def _around(core: Span, text: str, section: Span, width: int) -> Span:
    """Widen `core`: back to its sentence's start if there is room, and then onwards."""
    low, high = section
    n_characters = _in_characters(width, text, core[0])
    spare = max(n_characters - (core[1] - core[0]), 0)
    earliest = core[0] - spare
    if earliest <= low:
        start = low
    elif cuts := _cuts(_SENTENCE_END, text, earliest, core[0]):
        # Near the end of the text, earlier sentences fill the room.
        start = cuts[min(bisect_left(cuts, high - n_characters), len(cuts) - 1)]
    else:
        halfway = max(min(core[0] - spare // 2, high - n_characters), earliest)
        start = next(iter(_cuts(_CLAUSE_END, text, halfway, core[0])), halfway)
    end = max(start + n_characters, core[1])
    if end >= high:
        return start, high
    return start, cut_before(text, end, min(n_characters // 4, end - core[1]))


def _starting_a_word(prefix: str) -> re.Pattern[str]:
    # With the plain string first, the search is many times as fast.
    escaped = re.escape(prefix)
    return re.compile(escaped if is_han(prefix) else f"{escaped}(?<![a-z]{escaped})")


def _cuts(pattern: re.Pattern[str], text: str, low: int, high: int) -> list[int]:
    # The next character tells whether a full stop ends a sentence.
    ends = (found.end() for found in pattern.finditer(text, low, high + 1))
    return [end for end in ends if end <= high]


def _in_characters(width: int, text: str, start: int) -> int:
    """A Chinese character takes two columns."""
    sample = text[start : start + width]
    if sample.isascii():
        return width
    return width * len(sample) // (len(sample) + sum(1 for each in sample if is_han(each)))
