"""A terminology as a text table: finding its delimiter and header, and checking its rows' shape."""

import re
from collections.abc import Iterator

from gensim_hmt.knowledge.formats.cells import DELIMITERS, guess_delimiter, split_line, split_rows
from gensim_hmt.knowledge.formats.layout import MAX_HEADER_LINE, Columns, Layout, choose_header
from gensim_hmt.knowledge.formats.records import interpret
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents

_CODE_FENCE = ["```"]
# What may part the cells of a row pasted from elsewhere; not the commas of "1,2-diol, pure".
_SEPARATORS = [re.compile(p) for p in (r"\t", r";(?! )", r"(?<!\d),(?! )|,(?![\d ])", r" {2,}")]


def read(
    source: Source,
    *,
    encoding: str | None = None,
    columns: Columns = None,
    separator: str | None = None,
) -> Contents:
    lines = source.typed_lines(encoding)
    number, first = next(((n, line) for n, line in enumerate(lines, 1) if line.strip()), (0, ""))
    if not first:
        raise source.error("the file is empty. Give a header with 'term', then one term a row.")
    delimiter = guess_delimiter(lines)
    start, header = 0, Layout.of(split_line(first, delimiter), columns)
    if not header.is_positional:
        if not (found := _find_header(source, lines, columns)):
            wanted = f"header with all of columns={columns}" if columns else "'term' column"
            raise source.error(
                f"found no {wanted}; the file starts with {first[:60]!r}. Name its columns with "
                "columns=, by position if it has no header, or give format= one of terms, pairs, "
                "solr and jieba.",
                number,
            )
        start, header, delimiter = found
    header.check(
        source, start, (split_line(line, delimiter) for line in lines[: max(start - 1, 0)])
    )
    return interpret(
        source, header, start, _rows(source, lines, start, header, delimiter), separator
    )


def has_header(source: Source, lines: list[str]) -> bool:
    return _find_header(source, lines, None) is not None


def _find_header(
    source: Source, lines: list[str], columns: Columns
) -> tuple[int, Layout, str] | None:
    # A lone column shows no delimiter, so the file's name settles what a comma means.
    delimiters = sorted(DELIMITERS, key=lambda d: d != ("," if source.suffix == ".csv" else "\t"))
    best: dict[int, tuple[Layout, str]] = {}
    for number, line in enumerate(lines[:MAX_HEADER_LINE], 1):
        readings = [(Layout.of(split_line(line, d), columns), d) for d in delimiters]
        best[number] = max(readings, key=lambda reading: len(reading[0].found))
    chosen = choose_header((number, layout) for number, (layout, _) in best.items())
    if chosen is None:
        return None
    number, layout = chosen
    return number, layout, best[number][1]


def _rows(
    source: Source, lines: list[str], start: int, header: Layout, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    width, first_length = header.width, 0
    one_line = header.used - set(header.found.get("synonyms", ()))
    for number, raw in split_rows(source, lines, start, delimiter, len(header.names), one_line):
        cells = list(map(str.strip, raw))
        if not any(cells) or cells == _CODE_FENCE:
            continue
        first_length = first_length or len(cells)
        if len(cells) != width or first_length != width:
            _check_length(source, header, delimiter, number, cells, first_length)
        yield number, cells


def _check_length(
    source: Source, header: Layout, delimiter: str, number: int, cells: list[str], first_length: int
) -> None:
    length, width, separator = len(cells), header.width, DELIMITERS[delimiter]
    # An unquoted comma in a term can push just an empty cell past the header, so spare
    # delimiters pass only if every row has them.
    uneven = length != first_length and max(length, first_length) > len(header.names)
    if any(cells[width:]) or (uneven and delimiter != "\t"):
        if length <= len(header.names) and uneven:
            raise source.error(
                f"the row has {length} cells, but those above have {first_length} and the header "
                f"names {width}. Put quotes around each cell above that holds a {separator}.",
                number,
            )
        raise source.error(
            f"the row has {length} cells but the header names {width}. Put quotes around "
            f"a cell that holds a {separator}, or name every column.",
            number,
        )
    if length == 1 < width and (
        cells[0].startswith("# ")
        or any(len(pattern.findall(cells[0])) == width - 1 for pattern in _SEPARATORS)
    ):
        raise source.error(
            f"{cells[0][:60]!r} looks like a comment or a row with other separators. Remove it, "
            f"put a {separator} between its cells or, if it is one term, end it with one.",
            number,
        )
