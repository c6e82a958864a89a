"""A jieba user dictionary: `word [frequency] [tag]`. The tag becomes the type."""

import re

from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents, Row

_TAG = re.compile("[A-Za-z_]+")


def read(source: Source, *, encoding: str | None = None) -> Contents:
    rows: list[Row] = []
    for line in source.typed_lines(encoding):
        words, tag = line.split(), ""
        # jieba itself would read "vitamin c" as the word vitamin with the tag c.
        if len(words) > 1 and _TAG.fullmatch(words[-1]) and not _is_latin(words[-2]):
            tag = words.pop()
        if len(words) > 1 and words[-1].isdecimal():
            words.pop()
        if words:
            rows.append((" ".join(words), "", tag))
    return Contents(rows)


def _is_latin(word: str) -> bool:
    return word.isascii() and not word.isdecimal()
