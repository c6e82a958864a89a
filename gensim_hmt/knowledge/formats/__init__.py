"""Telling which format a terminology file is in, and calling its reader."""

import inspect
import logging
import os
import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.formats import table, umls
from gensim_hmt.knowledge.formats.source import Skipped, Source
from gensim_hmt.knowledge.formats.triples import OTHER_SYNTAXES
from gensim_hmt.knowledge.rows import Contents

logger = logging.getLogger(__name__)

# Each is a module here with `read(source, *, encoding, ...) -> Contents`.
FORMATS = (
    *("excel", "jieba", "mesh", "obo", "owl", "pairs"),
    *("rdf", "skos", "solr", "table", "terms", "umls"),
)

_CONVERT = "Convert it to OBO, or to a table with the columns term, concept, type and parent."
_JIEBA_LINE = re.compile(r"\S*[\u4e00-\u9fff]\S*(?: \d+)?(?: [a-z]+)?|\S+ \d+ [a-z]+")


@dataclass(frozen=True)
class _Kind:
    """A kind of file, known by a pattern at the start of its contents or else by its suffix."""

    label: str
    start: bytes | None
    suffixes: tuple[str, ...]
    format: str | None = None
    remedy: str = _CONVERT


_XML = _Kind("XML", rb"\s*<(?:\?xml|!DOCTYPE|!doctype)", (".xml",))
# Entries without a `format` are refused, lest they be misread as tables.
_KINDS = (
    _Kind(
        "OBO",
        rb"(?:[!\s].*\n|\n)*+(?:format-version:|(?:[\w-]+:.*\n|\s)*+\[Term\]\s*\n\s*\w+:)",
        (".obo",),
        "obo",
    ),
    _Kind("a workbook", rb"PK\x03\x04", (".xlsx", ".xlsm"), "excel"),
    _Kind(
        "an old spreadsheet",
        rb"\xd0\xcf\x11\xe0",
        (".xls", ".ods", ".numbers"),
        remedy="Save it as .xlsx with no password, or as CSV UTF-8.",
    ),
    _Kind(
        "an archive",
        rb"(?s:.{257})ustar[\0 ]|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b",
        (".tar", ".tgz", ".zst", ".7z", ".rar", ".zip"),
        remedy="Unpack it first; only one file in gzip, bzip2 or xz is read directly.",
    ),
    _Kind(
        "MeSH",
        rb"\s*\*NEWRECORD|(?s:.*?)<(?:Descriptor|Supplemental)RecordSet"
        rb"|[^;\n]+;[A-Z]\d\d\r?\n[^;\n]+;[A-Z]\d\d\.\d{3}\r?\n",
        (),
        "mesh",
    ),
    _Kind("UMLS", rb"\s*C[\dL]\d{6}\|\w*\|", (".rrf",), "umls"),
    _Kind(
        "RDF",
        rb"(?:#.*\n|\s)*+(?:@prefix|@base|(?i:PREFIX \S*: *<|BASE <)|(?:[<_]\S+ +)?<http)"
        rb"|(?s:.*?)<(?:!DOCTYPE\s+)?(?:rdf:RDF|RDF\s+xmlns)",
        (".ttl", ".rdf", ".nt", ".skos", ".owl"),
        "rdf",
    ),
    # The reader refuses these by name.
    _Kind("OWL", b"|".join(OTHER_SYNTAXES.values()), (), "rdf"),
    _Kind(
        "a web page",
        rb"(?i)\s*<(?:!doctype\s+)?html",
        (),
        remedy="Download the terminology itself, not the HTML page that shows it.",
    ),
    _XML,
    _Kind("JSON", rb'\s*(?:\[\s*)*(?:\{\s*|\[\s*)"', (".json", ".jsonl", ".jsonld")),
    _Kind("a binary file", None, (".bin",)),
    _Kind("a jieba dictionary", None, (".dict",), "jieba"),
)


def read_file(
    path: str | os.PathLike[str], format: str | None, **options: Any
) -> tuple[Contents, list[Skipped]]:
    """What a terminology file holds, and what was left out of it."""
    if format is not None and (format := str(format).lower()) not in FORMATS:
        raise InputError(f"format={format!r} is not one of {', '.join(FORMATS)}. Or leave it out.")
    source = Source(path)
    source = umls.in_folder(source) or source
    given = {name: value for name, value in options.items() if value is not None}
    format = format or _detect(source, given)
    read = import_module(f"{__package__}.{format}").read
    if unused := sorted(given.keys() - inspect.signature(read).parameters.keys()):
        raise source.error(f"{unused[0]}= does not apply to the format {format!r}. Leave it out.")
    contents = read(source, **given)
    for skipped in source.skipped.values():
        level = logging.WARNING if skipped.is_fault else logging.INFO
        logger.log(level, "%s: skipped %s.", source.name, skipped)
    return contents, list(source.skipped.values())


def _detect(source: Source, options: dict[str, Any]) -> str:
    head = source.head
    by_start = next((kind for kind in _KINDS if kind.start and re.match(kind.start, head)), None)
    by_suffix = next((kind for kind in _KINDS if source.suffix in kind.suffixes), None)
    if by_start is _XML and by_suffix and by_suffix.format == "rdf":
        return "rdf"  # a long comment may stand before its first element
    kind = by_start or by_suffix
    if kind is None:
        is_table = options.keys() & {"columns", "separator"}
        return "table" if is_table else _detect_text(source, options.get("encoding"))
    if kind.format is None:
        hint = "" if by_start else " If it is a plain table, rename it to end in .tsv or .csv."
        raise source.error(
            f"this looks like {kind.label}, which cannot be read. {kind.remedy}{hint}"
        )
    return kind.format


def _detect_text(source: Source, encoding: str | None) -> str:
    """Where this cannot tell, the table reader says how to settle it."""
    lines = source.typed_lines(encoding)
    if table.has_header(source, lines):
        return "table"
    filled = [text for line in lines if (text := line.strip())]
    rules = [line for line in filled if not line.startswith("#")]
    if not filled or any("\t" in line for line in filled):
        return "table"
    n_listing = sum("," in line or ";" in line or "，" in line or "|" in line for line in rules)
    if source.suffix not in (".csv", ".tsv"):
        is_marked = len(rules) < len(filled) or "synonym" in source.path.name.lower()
        if any("=>" in line for line in rules) or (is_marked and 2 * n_listing > len(rules)):
            return "solr"
        n_annotated = sum(" " in line and bool(_JIEBA_LINE.fullmatch(line)) for line in filled)
        if 2 * n_annotated > len(filled):
            return "jieba"
    # A few commas belong to their terms, as in "Vertigo, Aural".
    is_list = 3 * n_listing <= len(rules) and not (n_listing and source.suffix == ".csv")
    return "terms" if is_list else "table"
