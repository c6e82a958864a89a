import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from gensim_hmt.text import tfidf
from gensim_hmt.text.tfidf import rank_by_tfidf, tfidf_vectors

POOL = ["kidney stone", "Kidney Stones", "gall stone", "头痛", "头部疼痛", "腹泻", "?"]


def test_plain_words_get_scikit_learns_cosines():
    ours = tfidf_vectors(POOL[:3]).toarray()
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(POOL[:3])
    assert ours @ ours.T == pytest.approx((theirs @ theirs.T).toarray(), abs=1e-6)


def test_every_string_has_a_unit_row():
    assert np.linalg.norm(tfidf_vectors([*POOL, ""]).toarray(), axis=1) == pytest.approx(1)


def test_ranking_leaves_out_the_query_and_takes_new_strings(monkeypatch):
    monkeypatch.setattr(tfidf, "_SCORES_AT_ONCE", 2 * len(POOL))
    rankings = rank_by_tfidf(["kidney stone", "头痛", "gallstone"], POOL, topn=1)
    assert [term for ((term, _),) in rankings] == ["Kidney Stones", "头部疼痛", "gall stone"]
    assert rank_by_tfidf(["gout"], ["gout"]) == rank_by_tfidf(["gout"], []) == [[]]
