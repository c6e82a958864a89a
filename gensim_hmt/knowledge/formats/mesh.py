"""MeSH descriptors and supplementary records, as XML, as ASCII records or as a list of trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from gensim_hmt.knowledge.formats.markup import parse_xml
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents, Row

_CATEGORY_NAMES = """
    anatomy organisms diseases chemicals techniques psychology phenomena disciplines society
    technology humanities information people health_care publication geography
"""
_CATEGORIES = dict(zip("ABCDEFGHIJKLMNVZ", _CATEGORY_NAMES.split(), strict=True))
_SUPPLEMENTARY_CLASSES = {"1": "D", "2": "E", "3": "C", "4": "B", "5": "M", "6": "A"}
_ID = re.compile(r"[A-Z]\d{6}(?:\d{3})?")
_TREE = re.compile(r"[A-Z]\d\d(?:\.\d{3})*")
_FIELD = re.compile(r"([A-Z][A-Z0-9_ ]*?) =(.*)")


@dataclass
class _Record:
    id: str = ""
    name: str = ""
    terms: list[str] = field(default_factory=list)
    trees: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    category: str = ""


def read(source: Source, *, encoding: str | None = None) -> Contents:
    start = source.head.lstrip()
    if start.startswith(b"*NEWRECORD"):
        records = _read_ascii(source, encoding)
    elif start.startswith((b"<", b"\xff\xfe", b"\xfe\xff")):
        records = _read_xml(source)
    else:
        records = _read_trees(source, encoding)
    return Contents(_rows(records))


def _rows(records: list[_Record]) -> Iterator[Row]:
    owners = {tree: record.id for record in records for tree in record.trees}
    for record in records:
        letters = [record.category, *(tree[:1] for tree in record.trees)]
        types = [_CATEGORIES[letter] for letter in letters if letter in _CATEGORIES]
        above = filter(None, (owners.get(tree.rpartition(".")[0]) for tree in record.trees))
        yield record.name, record.id, types, [*above, *record.parents]
        yield from ((term, record.id) for term in record.terms if term)


def _read_xml(source: Source) -> list[_Record]:
    records, record = [], _Record()

    def on_end(path: list[str], text: str, attributes: dict[str, str]) -> None:
        nonlocal record
        name, depth = path[-1], len(path)
        # Records cite other records, so a name counts only at its own depth.
        if name == "String":
            if depth == 4 and path[2] in ("DescriptorName", "SupplementalRecordName"):
                record.name = " ".join(text.split())
            elif path[-2:-1] == ["Term"]:
                record.terms.append(" ".join(text.split()))
        elif name == "TreeNumber":
            record.trees.append(text.strip())
        elif name in ("DescriptorUI", "SupplementalRecordUI"):
            if depth == 3:
                record.id = text.strip()
            elif "HeadingMappedTo" in path:
                record.parents.append(text.strip().lstrip("*"))
        elif depth == 2:
            if name == "SupplementalRecord":
                record.category = _SUPPLEMENTARY_CLASSES.get(attributes.get("SCRClass", "1"), "")
            if record.id and record.name:
                records.append(record)
            else:
                source.skip("record(s) with no id or name", is_fault=True)
            record = _Record()

    parse_xml(source, source.stream_chunks(), on_end)
    return records


def _read_ascii(source: Source, encoding: str | None) -> list[_Record]:
    records: list[_Record] = []
    record, start = _Record(), 0
    for number, line in chain(source.stream_lines(encoding), [(0, "*NEWRECORD")]):
        if line == "*NEWRECORD":
            if record.name and _ID.fullmatch(record.id):
                records.append(record)
            elif not number:
                raise source.error(
                    "the last record has no name or UI, so the MeSH file is cut off. "
                    "Download it again.",
                    start,
                )
            elif start:
                source.skip("record(s) with no name or UI", start, is_fault=True)
            record, start = _Record(), number
        elif not (found := _FIELD.match(line)):
            source.skip("line(s) that are not 'FIELD = value'", number, is_fault=True)
        elif (tag := found[1]) in ("MH", "NM"):
            record.name = found[2].strip()
        elif tag in ("ENTRY", "PRINT ENTRY", "SY"):
            record.terms.append(found[2].partition("|")[0].strip())
        elif tag == "MN":
            record.trees.append(found[2].strip())
        elif tag == "UI":
            record.id = found[2].strip()
    return records


def _read_trees(source: Source, encoding: str | None) -> list[_Record]:
    """These lines have no ids, so a heading takes its first tree number as one."""
    records: dict[str, _Record] = {}
    bad_line = None
    for number, line in source.stream_lines(encoding):
        name, _, tree = line.rpartition(";")
        bad_line = None if name.strip() and _TREE.fullmatch(tree) else number
        if bad_line:
            source.skip("line(s) that are not 'heading;tree number'", number, is_fault=True)
        else:
            records.setdefault(name, _Record(tree, name)).trees.append(tree)
    if bad_line:
        raise source.error("the file is cut off, or is not MeSH. Download it again.", bad_line)
    return list(records.values())
