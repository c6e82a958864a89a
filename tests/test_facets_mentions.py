"""An index finds what the linker's annotations do, with their status."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_hmt import ConceptLinker, FacetDoc2Vec, KnowledgeBase
from gensim_hmt.facets.analysis import denials
from gensim_hmt.facets.model import index_of

TERMS = {
    "finding": [
        ["chest pain"],
        ["fever", "pyrexia", "发热", "发烧"],
        ["short thumb"],
        ["broad thumb"],
        ["small ear"],
        ["dolichocephaly"],
        ["头痛"],
        ["腹泻"],
        ["rheumatoid arthritis", "RA"],
        ["disease"],
    ],
    "drug": [["aspirin"]],
}
KB = KnowledgeBase(
    (term, terms[0].replace(" ", "-"), name)
    for name, concepts in TERMS.items()
    for terms in concepts
    for term in terms
)
NOTES = {
    "chest": "She woke with pain in the chest and took aspirin.",
    "no chest": "There is no pain in the chest.",
    "thumbs": "He has short and broad thumbs.",
    "ears": "EARS: small",
    "skull": "The head is dolichocephalic.",
    "head": "昨天开始头很痛。",
    "no head": "今天头不痛。",
    "gut": "孩子拉肚子两天了。",
    "air": "She was comfortable overnight, and her saturation was 97% on RA.",
    "joints": "She has a long history of RA, and the disease is quiet.",
    "no pyrexia": "He denies pyrexia.",
    "no heat": "没有发烧。",
    "fever": "A fever since Monday.",
}


@pytest.fixture(scope="module")
def docs():
    return FacetDoc2Vec(NOTES, kb=KB, seed=0)


def concepts_in(docs, tag):
    return [(KB.concepts_of(each.terms[0])[0].id, each.status) for each in docs.mentions(tag)]


def matched(docs, query):
    return {tag for tag, score in docs.search(query, {"keywords": 1}) if score > 0}


def test_mentions_are_the_linkers_annotations(docs):
    annotated = ConceptLinker(KB, seed=0).fit().annotate_many(NOTES.values())
    for tag, annotations in zip(NOTES, annotated, strict=True):
        assert concepts_in(docs, tag) == [(each.concept, each.status) for each in annotations]
    assert concepts_in(docs, "air") == []
    assert concepts_in(docs, "no head") == [("头痛", "denied")]
    assert [each.text for each in docs.mentions("joints")] == ["RA"]


@pytest.mark.parametrize(
    ("query", "tag"),
    [
        ("chest pain", "chest"),
        ("short thumb", "thumbs"),
        ("broad thumb", "thumbs"),
        ("small ear", "ears"),
        ("dolichocephaly", "skull"),
        ("头痛", "head"),
        ("腹泻", "gut"),
        ("rheumatoid arthritis", "joints"),
        ("RA treatment", "joints"),
        ("ache in the chest", "chest"),
    ],
)
def test_a_concept_finds_its_rewording(docs, query, tag):
    assert docs.search(query, {"finding": 1})[0][0] == tag
    assert docs.search(query, {"keywords": 1})[0][0] == tag
    (share,) = [each for each in docs.explain_search(query, tag).facets if each.facet == "finding"]
    assert len(share.shared) == 1


def test_a_reworded_mention_keeps_its_words_unless_it_is_denied(docs):
    assert matched(docs, "chest") == matched(docs, "chest pain") == {"chest"}
    assert matched(docs, "肚子") == {"gut"}
    assert matched(docs, "头痛") == {"head"}


@pytest.mark.parametrize("query", ["no fever", "without pyrexia", "没有发热"])
def test_a_denial_matches_those_of_synonyms(docs, query):
    assert {tag for tag, _ in docs.search(query, {"keywords": 1}, topn=2)} == {
        "no pyrexia",
        "no heat",
    }


def test_saved_and_pickled_indexes_read_alike(docs, tmp_path):
    docs.save(tmp_path / "notes.hmt")
    for other in (FacetDoc2Vec.load(tmp_path / "notes.hmt"), pickle.loads(pickle.dumps(docs))):
        assert [other.mentions(tag) for tag in NOTES] == [docs.mentions(tag) for tag in NOTES]
        assert other.search("thumbs are broad") == docs.search("thumbs are broad")


def test_batches_and_threads_change_nothing(docs, monkeypatch):
    monkeypatch.setattr(denials, "_BATCH", 60)
    assert (FacetDoc2Vec(NOTES, kb=KB, seed=0).dv.vectors == docs.dv.vectors).all()


def test_a_large_collection_seeks_roots_in_short_sentences_only(monkeypatch, tmp_path):
    long = "When we saw him again in the clinic last week his head was still dolichocephalic "
    texts = NOTES | {"long": long + "and he told us that he had pain in the chest."}
    assert len(FacetDoc2Vec(texts, kb=KB).mentions("long")) == 2
    monkeypatch.setattr(denials, "_LARGE", 100)
    FacetDoc2Vec(texts, kb=KB).save(tmp_path / "large.hmt")
    monkeypatch.undo()
    large = FacetDoc2Vec.load(tmp_path / "large.hmt")
    assert concepts_in(large, "long") == [("chest-pain", "present")]
    assert concepts_in(large, "skull") == [("dolichocephaly", "present")]


def test_modifiers_with_a_type_of_their_own_stay_a_facet():
    kb = KnowledgeBase([("severe", "M", "severity"), ("asthma", "D", "finding")])
    assert len(FacetDoc2Vec(["Severe asthma", "Asthma"], kb=kb).mentions(0)) == 2


PIECES = """
    no pain in the chest short and broad thumbs EARS : small , . ( ) RA rheumatoid arthritis if
    fever mother 头 很 不 痛 、 拉肚子 + - 2 é &lt; <b> \\n
"""
TEXTS = st.lists(st.sampled_from(PIECES.split()), max_size=14).map(
    lambda pieces: " ".join(pieces).replace("\\n", "\n")
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(TEXTS, max_size=20))
def test_a_text_is_read_alike_alone_among_others_and_as_numbers(docs, texts):
    reader = index_of(docs).indexer.reader
    read = reader.read(texts)
    assert read == [reader.read([text])[0] for text in texts]
    kinds, sequence = reader.read_numbered(texts, False)
    for text, tokens, numbers in zip(texts, read, sequence.tolist(), strict=True):
        assert [kinds[n][:2] for n in numbers] == [(each.words, each.terms) for each in tokens]
        assert all(each.words and 0 <= each.start < each.end <= len(text) for each in tokens)
        assert sorted(each.start for each in tokens) == [each.start for each in tokens]


def test_a_feared_finding_is_found_after_a_present_one():
    texts = {
        "feared": "Return if fever develops.",
        "present": "The boy came back from school on Monday with a fever.",
        "other": "Aspirin for chest pain.",
    }
    docs = FacetDoc2Vec(texts, kb=KB, seed=0)
    for query in ("fever", "pyrexia"):
        assert [tag for tag, _ in docs.search(query, topn=2)] == ["present", "feared"]
