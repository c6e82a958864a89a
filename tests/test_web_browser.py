"""Both pages from end to end, in Chromium."""

import os
import shutil

import pytest
from clinic import HIDDEN, TEXTS
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from workbench import HOSTILE, save_index, serving

pytestmark = pytest.mark.skipif(
    not shutil.which("chromedriver") and not os.environ.get("GENSIM_HMT_ALL_TESTS"),
    reason="needs Chromium and its driver",
)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)"
        return self.driver.execute_script(script, selector)

    def until(self, condition):
        ignored = [StaleElementReferenceException]
        WebDriverWait(self.driver, 30, 0.05, ignored).until(lambda _: condition())

    def shows(self, selector, text):
        self.until(lambda: text in "\n".join(self.texts(selector)))

    def press(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def server(finder_file, folder):
    (folder / "text.txt").write_text("\n".join(TEXTS), "utf-8")
    options = ["--synonyms", finder_file, "--facets", save_index(folder / "index.hmt")]
    with serving(
        *options, "--decisions", folder / "d.db", "--corpus", folder / "text.txt"
    ) as found:
        found.wait()
        yield found


@pytest.fixture(scope="module")
def driver(folder):
    options = webdriver.ChromeOptions()
    flags = ["headless=new", "disable-dev-shm-usage", "no-proxy-server", "disable-component-update"]
    # Chromium will not start its sandbox as root.
    for flag in flags + ["no-sandbox"] * (os.name == "posix" and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        yield chrome


@pytest.fixture
def page(driver):
    driver.set_window_size(1300, 900)
    driver.get("about:blank")
    yield Page(driver)
    assert driver.execute_script("return window.broken || document.images.length") == 0
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


def open_review(page, server, name):
    page.driver.get(f"{server.url}/review")
    page.shows("#total", "in this queue")
    page.type("#reviewer", name)


def answers(server, name, queue="decided"):
    return [i["mine"] for i in server.ask(f"review/items?reviewer={name}&queue={queue}")["items"]]


def test_quick_keys_decide_in_order_and_undo(page, server):
    open_review(page, server, "ann")
    page.shows("#details", "For")
    page.press("arsau")
    page.shows("#message", "Undone")
    assert page.texts(".badge") == ["✓ accepted", "✗ rejected", "→ skipped"]
    assert [answer["verdict"] for answer in answers(server, "ann")] == ["accept", "reject"]
    page.driver.refresh()
    page.shows("#counts", "1 accepted · 1 rejected")


def test_search_drop_and_download(page, server, folder):
    # Which sets another test decided depends on the finder's order.
    decided = str(
        [item["terms"] for item in server.ask("review/items?reviewer=ann&queue=decided")["items"]]
    )
    terms = next(terms for terms in HIDDEN[5:] if terms[0] not in decided)
    open_review(page, server, "bob")
    page.press(f"/{terms[0]}\n")
    page.shows("#total", "1 in this queue")
    page.shows("blockquote mark", terms[0])
    page.press("2")
    page.until(lambda: page.texts("del"))
    (dropped,) = page.texts("del")
    page.press("a")
    page.shows("#message", "Saved")
    assert answers(server, "bob") == [{"verdict": "accept", "dropped": [dropped]}]
    page.find("#download").click()
    page.until((folder / "synonyms.txt").exists)
    text = (folder / "synonyms.txt").read_text("utf-8")
    assert {term for term in terms if term not in text} == {dropped}


def test_a_sheet_is_imported(page, server, folder):
    id_ = server.ask("review/items?reviewer=x&order=uncertainty")["items"][0]["id"]
    (folder / "in.csv").write_text(f"id,decision,reviewer\n{id_},yes,cy\n{id_},no,di\n")
    open_review(page, server, "ed")
    page.find("#upload").send_keys(str(folder / "in.csv"))
    page.shows("#message", "Imported 2")
    page.choose("[name=queue]", "disputed")
    page.shows("#item", "di: ✗ rejected")
    page.find("#agreement summary").click()
    page.shows("#agreement", "cy and di")


def test_markup_in_terms_and_names_stays_text(page, server):
    open_review(page, server, HOSTILE)
    page.press(f"/{HOSTILE}\n")
    page.shows("#item", HOSTILE)
    page.press("r")
    page.shows("#message", HOSTILE)
    page.find("#agreement summary").click()
    page.shows("#agreement", HOSTILE)


def test_a_decision_that_is_not_saved_is_not_shown(page, server):
    open_review(page, server, " ")
    page.press("a")
    page.shows("#message", "Error: Type your name")
    assert page.texts(".badge") == []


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


@pytest.mark.parametrize(("view", "ready"), [("review", "#details h3"), ("explore", "#map .dot")])
def test_a_narrow_window_needs_no_sideways_scrolling(page, server, view, ready):
    page.driver.set_window_size(500, 800)
    page.driver.get(f"{server.url}/{view}")
    page.until(lambda: page.texts(ready))
    assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
