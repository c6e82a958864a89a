"""FacetDoc2Vec in the hands of somebody who swaps it for gensim's Doc2Vec."""

import inspect
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Doc2Vec, KeyedVectors, Word2Vec
from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess
from ward import DOCUMENTS, KB

from gensim_hmt import FacetDoc2Vec, InputError


def keys_of(hits):
    return [key for key, _ in hits]


def reloaded(docs):
    docs.save(stream := io.BytesIO())
    return FacetDoc2Vec.load(io.BytesIO(stream.getvalue()))


@pytest.fixture(scope="module")
def lee():
    with Path(datapath("lee_background.cor")).open(encoding="iso-8859-1") as lines:
        return [TaggedDocument(simple_preprocess(line), [n]) for n, line in enumerate(lines)]


@pytest.fixture(scope="module")
def news(lee):
    return FacetDoc2Vec(lee, vector_size=50)


def test_the_tutorial_finds_each_document_by_its_own_words(lee, news):
    assert news.facets == ("text",)
    for words, (tag,) in lee[::10]:
        vector = news.infer_vector(doc_words=words, epochs=40, alpha=0.025)
        ((best, score),) = news.dv.most_similar([vector], topn=1)
        assert score == pytest.approx(1, abs=1e-4)
        assert lee[best].words == lee[tag].words  # the corpus has some stories twice
    assert news.docvecs is news.dv
    assert news.dv.vectors.shape == (len(lee), news.vector_size)
    unseen = news.similarity_unseen_docs(lee[0].words, lee[8].words, epochs=5)
    assert unseen == pytest.approx(news.dv.similarity(0, 8), abs=1e-4)


def test_words_have_neighbours_and_counts(lee, news):
    assert {"firefighters", "blaze"} & set(keys_of(news.wv.most_similar("fire")))
    assert "palestinian" in keys_of(news.wv.most_similar("Israel"))
    n_written = sum(words.count("penalty") + words.count("penalties") for words, _ in lee)
    assert news.wv.get_vecattr("penalty", "count") == n_written
    written = {word for words, _ in lee for word in words}
    assert {key for key in news.wv.index_to_key if "_" not in key} <= written


def test_a_key_is_a_tag_or_else_a_word(news):
    assert np.array_equal(news[3], news.dv[3])
    assert np.array_equal(news[[3, 4]], news.dv[[3, 4]])
    assert np.array_equal(news["fire"], news.wv["fire"])
    with pytest.raises(KeyError, match=r"^No document has the tag 'zzzz'"):
        news["zzzz"]
    with pytest.raises(InputError, match="differ in width"):
        news[[3, "fire"]]
    with pytest.raises(InputError, match="use dv"):
        news.most_similar([news.dv[3]])


def test_terms_and_other_forms_of_a_word_are_found():
    docs = FacetDoc2Vec(["Lung disease in two studies", "哮喘的病人", "Studies of HIV"], kb=KB)
    assert {"lung_disease", "lung", "studies", "哮喘", "HIV"} <= set(docs.wv.index_to_key)
    for form, key in [("Lung Disease", "lung_disease"), ("study", "studies"), ("hiv", "HIV")]:
        assert np.array_equal(docs.wv[form], docs.wv[key])
    assert "of" not in docs.wv


def test_a_compound_is_the_mean_of_its_words():
    docs = FacetDoc2Vec([TaggedDocument(["covid-19", "in", "new_york", "hospitals"], ["a"])])
    assert docs.wv["covid-19"] == pytest.approx(docs.wv["covid"], abs=1e-6)
    assert set(keys_of(docs.wv.most_similar("new_york", topn=2))) == {"new", "york"}
    for unknown in "new_jersey", "in":
        with pytest.raises(KeyError, match="apart from stop words"):
            docs.wv[unknown]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", [["gout"], ["gout", "", "fever"], ["gout gout"], ["gout fever"]])
def test_the_words_of_a_tiny_collection(texts):
    assert np.isfinite(FacetDoc2Vec(texts).wv.most_similar("gout", topn=None)).all()


def test_wv_follows_given_vectors_and_fills_their_gaps():
    wv = KeyedVectors(4)
    wv.add_vectors(["Wheezing", "gout", "limping", "insulin"], np.eye(4)[[0, 1, 2, 0]])
    docs = FacetDoc2Vec(DOCUMENTS, word_vectors=wv)
    assert docs.wv.similarity("wheezing", "insulin") > 0.99
    assert docs.wv.similarity("arthritis", "limping") > docs.wv.similarity("asthma", "limping")


@pytest.mark.parametrize("with_vectors", [False, True])
def test_wv_follows_changes_and_is_the_same_after_loading(lee, with_vectors):
    model = Word2Vec([words for words, _ in lee[:40]], epochs=1) if with_vectors else None
    docs = FacetDoc2Vec(lee[:40], word_vectors=model, vector_size=8)
    assert "goulburn" in docs.wv
    docs.remove_documents([tag for words, (tag,) in lee[:40] if "goulburn" in words])
    docs.add_documents(["Wombats dig burrows"])
    assert ("goulburn" in docs.wv, "wombats" in docs.wv) == (False, True)
    for other in reloaded(docs), pickle.loads(pickle.dumps(docs)):
        assert other.wv.index_to_key == docs.wv.index_to_key
        assert np.array_equal(other.wv.vectors, docs.wv.vectors)


@pytest.mark.parametrize("name", ["dv", "wv"])
def test_vectors_are_saved_as_gensims_own(news, tmp_path, name):
    vectors = getattr(news, name)
    vectors.save(str(tmp_path / "kv"))
    assert b"gensim_hmt" not in (tmp_path / "kv").read_bytes()
    assert np.array_equal(KeyedVectors.load(str(tmp_path / "kv")).vectors, vectors.vectors)
    vectors.save_word2vec_format(str(tmp_path / "txt"))
    assert len(KeyedVectors.load_word2vec_format(str(tmp_path / "txt"))) == len(vectors)


def test_a_number_never_gives_another_documents_vector():
    numbered = [TaggedDocument(text.split(), [n]) for n, text in enumerate(DOCUMENTS.values())]
    docs = FacetDoc2Vec(numbered[::-1])
    assert all(np.array_equal(docs.dv.vectors[n], docs[n]) for n in range(len(docs)))
    docs.remove_documents([0])
    with pytest.raises(KeyError):
        docs.dv[0]
    named = FacetDoc2Vec(DOCUMENTS)
    assert np.array_equal(named.dv[0], named["asthma/aspirin"])


def test_each_of_doc2vecs_arguments_gets_advice():
    names = {name for cls in (Doc2Vec, Word2Vec) for name in inspect.signature(cls).parameters}
    for name in names - set(inspect.signature(FacetDoc2Vec).parameters) - {"kwargs"}:
        with pytest.raises(InputError, match=rf"\n  {name}: (Leave out|Pass)"):
            FacetDoc2Vec(DOCUMENTS, **{name: 1})
    with pytest.raises(TypeError, match="'windw'"):
        FacetDoc2Vec(DOCUMENTS, windw=5)


def test_one_error_tells_all_that_must_change():
    with pytest.raises(InputError, match=r"(?s)documents: .*build_vocab.*min_count: .*dm, sg: "):
        FacetDoc2Vec(vector_size=50, min_count=2, epochs=40, dm=0, sg=1)


def test_the_advice_on_a_corpus_file_works(tmp_path):
    (tmp_path / "lines").write_text("\n".join(DOCUMENTS.values()))
    with pytest.raises(InputError, match="TaggedLineDocument"):
        FacetDoc2Vec(corpus_file=str(tmp_path / "lines"))
    assert len(FacetDoc2Vec(TaggedLineDocument(str(tmp_path / "lines")))) == len(DOCUMENTS)


def test_epochs_are_not_dropped_in_silence(caplog):
    FacetDoc2Vec(DOCUMENTS, epochs=40)
    assert "epochs has no effect" in caplog.text


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("build_vocab", "add_documents"),
        ("train", "add_documents"),
        ("corpus_count", "len"),
        ("save_word2vec_format", "model.dv"),
    ],
)
def test_doc2vecs_other_members_get_advice(news, name, remedy):
    with pytest.raises(InputError, match=f"no {name}, .*{remedy}"):
        getattr(news, name)
    assert not hasattr(news, name)


def test_saving_takes_gensims_options_but_not_its_files(news, tmp_path):
    news.save(tmp_path / "model", separately=[], pickle_protocol=4)
    assert np.array_equal(FacetDoc2Vec.load(tmp_path / "model", mmap="r")[5], news[5])
    with pytest.raises(TypeError, match="'epoch'"):
        news.infer_vector(["fire"], epoch=5)
    Doc2Vec().save(str(tmp_path / "theirs"))
    with pytest.raises(InputError, match="gensim"):
        FacetDoc2Vec.load(tmp_path / "theirs")
