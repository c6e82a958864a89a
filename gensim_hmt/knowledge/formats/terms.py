"""A plain list: one term a line, with no header."""

from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents


def read(source: Source, *, encoding: str | None = None) -> Contents:
    terms = []
    for number, line in enumerate(source.typed_lines(encoding), 1):
        text = line.strip()
        if text.startswith(("# ", "```")):
            source.skip("comment(s)", number)
        elif len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1]:
            terms.append(text[1:-1])
        elif text:
            terms.append(text)
    return Contents(terms)
