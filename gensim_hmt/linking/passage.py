"""A text cut into units, with the way back to its raw offsets."""

from bisect import bisect_left, bisect_right
from functools import cached_property

from gensim_hmt.text.memo import Memo
from gensim_hmt.text.offsets import Normalized
from gensim_hmt.text.phrasebook import plain
from gensim_hmt.text.units import find_units

Stretch = tuple[int, int]  # the first unit, and the one after the last

_PLAIN = Memo(plain)


class Passage:
    def __init__(self, raw: str) -> None:
        self.raw, self._normalized = raw, Normalized(raw)
        self.text = self._normalized.text
        self.units = list(find_units(self.text))
        self.words = [unit[0] for unit in self.units]
        self.plain_words = _PLAIN.map(self.words)

    def text_of(self, first: int, stop: int) -> str:
        """In normal form."""
        return self.text[self.units[first].start() : self.units[stop - 1].end()]

    def raw_span(self, first: int, stop: int) -> tuple[int, int]:
        return self._normalized.raw_span(self.units[first].start(), self.units[stop - 1].end())

    def stretch(self, start: int, end: int) -> Stretch:
        """The units that overlap `text[start:end]`."""
        first = bisect_right(self.units, start, key=lambda unit: unit.end())
        return first, max(bisect_left(self.units, end, key=lambda unit: unit.start()), first)

    def raw_stretch(self, start: int, end: int) -> Stretch:
        """The units that overlap `raw[start:end]`."""
        if not self._normalized.is_shifted:
            return self.stretch(start, end)
        first = bisect_right(self._raw_spans, start, key=lambda span: span[1])
        return first, max(bisect_left(self._raw_spans, end, key=lambda span: span[0]), first)

    @cached_property
    def _raw_spans(self) -> list[tuple[int, int]]:
        return [self._normalized.raw_span(*unit.span()) for unit in self.units]
