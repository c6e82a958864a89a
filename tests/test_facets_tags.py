"""Documents with several tags, and tags that several documents share."""

import io
import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from gensim.models.doc2vec import TaggedDocument
from hypothesis import given, settings
from hypothesis import strategies as st
from manual import run_command
from ward import DISEASES, DOCUMENTS, KB, ROWS
from workbench import client_of

from gensim_hmt import FacetDoc2Vec, InputError, KnowledgeBase
from gensim_hmt.cli import main
from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.service.models import Service

TEXTS = list(DOCUMENTS.values())
ORGANS = [DISEASES[tag.split("/")[0]] for tag in DOCUMENTS]
TAGGED = [TaggedDocument(TEXTS[n].split(), [n, organ]) for n, organ in enumerate(ORGANS)]
LUNG = [n for n, organ in enumerate(ORGANS) if organ == "lung"]


def tags_of(hits):
    return [tag for tag, _ in hits]


def saved(docs):
    docs.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(scope="module", params=["closed-form", "paper", "document-tfidf", "no kb"])
def docs(request):
    options = {
        "paper": {"encoder": "paper", "epochs": 1},
        "document-tfidf": {"weighting": "document-tfidf"},
        "no kb": {"kb": None},
    }
    return FacetDoc2Vec(TAGGED, **{"kb": KB, "vector_size": 16} | options.get(request.param, {}))


@pytest.fixture
def own():
    return FacetDoc2Vec(TAGGED, kb=KB, vector_size=8)


def test_a_shared_tag_is_the_mean_of_its_documents(docs):
    assert docs.dv.index_to_key == [*range(len(TEXTS)), "joint", "lung"]
    for name in docs.facets:
        mean = docs.facet(name)[LUNG].mean(axis=0)
        assert docs.facet(name)["lung"] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert docs["lung"] == pytest.approx(docs.dv["lung"], abs=1e-6)


def test_a_shared_tag_finds_and_compares_as_in_dv(docs):
    hits = docs.most_similar("lung", topn=99)
    assert set(tags_of(hits[: len(LUNG)])) == set(LUNG)
    for tag, score in [*hits, ("joint", docs.similarity("lung", "joint"))]:
        assert docs.dv.similarity("lung", tag) == pytest.approx(score, abs=1e-4)
        assert docs.similarity(tag, "lung") == pytest.approx(score, abs=1e-4)


def test_a_shared_tag_takes_weights_of_facets(own):
    expected = own.facet("drug").similarity("lung", "joint")
    assert own.similarity("lung", "joint", {"drug": 2}) == pytest.approx(2 * expected, abs=1e-4)
    assert set(tags_of(own.most_similar("lung", {"disease": 1}, len(LUNG)))) == set(LUNG)
    with pytest.raises(InputError, match="no keywords"):
        own.most_similar("lung", {"keywords": 1})


def test_a_shared_tag_in_rare_facets():
    rare = [(f"sign{letter}", letter, f"type {letter}") for letter in "abcdef"]
    more = [TaggedDocument([term, "gout"], [term, "signs"]) for term, *_ in rare]
    docs = FacetDoc2Vec(TAGGED + more, kb=KnowledgeBase([*ROWS, *rare]), vector_size=8)
    assert np.linalg.norm(docs.dv.vectors, axis=1) == pytest.approx(1, abs=1e-4)
    for tag, score in docs.most_similar("signs", {"type f": 1}, 99):
        assert docs.facet("type f").similarity("signs", tag) == pytest.approx(score, abs=1e-4)
    assert "type f" in set(docs.estimated_facets("lung")) - set(docs.estimated_facets("signs"))


def test_hits_and_texts_are_documents(docs):
    assert len(docs) == len(TEXTS)
    assert dict(docs.texts) == dict(enumerate(TEXTS))
    assert set(tags_of(docs.search("asthma", topn=99) + docs.most_similar(0))) <= set(docs.texts)
    assert (docs.tags_of(0), docs.documents_with("lung")) == ((0, "lung"), LUNG)
    for call in (lambda: docs.explain(0, "lung"), lambda: docs.remove_documents([0, "lung"])):
        with pytest.raises(InputError, match=r"6 documents share.*documents_with\('lung'\)"):
            call()


@pytest.mark.parametrize("labels", [("lung", "joint"), (0, 1)])
def test_labels_alone_classify_as_in_doc2vec(labels, caplog):
    label_of = dict(zip(("lung", "joint"), labels, strict=True))
    docs = FacetDoc2Vec([TaggedDocument(words, [label_of[tags[1]]]) for words, tags in TAGGED])
    assert f"as '{labels[0]}/0'" in caplog.text
    assert set(docs.dv.index_to_key) == set(labels)
    assert docs.dv.most_similar([docs.infer_vector(["gout"])])[0][0] == labels[1]
    ((tag, _),) = docs.search("gout insulin", topn=1)
    assert (docs.texts[tag], docs.tags_of(tag)) == (DOCUMENTS["gout/insulin"], labels[1:])


def test_the_id_need_not_come_first_and_a_second_name_serves_too():
    tags = [["lung", 7], ["lung", 8], ["joint", 9, "PMID:1"]]
    docs = FacetDoc2Vec(map(TaggedDocument, TEXTS, tags))
    assert list(docs.texts) == [7, 8, 9]
    assert docs.most_similar("PMID:1") == docs.most_similar(9)
    assert docs.explain("PMID:1", 7) == docs.explain(9, 7)


@pytest.mark.parametrize("refit", [False, True])
def test_adding_and_replacing(own, refit):
    before = own.dv["lung"]
    own.add_documents([TaggedDocument("podagra", ["lung", "new"])], refit=refit)
    assert own.documents_with("lung") == [*LUNG, "new"]
    assert not np.allclose(own.dv["lung"], before)
    own.add_documents({"new": "asthma"}, replace=True, refit=refit)
    assert own.tags_of("new") == ("lung", "new")
    own.add_documents([TaggedDocument("gout", ["new", "joint"])], replace=True, refit=refit)
    assert (own.documents_with("lung"), own.documents_with("joint")[-1]) == (LUNG, "new")


@pytest.mark.parametrize(
    ("documents", "replace"),
    [
        ({"lung": "gout"}, True),
        ({0: "gout"}, False),
        ([TaggedDocument("gout", ["new", 0])], False),
        ([TaggedDocument("gout", [0, 1])], True),
        ([TaggedDocument("gout", [0])] * 2, True),
    ],
)
def test_an_id_is_never_used_twice(own, documents, replace):
    before = saved(own)
    with pytest.raises(InputError, match="used twice"):
        own.add_documents(documents, replace=replace)
    assert saved(own) == before


def test_a_tag_is_forgotten_with_its_last_document(own):
    before = own.dv["lung"]
    own.add_documents([TaggedDocument("gout", [n, "Dr Zhivago", "lung"]) for n in (50, 51)])
    own.remove_documents([50])
    assert b"Zhivago" in saved(own)
    own.remove_documents(own.documents_with("Dr Zhivago"))
    assert b"Zhivago" not in saved(own) + pickle.dumps(own)
    assert "Dr Zhivago" not in own.dv
    assert np.array_equal(own.dv["lung"], before)


@settings(max_examples=25, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, "a", "b", "a/1"]), unique=True), min_size=1, max_size=5
    )
)
def test_no_text_or_tag_is_lost(tags):
    made = FacetDoc2Vec(map(TaggedDocument, TEXTS, tags), vector_size=2)
    for docs in made, FacetDoc2Vec.load(io.BytesIO(saved(made))), pickle.loads(pickle.dumps(made)):
        found = {text: list(docs.tags_of(tag)) for tag, text in docs.texts.items()}
        assert found == dict(zip(TEXTS, tags, strict=False))
        assert set(docs.dv.index_to_key) == {tag for each in tags for tag in each}
        assert np.array_equal(docs.dv.vectors, made.dv.vectors)


def test_the_api_searches_by_a_shared_tag(docs):
    query = {"texts": ["lung", "3"], "by_tag": True}
    answer = client_of(Service(index=docs)).post("/api/v1/search", json=query).json
    found = [[hit["tag"] for hit in hits] for hits in answer["results"]]
    assert found == [tags_of(docs.most_similar(tag)) for tag in ("lung", 3)]


def test_the_commands_take_shared_tags(own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own.save("index")
    hits = json.loads(run_command("gensim-hmt facets search index lung --tag -n 6 --json"))
    assert sorted(hit["tags"] for hit in hits) == [[n, "lung"] for n in LUNG]
    for words in "explain index lung 0", "search index lung --tag --explain":
        assert "share the tag" in CliRunner().invoke(main, ["facets", *words.split()]).stderr


def test_the_commands_need_no_terminology(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.txt").write_text("\n".join(TEXTS))
    made = json.loads(run_command("gensim-hmt facets index lines.txt -o index --json"))
    assert made["weights"] == {"text": 1}
    assert "matched: gout" in run_command("gensim-hmt facets search index gout --explain")
    assert "text: cosine" in run_command("gensim-hmt facets explain index 0 1")


def test_the_page_lists_the_documents_of_a_shared_tag(docs):
    http = client_of(explorer=Explorer(docs))
    assert [each["tag"] for each in http.get("/api/explore/documents?text=Lung").json] == list(
        map(str, LUNG)
    )
    assert http.post("/api/explore/nearest", json={"tag": "0"}).json["hits"]
    assert "share the tag" in http.post("/api/explore/nearest", json={"tag": "lung"}).text


def test_a_new_label_is_not_taken_for_the_id():
    tags = [["heart", "n1"], ["heart", "n2"], ["nerves", "n3"]]
    docs = FacetDoc2Vec(map(TaggedDocument, ["angina", "murmur", "tremor"], tags))
    docs.add_documents([TaggedDocument("wheeze", ["lungs", "n4"])])
    docs.add_documents([TaggedDocument("cough", ["lungs", "n5"])], replace=True)
    assert docs.documents_with("lungs") == ["n4", "n5"]
    assert docs.texts["n4"] == "wheeze"
