"""The format of a saved model, and the one question that it answers without importing gensim."""

import numpy as np

from gensim_hmt.common.archive import Format, Parts
from gensim_hmt.common.files import PathLike
from gensim_hmt.knowledge.base import kb_from_parts
from gensim_hmt.terms.grams import as_not_respelled
from gensim_hmt.text.tokenizer import restore_tokenizer


def _from_version_1(parts: Parts) -> Parts:
    """Version 1 was always skip-gram, and kept no events and no speller."""
    architecture = {"sg": 1, "cbow_mean": int(bool(parts["state"].pop("cbow_mean")))}
    settings = parts["settings"] = parts["settings"] | architecture
    if "run" in parts:
        parts["run"] |= architecture
    is_known = parts["keys"] and settings["max_final_vocab"] is None
    parts["state"]["effective_min_count"] = settings["min_count"] if is_known else None
    return parts | {"events": {"model": [], "wv": []}}


FORMAT = Format("model", (_from_version_1, as_not_respelled))


def saved_neighbours(path: PathLike, term: str, topn: int) -> list[tuple[str, float]]:
    """`wv.most_similar(key_for(term))`, or nothing if it takes the whole model to answer."""

    def find(parts: Parts) -> list[tuple[str, float]]:
        kb, keys = parts["kb"] and kb_from_parts(parts), parts["keys"]
        if (key := restore_tokenizer(parts["tokenizer"], kb).key(term)) not in keys:
            return []
        vectors, row = parts["vectors"], keys.index(key)
        lengths = np.linalg.norm(vectors, axis=1)
        if not lengths.all():
            return []
        cosines = vectors @ (vectors[row] / lengths[row]) / lengths
        best = np.argsort(-cosines, kind="stable")[: topn + 1]
        return [(keys[each], float(cosines[each])) for each in best if each != row][:topn]

    return FORMAT.load(path, find, "r")
