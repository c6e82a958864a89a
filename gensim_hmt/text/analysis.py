"""One analysis of some texts: their units as integer ids, with offsets.

All that depends on a unit alone is worked out once, when it is first met, and kept in arrays.
Kernels then read a text without touching a string.
"""

import re
import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.lists import Lists
from gensim_hmt.text._tries import roll
from gensim_hmt.text._units import StringStore, cut_units
from gensim_hmt.text.abbreviations import Definition, find_chinese_definitions, find_definitions
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.offsets import normalize_changing
from gensim_hmt.text.respelling import all_american, simplified
from gensim_hmt.text.spelling import (
    HAN_GRADES,
    HAN_NUMERALS,
    SMALL_NUMERALS,
    is_plain_word,
    stem,
    unit_pieces,
    units_of,
    without_possessives,
)
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.units import PAUSE_SIGNATURE, STOP_SIGNATURE, STOPS, CutText, is_han

Offsets = NDArray[np.int64]
Steps = NDArray[np.uint64]  # strings x 2, as a `Trie` is walked by them

# The bits of `traits`, as cython_ext/tries.pxd reads them. PAUSE is punctuation within a sentence,
# and STOP any that can end one. BREAK is a line's end, or a gap between Han characters.
HAN, WORD, MARK, PAUSE, STOP, BREAK, ADJECTIVE, MAY_BE_NOUN, _NUMERAL, _GRADE = (
    1 << bit for bit in range(10)
)
PUNCTUATION = PAUSE | STOP

# No pattern that is tried on all the texts at once can match across this.
_BETWEEN_TEXTS = "\0\n\n\0"
_MAX_UNITS, _MAX_CHARACTERS = 500_000, 10_000_000  # and then they are forgotten
_ADJECTIVE_ENDINGS = ("al", "ic", "ous", "lar")
_NO_NOUNS = STOP_WORDS | {"today", "now", "again", "throughout", "per", "times", "x"}
_is_plural_acronym = re.compile(".*[A-Z]{2}s").fullmatch


class Keys(NamedTuple):
    """The ways in which a unit is compared. Those of a phrase are its units' end to end."""

    written: str
    plain: str  # as word lists are matched: in lower case, and "doesn't" as "not"
    stems: str
    closed: str  # with no gap after it, so that PD-L1 is PDL1. A number ends in _.
    closed_stem: str  # the same for a phrase's last unit, where an s is a plural


WRITTEN, PLAIN, STEMS, CLOSED, CLOSED_STEM = range(len(Keys._fields))


def describe(unit: str) -> tuple[tuple[str, ...], int, Keys]:
    """A unit's pieces, traits and keys."""
    if unit.isascii() and unit.replace(".", "", 1).isdigit() and "." not in (unit[0], unit[-1]):
        return (unit,), WORD, Keys(f"{unit} ", f"{unit} ", f"{unit} ", f"{unit}_", f"{unit}_")
    pieces, lower = unit_pieces(unit), unit.lower()
    plain = "not " if lower.endswith("n't") else f"{lower} "
    if not pieces:
        traits, key = (STOP, STOP_SIGNATURE) if unit in STOPS else (PAUSE, PAUSE_SIGNATURE)
        return (), traits | BREAK * (unit in "\r\n"), Keys(f"{unit} ", plain, key, key, key)
    if is_han(unit):
        traits = HAN | _NUMERAL * (unit in HAN_NUMERALS) | _GRADE * (unit in HAN_GRADES)
        return pieces, traits, Keys(f"{unit} ", plain, unit, unit, unit)
    matched = unit_pieces(unit.upper()) if lower in SMALL_NUMERALS else pieces
    singulars = unit_pieces(unit[:-1]) if _is_plural_acronym(unit) else matched
    stems = "".join([f"{stem(piece)} " for piece in singulars])
    closed = "".join([f"{piece}_" if piece[0].isdigit() else piece for piece in matched])
    if is_plain_word(unit):
        return pieces, _word_traits(lower), Keys(f"{unit} ", plain, stems, closed, stems[:-1])
    traits = WORD if any(map(str.isalnum, closed)) else MARK
    return pieces, traits, Keys(f"{unit} ", plain, stems, closed, stem(closed))


def _word_traits(word: str) -> int:
    may_be_noun = word not in _NO_NOUNS and not word.endswith("ly")
    return WORD | ADJECTIVE * word.endswith(_ADJECTIVE_ENDINGS) | MAY_BE_NOUN * may_be_noun


class _Described(NamedTuple):
    """`describe` for several units, with their keys as steps."""

    pieces: Sequence[tuple[str, ...]]
    traits: Sequence[int]
    steps: list[Steps]

    @classmethod
    def of(cls, units: list[str]) -> Self:
        pieces, traits, keys = zip(*map(describe, units), strict=True)
        return cls(pieces, traits, [roll(list(column)) for column in zip(*keys, strict=True)])

    @classmethod
    def of_words(cls, words: list[str]) -> Self:
        """The same more quickly, for plain words that are no plural of an acronym."""
        lowers = list(map(str.lower, words))
        closed = all_american(lowers)
        stems = list(map(stem, closed))
        steps = [roll(words, " "), roll(lowers, " "), roll(stems, " "), roll(closed), roll(stems)]
        return cls(list(zip(closed)), list(map(_word_traits, lowers)), steps)


UNIT_KEYS = Memo(lambda unit: describe(unit)[2])


def stems_key(phrase: str) -> str:
    """The stems of its units end to end, with its punctuation."""
    return "".join([keys.stems for keys in UNIT_KEYS.map(units_of(phrase))])


class UnitTable:
    """The units met so far. A unit's row never changes, so threads may read while one adds."""

    def __init__(self) -> None:
        self.store = StringStore()
        self.pieces: list[tuple[str, ...]] = []
        self.traits = np.zeros(0, np.uint16)
        self.steps = np.zeros((len(Keys._fields), 0, 2), np.uint64)
        self._n_characters = 0
        self._adding = threading.Lock()
        digits = np.arange(10)
        self.number("0123456789", digits, digits + 1)  # so that each is its own id

    @property
    def is_full(self) -> bool:
        return len(self.pieces) > _MAX_UNITS or self._n_characters > _MAX_CHARACTERS

    def number(self, text: str, starts: Offsets, ends: Offsets) -> NDArray[np.int32]:
        ids = self.store.number(text, starts, ends)
        with self._adding:
            if new := self.store.strings[len(self.pieces) :]:
                self._add(new)
        return ids

    def _add(self, units: list[str]) -> None:
        first, stop = len(self.pieces), len(self.pieces) + len(units)
        if stop > len(self.traits):
            self.traits = np.pad(self.traits, (0, stop))
            self.steps = np.pad(self.steps, [(0, 0), (0, stop), (0, 0)])
        pieces = np.empty(len(units), object)
        is_word = np.array([is_plain_word(unit) and not unit[-2:].istitle() for unit in units])
        for is_chosen, describe_all in ((is_word, _Described.of_words), (~is_word, _Described.of)):
            if len(places := np.flatnonzero(is_chosen)):
                found = describe_all(list(compress(units, is_chosen.tolist())))
                pieces[places] = np.fromiter(found.pieces, object)
                self.traits[first + places] = found.traits
                self.steps[:, first + places] = found.steps
        self.pieces += pieces.tolist()
        self._n_characters += sum(map(len, units))


_table = UnitTable()


def _current_table() -> UnitTable:
    global _table
    if _table.is_full:
        _table = UnitTable()
    return _table


class Analysis:
    """Units are counted through all the `raws`: those of text n are `bounds[n]` to `bounds[n + 1]`.

    `text` is the texts end to end, in normal form and in simplified characters. Unit i is
    `text[starts[i] : ends[i]]`, and is row `ids[i]` of `table`. A *span* is some units in a row,
    given by the first and the one after the last.
    """

    def __init__(self, raws: Sequence[str]) -> None:
        self.raws = raws
        self._normalized, texts = normalize_changing(raws), list(raws)
        for number, normalized in self._normalized.items():
            texts[number] = simplified(normalized.text)
        self.text = without_possessives(_BETWEEN_TEXTS.join([*texts, ""]))
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self._stops = (lengths + len(_BETWEEN_TEXTS)).cumsum() - len(_BETWEEN_TEXTS)
        self.offsets: Offsets = self._stops - lengths
        self.starts, self.ends, self.bounds = cut_units(self.text, self.offsets, self._stops)
        self.table = _current_table()
        self.ids = self.table.number(self.text, self.starts, self.ends)
        self.traits: NDArray[np.uint16] = self.table.traits.take(self.ids)
        self.has_han = not self.text.isascii() and bool((self.traits & HAN).any())
        if self.has_han:
            self._read_grades()

    def __len__(self) -> int:
        return len(self.raws)

    def steps(self, key: int) -> Steps:
        """By id, for one of the `Keys`."""
        return self.table.steps[key]

    @cached_property
    def units(self) -> Lists:
        """The ids of each text."""
        return Lists(self.ids, self.bounds)

    @cached_property
    def definitions(self) -> list[Definition]:
        """Of short forms, with offsets in `text`."""
        if not any(bracket in self.text for bracket in "([【"):
            return []
        chinese = find_chinese_definitions(self.text) if self.has_han else ()
        return [*chinese, *find_definitions(self.text)]

    @cached_property
    def seams(self) -> Offsets:
        """The units that start a line which was joined to the one before, perhaps wrongly."""
        texts = self._normalized.items()
        return self.starts.searchsorted(
            [self.offsets.item(number) + seam for number, text in texts for seam in text.seams]
        )

    def owners_of(self, firsts: NDArray[np.integer]) -> NDArray[np.intp]:
        """The text that holds each of these units. The end counts as part of the last."""
        return self.bounds[:-1].searchsorted(firsts, "right") - 1

    def text_of(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def cut(self, number: int) -> CutText:
        """One text with its units as strings, and with offsets of its own."""
        units, offset = slice(*self.bounds[number : number + 2]), int(self.offsets[number])
        text = self.text[offset : self._stops[number]]
        starts, ends = ((side[units] - offset).tolist() for side in (self.starts, self.ends))
        return CutText(text, list(map(text.__getitem__, map(slice, starts, ends))), starts, ends)

    def spans_at(self, starts: np.ndarray, ends: np.ndarray) -> tuple[Offsets, Offsets]:
        """The units that overlap each `text[start:end]`. There may be none."""
        firsts = self.ends.searchsorted(starts, "right")
        return firsts, np.maximum(self.starts.searchsorted(ends), firsts)

    def raw_offsets(
        self, firsts: NDArray[np.integer], stops: NDArray[np.integer]
    ) -> tuple[Offsets, Offsets]:
        """Where each span starts and ends in its own raw text."""
        owners = self.owners_of(firsts)
        starts = self.starts[firsts] - self.offsets[owners]
        ends = self.ends[stops - 1] - self.offsets[owners]
        places = np.flatnonzero(self._is_shifted[owners])
        if len(places):
            spans = np.column_stack([owners, starts, ends])[places].tolist()
            raw = [self._normalized[owner].raw_span(start, end) for owner, start, end in spans]
            starts[places], ends[places] = np.transpose(raw)
        return starts, ends

    @cached_property
    def _is_shifted(self) -> NDArray[np.bool_]:
        found = np.zeros(len(self), bool)
        found[[number for number, text in self._normalized.items() if text.is_shifted]] = True
        return found

    def raw_spans(self, number: int, offsets: Sequence[Sequence[int]]) -> tuple[Offsets, Offsets]:
        """The units that overlap each (start, end) of one raw text. There may be none."""
        units = np.arange(*self.bounds[number : number + 2])
        starts, ends = self.raw_offsets(units, units + 1)
        asked = np.array(offsets, np.int64).reshape(-1, 2)
        firsts = ends.searchsorted(asked[:, 0], "right")
        stops = np.maximum(starts.searchsorted(asked[:, 1]), firsts)
        return firsts + self.bounds[number], stops + self.bounds[number]

    def _read_grades(self) -> None:
        is_grade = (self.traits[:-1] & _NUMERAL > 0) & (self.traits[1:] & _GRADE > 0)
        for place in np.flatnonzero(is_grade & (self.ends[:-1] == self.starts[1:])).tolist():
            self.ids[place] = HAN_NUMERALS.index(self.text[self.starts[place]]) + 1
            self.traits[place] = WORD
