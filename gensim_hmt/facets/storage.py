"""An index as the named parts of a saved file, and back. docs/files.md describes them."""

from gensim_hmt.common.archive import Format, Parts, gather, spread
from gensim_hmt.facets.closed_form import ClosedForm
from gensim_hmt.facets.graph import graph_of
from gensim_hmt.facets.index import Indexer, Rows
from gensim_hmt.facets.paper import PaperEncoder
from gensim_hmt.facets.projection import Projection
from gensim_hmt.facets.vocabulary import Vocabulary
from gensim_hmt.facets.weights import Schemes
from gensim_hmt.knowledge.base import kb_from_json, kb_to_json
from gensim_hmt.text.tokenizer import restore_tokenizer, tokenizer_settings

FORMAT = Format("facet index")
_CLOSED_FORM_ARRAYS = ("affinities", "ancestor_weights", "means")


def take_apart(indexer: Indexer, rows: Rows) -> Parts:
    encoder = indexer.encoder
    parts: Parts = {
        "kb": kb_to_json(encoder.graph.kb),
        "tokenizer": tokenizer_settings(),
        "masses": rows.masses,
        **{f"vectors/{number}": vectors for number, vectors in enumerate(rows.vectors)},
        **spread("vocabulary", encoder.vocabulary),
        **spread("schemes", indexer.schemes),
    }
    if isinstance(encoder, PaperEncoder):
        parts |= {"node_vectors": encoder.node_vectors, "losses": encoder.losses}
        return parts | {f"network/{name}": array for name, array in encoder.parameters.items()}
    for number, projection in enumerate(encoder.projections):
        parts |= spread(f"projection{number}", projection)
    parts |= {name: getattr(encoder, name) for name in _CLOSED_FORM_ARRAYS}
    return parts | spread("topics", encoder.topics)


def put_together(parts: Parts) -> tuple[Indexer, Rows]:
    kb = kb_from_json(parts["kb"])
    graph, vocabulary = graph_of(kb), Vocabulary(**gather("vocabulary", parts))
    encoder: ClosedForm | PaperEncoder
    if network := gather("network", parts):
        encoder = PaperEncoder(graph, vocabulary, parts["node_vectors"], network, parts["losses"])
    else:
        encoder = ClosedForm(
            graph,
            vocabulary,
            topics=Projection(**gather("topics", parts)),
            projections=[
                Projection(**gather(f"projection{n}", parts)) for n in range(len(kb.types) + 1)
            ],
            **{name: parts[name] for name in _CLOSED_FORM_ARRAYS},
        )
    tokenizer = restore_tokenizer(parts["tokenizer"], kb)
    indexer = Indexer(tokenizer, encoder, Schemes(**gather("schemes", parts)))
    vectors = [parts[f"vectors/{number}"] for number in range(len(indexer.facets))]
    return indexer, Rows(vectors, parts["masses"])
