"""How the explorer says why a hit is one, in Chromium."""

import pytest
import ward
from test_explore_browser import control, hits, settle, visit
from workbench import HOSTILE, serving

from gensim_hmt import FacetDoc2Vec, KnowledgeBase

LONG = "Zebras graze. " * 500 + f"A weekend {HOSTILE} saw admissions. " + "Lions doze. " * 500
TEXTS = {"long": LONG, "中文": "😀哮喘的病人周末入院", "denied": "No gout was seen."}
HEARTS = {
    "a": "Aspirin after a heart attack",
    "b": "Heparin for myocardial infarction",
    "c": "Aspirin for a headache",
    "d": "Asthma in children",
    "e": "Aspirin in heart attack: a trial",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("reasons") / "index.hmt"
    FacetDoc2Vec(ward.DOCUMENTS | TEXTS, kb=ward.KB).save(path)
    with serving("--facets", path) as found:
        yield found


@pytest.fixture(scope="module")
def hearts(tmp_path_factory):
    diseases = {"asthma": "D1", "heart attack": "D2", "myocardial infarction": "D2"}
    rows = [(term, id_, "disease") for term, id_ in (diseases | {"headache": "D3"}).items()]
    kb = KnowledgeBase([*rows, ("aspirin", "C1", "drug"), ("heparin", "C2", "drug")])
    FacetDoc2Vec(HEARTS, kb=kb).save(path := tmp_path_factory.mktemp("hearts") / "index.hmt")
    with serving("--facets", path) as found:
        yield found


def in_hit(page, tag, selector):
    return page.texts(f"#hits > :nth-child({hits(page).index(tag) + 1}) {selector}")


def test_keywords_are_marked_and_facets_that_do_not_count_are_not(page, server):
    visit(page, server, "text=limps+on+Mondays")
    assert page.texts("#query .keyword") == ["limps"]
    assert in_hit(page, "gout/aspirin", ".keyword") == ["limping"]
    assert page.texts("#hits .entity") == []
    assert page.texts("#key > *") == ["keyword"]
    page.choose("#mark", "terms")
    assert in_hit(page, "gout/aspirin", ".entity") == ["gout1", "aspirin2"]
    page.choose("#mark", "none")
    assert page.texts(".keyword, .entity") == []


def test_synonyms_narrower_concepts_characters_and_denials_are_marked(page, server):
    visit(page, server, "text=podagra")
    assert in_hit(page, "gout/aspirin", ".keyword") == ["gout"]
    assert in_hit(page, "gout/aspirin", ".matched li") == ["podagra as gout"]
    visit(page, server, "text=lung+disease")
    assert in_hit(page, "asthma/aspirin", ".narrower") == ["asthma"]
    assert page.texts("#query .keyword") == ["lung disease"]
    visit(page, server, "text=周末住院")
    assert in_hit(page, "中文", ".word") == page.texts("#query .word") == ["周末"]
    assert in_hit(page, "中文", ".character") == ["院"]
    visit(page, server, "text=no+gout")
    assert in_hit(page, "denied", ".denied .keyword") == ["gout"]
    assert in_hit(page, "denied", ".matched li") == ["no gout"]


def test_a_long_hit_shows_the_passage_that_matched_and_then_all_of_it(page, server):
    visit(page, server, "text=weekend+admission")
    (passage,) = in_hit(page, "long", ".passage")
    assert passage.startswith(f"… A weekend {HOSTILE} saw") and len(passage) < 400
    assert page.fits_a_phone()
    while (more := page.find("#hits .more")).is_displayed():
        before = in_hit(page, "long", ".passage")
        more.click()
        page.until(lambda before=before: in_hit(page, "long", ".passage") != before)
    assert in_hit(page, "long", ".passage") == [LONG]
    assert in_hit(page, "long", ".keyword") == ["weekend", "admissions"]
    page.find("#hits .less").click()
    assert in_hit(page, "long", ".passage") == [passage]


def test_a_long_query_can_be_read_on(page, server):
    visit(page, server, "tag=long")
    assert "weekend" not in page.texts("#query .passage")[0]
    page.find("#query .more").click()
    page.shows("#query .passage", "A weekend")


@pytest.mark.parametrize("view", ["tag=a", "text=Aspirin+after+a+heart+attack"])
def test_same_and_different_give_another_drug_and_say_so(page, hearts, view):
    visit(page, hearts, view)
    for label in ("Same: disease", "Different: drug"):
        control(page, label).click()
        settle(page)
    assert hits(page)[0] == "b"
    verdicts = {tag: in_hit(page, tag, ".differences li")[0] for tag in "bde"}
    assert "Different: names other drug (heparin), so it gains" in verdicts["b"]
    assert "names no drug, so it loses 1.00" in verdicts["d"]
    assert "names the same drug (aspirin), so it loses 1.00" in verdicts["e"]
