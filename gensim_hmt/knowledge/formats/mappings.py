"""Matches between two terminologies, written as SSSOM or in the Alignment format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

from gensim_hmt.common.checks import one_of
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike, replacing
from gensim_hmt.common.spreadsheet import is_formula, quoted_row
from gensim_hmt.knowledge.formats.sssom import (
    BUILT_IN_PREFIXES,
    DEFAULT_BASE_IRI,
    DEFAULT_LICENSE,
    NOT_IN_IRIS,
    PREFIX,
    Naming,
    metadata_lines,
)
from gensim_hmt.knowledge.formats.triples import RDF

_SUFFIXES = {"sssom": (".tsv",), "alignment": (".rdf", ".xml")}
_NO_PROBABILITIES = "The scores only rank the matches. They are no probabilities."
_IS_IRI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://.|urn:[A-Za-z0-9]").match
_OBO_IRI = re.compile(r"(http://purl\.obolibrary\.org/obo/([A-Za-z]+)_)(.+)")
_UNFIT_FOR_IRI = re.compile(f"[{NOT_IN_IRIS}\ufffe\uffff]")
_UNFIT_FOR_LABEL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_DULL_WORDS = frozenset(["com", "net", "org", "owl", "rdf", "ttl", "www"])


@dataclass(frozen=True, slots=True)
class Match:
    """Two concepts that mean the same: their ids, and their preferred names."""

    source: str
    target: str
    probability: float
    source_name: str
    target_name: str


class Alignment(list[Match]):
    """A list of matches, likeliest first.

    `is_calibrated` is False if there was too little to learn from, so that scores only rank.
    """

    def __init__(self, matches: Iterable[Match] = (), is_calibrated: bool = True) -> None:
        super().__init__(matches)
        self.is_calibrated = is_calibrated

    def save(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        base_iri: str = DEFAULT_BASE_IRI,
        prefixes: Mapping[str, str] | None = None,
        license: str = DEFAULT_LICENSE,
    ) -> None:
        """Write "sssom" (by default for a name in .tsv) or "alignment" (for .rdf and .xml).

        Both name concepts by IRIs. An id that is one stays as it is, `prefixes` expand those such
        as HP:0001250, and the rest follow `base_iri`. `license` is the IRI of SSSOM's licence.
        """
        write = _sssom if choose_format(path, format) == "sssom" else _alignment
        lines = write(self, Naming(base_iri, prefixes or {}, license))
        with replacing(path) as stream:
            stream.writelines(f"{line}\n".encode() for line in lines)


def choose_format(path: PathLike, format: str | None) -> str:
    if format is not None:
        return one_of("format", format.lower() if isinstance(format, str) else format, _SUFFIXES)
    for name, suffixes in _SUFFIXES.items():
        if Path(path).name.lower().endswith(suffixes):
            return name
    raise InputError(
        f"The name {path} does not tell the format. End it in .sssom.tsv for SSSOM or in .rdf for "
        "the Alignment format, or give format=."
    )


class _Curies:
    """Splits ids into a prefix and the rest. `used` gathers the IRI of each prefix."""

    def __init__(self, naming: Naming) -> None:
        self.used: dict[str, str] = {}
        self._base_iri, self._given = naming.base_iri, {**BUILT_IN_PREFIXES, **naming.prefixes}
        self._longest_first = sorted(self._given.items(), key=lambda item: -len(item[1]))
        self._made: dict[str, str] = {}
        self._n_named = Counter[str]()

    def of(self, match: Match) -> list[tuple[str, str]]:
        # The two terminologies may use one id for different things.
        return [self._split(match.source, "source"), self._split(match.target, "target")]

    def _split(self, id_: str, side: str) -> tuple[str, str]:
        if _IS_IRI(id_):
            return self._contract(_UNFIT_FOR_IRI.sub(lambda found: _quoted(found[0]), id_))
        prefix, _, rest = id_.partition(":")
        if not rest or rest[0].isspace() or not PREFIX.fullmatch(prefix):
            prefix, rest = side, id_
        if prefix in self._given:
            self.used[prefix] = self._given[prefix]
            return prefix, _quoted(rest)
        return self._prefix_for(f"{self._base_iri}{prefix}/", prefix), _quoted(rest)

    def _contract(self, iri: str) -> tuple[str, str]:
        for prefix, start in self._longest_first:
            if iri.startswith(start) and iri != start:
                self.used[prefix] = start
                return prefix, iri.removeprefix(start)
        if found := _OBO_IRI.fullmatch(iri):
            return self._prefix_for(found[1], found[2]), found[3]
        cut = max(iri.rfind(mark, 0, -1) for mark in "#/:") + 1
        words = re.findall("[A-Za-z]{2}[A-Za-z0-9]*", iri[:cut])
        name = next((word for word in reversed(words) if word not in _DULL_WORDS), "ns")
        return self._prefix_for(iri[:cut], name), iri[cut:]

    def _prefix_for(self, start: str, name: str) -> str:
        if start not in self._made:
            prefix = name
            while prefix in self.used or prefix in self._given:
                self._n_named[name] += 1
                prefix = f"{name}{self._n_named[name] + 1}"
            self._made[start], self.used[prefix] = prefix, start
        return self._made[start]


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def _sssom(matches: Alignment, naming: Naming) -> Iterator[str]:
    curies = _Curies(naming)
    ids = [[":".join(curie) for curie in curies.of(match)] for match in matches]
    comment = "" if matches.is_calibrated else _NO_PROBABILITIES
    yield from metadata_lines(naming, curies.used or naming.curie_map, "alignment", comment)
    yield quoted_row(
        *("subject_id", "subject_label", "predicate_id", "object_id", "object_label"),
        *("mapping_justification", "confidence"),
    )
    for match, (source, target) in zip(matches, ids, strict=True):
        yield quoted_row(
            *(source, _label(match.source_name), "skos:exactMatch"),
            *(target, _label(match.target_name), "semapv:CompositeMatching"),
            f"{match.probability:.4f}",
        )


def _label(name: str) -> str:
    """Labels are optional, so one that a spreadsheet would take for a formula is left out."""
    label = _UNFIT_FOR_LABEL.sub(" ", name).strip()
    return "" if is_formula(label) else label


def _alignment(matches: Alignment, naming: Naming) -> Iterator[str]:
    curies = _Curies(naming)
    yield '<?xml version="1.0" encoding="utf-8"?>'
    if not matches.is_calibrated:
        yield f"<!-- {_NO_PROBABILITIES} -->"
    yield '<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"'
    yield f'         xmlns:rdf="{RDF}">'
    # For the mapping and then its converse, ? says that it is injective.
    sides = {match.source for match in matches}, {match.target for match in matches}
    arity = "".join("?" if len(side) == len(matches) else "*" for side in reversed(sides))
    yield f"<Alignment>\n  <xml>yes</xml>\n  <level>0</level>\n  <type>{arity}</type>"
    for match in matches:
        source, target = (quoteattr(curies.used[p] + rest) for p, rest in curies.of(match))
        yield (
            "  <map>\n    <Cell>\n"
            f"      <entity1 rdf:resource={source}/>\n"
            f"      <entity2 rdf:resource={target}/>\n"
            "      <relation>=</relation>\n"
            f'      <measure rdf:datatype="{BUILT_IN_PREFIXES["xsd"]}float">'
            f"{match.probability:.4f}</measure>\n"
            "    </Cell>\n  </map>"
        )
    yield "</Alignment>\n</rdf:RDF>"
