"""Where a search's keywords matched."""

import json

import pytest
import ward
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_hmt import FacetDoc2Vec, KnowledgeBase
from gensim_hmt.cli import main

TEXTS = {
    "stems": "😀 Admissions rose at the ﬁrst weekends.",
    "synonym": "A case of podagra",
    "narrower": "Bronchitis in a miner",
    "phrase": "Chronic lung diseases",
    "denied": "She has no gout.",
    "denied synonym": "There is no pulmonary illness.",
    "relative": "Her father has arthritis.",
    "short": "Lung disease (LD) is common. LD kills.",
    "中文": "哮喘的病人周末入院",
    "繁體": "頭痛與發熱",
}
PIECES = ["gout", "podagra", "no", "lung disease", "asthma", "Limping", "limps", "IL-6", "3.5", ","]
PIECES += ["哮喘", "胰岛素", "的", "病人", "人", "没有", "。", "her father has", "(LD)", "LD", "😀"]
phrases = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(" ".join)


@pytest.fixture(scope="module")
def docs():
    rows = [("哮喘", "asthma"), ("胰岛素", "insulin"), ("pulmonary illness", "lung")]
    return FacetDoc2Vec(ward.DOCUMENTS | TEXTS, kb=KnowledgeBase([*ward.ROWS, *rows]))


def keywords_share(docs, query, tag):
    shares = docs.explain_search(query, tag, {"keywords": 1}).facets
    return next((share for share in shares if share.facet == "keywords"), None)


def matched(docs, query, tag):
    return {
        (match.kind, query[slice(*first)], docs.texts[tag][slice(*second)])
        for match in keywords_share(docs, query, tag).matches
        for first in match.first_spans
        for second in match.second_spans
    }


@pytest.mark.parametrize(
    ("query", "tag", "expected"),
    [
        ("the admission", "stems", {("word", "admission", "Admissions")}),
        ("Weekend", "stems", {("word", "Weekend", "weekends")}),
        ("gout", "synonym", {("concept", "gout", "podagra")}),
        ("lung disease", "narrower", {("narrower", "lung disease", "Bronchitis")}),
        ("bronchitis", "phrase", set()),
        ("a disease", "phrase", {("word", "disease", "diseases")}),
        ("gout", "denied", set()),
        ("no gout", "denied", {("word", "gout", "gout")}),
        ("no gout", "gout/aspirin", {("word", "gout", "gout")}),
        ("no lung disease", "denied synonym", {("word", "lung disease", "pulmonary illness")}),
        ("arthritis", "relative", set()),
        ("lungs", "short", {("word", "lungs", "Lung"), ("word", "lungs", "LD")}),
        ("asthma", "中文", {("concept", "asthma", "哮喘")}),
        ("住院", "中文", {("character", "院", "院")}),
        (
            "末入",  # across two of the text's words
            "中文",
            {("word", "末入", "末入"), ("character", "末", "末"), ("character", "入", "入")},
        ),
        ("热", "繁體", {("character", "热", "熱")}),
    ],
)
def test_a_match_has_its_places_in_both_texts(docs, query, tag, expected):
    assert matched(docs, query, tag) == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(query=phrases, text=phrases)
def test_the_keywords_with_places_are_those_that_the_index_matched(docs, query, text):
    docs.add_documents({"drawn": text}, replace=True, refit=False)
    share = keywords_share(docs, query, "drawn")
    assert bool(share.matches) == (share.share > 0)


def test_the_command_shows_the_passage_that_matched(tmp_path):
    long = "Zebras graze. " * 500 + "A weekend saw\nadmissions. " + "Lions doze. " * 50
    FacetDoc2Vec(ward.DOCUMENTS | {"long": long}, kb=ward.KB).save(tmp_path / "index")
    command = ["facets", "search", str(tmp_path / "index"), "weekend admission"]
    first = CliRunner().invoke(main, command).stdout.splitlines()[0]
    assert "long  …A weekend saw admissions. Lions" in first
    hit = json.loads(CliRunner().invoke(main, [*command, "--json", "--explain"]).stdout)[0]
    assert first.endswith(hit["passage"])
    spans = [s for share in hit["facets"] for m in share["matches"] for s in m["second_spans"]]
    assert {long[start:end] for start, end in spans} == {"weekend", "admissions"}


def test_brackets_that_start_a_document_abbreviate_nothing_of_the_one_before():
    docs = FacetDoc2Vec({"first": "病人有哮喘", "second": "(LD) is short"}, kb=ward.KB)
    assert [tag for tag, _ in docs.search("asthma", {"keywords": 1})] == ["first"]
