"""Texts cut into marked and unmarked pieces, for showing where they differ or hold a term."""

import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Postfix, Prefix

from gensim_hmt.text.units import is_han

Pieces = list[tuple[str, bool]]

_LEAST_AFFIX = 3
_UNIT = re.compile(r"(?:(?![\u3400-\u9fff])[^\W_])+|[^\W_]")


def differences(text: str, other: str) -> Pieces:
    """Marks the words and Han characters that `other` lacks, less a start or end that it has."""
    own, theirs = ({unit.lower() for unit in _UNIT.findall(side)} for side in (text, other))
    marks = [False] * len(text)
    for found in _UNIT.finditer(text):
        if (unit := found[0].lower()) not in theirs:
            head, tail = (0, 0) if is_han(unit) else _shared_ends(unit, sorted(theirs - own))
            for place in range(found.start() + head, found.end() - tail):
                marks[place] = True
    return _pieces(text, marks)


def _shared_ends(word: str, others: Sequence[str]) -> tuple[int, int]:
    ends = [(0, 0)]
    for other in others:
        head = Prefix.similarity(word, other)
        tail = Postfix.similarity(word[head:], other[head:])
        ends.append((head if head >= _LEAST_AFFIX else 0, tail if tail >= _LEAST_AFFIX else 0))
    return max(ends, key=sum)


def occurrences(text: str, term: str) -> Pieces:
    marks = [False] * len(text)
    pattern = r"[\W_]{0,3}".join(map(re.escape, _UNIT.findall(term)))
    for found in re.finditer(f"(?<![a-z]){pattern}" if term.isascii() else pattern, text, re.I):
        marks[found.start() : found.end()] = [True] * len(found[0])
    return _pieces(text, marks)


def _pieces(text: str, marks: list[bool]) -> Pieces:
    runs = groupby(zip(text, marks, strict=True), lambda pair: pair[1])
    return [("".join(character for character, _ in run), mark) for mark, run in runs]
