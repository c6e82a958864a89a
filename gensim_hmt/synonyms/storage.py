"""A fitted finder as the named parts of a saved file, and back. docs/files.md describes them."""

from dataclasses import replace

import numpy as np

from gensim_hmt.common.archive import Format, Parts, gather, spread
from gensim_hmt.knowledge.base import kb_from_json, kb_to_json
from gensim_hmt.synonyms.contrasts import Contrasts
from gensim_hmt.synonyms.differences import N_EDIT_WEIGHTS
from gensim_hmt.synonyms.encoder import Encoder
from gensim_hmt.synonyms.evidence import Evidence
from gensim_hmt.synonyms.features import Comparer
from gensim_hmt.synonyms.lexicon import Lexicon
from gensim_hmt.synonyms.network import Network
from gensim_hmt.synonyms.paper import PaperClassifier
from gensim_hmt.synonyms.reranker import Reranker
from gensim_hmt.synonyms.search import Searcher
from gensim_hmt.text.tokenizer import restore_tokenizer, tokenizer_settings

FORMAT = Format("finder")


def take_apart(searcher: Searcher) -> Parts:
    comparer, scorer = searcher.comparer, searcher.scorer
    parts: Parts = {
        "kb": kb_to_json(searcher.kb),
        "tokenizer": tokenizer_settings(),
        "contrasts": comparer.contrasts.groups,
        "edits/positions": np.flatnonzero(comparer.edit_weights).astype(np.int32),
        "edits/weights": comparer.edit_weights[comparer.edit_weights != 0],
        "term_vectors": comparer.term_vectors,
        **spread("lexicon", comparer.lexicon),
        **spread("evidence", comparer.evidence),
        **spread("encoder", comparer.encoder),
    }
    if isinstance(scorer, PaperClassifier):
        return parts | spread("paper", scorer)
    parts |= spread("reranker", scorer)
    parts["reranker/networks"] = [len(network.layers) for network in scorer.networks]
    for number, network in enumerate(scorer.networks):
        parts |= {f"network{number}/{i}": layer for i, layer in enumerate(network.layers)}
    return parts


def put_together(parts: Parts) -> Searcher:
    kb = kb_from_json(parts["kb"])
    edit_weights = np.zeros(N_EDIT_WEIGHTS, np.float32)
    edit_weights[parts["edits/positions"]] = parts["edits/weights"]
    comparer = Comparer(
        Lexicon(**gather("lexicon", parts)),
        Evidence(**gather("evidence", parts)),
        Contrasts(parts["contrasts"]),
        Encoder(**gather("encoder", parts)),
        edit_weights,
        parts["term_vectors"],
    )
    if len(comparer.term_vectors) != len(kb):
        raise ValueError("the term vectors do not fit the knowledge base")
    scorer: Reranker | PaperClassifier
    if paper := gather("paper", parts):
        scorer = PaperClassifier(**paper)
    else:
        networks = [
            Network([parts[f"network{number}/{i}"] for i in range(depth)])
            for number, depth in enumerate(parts["reranker/networks"])
        ]
        scorer = replace(Reranker(**gather("reranker", parts)), networks=networks)
    return Searcher(kb, restore_tokenizer(parts["tokenizer"], kb), comparer, scorer)
