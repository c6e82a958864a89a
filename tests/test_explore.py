"""The explorer's routes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from workbench import HOSTILE, client_of, save_index

from gensim_hmt import FacetDoc2Vec
from gensim_hmt.facets.analysis.denials import DocumentReader
from gensim_hmt.facets.explorer import MAX_SHOWN, Explorer
from gensim_hmt.facets.passages import MAX_SECTION

NEAREST = "/api/explore/nearest"


@pytest.fixture(scope="module")
def index_file(tmp_path_factory):
    return save_index(tmp_path_factory.mktemp("index") / "index.hmt")


@pytest.fixture(scope="module")
def docs(index_file):
    return FacetDoc2Vec.load(index_file)


@pytest.fixture(scope="module")
def http(docs):
    return client_of(explorer=Explorer(docs))


@pytest.mark.parametrize("weights", [{}, {"drug": 1}, {"disease": 1, "drug": -0.5}])
def test_hits_are_the_librarys_and_their_shares_add_up(http, docs, weights):
    hits = http.post(NEAREST, json={"tag": "gout/insulin", "weights": weights}).json["hits"]
    expected = docs.most_similar("gout/insulin", weights or None)
    assert [hit["similarity"] for hit in hits] == pytest.approx([s for _, s in expected], abs=1e-5)
    for hit in hits:
        assert sum(hit["shares"]) == pytest.approx(hit["similarity"], abs=1e-5)


@pytest.mark.parametrize(
    "text", [f"😀 {HOSTILE} Podagra!", "用胰岛素，治哮喘", "A ﬁne lung disease (LD): LD, gout"]
)
def test_tokens_spell_the_text(http, text):
    view = http.post(NEAREST, json={"text": text}).json["query"]
    assert "".join(before + own for before, own, *_ in view["tokens"]) + view["rest"] == text
    assert ["disease"] in [token[4] for token in view["tokens"]]
    assert max(token[5] for token in view["tokens"]) == 1


def test_the_map_follows_the_facet(http):
    def gap(facet, first, second):
        points = http.post("/api/explore/map", json={"facet": facet}).json["points"]
        places = {tag: complex(x, y) for tag, _, x, y in points}
        return abs(places[first] - places[second])

    same_drug, same_disease = ("gout/insulin", "asthma/insulin"), ("gout/insulin", "gout/aspirin")
    assert gap("drug", *same_drug) < gap("drug", *same_disease)
    assert gap("disease", *same_drug) > gap("disease", *same_disease)


def test_an_index_that_is_left_with_no_vectors_opens(index_file):
    docs = FacetDoc2Vec.load(index_file)
    docs.remove_documents(set(docs.texts) - {"empty"})
    http = client_of(explorer=Explorer(docs))
    assert http.get("/api/explore/about").json["first"] == "empty"


def test_shared_concepts_are_those_that_explain_gives(http, docs):
    text = "Podagra after aspirin, but no asthma"
    answer = http.post(NEAREST, json={"text": text}).json
    for hit in answer["hits"]:
        shares = docs.explain_search(text, hit["tag"]).facets
        expected = {match.first for share in shares for match in share.shared}
        assert {concept["name"] for concept in hit["shared"]} == expected
    assert {"concept": "gout", "name": "gout", "types": ["disease"]} in answer["hits"][0]["shared"]
    assert [answer["query"]["tokens"][place][1] for place in answer["query"]["denied"]] == [
        "asthma"
    ]


def test_another_persons_finding_is_marked(http):
    query = http.post(NEAREST, json={"text": "Gout. Her father has asthma."}).json["query"]
    assert [query["tokens"][place][1] for place in query["other_person"]] == ["asthma"]
    assert query["denied"] == []


def test_a_concept_beyond_the_shown_text_is_still_shared(index_file):
    docs = FacetDoc2Vec.load(index_file)
    docs.add_documents({"long": "Zebras. " * MAX_SHOWN + "Gout."})
    first = Explorer(docs).nearest("", "zebras with podagra", {"keywords": 1})["hits"][0]
    assert (first["tag"], [concept["name"] for concept in first["shared"]]) == ("long", ["gout"])


def test_an_older_index_lists_shared_concepts():
    docs = FacetDoc2Vec.load(Path(__file__).parent / "fixtures" / "index-1.hmt")
    hits = Explorer(docs).nearest("gout/insulin", "", {"disease": 1})["hits"]
    shared = {hit["tag"]: [concept["name"] for concept in hit["shared"]] for hit in hits}
    assert (shared["gout/aspirin"], shared["arthritis/aspirin"]) == (["gout"], [])


def test_an_answer_gives_the_default_weights_and_the_estimated_facets(http, docs):
    usual = http.post(NEAREST, json={"text": "podagra"}).json
    own = http.post(NEAREST, json={"text": "podagra", "weights": {"drug": 1}}).json
    assert own["default_weights"] == usual["weights"] != own["weights"]
    assert own["query"]["estimated"] == list(docs.estimated_facets_of("podagra")) == ["drug"]


def spelled(view):
    return "".join(before + own for before, own, *_ in view["tokens"]) + view["rest"]


def marked(view):
    return [(run, kind) for _, runs in view["matched"] for run, kind, _ in runs if kind]


@pytest.mark.parametrize("filler", ["Zebras graze. ", "zebras ", "斑马吃草", "😀"])
@pytest.mark.parametrize("length", [MAX_SECTION // 3, 3 * MAX_SECTION])
def test_a_long_hit_shows_its_best_passage_and_can_be_read_whole(index_file, filler, length):
    padding = filler * (length // len(filler))
    text = f"One weekend. {padding} Weekends bring more admissions. {padding} An admission."
    docs = FacetDoc2Vec.load(index_file)
    docs.add_documents({"long": text})
    http, query = client_of(explorer=Explorer(docs)), {"text": "weekend admission"}
    hit = http.post(NEAREST, json=query).json["hits"][0]
    assert spelled(hit) == text[hit["start"] : hit["end"]]
    assert marked(hit) == [("Weekends", "word"), ("admissions", "word")]
    assert hit["end"] - hit["start"] < 400
    parts = []
    while (start := parts[-1]["end"] if parts else 0) < hit["length"]:
        asked = query | {"hit": "long", "start": start}
        parts.append(http.post("/api/explore/text", json=asked).json)
    assert "".join(map(spelled, parts)) == text
    assert sum(len(marked(part)) for part in parts) == 4


@pytest.mark.parametrize(
    ("query", "written"),
    [("gout", "Podagra"), ("lung disease", "哮喘"), ("therapy", "Therapies"), ("发热", "發熱")],
)
def test_a_match_at_the_end_of_a_book_is_found(index_file, query, written):
    docs = FacetDoc2Vec.load(index_file)
    book = "No gout. " + "Zebras graze. " * 2 * MAX_SECTION + written
    docs.add_documents({"book": book})
    docs.remove_documents(set(docs.texts) - {"book"})
    (hit,) = Explorer(docs).nearest("", query, {"keywords": 1})["hits"]
    assert [run for run, _ in marked(hit)] == [written]


@pytest.mark.parametrize("asked", [{"start": -1}, {"start": 999}, {"start": "0"}, {"hit": "none"}])
def test_reading_outside_a_text_is_an_error(http, asked):
    assert http.post("/api/explore/text", json={"text": "gout"} | asked).status_code == 400


def test_keywords_are_marked_only_while_they_count(http):
    usual = http.post(NEAREST, json={"text": "limps with podagra on Mondays"}).json
    assert marked(usual["query"]) == [("limps", "word"), ("podagra", "concept")]
    hit = next(hit for hit in usual["hits"] if hit["tag"] == "gout/aspirin")
    assert {"asked": "podagra", "found": "gout"} in hit["keywords"]
    own = http.post(NEAREST, json={"text": "limps with podagra", "weights": {"disease": 1}}).json
    assert not any(marked(view) for view in [own["query"], *own["hits"]])


def test_hanging_searches_block_no_other(docs, monkeypatch):
    n_hanging = 10  # more than the pages' lane runs at once
    arrived, may_go_on = threading.Semaphore(0), threading.Event()
    read = DocumentReader.read_numbered

    def stalled(self, texts, progress):
        if texts[0].startswith("hang"):
            arrived.release()
            may_go_on.wait()
        return read(self, texts, progress)

    http = client_of(explorer=Explorer(docs))
    monkeypatch.setattr(DocumentReader, "read_numbered", stalled)
    with ThreadPoolExecutor(n_hanging + 1) as pool:
        try:
            for number in range(n_hanging):
                pool.submit(http.post, NEAREST, json={"text": f"hang {number}"})
            assert all(arrived.acquire(timeout=30) for _ in range(n_hanging))
            answer = pool.submit(http.post, NEAREST, json={"text": "gout"}).result(30)
        finally:
            may_go_on.set()
    assert "gout" in spelled(answer.json["hits"][0]).replace("podagra", "gout")
