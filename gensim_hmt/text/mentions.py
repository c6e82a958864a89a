"""Reading a document as words and mentions of terms, each with its place in the raw text.

Keys are exact, since a word vector belongs to one spelling. Mentions are looser: the matcher sees
both the terms and the text respelled and through `stem`, and `ClosedTerms` adds what it misses.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from gensim_hmt.common.normalize import normalize
from gensim_hmt.text._tries import Piece
from gensim_hmt.text.abbreviations import find_definitions
from gensim_hmt.text.markup import readable
from gensim_hmt.text.matcher import TermMatcher
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.offsets import Normalized
from gensim_hmt.text.respelling import respelled, simplified
from gensim_hmt.text.seams import ClosedTerms, names_in
from gensim_hmt.text.segmenter import Segmenter
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.units import CutText, fold, is_han, is_word, singular, without_sharps

_LATIN_WORD = re.compile(r"[A-Za-z]+(?:'s\b)?")
_is_only_words = re.compile("[A-Za-z]+(?: [A-Za-z]+)*").fullmatch
_BRITISH = re.compile(r"(?<=[a-z]{3})our$|[ao]e(?=[a-z]{3})|ae$|(?<=[a-z]{3})sis$")
_RESPELLED = {"our": "or", "ae": "e", "oe": "e", "sis": "se"}
_NOT_PLURALS = frozenset(["news", "aids", "means", "goods"])
_MAX_INVERTED_PARTS = 4
_MAX_LONG_FORM_TOKENS = 16

_Phrase = tuple[int, int, tuple[str, ...]]  # its first unit, its stop, and its terms


@dataclass(frozen=True, slots=True)
class Mention:
    """`text` is the raw text from `start` to `end`, and `terms` are those that it may stand for."""

    start: int
    end: int
    text: str
    terms: tuple[str, ...]


class Token(NamedTuple):
    start: int
    end: int
    words: tuple[str, ...]  # lower-case stems; several for a phrase
    terms: tuple[str, ...]  # empty unless it is a mention


def as_searched(text: str) -> str:
    """Normalised text as terms are looked for in it, with its offsets unchanged."""
    # The apostrophe of "Graves' disease" is no pause.
    return simplified(text).replace("s' ", "s  ")


def stem(word: str) -> str:
    """One spelling for a word's plural, possessive and British forms. Its case is kept."""
    word = word.removesuffix("'s") or word
    if word.lower() not in _NOT_PLURALS:
        word = singular(word)
    if len(word) < 6:
        return word
    return _BRITISH.sub(_respell, word[0].lower() + word[1:]) if word[1:].islower() else word


def _respell(found: re.Match[str]) -> str:
    is_latin_plural = found[0] == "ae" and found.end() == len(found.string)
    return "a" if is_latin_plural else _RESPELLED[found[0]]


class MentionReader:
    def __init__(self, terms: Iterable[str], respell: bool = True) -> None:
        """Without `respell`, it reads as older files did."""
        self._respell = respell
        self._stems = Memo((lambda word: stem(respelled(word))) if respell else stem)
        terms = list(terms)
        inverted = [(text, term) for term in terms for text in uninverted(term)]
        written = [(self.stem_words(term), term) for term in terms]
        turned = [(self.stem_words(text), term) for text, term in inverted]
        self._matcher = TermMatcher((text for text, _ in (*written, *turned)), respell)
        self._terms = self._by_key(turned) | self._by_key(written)
        self._closed = ClosedTerms([*zip(terms, terms, strict=True), *inverted] if respell else ())
        self._pieces = Memo(self._piece)
        self._words = Memo(self._word)

    def stem_words(self, text: str) -> str:
        text = simplified(normalize(text)) if self._respell else text
        if _is_only_words(text):
            return " ".join(self._stems.map(text.split(" ")))
        return _LATIN_WORD.sub(lambda found: self._stems[found[0]], text)

    def _by_key(self, spellings: list[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
        terms: dict[str, tuple[str, ...]] = {}
        for text, term in spellings:
            if (key := self._matcher.key_of_term[text]) and term not in terms.get(key, ()):
                terms[key] = (*terms.get(key, ()), term)
        return terms

    def _piece(self, unit: str) -> Piece:
        return self._matcher.piece(unit, [self.stem_words(unit)])

    def _word(self, word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The `words` and `terms` of a token that is one word."""
        if not is_han(word) and not is_word(word):
            return (), ()
        if fold(word) in STOP_WORDS:
            return (fold(word),), ()
        units = list(word) if is_han(word) else [self.stem_words(word)]
        # Only terms are told apart by case: as words, Kras and KRAS are one.
        return (self.stem_words(word.lower()),), self._terms.get(self._matcher.term_key(units), ())

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self._matcher.short_han)

    def read(self, raw: str, keep_short_forms: bool = False) -> list[Token]:
        """The tokens in order. A defined abbreviation gives its long form's, all in its place."""
        normalized = Normalized(raw)
        text = (as_searched if self._respell else without_sharps)(normalized.text)
        cut, tokens, done = CutText.of(text), [], 0
        for first, stop, terms in self._phrases(cut):
            tokens += self._single_words(cut, done, first)
            words = tuple(token.words[0] for token in self._single_words(cut, first, stop))
            tokens.append(Token(cut.starts[first], cut.ends[stop - 1], words, terms))
            done = stop
        tokens += self._single_words(cut, done, len(cut.words))
        if "(" in text:
            tokens = self._expand_abbreviations(tokens, text, keep_short_forms)
        if normalized.is_shifted:
            return [Token(*normalized.raw_span(*token[:2]), *token[2:]) for token in tokens]
        return tokens

    def _phrases(self, cut: CutText) -> list[_Phrase]:
        """The terms of several units, and those that the text cuts in another way."""
        found = self._matcher.find(self._pieces.map(cut.words), short_han=False)
        phrases = {first: (first, stop, self._terms.get(key, ())) for first, stop, key in found}
        inside = {place: first for first, stop, _ in found for place in range(first + 1, stop)}
        done = 0
        for first, stop, entries in sorted(self._closed.find(cut), key=lambda c: (c[0], -c[1])):
            # It may only swallow others whole.
            if first < done or first in inside or stop in inside:
                continue
            if first in phrases:
                is_found = phrases[first][1] == stop
            else:
                is_found = stop == first + 1 and bool(self._words[cut.words[first]][1])
            written = cut.text[cut.starts[first] : cut.ends[stop - 1]]
            if not is_found and (terms := tuple(dict.fromkeys(names_in(written, entries)))):
                for place in range(first, stop):
                    phrases.pop(place, None)
                phrases[first], done = (first, stop, terms), stop
        return sorted(phrases.values())

    def _single_words(self, cut: CutText, first: int, stop: int) -> list[Token]:
        known, part = self._words, slice(first, stop)
        units = zip(cut.words[part], cut.starts[part], cut.ends[part], strict=True)
        if cut.text.isascii():
            return [Token(a, b, *word) for unit, a, b in units if (word := known[unit])[0]]
        tokens = []
        for han, group in groupby(units, lambda unit: bool(is_han(unit[0]))):
            run = list(group)
            if not han:
                tokens += [Token(a, b, *word) for unit, a, b in run if (word := known[unit])[0]]
                continue
            start = run[0][1]
            for word_text in self._segmenter.cut(cut.text[start : run[-1][2]]):
                tokens.append(Token(start, start + len(word_text), *known[word_text]))
                start += len(word_text)
        return tokens

    def _expand_abbreviations(self, tokens: list[Token], text: str, keep: bool) -> list[Token]:
        starts = [token.start for token in tokens]
        meanings: dict[str, list[Token]] = {}
        for short, start, end in find_definitions(text):
            stop = bisect_left(starts, end)
            before = tokens[max(stop - _MAX_LONG_FORM_TOKENS, 0) : stop]
            if start < end:
                long = [token for token in before if token.end > start]
            else:
                # No letters tie 慢性阻塞性肺疾病 to COPD, but nothing else is written that way.
                is_translated = short.isupper() and is_han(text[end - 1 : end])
                long = [t for t in before[-1:] if is_translated and t.terms and t.end == end]
            if long:
                meanings.setdefault(self.stem_words(short).removesuffix("s"), long)
        if not meanings:
            return tokens
        expanded = []
        for token in tokens:
            if meaning := meanings.get(text[token.start : token.end].removesuffix("s")):
                expanded += [Token(token.start, token.end, *part[2:]) for part in meaning]
                expanded += [token._replace(terms=())] * keep
            else:
                expanded.append(token)
        return expanded


def uninverted(term: str) -> Iterator[str]:
    """ "Diabetes Mellitus, Type 2" as people write it, and "H<sub>2</sub>O" as they read it."""
    if (shown := readable(term)) != term:
        yield shown
    parts = term.split(", ")
    if 1 < len(parts) <= _MAX_INVERTED_PARTS:
        yield " ".join(reversed(parts))
        if len(parts) > 2:
            yield " ".join([*parts[1:], parts[0]])
