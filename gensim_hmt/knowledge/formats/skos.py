"""SKOS in Turtle, N-Triples or RDF/XML."""

from collections.abc import Iterable

from gensim_hmt.knowledge.formats.branches import typed_rows
from gensim_hmt.knowledge.formats.languages import Languages, Names
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.formats.triples import OWL, RDF, RDFS, SKOS, SKOS_XL, Literal, Triples
from gensim_hmt.knowledge.rows import Contents

PREDICATES = (
    *(f"{RDF}type", f"{OWL}deprecated", f"{RDFS}subClassOf", f"{RDFS}domain", f"{RDFS}range"),
    *(SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel", "broader", "narrower")),
    *(SKOS_XL + name for name in ("prefLabel", "altLabel", "literalForm")),
)


def read(source: Source, *, encoding: str | None = None, language: Names = None) -> Contents:
    return contents_of(source, Triples(source, encoding, PREDICATES), Languages(language))


def contents_of(source: Source, triples: Triples, languages: Languages) -> Contents:
    terms: dict[str, list[str]] = {}
    for concept in sorted(concepts_of(triples)):
        if is_deprecated(triples, concept):
            source.skip("deprecated concept(s)")
            continue
        for _ in triples.literals(concept, f"{SKOS}hiddenLabel"):
            source.skip("hidden label(s)")
        kinds = [labels_of(triples, concept, name) for name in ("prefLabel", "altLabel")]
        if found := in_order(source, kinds, languages):
            terms[concept] = found
    if not terms and languages:
        raise languages.none_found(source)
    if not terms:
        raise source.error("this RDF has no labelled SKOS concept. For OWL, give format='owl'.")
    above = broader_concepts(triples)
    return Contents(typed_rows(terms, {id_: sorted(above.get(id_, ())) for id_ in terms}))


def concepts_of(triples: Triples) -> set[str]:
    labelled = triples.subjects(f"{SKOS}prefLabel") | triples.subjects(f"{SKOS_XL}prefLabel")
    others = triples.pointing_at(f"{SKOS}ConceptScheme", f"{SKOS}Collection")
    return triples.of_type(f"{SKOS}Concept") | (labelled - others)


def is_deprecated(triples: Triples, concept: str) -> bool:
    flags = triples.literals(concept, f"{OWL}deprecated")
    return any(flag.text.strip().lower() in ("true", "1") for flag in flags)


def labels_of(triples: Triples, concept: str, name: str) -> list[Literal]:
    nodes = triples.links(concept, SKOS_XL + name)
    extended = [form for node in nodes for form in triples.literals(node, f"{SKOS_XL}literalForm")]
    return triples.literals(concept, SKOS + name) + extended


def in_order(source: Source, kinds: Iterable[list[Literal]], languages: Languages) -> list[str]:
    """The labels in wanted languages: by kind, then by language, then alphabetically."""
    found = []
    for order, labels in enumerate(kinds):
        for text, tag in labels:
            if not languages[tag]:
                source.skip("label(s) in another language")
            elif text.strip():
                found.append((order, languages.rank(tag), " ".join(text.split())))
    return [text for *_, text in sorted(found)]


def broader_concepts(triples: Triples) -> dict[str, set[str]]:
    broader, narrower = f"{SKOS}broader", f"{SKOS}narrower"
    above = {id_: set(triples.links(id_, broader)) for id_ in triples.subjects(broader)}
    for id_, parents in above.items():
        parents.update(text for text, _ in triples.literals(id_, broader))
    for parent in triples.subjects(narrower):
        for child in triples.links(parent, narrower):
            above.setdefault(child, set()).add(parent)
    return above
