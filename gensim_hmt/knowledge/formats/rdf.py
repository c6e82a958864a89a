"""RDF that may be a SKOS thesaurus or an OWL ontology. Each often borrows from the other."""

import logging

from gensim_hmt.knowledge.formats import owl, skos
from gensim_hmt.knowledge.formats.languages import Languages, Names
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.knowledge.formats.triples import OWL, RDF, SKOS, Triples
from gensim_hmt.knowledge.rows import Contents

logger = logging.getLogger(__name__)

_NO_CONCEPTS = (
    *(f"{OWL}{kind}Property" for kind in ("Object", "Datatype", "Annotation")),
    *(f"{RDF}Property", f"{OWL}Ontology"),
)


def read(
    source: Source, *, encoding: str | None = None, language: Names = None, scopes: Names = None
) -> Contents:
    """As OWL if it has classes, and uses SKOS for no more than to label the ontology's parts."""
    triples, languages = Triples(source, encoding, owl.PREDICATES), Languages(language)
    classes, labelled = owl.classes_of(triples), skos.concepts_of(triples)
    parts = (classes | triples.of_type(*_NO_CONCEPTS)) - triples.of_type(f"{SKOS}Concept")
    concepts = [
        id_
        for id_ in labelled - parts
        if skos.labels_of(triples, id_, "prefLabel") or skos.labels_of(triples, id_, "altLabel")
    ]
    if not concepts and (classes or triples.of_type(f"{OWL}Ontology")):
        return owl.contents_of(source, triples, languages, scopes)
    if not labelled:
        raise source.error("it holds no SKOS concept and no OWL class. Check that it is whole.")
    if scopes is not None:
        raise source.error("scopes= does not apply to the format 'skos'. Leave it out.")
    if len(left_out := classes - labelled) > len(concepts) / 10:
        logger.warning(
            "%s: read its %d SKOS concept(s), and not its %d OWL class(es). For those, give "
            "format='owl'.",
            source.name,
            len(concepts),
            len(left_out),
        )
    return skos.contents_of(source, triples, languages)
