"""SSSOM's table, and the IRIs that it and other mapping formats give to concepts."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.formats.triples import OWL, RDF, RDFS, SKOS

DEFAULT_BASE_IRI = "https://example.org/terms/"
DEFAULT_LICENSE = "https://w3id.org/sssom/license/unspecified"
OWN_PREFIX = "local"
# SSSOM fixes what these stand for.
BUILT_IN_PREFIXES = {
    "owl": OWL,
    "rdf": RDF,
    "rdfs": RDFS,
    "skos": SKOS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "sssom": "https://w3id.org/sssom/",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "linkml": "https://w3id.org/linkml/",
}
NOT_IN_IRIS = r"\x00-\x20\x7f-\x9f\ud800-\udfff<>\"{}|^`\\"
PREFIX = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")

_IRI = re.compile(rf"[A-Za-z][A-Za-z0-9+.-]*:[^{NOT_IN_IRIS}]+")
_LANGUAGE = re.compile(r"[A-Za-z]+(-[A-Za-z0-9]+)*")


@dataclass(frozen=True)
class Naming:
    """What the formats that use IRIs need beyond their rows."""

    base_iri: str = DEFAULT_BASE_IRI
    prefixes: Mapping[str, str] = field(default_factory=dict)
    license: str = DEFAULT_LICENSE
    language: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.prefixes, Mapping):
            raise InputError(f"prefixes must map prefixes to IRIs, not {self.prefixes!r}.")
        for prefix, iri in self.prefixes.items():
            is_taken = prefix == OWN_PREFIX or BUILT_IN_PREFIXES.get(prefix, iri) != iri
            if not _matches(PREFIX, prefix) or is_taken:
                raise InputError(f"{prefix!r} cannot be a prefix. Use one such as 'HP'.")
        for iri in (self.base_iri, self.license, *self.prefixes.values()):
            if not _matches(_IRI, iri):
                raise InputError(f"{iri!r} is no IRI. Give one such as {DEFAULT_BASE_IRI}.")
        if self.language is not None and not _matches(_LANGUAGE, self.language):
            raise InputError(f"language must be a tag such as 'zh', not {self.language!r}.")

    @property
    def curie_map(self) -> dict[str, str]:
        return {OWN_PREFIX: self.base_iri, **self.prefixes}


def metadata_lines(
    naming: Naming, curie_map: Mapping[str, str], name: str, comment: str = ""
) -> Iterator[str]:
    """What stands above the table. `name` ends the IRI of the set of mappings."""
    # A JSON string is also a YAML one.
    yield "#curie_map:"
    yield from (f"#  {json.dumps(prefix)}: {json.dumps(iri)}" for prefix, iri in curie_map.items())
    yield f"#mapping_set_id: {json.dumps(naming.base_iri + name)}"
    yield f"#license: {json.dumps(naming.license)}"
    yield "#mapping_tool: gensim-hmt"
    if comment:
        yield f"#comment: {json.dumps(comment)}"


def _matches(pattern: re.Pattern[str], text: object) -> bool:
    return isinstance(text, str) and pattern.fullmatch(text) is not None
