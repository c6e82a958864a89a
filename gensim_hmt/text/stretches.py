"""A text cut into units, with the way back to its raw offsets."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from gensim_hmt.text.abbreviations import Definition, find_chinese_definitions, find_definitions
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.mentions import as_searched
from gensim_hmt.text.offsets import Normalized
from gensim_hmt.text.phrasebook import plain
from gensim_hmt.text.units import CutText

Stretch = tuple[int, int]  # the first unit, and the one after the last

_PLAIN = Memo(plain)
# A line was wrapped if the next goes on in lower case, and it is long or plainly unfinished.
_WRAP = re.compile(
    r"(?: (?<=[^\r\n]{50}[A-Za-z]) | (?<=[A-Za-z],) | (?<=\ o[fr]) | (?<=\ (?:and|the)) )"
    r"\ ?\r?\n(?=\ {0,8}[a-z])",
    re.VERBOSE,
)


class Passage:
    def __init__(self, raw: str) -> None:
        self.raw, self._normalized = raw, Normalized(raw)
        if "\n" in (text := as_searched(self._normalized.text)):
            text = _WRAP.sub(lambda found: " " * len(found[0]), text)
        self.cut = CutText.of(text)
        self.text, self.words, self.starts, self.ends = self.cut
        self.plain_words = _PLAIN.map(self.words)

    def text_of(self, first: int, stop: int) -> str:
        """In normal form."""
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def raw_span(self, first: int, stop: int) -> tuple[int, int]:
        return self._normalized.raw_span(self.starts[first], self.ends[stop - 1])

    def stretch(self, start: int, end: int) -> Stretch:
        """The units that overlap `text[start:end]`."""
        first = bisect_right(self.ends, start)
        return first, max(bisect_left(self.starts, end), first)

    def raw_stretch(self, start: int, end: int) -> Stretch:
        """The units that overlap `raw[start:end]`."""
        if not self._normalized.is_shifted:
            return self.stretch(start, end)
        first = bisect_right(self._raw_spans, start, key=lambda span: span[1])
        return first, max(bisect_left(self._raw_spans, end, key=lambda span: span[0]), first)

    @cached_property
    def definitions(self) -> list[Definition]:
        if "(" not in self.text:
            return []
        return [*find_chinese_definitions(self.text), *find_definitions(self.text)]

    @cached_property
    def _raw_spans(self) -> list[tuple[int, int]]:
        return list(map(self._normalized.raw_span, self.starts, self.ends))
