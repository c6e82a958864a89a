import pickle
import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument
from ward import DOCUMENTS, KB, ROWS

from gensim_hmt import FacetDoc2Vec, InputError, KnowledgeBase

TEXTS = list(DOCUMENTS.values())


def tags_of(hits):
    return [tag for tag, _ in hits]


def make(encoder, documents=DOCUMENTS, **settings):
    settings = {"kb": KB, "vector_size": 16, "epochs": 3} | settings
    return FacetDoc2Vec(documents, encoder=encoder, **settings)


@pytest.fixture(scope="module", params=["closed-form", "paper"])
def encoder(request):
    return request.param


@pytest.fixture(scope="module")
def docs(encoder):
    return make(encoder, DOCUMENTS | {"empty": "", "vague": "Patients were wheezing."})


@pytest.fixture(scope="module")
def default():
    return FacetDoc2Vec(DOCUMENTS | {"vague": "Some wheezing."}, kb=KB)


def test_same_disease_different_drug(default):
    ((tag, _),) = default.most_similar("asthma/aspirin", {"disease": 1, "drug": -0.5}, topn=1)
    assert tag in ("asthma/insulin", "asthma/ibuprofen")
    by_drug = default.most_similar("gout/insulin", {"Drug": 1}, topn=3)
    assert all(tag.endswith("insulin") for tag in tags_of(by_drug))


def test_synonyms_relatives_and_chinese(default):
    assert all("gout" in tag for tag in tags_of(default.search("podagra", topn=3)))
    assert tags_of(default.search("哮喘患者注射胰岛素", topn=1)) == ["asthma/insulin"]
    near, far = (
        default.similarity("asthma/aspirin", f"{d}/aspirin") for d in ("bronchitis", "gout")
    )
    assert near > far


def test_a_facet_with_no_mention_is_estimated(default):
    assert default.estimated_facets("vague") == ("disease", "drug")
    assert default.estimated_facets("gout/insulin") == ()
    best = tags_of(default.most_similar("vague", {"disease": 1}, topn=6))
    assert {tag.split("/")[0] for tag in best} == {"asthma", "bronchitis"}


def test_weights_act_linearly(docs):
    a, b = "gout/aspirin", "asthma/aspirin"
    disease, drug = (docs.similarity(a, b, {name: 1}) for name in ("disease", "drug"))
    assert disease == pytest.approx(docs.facet("disease").similarity(a, b), abs=1e-5)
    hits = dict(docs.most_similar(a, {"disease": 2, "drug": 0.5}, topn=99))
    assert hits[b] == pytest.approx(2 * disease + 0.5 * drug, abs=1e-5)
    assert set(hits) == set(docs.texts) - {a, "empty"}


@pytest.mark.parametrize("weighting", ["corpus-idf", "document-tfidf", "uniform"])
def test_dv_search_and_explain_agree(encoder, docs, weighting):
    own = make(encoder, docs.texts, weighting=weighting)
    tag = "gout/aspirin"
    assert sum(own.weights.values()) == pytest.approx(1)
    assert own.infer_vector(DOCUMENTS[tag]) == pytest.approx(own.dv[tag], abs=1e-5)
    assert own.search(DOCUMENTS[tag], own.weights, 1)[0][1] == pytest.approx(1, abs=1e-5)
    for other, score in docs.most_similar(tag, weighting):
        assert own.dv.similarity(tag, other) == pytest.approx(score, abs=1e-5)
        shares = [facet.share for facet in own.explain(tag, other).facets]
        assert sum(shares) == pytest.approx(score, abs=1e-5)


def test_the_weightings_follow_the_paper():
    texts = ["asthma", "gout", "arthritis gout gout", "insulin"]
    rare, common = np.log(5 / 1.5), np.log(5 / 2.5)
    weights = FacetDoc2Vec(texts, kb=KB).weights
    assert weights["disease"] / weights["drug"] == pytest.approx((2 * rare + common) / rare)
    weights = FacetDoc2Vec(texts, kb=KB, weighting="document-tfidf").weights
    assert weights["disease"] / weights["drug"] == pytest.approx(3)


def test_explain_gives_concepts_and_spans(docs):
    a, b = "asthma/aspirin", "bronchitis/aspirin"
    facets = {share.facet: share for share in docs.explain(a, b).facets}
    ((shared,), (related,)) = facets["drug"].shared, facets["disease"].related
    assert DOCUMENTS[b][slice(*shared.second_spans[0])] == shared.first == "aspirin"
    assert (related.first, related.second, related.through) == (
        "asthma",
        "bronchitis",
        "lung disease",
    )
    assert "estimated" in str(docs.explain(a, "vague"))


def test_attention(docs, default):
    assert sum(weight for *_, weight in docs.attention("gout/insulin", "drug")) == pytest.approx(1)
    assert docs.attention("empty", "drug") == []
    start, end, _ = max(default.attention("gout/insulin", "drug"), key=lambda token: token[2])
    assert DOCUMENTS["gout/insulin"][start:end] == "insulin"


@pytest.mark.filterwarnings("error")
def test_texts_with_no_known_word(docs):
    assert not docs.dv["empty"].any()
    assert np.isfinite(docs.dv.most_similar("vague", topn=None)).all()
    assert docs.most_similar("empty") == docs.search("") == docs.search("zzz the ?") == []


def test_a_long_document_is_read_to_its_end(docs):
    a, b = (docs.infer_vector("daily " * 3000 + drug, "drug") for drug in ("insulin", "aspirin"))
    assert not np.allclose(a, b, atol=1e-7)


def test_the_forms_of_documents():
    tagged = [TaggedDocument(text.split(), [np.int64(i)]) for i, text in enumerate(TEXTS)]
    plain, other = FacetDoc2Vec(iter(TEXTS), kb=KB), FacetDoc2Vec(tagged, kb=KB)
    assert plain.dv.index_to_key == other.dv.index_to_key == list(range(len(TEXTS)))
    assert np.array_equal(plain.dv.vectors, other.dv.vectors)


def test_adding_documents(encoder):
    docs = make(encoder, TEXTS)
    before = docs.dv.vectors.copy()
    docs.add_documents(["podagra and insulin"])
    assert np.array_equal(docs.dv.vectors[:-1], before)
    assert docs.dv[len(TEXTS)] == pytest.approx(docs.infer_vector("podagra and insulin"))
    with pytest.raises(InputError, match="used twice"):
        docs.add_documents({"new": "gout", 0: "gout"})
    assert len(docs) == len(TEXTS) + 1


def test_one_document_can_grow_into_a_collection():
    docs = FacetDoc2Vec(TEXTS[:1], kb=KB)
    assert docs.most_similar(0) == []
    assert 0 < docs.search("asthma")[0][1] < 0.99
    docs.add_documents(TEXTS[1:])
    assert np.allclose(docs.dv.vectors, FacetDoc2Vec(TEXTS, kb=KB).dv.vectors)


def test_word_vectors_from_another_tool():
    wv = KeyedVectors(4)
    wv.add_vectors(["Wheezing", "panting", "limping", "hobbling"], np.eye(4)[[0, 0, 1, 1]])
    docs = FacetDoc2Vec(DOCUMENTS, kb=KB, word_vectors=wv)
    assert all("limping" in docs.texts[tag] for tag in tags_of(docs.search("hobbling", topn=6)))


@pytest.mark.parametrize(
    "rows",
    [
        [(term, "", kind) for term, _, kind, _ in ROWS],
        [*ROWS, ("lung disease", "lung", "", "asthma")],
        [(term, concept, "text") for term, concept, *_ in ROWS],
    ],
    ids=["flat", "cycle", "a type named text"],
)
def test_odd_terminologies(encoder, rows):
    docs = make(encoder, kb=KnowledgeBase(rows))
    assert np.linalg.norm(docs.dv.vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert len(set(docs.facets)) == len(docs.explain("gout/insulin", "asthma/insulin").facets)


def test_words_count_without_a_terminology():
    docs = FacetDoc2Vec(DOCUMENTS, kb=KnowledgeBase(["unused"]))
    assert docs.weights == {"text": 1}
    assert tags_of(docs.search("gout and insulin", topn=1)) == ["gout/insulin"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.facet("organ"), "'disease', 'drug', 'text'"),
        (lambda d: d.search("gout", {"organ": 1}), "'disease', 'drug', 'text'"),
        (lambda d: d.search("gout", {"drug": 0}), "All weights are zero"),
        (lambda d: d.search("gout", {"drug": float("nan")}), "finite"),
        (lambda d: d.search("gout", ["drug"]), "must map facets"),
        (lambda d: d.search(None), "must be a string"),
        (lambda d: d.most_similar("gout"), "use search"),
        (lambda d: FacetDoc2Vec("a text", kb=KB), "list of strings"),
        (lambda d: FacetDoc2Vec([], kb=KB), "no documents"),
        (lambda d: FacetDoc2Vec(["", "the 12"], kb=KB), "no words"),
        (lambda d: FacetDoc2Vec(["a", None], kb=KB), r"documents\[1\]"),
        (lambda d: FacetDoc2Vec(["a", TaggedDocument("b", [0])], kb=KB), "used twice"),
        (lambda d: FacetDoc2Vec([TaggedDocument("a", ["x", 1.5])], kb=KB), "string or an integer"),
        (lambda d: FacetDoc2Vec(TEXTS, encoder="paper"), "Give one as kb="),
        (lambda d: FacetDoc2Vec(TEXTS, kb=KB, word_vectors={}), "KeyedVectors"),
        (lambda d: FacetDoc2Vec(TEXTS[:3], kb=KB, encoder="paper"), "default encoder"),
    ],
)
def test_bad_input(default, call, message):
    with pytest.raises(InputError, match=message):
        call(default)


def test_without_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert len(FacetDoc2Vec(TEXTS, kb=KB)) == len(TEXTS)
    with pytest.raises(ImportError, match=r"\[torch\]"):
        make("paper")


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saving(docs, tmp_path, mmap):
    docs.save(tmp_path / "i")
    loaded = FacetDoc2Vec.load(tmp_path / "i", mmap)
    assert (loaded.texts, loaded.weights) == (docs.texts, docs.weights)
    assert loaded.search("gout, wheezing") == docs.search("gout, wheezing")
    loaded.add_documents({"new": "podagra"})
    loaded.save(tmp_path / "i")
    assert FacetDoc2Vec.load(tmp_path / "i").most_similar("new") == loaded.most_similar("new")


def test_pickling(docs):
    assert pickle.loads(pickle.dumps(docs)).search("gout") == docs.search("gout")
