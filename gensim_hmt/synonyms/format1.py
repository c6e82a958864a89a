"""From a finder of format 1 to format 2.

Format 1 left its constants in the code. The values here are those, and must never change.
"""

from typing import Any

import numpy as np

from gensim_hmt.common.archive import Parts
from gensim_hmt.terms.evidence import EVIDENCE, Evidence
from gensim_hmt.terms.spellings import fingerprints_of

_BUILT_IN_CONTRASTS = """
    left right bilateral, upper lower, anterior posterior, inner outer, internal external,
    proximal distal, medial lateral, acute chronic, benign malignant, primary secondary,
    increased decreased, high low, positive negative, male female, early late, non, not, without,
    左 右 双, 上 下, 前 后, 内 外, 高 低, 急 慢, 良 恶, 阴 阳, 男 女, 早 晚, 增 减, 多 少,
    非, 不, 无, 未
"""
_OPPOSED_PREFIXES = [["hyper", "hypo"], ["micro", "macro"], ["intra", "extra"], ["pre", "post"]]
_FLOOR = {"at_zero": -8.7, "slope": 5.0, "han_slope": 4.0, "top": 0.45}
_CONSTANTS = {
    "words/half_trusted_count": 1,
    "words/half_weight_share": 3e-4,
    "words/longest_han_word": 5,
    "contrasts/directions": [],
    "contrasts/least_root": 4,
    "lexicon/little_words": ["of", "the", "and", "in", "for", "to", "with"],
    "encoder/is_exact": True,
    "pretrained/name": None,
    "retrieval/n_candidates": 40,
    "retrieval/widening": 3,
    "retrieval/same_type_bonus": 0.08,
    "retrieval/max_aliases": 5,
    "mining/threshold": 0.45,
    "mining/n_neighbours": 8,
    "mining/floor": 0.3,
    "mining/concept_power": 0.5,
    "mining/terms_tried": 5,
    "mining/max_nodes": 100,
}
_KEPT = ("kb", "tokenizer", "edits/positions", "edits/weights")


def migrate(old: Parts) -> Parts:
    groups, n_terms = old["contrasts"], len(old["term_vectors"])
    aliases, together = (
        {tuple(pair.split(" ")): n for pair, n in old[f"evidence/{kind}"].items()}
        for kind in ("aliases", "together")
    )
    return {
        **_CONSTANTS,
        **{name: old[name] for name in _KEPT},
        "settings/method": old["settings"]["method"],
        "settings/seed": old["settings"]["seed"],
        "settings/contrasts": own_contrasts(groups),
        "grams/fingerprints": fingerprints_of(old["lexicon/grams"]),
        "grams/idf": old["lexicon/idf"],
        "words/words": old["lexicon/words"],
        # These two ended with a row of zeros.
        "words/counts": old["lexicon/counts"][:-1],
        **_unrounded("words/vectors", old["lexicon/vectors"][:-1]),
        "contrasts/groups": groups,
        "contrasts/opposed_prefixes": _OPPOSED_PREFIXES if groups else [],
        "contrasts/negating_prefixes": ["non", "anti", "un"] if groups else [],
        **EVIDENCE.write("evidence", Evidence.of(aliases, together)),
        **_unrounded("encoder/gram_vectors", _widened(old["encoder/grams"])),
        "encoder/corpus_map": _widened(old["encoder/corpus_map"]),
        **_unrounded("terms/vectors", _widened(old["term_vectors"])),
        "terms/keys": None,  # the tokenizer's
        "terms/n_fitted": n_terms,
        "terms/is_linked": _find_linked(old["kb"], n_terms),
        "terms/crowding": None,  # measured whenever it is needed
        **_scorer(old),
    }


def own_contrasts(groups: list[list[str]]) -> list[list[str]] | None:
    """None for those that were built in, so that a refit takes today's."""
    built_in = [group.split() for group in _BUILT_IN_CONTRASTS.split(",")]
    return None if groups == built_in else groups


def _widened(vectors: np.ndarray) -> np.ndarray:
    """To a multiple of 32 columns, which the kernels need."""
    n_missing = -vectors.shape[1] % 32
    return np.pad(vectors, [(0, 0), (0, n_missing)]) if n_missing else vectors


def _unrounded(folder: str, vectors: np.ndarray) -> Parts:
    values = np.ascontiguousarray(vectors, np.float32)
    return {f"{folder}/values": values, f"{folder}/scales": np.ones(len(values), np.float32)}


def _find_linked(kb: dict[str, Any], n_terms: int) -> np.ndarray:
    is_linked = np.zeros(n_terms, bool)
    groups = [*(concept[1] for concept in kb["concepts"]), *kb["synonyms"]]
    is_linked[[row for rows in groups for row in rows]] = True
    return is_linked


def _scorer(old: Parts) -> Parts:
    if "paper/weights" in old:
        return {name: old[name] for name in ("paper/vectors", "paper/weights", "paper/curve")}
    depths = old["reranker/networks"]
    return {
        **{name: old[name] for name in ("reranker/names", "reranker/baseline", "reranker/curve")},
        "reranker/floor": _FLOOR if len(old["reranker/curve"]) else None,
        "reranker/at_most": {},
        "reranker/at_least": {},
        "reranker/depths": depths,
        **{
            f"perceptron{number}/{i}": old[f"network{number}/{i}"]
            for number, depth in enumerate(depths)
            for i in range(depth)
        },
    }
