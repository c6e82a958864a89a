"""An index that is small, and whose documents come and go."""

import io
import tracemalloc
import zipfile
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ward import DOCUMENTS, KB, ROWS

from gensim_hmt import FacetDoc2Vec, InputError, KnowledgeBase

TERMS = ["".join(parts) for parts in product("bdfgkl", "aiou", "mnprt", "aiou")]


def many_types(n_types, n_documents):
    """Each document mentions three of the first 240 terms."""
    kb = KnowledgeBase([(term, "", f"type{n % n_types}") for n, term in enumerate(TERMS[:254])])
    rng = np.random.default_rng(0)
    return FacetDoc2Vec([" ".join(rng.choice(TERMS[:240], 3)) for _ in range(n_documents)], kb=kb)


def saved(docs):
    docs.save(stream := io.BytesIO())
    return stream.getvalue()


def reopened(docs):
    return FacetDoc2Vec.load(io.BytesIO(saved(docs)))


@pytest.fixture(scope="module")
def wide():
    return saved(many_types(127, 300))


def test_removing_and_replacing():
    docs = FacetDoc2Vec(DOCUMENTS, kb=KB)
    before = docs.dv["asthma/insulin"].copy()
    docs.remove_documents(["gout/aspirin", "gout/insulin"])
    docs.add_documents({"gout/ibuprofen": "Zebras and asthma."}, replace=True)
    assert len(docs) == len(docs.dv) == len(DOCUMENTS) - 2 and "gout/aspirin" not in docs
    assert docs.search("gout", {"keywords": 1}) == []
    assert [tag for tag, _ in docs.search("zebra")] == ["gout/ibuprofen"]
    assert np.array_equal(docs.dv["asthma/insulin"], before)


def test_a_concept_that_came_after_the_fit_is_found_in_its_facet():
    docs = FacetDoc2Vec(DOCUMENTS, kb=KnowledgeBase([*ROWS, ("mumps", "mumps", "disease")]))
    docs.add_documents({"bare": "Mumps.", "worded": "Patients with mumps.", "gone": "Mumps!"})
    docs.remove_documents(["gone"])
    assert set(dict(docs.search("mumps", {"disease": 1}))) == {"bare", "worded"}
    assert set(dict(docs.search("patients with mumps", {"disease": 1}, 2))) == {"bare", "worded"}
    assert set(dict(docs.most_similar("worded", {"disease": 1}, 1))) == {"bare"}


def test_a_string_with_no_tag_replaces_nothing():
    docs = FacetDoc2Vec({1: "gout", 2: "asthma"}, kb=KB)
    with pytest.raises(InputError, match=r"tag 2 is used twice.* give a dict"):
        docs.add_documents(["aspirin"], replace=True)
    assert docs.texts[2] == "asthma"


def test_a_number_is_never_given_out_twice():
    docs = FacetDoc2Vec(list(DOCUMENTS.values()), kb=KB)
    docs.remove_documents([0, 11])
    docs = reopened(docs)
    docs.add_documents(["gout"])
    assert list(docs.texts) == [*range(1, 11), 12]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda docs: docs.remove_documents(["gout/aspirin", "absent"]), "No document has"),
        (lambda docs: docs.remove_documents("gout/aspirin"), "tags must be"),
        (lambda docs: docs.remove_documents(docs.texts), "every document"),
        (lambda docs: docs.add_documents({"gout/aspirin": "x", "b": 1}, replace=True), "string"),
    ],
)
def test_a_refused_change_changes_nothing(call, message):
    docs = FacetDoc2Vec(DOCUMENTS, kb=KB)
    with pytest.raises(InputError, match=message):
        call(docs)
    assert dict(docs.texts) == DOCUMENTS


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.lists(st.sampled_from(TERMS[:9]))), max_size=9))
def test_the_way_to_a_collection_makes_no_difference(wide, steps):
    """An empty list of words removes."""
    docs, direct = (FacetDoc2Vec.load(io.BytesIO(wide)) for _ in range(2))
    docs.remove_documents(range(6, 300))
    for tag, words in steps:
        if words:
            docs.add_documents({tag: " ".join(words)}, replace=True, refit=False)
        elif tag in docs and len(docs) > 1:
            docs.remove_documents([tag])
    direct.add_documents(docs.texts, replace=True, refit=False)
    direct.remove_documents(set(direct.texts) - set(docs.texts))
    # A saved index has forgotten the words that no document has any longer.
    held = " ".join(docs.texts.values()).split()[-3:]
    for other, query in ((direct, TERMS[:3]), (reopened(docs), held)):
        assert other.dv.index_to_key == docs.dv.index_to_key
        assert other.dv.vectors == pytest.approx(docs.dv.vectors, abs=5e-3)
        for weights in (None, {"type1": 1, "type2": -1, "keywords": 1}):
            ours, theirs = (dict(each.search(query, weights, 99)) for each in (docs, other))
            assert ours == pytest.approx(theirs, abs=5e-3)


def test_rare_facets_are_unit_vectors_that_agree_with_the_scores(wide):
    docs = FacetDoc2Vec.load(io.BytesIO(wide))
    for vectors in (docs.dv, docs.facet("type100"), docs.facet("type126")):
        assert np.linalg.norm(vectors.vectors, axis=1) == pytest.approx(1, abs=1e-4)
    for tag, score in docs.most_similar(0):
        assert docs.dv.similarity(0, tag) == pytest.approx(score, abs=1e-4)
    assert docs.infer_vector(docs.texts[0]) == pytest.approx(docs.dv[0], abs=5e-3)
    holders = {tag for tag, text in docs.texts.items() if TERMS[100] in text.split()}
    assert set(dict(docs.search(TERMS[100], {"type100": 1}, len(holders)))) == holders


def test_a_document_costs_no_more_for_the_types_that_it_does_not_mention():
    def bytes_each(n_types):
        docs = many_types(n_types, 300)
        before = len(saved(docs))
        docs.add_documents(list(docs.texts.values()), refit=False)
        return (len(saved(docs)) - before) / 300

    assert bytes_each(127) < 1.2 * bytes_each(4) < 1400


def test_adding_a_document_copies_no_others():
    def peak_bytes(n_documents):
        docs = FacetDoc2Vec(DOCUMENTS, kb=KB)
        docs.add_documents(["gout and aspirin"] * n_documents, refit=False)
        docs.add_documents(["asthma"], refit=False)  # lists and dicts now have room to spare
        tracemalloc.start()
        docs.add_documents(["asthma"], refit=False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(6000) < 1.5 * peak_bytes(60)


@pytest.mark.parametrize("part", ["postings/rows", "postings/starts", "masses/columns"])
def test_a_mapped_file_that_points_outside_itself_is_refused(tmp_path, part):
    whole = saved(FacetDoc2Vec(DOCUMENTS, kb=KB))
    with zipfile.ZipFile(io.BytesIO(whole)) as old, zipfile.ZipFile(tmp_path / "i", "w") as new:
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, member[:-2] + b"\x7f\x7f" if name == f"{part}.npy" else member)
    with pytest.raises(InputError, match="damaged"):
        FacetDoc2Vec.load(tmp_path / "i", mmap="r")


def test_texts_that_are_held_follow_a_refit():
    docs = FacetDoc2Vec({"a": "sore knee", "b": "stiff neck"})
    texts = docs.texts
    docs.add_documents({"c": "dry cough"}, refit=True)
    docs.add_documents({"d": "red eye"})
    assert list(texts) == ["a", "b", "c", "d"]
