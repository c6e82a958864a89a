"""Many queries at once, large collections, wordy queries, and asking for a difference."""

import logging
import random

import pytest
from ward import DOCUMENTS, KB

from gensim_hmt import FacetDoc2Vec, InputError, KnowledgeBase

ANIMALS = [f"{a}{b}{c}ox" for a in "bdfgk" for b in "aeiou" for c in "lmnprt"]
HEART = KnowledgeBase(
    [
        ("asthma", "D1", "disease", ""),
        ("heart attack", "D2", "disease", ""),
        ("myocardial infarction", "D2", "disease", ""),
        ("headache", "D3", "disease", ""),
        ("aspirin", "C1", "drug", ""),
        ("heparin", "C2", "drug", ""),
        ("lysine acetylsalicylate", "C3", "drug", "C1"),
    ]
)
TRIALS = {
    "asked": "Aspirin after a heart attack",
    "other drug": "Heparin for myocardial infarction",
    "other disease": "Aspirin for a headache",
    "neither": "Asthma in children",
    "same drug": "Aspirin in heart attack: a trial",
    "no drug": "Life after a heart attack",
    "both drugs": "Aspirin and heparin after a heart attack",
    "narrower drug": "Lysine acetylsalicylate after a heart attack",
    "denied drug": "After a heart attack, no heparin",
}


def tags_of(hits):
    return [tag for tag, _ in hits]


@pytest.fixture(scope="module")
def large():
    """More documents than a search has candidates."""
    rng = random.Random(0)
    herds = [rng.sample(ANIMALS, 12) for _ in range(30)]
    texts = [" ".join(["herd", *rng.choices(herds[n % 30], k=15)]) for n in range(900)]
    docs = FacetDoc2Vec([*texts, *DOCUMENTS.values()], kb=KB, vector_size=16)
    docs.add_documents([f"{text} 4041" for text in texts[:5]])
    docs.remove_documents(range(0, 900, 7))
    return docs


@pytest.mark.parametrize("weights", [None, "uniform", {"disease": 1, "keywords": 0.5}])
@pytest.mark.parametrize("workers", [1, 2])
def test_many_queries_get_what_each_gets_alone(large, weights, workers):
    queries = [*ANIMALS, "", "herd", "podagra and aspirin", "4041", "unheard", ["herd", "balox"]]
    found = large.search_many(iter(queries), weights, topn=7, workers=workers)
    for query, hits in zip(queries, found, strict=True):
        alone = large.search(query, weights, topn=7)
        assert tags_of(hits) == tags_of(alone)
        assert dict(hits) == pytest.approx(dict(alone), abs=1e-5)


@pytest.mark.parametrize("query", ["herd balox", "balox kutox", "gout", "4041"])
def test_asking_for_more_hits_changes_no_score(large, query):
    few, every = large.search(query, topn=10), large.search(query, topn=2000)
    assert dict(few) == pytest.approx(dict(every[: len(few)]), abs=1e-5)
    assert set(tags_of(every)) <= set(large.texts)
    for tag, score in [*few[:3], every[-1]]:
        assert large.explain_search(query, tag).similarity == pytest.approx(score, abs=1e-5)
        assert score <= 1 + 1e-5


def test_a_change_is_seen_by_the_next_search():
    docs = FacetDoc2Vec(DOCUMENTS, kb=KB)
    assert docs.search_many(["zebra", "gout"])[0] == []
    docs.add_documents({"new": "A zebra with gout"})
    assert docs.search_many(["zebra", "gout"])[0][0][0] == "new"
    docs.remove_documents(["new"])
    assert not any("new" in dict(hits) for hits in docs.search_many(["zebra", "gout"], topn=99))


def test_queries_that_find_nothing_keep_their_places_and_get_one_warning(large, caplog):
    with caplog.at_level(logging.WARNING):
        found = large.search_many(["gout", None, "unheard", "herd"])
    assert list(map(bool, found)) == [True, False, False, True]
    (message,) = caplog.messages
    assert "2 of the 4" in message and "queries[1]: The query is empty" in message
    assert large.search_many([]) == []
    assert large.search_many(["gout", "herd"], topn=0) == [[], []]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"queries": "gout"}, "queries must be a list"),
        ({"queries": ["gout", 7]}, r"queries\[1\]"),
        ({"queries": [], "weights": {"colour": 1}}, "colour"),
        ({"queries": [], "weights": "heavy"}, "heavy"),
        ({"queries": ["gout"], "workers": 0}, "workers"),
    ],
)
def test_bad_arguments_are_named(large, arguments, message):
    with pytest.raises(InputError, match=message):
        large.search_many(**arguments)


def test_a_wordy_query_is_about_the_word_that_documents_repeat():
    rng = random.Random(0)

    def text(*words):
        return " ".join([*rng.sample(ANIMALS, 20), *words])

    texts = {f"topic{n}": text(*["tides"] * 4) for n in range(6)}
    texts |= {f"filler{n}": text("information", "concerning") for n in range(6)}
    docs = FacetDoc2Vec(texts | {f"other{n}": text() for n in range(40)})
    hits = docs.search("Please send any information you have concerning tides", topn=6)
    assert all(tag.startswith("topic") for tag in tags_of(hits))


def test_a_synonym_outranks_the_words_by_themselves():
    texts = {
        "literal": "Rest after a heart attack",
        "synonym": "Rest after a myocardial infarction",
    }
    texts |= {"one word": "Rest after an asthma attack", "other word": "Rest for the heart"}
    hits = FacetDoc2Vec(texts, kb=HEART).search("heart attack", topn=2)
    assert tags_of(hits) == ["literal", "synonym"]


@pytest.mark.parametrize("others", [{}, {"text": 0.5}, {"text": 0.4, "keywords": 0.4}])
def test_different_means_that_it_has_one_and_another(others):
    docs = FacetDoc2Vec(TRIALS, kb=HEART)
    weights = {"disease": 1, "drug": -1} | others
    for hits in (docs.most_similar("asked", weights), docs.search(TRIALS["asked"], weights)):
        assert hits[0][0] == "other drug"
    penalties = {tag: docs.similarity("asked", tag, {"drug": -1}) for tag in TRIALS}
    assert [tag for tag, penalty in penalties.items() if penalty > -1] == ["other drug"]


def test_a_drug_that_came_after_the_fit_differs_from_the_others():
    kb = KnowledgeBase([(name, name, "drug") for name in ("digoxin", "codeine", "warfarin")])
    docs = FacetDoc2Vec({"a": "digoxin dose", "b": "codeine dose", "c": "rest"}, kb=kb)
    docs.add_documents({"d": "warfarin"}, refit=False)
    assert {tag for tag, _ in docs.search("warfarin", {"drug": -1})} == {"a", "b"}


def test_a_large_collection_fills_a_list_that_the_keywords_cannot():
    rng = random.Random(0)
    texts = [" ".join(rng.sample(ANIMALS, 4)) for _ in range(10_000)]
    docs = FacetDoc2Vec([f"wombat {text}" for text in texts[:50]] + texts[50:])
    hits = [tag for tag, _ in docs.search("wombat", topn=80)]
    assert len(hits) == 80
    assert sorted(hits[:50]) == list(range(50))
