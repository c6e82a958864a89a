"""Searching by keywords and facets, with evidence first."""

import json

import pytest
from click.testing import CliRunner
from toy_encoder import install, make_encoder
from ward import DOCUMENTS, KB, ROWS

from gensim_hmt import FacetDoc2Vec, InputError, KnowledgeBase
from gensim_hmt.cli import main

NOTES = {
    "code": "The pump showed error 4041 twice.",
    "other code": "The pump showed error 4042 twice.",
    "short form": "Her body mass index (BMI) rose, and BMI was noted again.",
    "denies": "Patients were limping and took aspirin daily. They had no gout.",
    "denies all": "患者否认哮喘，每天吃药。",
    "affirms": "患者有哮喘，每天吃药。",
    "vague": "Patients were limping and limping daily.",
    "buried": "The invoice for the garden fence, with podagra in the margin, came late by post.",
    "chinese": "今天早上肚子特别疼",
}


def tags_of(hits):
    return [tag for tag, _ in hits]


@pytest.fixture(scope="module")
def docs():
    return FacetDoc2Vec(DOCUMENTS | NOTES, kb=KB)


@pytest.mark.parametrize(
    ("query", "tag"),
    [
        ("error 4041", "code"),
        ("4042", "other code"),
        ("bmi", "short form"),
        ("fencing invoices", "buried"),
        ("早上肚", "chinese"),
    ],
)
def test_exact_words_decide(docs, query, tag):
    assert tags_of(docs.search(query, topn=1)) == [tag]


def test_keywords_take_in_synonyms_and_narrower_concepts(docs):
    def found(query):
        return set(tags_of(docs.search(query, {"keywords": 1}, topn=99)))

    assert found("podagra") == {"buried", *(tag for tag in DOCUMENTS if "gout" in tag)}
    lungs = {tag for tag in DOCUMENTS if tag.startswith(("asthma", "bronchitis"))}
    assert found("lung disease") == lungs | {"affirms"}
    assert not found("bronchitis") & {"asthma/aspirin"}


@pytest.mark.parametrize("weights", [None, "uniform", {"disease": 1, "keywords": 0.5}])
def test_the_shares_of_a_hit_add_up(docs, weights):
    for tag, score in docs.search("podagra and aspirin", weights):
        explanation = docs.explain_search("podagra and aspirin", tag, weights)
        assert explanation.similarity == pytest.approx(score, abs=1e-5)
    explanation = docs.explain_search("podagra and aspirin", "gout/aspirin", weights)
    (keywords,) = (share for share in explanation.facets if share.facet == "keywords")
    assert keywords.share > 0 and set(keywords.keywords) == {"gout", "aspirin"}
    assert "matched: " in str(explanation)


def test_two_documents_can_be_compared_by_keywords(docs):
    ((tag, score),) = docs.most_similar("code", {"keywords": 2}, topn=1)
    assert (tag, score) == ("other code", pytest.approx(2))
    assert docs.similarity("code", tag, {"keywords": 2}) == pytest.approx(2)
    assert docs.explain("code", tag, {"keywords": 2}).facets[0].facet == "keywords"
    assert docs.similarity("code", "code", {"keywords": 2}) == 2


@pytest.mark.parametrize("query", ["gout", "Patients were limping daily with gout"])
def test_a_mention_outranks_every_estimate(docs, query):
    ranked = tags_of(docs.search(query, {"disease": 1}, topn=99))
    mentioning = ["buried", *(tag for tag in DOCUMENTS if "gout" in tag)]
    estimated = [tag for tag in ranked if "disease" in docs.estimated_facets(tag)]
    assert {"vague", "denies"} <= set(estimated)
    assert max(map(ranked.index, mentioning)) < min(map(ranked.index, estimated))


def test_a_denied_finding_is_no_match(docs):
    assert "denies" not in tags_of(docs.search("gout", {"keywords": 1}, topn=99))
    assert "denies all" not in tags_of(docs.search("哮喘", {"keywords": 1}, topn=99))
    assert docs.estimated_facets("denies") == ("disease",)
    assert not any(share.shared for share in docs.explain_search("gout", "denies").facets)
    assert tags_of(docs.search("no gout", topn=1)) == ["denies"]


@pytest.mark.parametrize(
    ("text", "is_denied"),
    [
        ("ＮＯ gout", True),
        ("哮喘（－）", True),
        ("gout (−)", True),
        ("哮喘陰性", True),
        ("並非哮喘", True),
        ("She doesn’t have gout", True),
        ("She doesnʼt have gout", True),
        ("with<b>out</b> gout", True),
        ("Lung disease (LD) was ruled out.", True),
        ("Lung disease (LD) was found.", False),
        ("Aspirin (no insulin) (gout)", False),
        ("No insulin\nGout", False),
    ],
)
def test_a_denial_is_read_however_it_is_typed(docs, text, is_denied):
    assert ("disease" in docs.estimated_facets_of(text)) == is_denied


def test_a_query_that_denies_still_finds_its_words(docs):
    assert "buried" in tags_of(docs.search("absence of podagra", {"keywords": 1}))


def test_a_mention_in_passing_ranks_below_a_subject():
    filler = " ".join(f"word{letter * 3}" for letter in "abcdefghijklmnopqrstuvwxyz") * 3
    texts = {"passing": f"{filler} gout", "subject": "Gout, and gout with asthma."}
    ranked = tags_of(FacetDoc2Vec(DOCUMENTS | texts, kb=KB).search("gout", {"disease": 1}))
    assert ranked.index("subject") < ranked.index("passing")


def test_an_estimate_is_called_one_on_either_side(docs):
    assert docs.estimated_facets_of("limping after aspirin") == ("disease",)
    for query, tag, words in [
        ("limping", "gout/aspirin", "estimated for the first"),
        ("gout", "vague", "estimated for the second"),
    ]:
        assert words in str(docs.explain_search(query, tag, {"disease": 1}))


@pytest.mark.parametrize(
    ("query", "weights", "words"),
    [
        (" ", None, "is empty"),
        ("zzz of the", None, "no word that the index knows"),
        ("zzz 777", {"disease": 1}, "no word that the index knows"),
    ],
)
def test_finding_nothing_is_explained(docs, caplog, query, weights, words):
    assert docs.search(query, weights) == []
    assert words in caplog.text


def test_a_type_may_be_named_keywords():
    docs = FacetDoc2Vec(DOCUMENTS, kb=KnowledgeBase([(t, c, "keywords") for t, c, *_ in ROWS]))
    assert len(docs.search("gout", {"keywords_": 1}, topn=99)) == 3
    assert len(docs.search("gout", {"keywords": 1}, topn=99)) == len(DOCUMENTS)


def test_a_pretrained_encoder_helps_the_text_facet(tmp_path, monkeypatch):
    folder = install(tmp_path, monkeypatch)
    texts = {"a": "small jaw", "b": "tiny chin", "c": "small toe", "d": "chin guard"}
    assert tags_of(FacetDoc2Vec(texts, kb=KB).most_similar("a", topn=1)) == ["c"]
    docs = FacetDoc2Vec(texts, kb=KB, encoder=folder)
    assert tags_of(docs.most_similar("a", topn=1)) == ["b"]
    assert docs.search("zzz") == []
    docs.save("index.hmt")
    folder.rename("moved")
    with pytest.raises(InputError, match="encoder="):
        FacetDoc2Vec.load("index.hmt")
    with pytest.raises(InputError, match="other vectors"):
        FacetDoc2Vec.load("index.hmt", encoder=make_encoder(tmp_path / "other", seed=1))
    assert FacetDoc2Vec.load("index.hmt", encoder="moved").search("jaw") == docs.search("jaw")
    with pytest.raises(InputError, match="'closed-form', 'paper', a folder"):
        FacetDoc2Vec(texts, kb=KB, encoder="closed_form")


def test_the_command_explains_and_marks_estimates(docs, tmp_path):
    docs.save(index := tmp_path / "index.hmt")

    def search(*words):
        return CliRunner().invoke(main, ["facets", "search", str(index), *words])

    assert "matched: gout" in search("podagra", "--explain").stdout
    assert "(estimated: disease)" in search("gout", "-w", "disease", "-n", "20").stdout
    assert "no concept of disease" in search("limping", "-w", "Disease").stderr
    assert "is empty" in search("").stderr
    (hit,) = json.loads(search("4041", "--explain", "--json", "-n", "1").stdout)
    assert hit["tag"] == "code" and ["4041"] in [share["keywords"] for share in hit["facets"]]


def test_only_a_denied_finding_or_a_relatives_is_set_apart(docs):
    for text in ("Her father has gout", "Family history: gout"):
        assert "disease" in docs.estimated_facets_of(text)
    for text in ("The risk of gout", "A history of gout", "Possible gout", "Her father says gout"):
        assert "disease" not in docs.estimated_facets_of(text)


def test_being_different_does_not_make_up_for_another_disease():
    texts = {
        "asked": "Gout was treated with aspirin.",
        "same disease": "A long letter on fences, invoices and gout, which mentions ibuprofen.",
        "other disease": "Asthma and insulin.",
    }
    docs, weights = FacetDoc2Vec(DOCUMENTS | texts, kb=KB), {"disease": 1, "drug": -1}
    gains = {
        tag: next(s.share for s in docs.explain("asked", tag, weights).facets if s.facet == "drug")
        for tag in ("same disease", "other disease")
    }
    assert 0 < gains["other disease"] < 0.3 < gains["same disease"]


def test_a_keyword_is_named_as_the_query_spells_it():
    docs = FacetDoc2Vec(["Clouding of the lens in diabetes", "A sore knee"])
    keywords = docs.explain_search("Lens, Diabetes", 0, {"keywords": 1}).facets[0].keywords
    assert set(keywords) == {"lens", "diabetes"}


def test_a_stop_word_in_capitals_may_be_a_name():
    texts = ["vitamin D intake", "vitamin A intake in children", "ALL in adults", "all is well"]
    docs = FacetDoc2Vec(texts)
    assert docs.search("vitamin A intake")[0][0] == 1
    assert [tag for tag, _ in docs.search("ALL")] == [2]
