"""Text as terms are looked for in it, with the way back to its raw offsets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from gensim_hmt.common.normalize import normalize
from gensim_hmt.text.markup import MARKUP, may_hold_markup, shown_in
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.mending import PERHAPS_WRAPPED, Change, any_within_a_line, mends_for

# A character that may change, with the accents and voicing marks that compose with it. A soft
# hyphen takes its line break along.
_CLUSTER = re.compile(
    "\u00ad(?:\r?\n)?|(?s:.)[\u0300-\u036f\u3099\u309a\uff9e\uff9f]+|[^\0-\x7f\u4e00-\u9fff]"
)
# Most text has neither, and these two are then far quicker.
_has_clusters = re.compile("[\u00ad\u0300-\u036f\u3099\u309a\uff9e\uff9f]").search
_CHARACTER = re.compile("[^\0-\x7f\u4e00-\u9fff]")
_NORMAL_FORMS = Memo(normalize)
_MARKUP_CLUE = re.compile("[&\x1b>]")
_APART = "\n" * 4  # which a mend takes for the start or the end of a text
_MANY = 16


class Normalized:
    """`text` is in normal form and mended, and has no inline tags or entities.

    `seams` are the places in it where two lines were joined that may not belong together.
    """

    __slots__ = ("_shifts", "seams", "text")

    def __init__(self, raw: str) -> None:
        self.text = raw
        self.seams: Sequence[int] = ()
        self._shifts: list[_Rewritten] = []  # the latest first
        if may_hold_markup(raw):
            self._rewrite(MARKUP, shown_in(raw))
        if not self.text.isascii():
            pattern = _CLUSTER if _has_clusters(self.text) else _CHARACTER
            self._rewrite(pattern, lambda found: _NORMAL_FORMS[found[0]])
        for mend in mends_for(self.text):
            if mend.sign in self.text and mend.pattern.search(self.text):
                self._rewrite(mend.pattern, mend.change)
                if mend is PERHAPS_WRAPPED:  # which comes last
                    self.seams = self._shifts[0].starts

    def _rewrite(self, pattern: re.Pattern[str], change: Change) -> None:
        step = _Rewritten(self.text, pattern, change)
        self.text = step.text
        if step.is_shifted:
            self._shifts.insert(0, step)

    @property
    def is_shifted(self) -> bool:
        return bool(self._shifts)

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        """The raw text that `text[start:end]` came from."""
        for step in self._shifts:
            start, end = step.raw_span(start, end)
        return start, end


def normalize_changing(raws: Sequence[str]) -> dict[int, Normalized]:
    """By their numbers, those of `raws` that may change. The others are found all at once."""
    if len(raws) < _MANY:
        return dict(enumerate(map(Normalized, raws)))
    plain = [raw if raw.isascii() and "\n" not in raw else "&" for raw in raws]
    ends = np.cumsum(np.fromiter(map(len, plain), np.int64, len(plain)) + len(_APART))
    text = _APART.join(plain)
    clues = [
        found.start()
        for pattern in (_MARKUP_CLUE, any_within_a_line())
        for found in pattern.finditer(text)
    ]
    numbers = np.unique(ends.searchsorted(clues, "right")).tolist()
    return {number: Normalized(raws[number]) for number in numbers}


class _Rewritten:
    def __init__(self, raw: str, pattern: re.Pattern[str], change: Change) -> None:
        # For each match whose length changed: its new start and end, and its raw ones.
        self.starts: list[int] = []
        self._changes: list[tuple[int, int, int]] = []
        self._change = change
        self.text = pattern.sub(self._rewrite, raw)
        self.is_shifted = bool(self._changes)

    def _rewrite(self, found: re.Match[str]) -> str:
        new = self._change(found)
        if len(new) != len(found[0]):
            end, _, raw_end = self._changes[-1] if self._changes else (0, 0, 0)
            start = found.start() + end - raw_end
            self.starts.append(start)
            self._changes.append((start + len(new), *found.span()))
        return new

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        if first := bisect_right(self.starts, start):
            new_end, raw_start, raw_end = self._changes[first - 1]
            start = raw_start if start < new_end else raw_end + start - new_end
        if last := bisect_left(self.starts, end):
            new_end, _, raw_end = self._changes[last - 1]
            end = raw_end + max(end - new_end, 0)
        return start, end
