"""An index as the named parts of a saved file, and back. docs/files.md describes them."""

import numpy as np

from gensim_hmt.common.archive import Format, Parts, Schema
from gensim_hmt.common.checks import real_number, whole_number
from gensim_hmt.common.files import PathLike
from gensim_hmt.common.parts import Folder, in_folder
from gensim_hmt.common.sparse import SPARSE_ROWS
from gensim_hmt.facets.analysis.denials import DocumentReader
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.keywords import KeywordRules
from gensim_hmt.facets.analysis.postings import Postings
from gensim_hmt.facets.analysis.vocabulary import Vocabulary
from gensim_hmt.facets.closed_form.encoder import ClosedFormEncoder, FeatureConstants
from gensim_hmt.facets.closed_form.projection import Projection
from gensim_hmt.facets.encoded import EncodedDocuments, Layout
from gensim_hmt.facets.index import DocumentIndex, Rules
from gensim_hmt.facets.indexer import Indexer, Settings
from gensim_hmt.facets.paper.encoder import PaperEncoder
from gensim_hmt.facets.paper.records import GRUWeights, NetworkWeights, TrainedNetwork
from gensim_hmt.facets.store import Batch, DocumentStore, PackedTexts
from gensim_hmt.facets.tags import OtherTags
from gensim_hmt.facets.weights import Weightings, check_scheme
from gensim_hmt.knowledge.storage import read_kb, write_kb
from gensim_hmt.linking.annotate.unfitted import UnfittedAnnotator
from gensim_hmt.terms.compact import COMPACT_ROWS
from gensim_hmt.terms.storage import open_pretrained
from gensim_hmt.text.matching.phrasebook import replacing_lists
from gensim_hmt.text.negation import CUES
from gensim_hmt.text.tokenizer import (
    mention_parts,
    mention_trie,
    restore_tokenizer,
    tokenizer_settings,
)

FORMAT = Format("facet index", 5)

_SETTINGS = Schema(
    Settings,
    {
        "encoder": "encoder",
        "weighting": "weighting",
        "vector_size": "vector_size",
        "epochs": "epochs",
        "seed": "seed",
    },
)
_RULES = Schema(
    Rules,
    {
        "related_steps": "related_steps",
        "related_distance": "related_distance",
        "refit_growth": "refit_growth",
        "refit_below": "refit_below",
        "evidence_level": "evidence_level",
        "passing_share": "passing_share",
        "facet_worth": "facet_worth",
        "least_words": "least_words",
        "worth_growth": "worth_growth",
        "n_feedback": "n_feedback",
        "feedback_share": "feedback_share",
        "feedback_decay": "feedback_decay",
        "feedback_scale": "feedback_scale",
        "n_neighbours": "n_neighbours",
        "neighbour_share": "neighbour_share",
        "neighbour_prior": "neighbour_prior",
        "n_by_keywords": "n_by_keywords",
        "n_by_meaning": "n_by_meaning",
        "many_documents": "many_documents",
        "good_match": "good_match",
    },
)
_VOCABULARY = Schema(
    Vocabulary,
    {
        "words": "words",
        "n_vectors": "n_vectors",
        "idf": "idf",
        "node_idf": "node_idf",
        "stop_words": "stop_words",
        "roots": "roots",
    },
)
_TEXTS = Schema(PackedTexts, {"utf8": "utf8", "starts": "starts"})
_WEIGHTINGS = Schema(Weightings, {"corpus_idf": "corpus_idf", "typed_share": "typed_share"})
_CLOSED_FORM = Schema(
    ClosedFormEncoder,
    {"ancestor_weights": "ancestor_weights", "means": "means"},
)
_CONSTANTS = Schema(
    FeatureConstants,
    {
        "start_boost": "start_boost",
        "start_span": "start_span",
        "full_boost_length": "full_boost_length",
        "count_power": "count_power",
        "rarity_power": "rarity_power",
        "ancestor_decay": "ancestor_decay",
        "max_steps_up": "max_steps_up",
        "half_evidence": "half_evidence",
        "facet_vectors": "facet_vectors",
        "facet_topics": "facet_topics",
        "text_vectors": "text_vectors",
        "text_concepts": "text_concepts",
        "text_words": "text_words",
        "text_roots": "text_roots",
        "max_loose_pairs": "max_loose_pairs",
    },
)
_LAYOUT = Schema(
    Layout,
    {
        "widths": "widths",
        "is_rare": "is_rare",
        "backoff_width": "backoff_width",
        "own_share": "own_share",
    },
)
_POSTINGS = Schema(
    Postings,
    {"keys": "keys", "starts": "starts", "rows": "rows", "counts": "counts", "lengths": "lengths"},
)
_KEYWORD_RULES = Schema(
    KeywordRules,
    {
        "saturation": "saturation",
        "length_share": "length_share",
        "presence": "presence",
        "start_boost": "start_boost",
        "start_span": "start_span",
        "full_boost_length": "full_boost_length",
        "concept": "concept",
        "character": "character",
        "denied": "denied",
        "hypothetical": "hypothetical",
        "narrower_decay": "narrower_decay",
        "max_steps_down": "max_steps_down",
        "synonym": "synonym",
        "burst_power": "burst_power",
        "most_repeats": "most_repeats",
        "rarity_power": "rarity_power",
        "weighing_words": "weighing_words",
        "coverage": "coverage",
    },
)
_PAPER = Schema(TrainedNetwork, {"node_vectors": "node_vectors", "losses": "losses"})
_NETWORK = Schema(
    NetworkWeights,
    {
        "norm_scale": "norm_scale",
        "norm_shift": "norm_shift",
        "norm_epsilon": "norm_epsilon",
        "attention_weights": "attention_weights",
        "attention_bias": "attention_bias",
    },
)
_GRU = Schema(
    GRUWeights,
    {
        "input_weights": "input_weights",
        "state_weights": "state_weights",
        "input_bias": "input_bias",
        "state_bias": "state_bias",
    },
)


def take_apart(index: DocumentIndex) -> Parts:
    indexer, batch = index.indexer_to_save(), index.store.whole()
    encoder, pretrained = indexer.encoder, indexer.pretrained
    return {
        **_write_graph(encoder.graph),
        "tokenizer": tokenizer_settings(indexer.tokenizer),
        **mention_parts(indexer.tokenizer),
        "tags": list(index.store.texts),
        **_write_other_tags(index),
        **_TEXTS.write("texts", PackedTexts.of(index.store.texts.values())),
        "n_fitted": index.n_fitted,
        "n_added": index.n_added,
        **_write_encoded(batch.encoded),
        **_POSTINGS.write("postings", batch.postings),
        **_KEYWORD_RULES.write("keywords", indexer.keyword_rules),
        "cues": indexer.reader.cues,
        **indexer.reader.annotator.to_parts("annotator"),
        "pretrained/name": pretrained and pretrained.name,
        "pretrained/share": indexer.pretrained_share,
        **({"pretrained/witness": pretrained.witness} if pretrained else {}),
        **_SETTINGS.write("settings", index.settings),
        **_RULES.write("rules", index.rules),
        **_VOCABULARY.write("vocabulary", encoder.vocabulary),
        **COMPACT_ROWS.write("vocabulary/vectors", encoder.vocabulary.compact),
        **_WEIGHTINGS.write("weightings", indexer.weightings),
        **(_write_paper(encoder) if isinstance(encoder, PaperEncoder) else _write_closed(encoder)),
    }


def put_together(parts: Parts, moved_to: PathLike | None = None) -> DocumentIndex:
    """`moved_to` is the new place of the pretrained encoder."""
    settings = _SETTINGS.read("settings", parts)
    check_scheme(settings.weighting)
    graph = _read_graph(parts)
    tokenizer = restore_tokenizer(parts, graph.kb)
    encoded = _read_encoded(parts)
    vocabulary = _read_vocabulary(parts, len(graph))
    is_paper = settings.encoder == "paper"
    indexer = Indexer(
        tokenizer,
        DocumentReader(
            UnfittedAnnotator.from_parts("annotator", parts, graph.kb, mention_trie(tokenizer)),
            None if is_paper else replacing_lists("cues", CUES, dict(parts["cues"])),
        ),
        (_read_paper if is_paper else _read_closed)(parts, graph, vocabulary),
        encoded.layout,
        _read_weightings(parts, len(graph.types)),
        _KEYWORD_RULES.read("keywords", parts),
        open_pretrained(parts, moved_to),
        parts["pretrained/share"],
    )
    batch = Batch(encoded, _read_postings(parts))
    store = DocumentStore(list(parts["tags"]), _read_texts(parts), batch)
    rules = _RULES.read("rules", parts)
    counts = parts["n_fitted"], parts["n_added"]
    other_tags = _read_other_tags(parts, store)
    return DocumentIndex(settings, rules, indexer, store, *counts, other_tags=other_tags)


def _write_other_tags(index: DocumentIndex) -> Parts:
    if not index.other_tags.given:
        return {}
    return {"given_tags": [list(index.other_tags.of(own)) for own in index.store.row_of_tag]}


def _read_other_tags(parts: Parts, store: DocumentStore) -> OtherTags:
    if "given_tags" not in parts:
        return OtherTags()
    others = OtherTags(dict(zip(store.tags, map(tuple, parts["given_tags"]), strict=True)))
    if any(not isinstance(tag, str | int) or tag in store.row_of_tag for tag in others.documents):
        raise ValueError("the shared tags do not fit the documents")
    return others


def _read_texts(parts: Parts) -> PackedTexts:
    saved = Folder(parts, "texts")
    return PackedTexts(saved.array("utf8", np.uint8, None), saved.array("starts", np.int64, None))


def _read_postings(parts: Parts) -> Postings:
    saved = Folder(parts, "postings")
    keys = saved.array("keys", np.uint64, None)
    lengths = saved.array("lengths", np.float32, None)
    rows = saved.positions("rows", None, len(lengths))
    starts = saved.array("starts", np.int64, len(keys) + 1)
    is_cut = starts[0] == 0 and starts[-1] == len(rows)
    saved.require("starts", is_cut and (np.diff(starts) >= 0).all())
    return Postings(keys, starts, rows, saved.array("counts", np.float16, len(rows)), lengths)


def _read_vocabulary(parts: Parts, n_nodes: int) -> Vocabulary:
    saved, vectors = Folder(parts, "vocabulary"), COMPACT_ROWS.read("vocabulary/vectors", parts)
    n_words = len(vectors)
    return Vocabulary(
        words=saved.strings("words", n_words),
        n_vectors=whole_number("n_vectors", saved["n_vectors"], 0, n_words),
        compact=vectors,
        idf=saved.array("idf", np.float32, n_words),
        node_idf=saved.array("node_idf", np.float32, n_nodes),
        stop_words=saved.strings("stop_words", None),
        roots=saved.positions("roots", n_words, n_words),
    )


def _read_weightings(parts: Parts, n_types: int) -> Weightings:
    saved = Folder(parts, "weightings")
    typed_share = real_number("typed_share", saved["typed_share"], 0, 1)
    return Weightings(saved.array("corpus_idf", np.float32, n_types), typed_share)


def _write_graph(graph: Graph) -> Parts:
    members = {
        "types": graph.types,
        "names": graph.names,
        "n_concepts": graph.n_concepts,
        "n_unlinked": graph.n_unlinked,
        "parents": graph.parents,
        "children": graph.children,
        "nodes_of_term": graph.nodes_of_term,
    }
    facets = SPARSE_ROWS.write("graph/facets", graph.facets)
    return write_kb(graph.kb) | in_folder("graph", members) | facets


def _read_graph(parts: Parts) -> Graph:
    saved, kb = Folder(parts, "graph"), read_kb(parts)
    names = saved.strings("names", None)
    n_nodes = len(names)
    return Graph(
        kb=kb,
        types=saved.strings("types", None),
        names=names,
        n_concepts=whole_number("n_concepts", saved["n_concepts"], 0, n_nodes),
        n_unlinked=whole_number("n_unlinked", saved["n_unlinked"], 0, n_nodes),
        facets=SPARSE_ROWS.read("graph/facets", parts),
        parents=saved.lists("parents", n_nodes, n_nodes),
        children=saved.lists("children", n_nodes, n_nodes),
        nodes_of_term=saved.lists("nodes_of_term", len(kb), n_nodes),
    )


def _write_encoded(encoded: EncodedDocuments) -> Parts:
    parts = {
        **_LAYOUT.write("layout", encoded.layout),
        **COMPACT_ROWS.write("backoffs", encoded.backoffs),
        **SPARSE_ROWS.write("masses", encoded.masses),
    }
    for facet, vectors in enumerate(encoded.own):
        parts |= COMPACT_ROWS.write(f"vectors/{facet}", vectors)
    return parts


def _read_encoded(parts: Parts) -> EncodedDocuments:
    layout, masses = _LAYOUT.read("layout", parts), SPARSE_ROWS.read("masses", parts)
    whole_number("backoff_width", layout.backoff_width, 0)
    real_number("own_share", layout.own_share, 0, 1)
    own = [COMPACT_ROWS.read(f"vectors/{facet}", parts) for facet in range(len(layout.widths))]
    if any(vectors.width % 32 or vectors.is_exact for vectors in own):
        raise ValueError("the vectors are not as wide as they were")
    owners = layout.owners(masses)
    return EncodedDocuments(layout, own, owners, COMPACT_ROWS.read("backoffs", parts), masses)


def _write_projection(folder: str, projection: Projection) -> Parts:
    axes = COMPACT_ROWS.write(f"{folder}/axes", projection.axes)
    return {f"{folder}/columns": projection.columns, **axes}


def _read_projection(folder: str, parts: Parts, n_sparse: int, n_dense: int) -> Projection:
    axes = COMPACT_ROWS.read(f"{folder}/axes", parts)
    columns = Folder(parts, folder).positions("columns", len(axes) - n_dense, n_sparse)
    return Projection(columns.astype(np.intp), axes)


def _write_closed(encoder: ClosedFormEncoder) -> Parts:
    parts = {
        **_CLOSED_FORM.write("closed_form", encoder),
        **_CONSTANTS.write("constants", encoder.constants),
        **SPARSE_ROWS.write("closed_form/affinities", encoder.affinities),
        **_write_projection("topics", encoder.topics),
    }
    for facet, projection in enumerate(encoder.projections):
        parts |= _write_projection(f"projection{facet}", projection)
    return parts


def _read_closed(parts: Parts, graph: Graph, vocabulary: Vocabulary) -> ClosedFormEncoder:
    saved = Folder(parts, "closed_form")
    n_types, n_words, n_nodes = len(graph.types), len(vocabulary.words), len(graph)
    affinities = SPARSE_ROWS.read("closed_form/affinities", parts)
    saved.require("affinities", (len(affinities), affinities.n_columns) == (n_types, n_words))
    topics = _read_projection("topics", parts, n_words, 0)
    width = vocabulary.compact.width or topics.axes.width
    typed = [
        _read_projection(f"projection{facet}", parts, n_nodes, width + topics.axes.width)
        for facet in range(n_types)
    ]
    text = _read_projection(f"projection{n_types}", parts, 2 * n_words + n_nodes, width)
    return ClosedFormEncoder(
        graph=graph,
        vocabulary=vocabulary,
        constants=_CONSTANTS.read("constants", parts),
        affinities=affinities,
        ancestor_weights=saved.array("ancestor_weights", np.float32, n_nodes),
        topics=topics,
        means=saved.array("means", np.float32, n_types + 1, width),
        projections=[*typed, text],
    )


def _write_paper(encoder: PaperEncoder) -> Parts:
    return {
        **_PAPER.write("paper", encoder.trained),
        **_NETWORK.write("network", encoder.trained.weights),
        **_GRU.write("network/forward", encoder.trained.weights.forward),
        **_GRU.write("network/backward", encoder.trained.weights.backward),
    }


def _read_paper(parts: Parts, graph: Graph, vocabulary: Vocabulary) -> PaperEncoder:
    weights = _NETWORK.read(
        "network",
        parts,
        forward=_GRU.read("network/forward", parts),
        backward=_GRU.read("network/backward", parts),
    )
    return PaperEncoder(graph, vocabulary, _PAPER.read("paper", parts, weights=weights))
