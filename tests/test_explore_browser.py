"""The explorer from end to end, in Chromium."""

import pytest
from selenium.webdriver import Keys
from workbench import HOSTILE, save_index, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving("--facets", save_index(tmp_path_factory.mktemp("explore") / "index.hmt")) as found:
        yield found


def test_sliders_rerank_and_the_address_holds_the_view(page, server):
    def hits():
        return page.texts("#hits .link")

    page.driver.get(f"{server.url}/explore")
    page.until(lambda: len(hits()) == 10)
    page.type("#pick", "gout/insulin")
    page.choose("#facet", "drug")
    page.until(lambda: page.texts("#query h2") == ["gout/insulin"] and "insulin" in hits()[1])
    page.shows("#map-title", "drug")
    page.find("[aria-label=drug]").send_keys(Keys.HOME)
    page.until(lambda: not any("insulin" in tag for tag in hits()[:5]))
    assert page.texts("#hits .shares .number")[0].startswith(("−", "+"))
    page.choose("#form", "preprocessed")
    page.choose("#mark", "attention")
    assert "were" not in page.texts("#query .passage")[0]
    assert page.texts("#query .weight4") == ["insulin"]
    address, before = page.driver.current_url, page.texts("#query, #hits, output")
    page.driver.get("about:blank")
    page.driver.get(address)
    page.until(lambda: page.texts("#query, #hits, output") == before)
    page.until(lambda: len(page.texts("#map .hit")) == 10)


def test_the_keywords_slider_comes_before_the_types(page, server):
    page.driver.get(f"{server.url}/explore#text=podagra")
    page.shows("#hits .shares", "keywords")
    assert page.texts("#sliders span:not(.chip)") == ["text", "keywords", "disease", "drug"]
    page.find("[aria-label=keywords]").send_keys(Keys.HOME)
    page.until(lambda: not any("gout" in tag for tag in page.texts("#hits .link")[:3]))


def test_markup_in_documents_stays_text(page, server):
    page.driver.get(f"{server.url}/explore#text=podagra+哮喘")
    page.shows("#hits .link", HOSTILE)
    page.shows("#hits .passage", f"😀 {HOSTILE} podagra")
    page.shows("#map title", HOSTILE)
    assert page.texts("#query mark") == ["podagra1", "哮喘1"]


def test_a_phone_needs_no_sideways_scrolling(page, server):
    page.driver.get(f"{server.url}/explore")
    page.until(lambda: page.texts("#map .dot"))
    assert page.fits_a_phone()
