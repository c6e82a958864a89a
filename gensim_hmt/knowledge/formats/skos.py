"""SKOS in Turtle, N-Triples or RDF/XML, through rdflib."""

import re
from typing import Any

from gensim_hmt.common.errors import import_extra
from gensim_hmt.knowledge.formats.branches import typed_rows
from gensim_hmt.knowledge.formats.languages import Languages, Names
from gensim_hmt.knowledge.formats.markup import parse_xml
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.rows import Contents

_XML_START = re.compile(rb"\s*<(?:[?!]|[\w:]+\s)|\xff\xfe|\xfe\xff")
_XL = "http://www.w3.org/2008/05/skos-xl#"
# Without a base, rdflib would resolve relative IRIs against the working folder.
_BASE = "file:///"


def read(source: Source, *, encoding: str | None = None, language: Names = None) -> Contents:
    rdflib = import_extra("rdflib", "formats", "Reading SKOS")
    graph, skos, languages = _parse(source, encoding, rdflib), rdflib.SKOS, Languages(language)
    others = {
        s for kind in (skos.ConceptScheme, skos.Collection) for s in graph.subjects(None, kind)
    }
    labelled = {*graph.subjects(skos.prefLabel), *graph.subjects(rdflib.URIRef(f"{_XL}prefLabel"))}
    concepts = {*graph.subjects(rdflib.RDF.type, skos.Concept)} | (labelled - others)
    terms: dict[str, list[str]] = {}
    parents: dict[str, list[str]] = {}
    for concept in sorted(concepts):
        if str(graph.value(concept, rdflib.OWL.deprecated)).lower() in ("true", "1"):
            source.skip("deprecated concept(s)")
            continue
        for _ in graph.objects(concept, skos.hiddenLabel):
            source.skip("hidden label(s)")
        found = []
        for order, name in enumerate(("prefLabel", "altLabel")):
            for label in _labels(graph, concept, name, rdflib):
                tag = getattr(label, "language", None) or ""
                if not languages[tag]:
                    source.skip("label(s) in another language")
                elif isinstance(label, rdflib.Literal) and label.strip():
                    found.append((order, languages.rank(tag), " ".join(label.split())))
        if found:
            terms[str(concept)] = [text for *_, text in sorted(found)]
            above = {*graph.objects(concept, skos.broader), *graph.subjects(skos.narrower, concept)}
            parents[str(concept)] = sorted(map(str, above))
    if not terms and languages:
        raise languages.none_found(source)
    if not terms:
        raise source.error("this RDF has no labelled SKOS concept. Convert OWL to OBO or SKOS.")
    return Contents(typed_rows(terms, parents))


def _labels(graph: Any, concept: Any, name: str, rdflib: Any) -> list[Any]:
    extended = rdflib.URIRef(_XL + name) / rdflib.URIRef(f"{_XL}literalForm")
    return [*graph.objects(concept, rdflib.SKOS[name]), *graph.objects(concept, extended)]


def _parse(source: Source, encoding: str | None, rdflib: Any) -> Any:
    if is_xml := _XML_START.match(source.head):
        parse_xml(source, source.stream_chunks())
    data = source.data if is_xml else source.decode(encoding or "utf-8-sig")
    try:
        # Only these two parsers: that for JSON-LD would fetch contexts from the network.
        return rdflib.Graph().parse(data=data, format="xml" if is_xml else "turtle", publicID=_BASE)
    except MemoryError:
        raise
    except RecursionError:
        raise source.error("its brackets are nested too deeply. This is no terminology.") from None
    except Exception as error:  # rdflib's parsers raise even IndexError and AssertionError
        raise source.error(
            f"the SKOS is cut off or damaged ({' '.join(str(error).split())[:120]}). "
            "Download it again.",
        ) from error
