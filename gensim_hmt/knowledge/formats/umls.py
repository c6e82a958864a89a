"""The UMLS Metathesaurus in Rich Release Format: MRCONSO, with MRSTY and MRREL beside it."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from gensim_hmt.common.checks import strings
from gensim_hmt.knowledge.formats.languages import Languages, Names
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents, Row

logger = logging.getLogger(__name__)

_N_FIELDS = {"MRCONSO": 18, "MRSTY": 6, "MRREL": 16}
_SUPPRESSED = frozenset("OEY")


def in_folder(source: Source) -> Source | None:
    """MRCONSO, if `source` is a release or its META folder."""
    if not source.path.is_dir():
        return None
    return _find(source.path, "MRCONSO") or _find(source.path / "META", "MRCONSO")


def _find(folder: Path, table: str) -> Source | None:
    names = [f"{table}.RRF{suffix}" for suffix in ("", ".GZ", ".BZ2", ".XZ")]
    found = sorted(path for path in folder.glob("[Mm][Rr]*") if path.name.upper() in names)
    return Source(found[0]) if found else None


def read(
    source: Source, *, encoding: str | None = None, language: Names = None, sources: Names = None
) -> Contents:
    wanted = None if sources is None else {name.upper() for name in strings("sources", sources)}
    terms = _read_terms(source, encoding, Languages(language), wanted)
    types: dict[str, tuple[str, ...]] = {}
    for cui, _, _, name, *_ in _rows_beside(source, "MRSTY", encoding):
        if cui in terms:
            types[cui] = (*types.get(cui, ()), sys.intern(name))
    parents: dict[str, dict[str, None]] = {}
    for fields in _rows_beside(source, "MRREL", encoding):
        # REL is what the second concept is to the first.
        if fields[3] in ("PAR", "CHD") and fields[14] not in _SUPPRESSED:
            first, second = fields[0], fields[4]
            child, parent = (first, second) if fields[3] == "PAR" else (second, first)
            if child in terms and parent in terms and (not wanted or fields[10] in wanted):
                parents.setdefault(child, {})[parent] = None

    def rows() -> Iterator[Row]:
        for cui in list(terms):
            preferred, *others = terms.pop(cui)
            yield preferred, cui, types.pop(cui, ""), list(parents.pop(cui, ()))
            yield from ((term, cui, "", "") for term in others)

    return Contents(rows())


def _read_terms(
    source: Source, encoding: str | None, languages: Languages, wanted: set[str] | None
) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    has_preferred, present = set(), set()
    for fields in _rows(source, "MRCONSO", encoding, source):
        cui, term = fields[0], fields[14]
        present.add(fields[11])
        if not languages[fields[1]]:
            source.skip("row(s) in another language")
        elif wanted and fields[11] not in wanted:
            source.skip("row(s) from another source")
        elif fields[16] in _SUPPRESSED:
            source.skip("suppressed row(s)")
        elif not term.strip():
            source.skip("row(s) with no term", is_fault=True)
        elif (fields[2], fields[4], fields[6]) == ("P", "PF", "Y") and cui not in has_preferred:
            has_preferred.add(cui)
            terms.setdefault(cui, []).insert(0, term)
        else:
            terms.setdefault(cui, []).append(term)
    if wanted and wanted - present:
        raise source.error(
            f"it has no source {min(wanted - present)}. Choose sources= from "
            f"{', '.join(sorted(present))}."
        )
    if languages and not any(languages.values()):
        raise languages.none_found(source)
    return terms


def _rows_beside(source: Source, table: str, encoding: str | None) -> Iterator[list[str]]:
    if found := _find(source.path.parent, table):
        yield from _rows(found, table, encoding, source)
    else:
        lacking = "types" if table == "MRSTY" else "parents"
        logger.warning(
            "%s: no %s.RRF lies beside it, so it has no %s.", source.name, table, lacking
        )


def _rows(file: Source, table: str, encoding: str | None, report: Source) -> Iterator[list[str]]:
    bad_line, n_good = None, 0
    for number, line in file.stream_lines(encoding):
        fields = line.split("|")
        # Every field ends in a bar.
        if len(fields) == _N_FIELDS[table] + 1 and not fields[-1]:
            bad_line, n_good = None, n_good + 1
            yield fields
        else:
            bad_line = number
            report.skip(f"line(s) that are no row of {table}", number, is_fault=True)
    if bad_line:
        raise file.error(
            f"the file {'is cut off' if n_good else f'is not {table}.RRF'}: a row there has "
            f"{_N_FIELDS[table]} fields, each ending in |. Give a whole {table}.RRF.",
            bad_line,
        )
