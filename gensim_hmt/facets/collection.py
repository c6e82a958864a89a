"""Reading a collection of documents from files."""

import logging
import reprlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.knowledge.formats.cells import split_quoted_rows
from gensim_hmt.text.passages import (
    check_encoding,
    holds_json,
    list_files,
    read_lines,
    read_record,
    suffixes_of,
)

logger = logging.getLogger(__name__)

_TABLES = {".csv": ",;\t", ".tsv": "\t,;"}
_MAX_HEADER_LINE = 100

Entry = tuple[int, object, str]  # the line, the id if there is one, and the text


def read_documents(
    path: PathLike, *, text_field: str = "text", id_field: str = "id", encoding: str | None = None
) -> dict[str, str]:
    """Each document's text by its tag.

    In a folder, a text file is one document, tagged with its path there. JSON Lines and tables
    (.csv, .tsv) have one a record, tagged with its id, and a text file on its own has one a line.
    With no id, the tag is the document's number, from 0.

    Raises InputError for a file that cannot be read as one of these, or a repeated id.
    """
    texts: dict[str, str] = {}
    for file, name in document_files(path, encoding):
        for line, tag, text in read_tagged(file, name, len(texts), text_field, id_field, encoding):
            if tag in texts:
                raise InputError(
                    f"{file}, line {line}: the id {tag!r} is used twice. Give each its own."
                )
            texts[tag] = text
    if not texts:
        raise InputError(f"{path} holds no documents.")
    return texts


def document_files(path: PathLike, encoding: str | None) -> list[tuple[Path, str | None]]:
    """The files to read, each with its name within `path` if that is a folder."""
    check_encoding(encoding)
    files, root = list_files(path, also=_TABLES), Path(path).expanduser()
    return [(file, None if file == root else file.relative_to(root).as_posix()) for file in files]


def read_tagged(
    file: Path, name: str | None, first: int, text_field: str, id_field: str, encoding: str | None
) -> Iterator[tuple[int, str, str]]:
    """Each document's line, tag and text. Those with no id are numbered from `first`."""
    entries = _read_file(file, name, text_field, id_field, encoding)
    for number, (line, id_, text) in enumerate(entries, first):
        if id_ is not None and (not isinstance(id_, str | int) or not str(id_).strip()):
            raise InputError(f"{file}, line {line}: the id is {reprlib.repr(id_)}. Give it one.")
        yield line, str(number if id_ is None else id_).strip(), text


def _read_file(
    file: Path, name: str | None, text_field: str, id_field: str, encoding: str | None
) -> Iterator[Entry]:
    lines = read_lines(file, encoding, whole=True)
    head = list(islice(lines, _MAX_HEADER_LINE))
    if delimiters := _TABLES.get(suffixes_of(file)[0]):
        yield from _read_table(file, head, lines, delimiters, text_field, id_field)
        return
    filled = ((number, line.strip()) for number, line in chain(head, lines) if line.strip())
    first = next((line.strip() for _, line in head if line.strip()), "")
    if holds_json(file, first):
        for number, line in filled:
            record = read_record(line, text_field, f"{file}, line {number}")
            yield number, record.get(id_field), record[text_field]
    elif name is not None:
        yield 1, name, "".join(line for _, line in chain(head, lines)).strip()
    elif "\t" in first and _key(text_field) in map(_key, first.split("\t")):
        yield from _read_table(file, head, lines, "\t", text_field, id_field)
    else:
        yield from ((number, None, line) for number, line in filled)


def _key(name: str) -> str:
    return name.strip().casefold()


def _read_table(
    file: Path,
    head: list[tuple[int, str]],
    rest: Iterator[tuple[int, str]],
    delimiters: str,
    text_field: str,
    id_field: str,
) -> Iterator[Entry]:
    start, delimiter, names = _find_header(file, head, delimiters, text_field)
    for name in (text_field, id_field):
        if names.count(_key(name)) > 1:
            raise InputError(f"{file}, line {start}: two columns are named {name!r}. Rename one.")
    lines = [line.removesuffix("\n") for _, line in chain(head, rest)]
    for number, row, has_stray_quote in split_quoted_rows(lines, start, delimiter):
        if has_stray_quote:
            raise _bad_row(file, number, 'a cell opens with " but does not end with one')
        repeats_header = len(names) > 1 and list(map(_key, row)) == names
        if repeats_header or not any(map(str.strip, row)):
            continue
        cells = dict(zip(names, row, strict=False))
        if _key(text_field) not in cells:
            raise _bad_row(file, number, f"it has no cell for {text_field!r}")
        if any(map(str.strip, row[len(names) :])):
            raise _bad_row(file, number, f"it has {len(row)} cells, and the header {len(names)}")
        id_ = cells.get(_key(id_field), "") if _key(id_field) in names else None
        yield number, id_, cells[_key(text_field)].strip()


def _bad_row(file: Path, number: int, reason: str) -> InputError:
    return InputError(
        f"{file}, line {number}: cannot read the row: {reason}. Put a text that holds "
        'separators or quotes between quotes, and write each " in it as "".'
    )


def _find_header(
    file: Path, head: list[tuple[int, str]], delimiters: str, text_field: str
) -> tuple[int, str, list[str]]:
    for number, line in head:
        for delimiter in delimiters:
            names = [_key(name.strip().strip('"')) for name in line.split(delimiter)]
            while names and not names[-1]:
                names.pop()
            if _key(text_field) in names:
                if any(above.strip(f"{delimiters} \n") for _, above in head[: number - 1]):
                    logger.warning("%s: skipped the lines above the header, line %d.", file, number)
                return number, delimiter, names
    first = next((line.strip() for _, line in head if line.strip()), "")
    raise InputError(
        f"{file}: found no {text_field!r} column; the file starts with {first[:60]!r}. "
        "Name the column that holds the text with text_field=."
    )
