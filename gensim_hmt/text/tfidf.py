"""Plain character TF-IDF: the rival that needs no training, and a measure of like spelling."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from gensim_hmt.common.nearest import top_columns
from gensim_hmt.text.spelling import pieces_of
from gensim_hmt.text.units import is_han

_SCORES_AT_ONCE = 2**24


def tfidf_vectors(terms: Sequence[str]) -> sparse.csr_array:
    """terms x n-grams, in unit rows: each word's letter 3-grams, and single Han characters."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=_character_grams, dtype=np.float32)
    return sparse.csr_array(vectorizer.fit_transform(terms))


def rank_by_tfidf(
    queries: Sequence[str], pool: Sequence[str], topn: int = 10, background: Iterable[str] = ()
) -> list[list[tuple[str, float]]]:
    """For each query, the other terms of `pool` that are spelled most alike, with their cosines.

    `background` holds more terms, which only tell how rare each n-gram is.
    """
    if not pool:
        return [[] for _ in queries]
    terms = list(dict.fromkeys([*pool, *queries, *background]))
    row_of = {term: row for row, term in enumerate(terms)}
    vectors = tfidf_vectors(terms)
    pool_columns = sparse.csr_array(vectors[[row_of[term] for term in pool]].T)
    rankings, step = [], max(_SCORES_AT_ONCE // len(pool), 1)
    for start in range(0, len(queries), step):
        block = queries[start : start + step]
        cosines = (vectors[[row_of[query] for query in block]] @ pool_columns).toarray()
        columns, scores = top_columns(cosines, min(topn + 1, len(pool)))
        for query, best, values in zip(block, columns.tolist(), scores.tolist(), strict=True):
            found = zip((pool[column] for column in best), values, strict=True)
            rankings.append([(term, cosine) for term, cosine in found if term != query][:topn])
    return rankings


def _character_grams(term: str) -> list[str]:
    grams: list[str] = []
    for piece in pieces_of(term):
        # Adding pairs of Han characters makes it rank synonyms worse.
        if is_han(piece):
            grams.append(piece)
        else:
            grams += (f" {piece} "[start : start + 3] for start in range(len(piece)))
    return grams or [term]
