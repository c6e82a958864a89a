"""The explorer from end to end, in Chromium."""

from itertools import combinations
from math import dist
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from workbench import HOSTILE, save_index, serving

from gensim_hmt import FacetDoc2Vec, KnowledgeBase

CENTRES = """return [...document.querySelectorAll(arguments[0])].map((node) => {
  const box = node.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
})"""
IS_ON_SCREEN = """const box = document.querySelector(arguments[0]).getBoundingClientRect();
return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight"""
HOLD_REQUESTS = """const send = fetch, gate = new Promise((open) => { window.release = open; });
window.fetch = (...request) => gate.then(() => send(...request))"""
HANG_ONCE = """const send = fetch, route = arguments[0];
window.fetch = (address, options) => {
  if (window.hangs || !address.endsWith(route)) return send(address, options);
  window.hangs = true;
  return new Promise((_, fail) => options.signal?.addEventListener("abort", fail));
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving("--facets", save_index(tmp_path_factory.mktemp("explore") / "index.hmt")) as found:
        yield found


@pytest.fixture(scope="module")
def many_facets(tmp_path_factory):
    letters = "abcdefghijklmnopqrstuvwx"
    kb = KnowledgeBase([(f"sign{x}{x}", x, f"type {x}", "") for x in letters])
    texts = {a + b: f"A sign{a}{a} came with sign{b}{b}." for a, b in combinations(letters, 2)}
    FacetDoc2Vec(texts, kb=kb).save(path := tmp_path_factory.mktemp("many") / "index.hmt")
    with serving("--facets", path) as found:
        yield found


def settle(page):
    page.until(lambda: page.texts("#results[aria-busy=false]") and page.texts("#map .hit"))


def visit(page, server, view=""):
    page.driver.get("about:blank")
    page.driver.get(server.address("explore", view))
    settle(page)


def hits(page):
    return page.texts("#hits .link")


def address(page):
    return dict(parse_qsl(urlsplit(page.driver.current_url).fragment))


def centres(page, selector="#map .hit"):
    return page.driver.execute_script(CENTRES, selector)


def mouse(page):
    return ActionChains(page.driver, duration=0)


def opened(page):
    settle(page)
    return page.texts("#query h2")[0]


def control(page, label):
    return page.find(f"[aria-label='{label}']")


def sliders(page):
    return page.texts("#sliders li:not([hidden]) .name")


def dots(page):
    path = page.find("#map .dots").get_attribute("d")
    return [tuple(map(float, dot.split())) for dot in path.replace("h0", "").split("M")[1:]]


def map_width(page):
    """Between two dots, so it grows with the zoom."""
    return dist(*dots(page)[:2])


def touch(page, *moments):
    """Each moment lists the places of the fingers."""
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        event = {"type": kind, "touchPoints": points}
        page.driver.execute_cdp_cmd("Input.dispatchTouchEvent", event)


def test_each_marker_opens_its_own_hit_even_where_hits_coincide(page, server):
    # In one facet, the documents with the same drug lie on one spot.
    visit(page, server, "tag=gout/insulin&facet=drug")
    assert min(dist(*pair) for pair in combinations(centres(page, "#map g g"), 2)) > 20
    for rank, tag in enumerate(hits(page)):
        marker = page.driver.find_elements("css selector", "#map .hit")[rank]
        mouse(page).click(marker).perform()
        assert opened(page) == tag
        page.driver.back()
        page.until(lambda: opened(page) == "gout/insulin")
    mouse(page).click(page.find("#map .own")).perform()
    assert opened(page) == "gout/insulin"


def test_a_dot_names_its_document_and_opens_it(page, many_facets):
    visit(page, many_facets, "tag=ab")
    box, markers = page.find("#map").rect, centres(page, "#map g g")
    places = [(box["x"] + x, box["y"] + y) for x, y in dots(page)]
    x, y = max(places, key=lambda place: min(dist(place, marker) for marker in markers))
    middle = centres(page, "#map")[0]
    mouse(page).move_to_element_with_offset(
        page.find("#map"), x - middle[0], y - middle[1]
    ).perform()
    page.shows("#legend", "came with")
    named = page.texts("#legend")[0].split(":")[0]
    mouse(page).click().perform()
    assert opened(page) == named


def test_the_map_zooms_and_pans_by_mouse(page, server):
    visit(page, server, "tag=gout/insulin")
    whole, width = dots(page), map_width(page)
    page.find("#zoom-in").click()
    assert map_width(page) == pytest.approx(1.6 * width, rel=0.02)
    page.find("#zoom-out").click()
    assert dots(page) == whole
    mouse(page).scroll_from_origin(ScrollOrigin.from_element(page.find("#map")), 0, -300).perform()
    page.until(lambda: map_width(page) > 1.5 * width)
    x, y = dots(page)[0]
    mouse(page).drag_and_drop_by_offset(page.find("#map .hit"), 30, -20).perform()
    assert dots(page)[0] == pytest.approx((x + 30, y - 20), abs=1)
    assert opened(page) == "gout/insulin"
    page.find("#zoom-all").click()
    assert dots(page) == whole


@pytest.mark.parametrize("attempt", range(5))  # only some pinches are quick enough to coast
def test_fingers_zoom_the_map_and_open_a_hit(page, server, attempt):
    visit(page, server, "tag=gout/insulin")
    width, (x, y), third = map_width(page), centres(page, "#map")[0], hits(page)[2]
    touch(page, *([(x - gap, y), (x + gap, y)] for gap in (30, 60, 90)))
    page.until(lambda: map_width(page) > 2.5 * width)
    assert opened(page) == "gout/insulin"
    touch(page, [centres(page)[2]])
    page.until(lambda: opened(page) == third)


def test_the_keyboard_works_the_map(page, server):
    visit(page, server, "tag=gout/insulin")
    whole, width, second = dots(page), map_width(page), hits(page)[1]
    page.find("#zoom-all").send_keys(Keys.TAB)
    page.press("++")
    assert map_width(page) > 2 * width
    x, y = dots(page)[0]
    page.press(Keys.LEFT)
    assert dots(page)[0] == pytest.approx((x + 20, y), abs=0.2)
    page.press("0")
    assert dots(page) == whole
    page.press(Keys.TAB * 2)
    page.shows("#legend", f"Hit 2, {second}")
    page.press(Keys.ENTER)
    assert opened(page) == second
    page.find("#zoom-all").send_keys(Keys.TAB)
    ringed = page.texts("#legend")[0]
    page.press(Keys.ENTER)
    assert f"dot. {opened(page)}: " in ringed


def test_a_failed_search_drops_the_hits_and_enter_retries_it(page, server):
    visit(page, server, "text=asthma")
    page.driver.execute_cdp_cmd("Network.enable", {})
    page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/nearest"]})
    try:
        page.type("#text", "podagra")
        page.shows("#failure:not([hidden])", "The server does not answer")
    finally:
        page.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    assert page.texts("#hits li, #map .hit") == []
    assert page.texts("#query .passage") == ["podagra"]
    page.press(Keys.ENTER)
    settle(page)
    assert "podagra" in page.texts("#hits .matched")[0]
    assert not page.find("#failure").is_displayed()


def test_a_running_search_shows_and_the_last_one_wins(page, server):
    visit(page, server, "text=asthma")
    page.driver.execute_script(HOLD_REQUESTS)
    page.type("#text", "insulin")
    page.until(lambda: page.find("#searching").text == "Searching…")
    page.type("#text", "arthritis")
    page.driver.execute_script("release()")
    settle(page)
    assert page.texts("#searching") == [""]
    assert hits(page)[0].startswith("arthritis")


def test_the_querys_facets_come_first_and_the_heaviest_is_in_sight(page, many_facets):
    visit(page, many_facets, "text=signww+and+signtt")
    assert (set(sliders(page)[:2]), sliders(page)[2:]) == (
        {"type t", "type w"},
        ["text", "keywords"],
    )
    visit(page, many_facets, "text=signww&w.type+w=0.2&w.type+x=-0.9")
    assert sliders(page) == ["type w", "text", "keywords", "type x"]
    assert page.driver.execute_script(IS_ON_SCREEN, "[aria-label='type x']")
    assert page.texts("#heaviest") == ["heaviest: −0.90 type x"]
    page.find("#more").click()
    assert len(sliders(page)) == 26
    assert page.fits_a_phone()


def test_same_disease_and_different_drug(page, server):
    visit(page, server, "tag=gout/insulin")
    usual, rows = hits(page), sliders(page)
    for label in ("Same: disease", "Different: drug"):
        control(page, label).click()
        settle(page)
    assert (address(page)["w.disease"], address(page)["w.drug"]) == ("1", "-1")
    assert set(hits(page)[:2]) == {"gout/aspirin", "gout/ibuprofen"}
    assert page.texts("#hits > :first-child .shared bdi") == ["gout"]
    assert (len(page.texts("[aria-pressed=true]")), sliders(page)) == (2, rows)
    for label in ("Same: disease", "Different: drug"):
        control(page, label).click()
        settle(page)
    assert (address(page), hits(page)) == ({"tag": "gout/insulin"}, usual)


def test_only_weighted_facets_are_highlighted_and_denials_are_marked(page, server):
    visit(page, server, "text=aspirin+for+gout,+but+no+asthma&w.drug=1")
    assert page.texts("#hits > :first-child mark") == ["aspirin2"]
    assert page.texts("#query .unweighted") == ["gout"]
    assert page.texts("#query .denied s") == ["asthma"]
    visit(page, server, "text=no+gout.+Her+father+has+asthma")
    assert page.texts("#query .denied sup") == ["denied", "other person"]


def test_the_papers_last_facet_is_highlighted_alone(page):
    with serving("--facets", Path(__file__).parent / "fixtures" / "index-4-paper.hmt") as paper:
        visit(page, paper, "tag=gout/insulin&facet=drug")
        assert page.texts("#query mark") == ["insulin2"]
        assert control(page, "Same: drug").is_displayed()


def test_an_opened_hit_is_on_screen(page, server):
    visit(page, server)
    last = hits(page)[-1]
    page.find("#hits > :last-child .link").click()
    assert opened(page) == last
    assert page.driver.execute_script(IS_ON_SCREEN, "#query")
    assert page.driver.switch_to.active_element == page.find("#query")


def test_leaving_a_box_is_not_enter(page, server):
    visit(page, server, "tag=gout/insulin")
    page.find("#text").send_keys("asthma", Keys.TAB)
    page.find("#pick").send_keys("arthritis/aspirin", Keys.TAB)
    page.choose("#facet", "drug")
    assert opened(page) == "gout/insulin"
    assert page.find("#text").get_attribute("value") == "asthma"
    page.find("#pick").send_keys(Keys.ENTER)
    page.until(lambda: opened(page) == "arthritis/aspirin")


def test_back_passes_through_every_view_once(page, server):
    def seen():
        settle(page)
        return address(page), hits(page), sorted(page.texts("output"))

    def drag():
        moves = mouse(page).click_and_hold(control(page, "text"))
        moves.move_by_offset(-15, 0).move_by_offset(-15, 0).release().perform()

    visit(page, server, "text=gout+and+insulin")
    views = []
    for step in (
        lambda: control(page, "drug").send_keys(Keys.HOME),
        lambda: control(page, "disease").send_keys(Keys.END),
        drag,
        lambda: page.type("#text", "asthma" + Keys.ENTER),  # the second Enter is no new view
        lambda: page.find("#reset").click(),
    ):
        views.append(seen())
        step()
    for view in reversed(views):
        page.driver.back()
        page.until(lambda view=view: seen() == view)


@pytest.mark.parametrize(("weight", "reason"), [("w.organ=1", "organ"), ("w.drug=0", "zero")])
def test_reset_mends_weights_that_cannot_rank(page, server, weight, reason):
    page.driver.get(server.address("explore", f"text=gout&{weight}"))
    page.shows("#failure:not([hidden])", reason)
    page.find("#reset").click()
    settle(page)
    assert "gout" in page.texts("#hits .shared")[0]


def test_sliders_rerank_and_the_address_holds_the_view(page, server):
    visit(page, server)
    page.type("#pick", "gout/insulin")
    page.until(lambda: opened(page) == "gout/insulin")
    page.choose("#facet", "drug")
    page.shows("#map-title", "drug")
    assert "insulin" in hits(page)[1]
    control(page, "drug").send_keys(Keys.HOME)
    settle(page)
    assert not any("insulin" in tag for tag in hits(page)[:5])
    assert page.texts("#hits .shares .number")[0].startswith(("−", "+"))
    page.choose("#form", "preprocessed")
    page.choose("#mark", "attention")
    assert "were" not in page.texts("#query .passage")[0]
    assert page.texts("#query .weight4") == ["insulin"]
    before = page.texts("#query, #hits"), sorted(page.texts("#sliders li"))
    visit(page, server, urlsplit(page.driver.current_url).fragment)
    assert (page.texts("#query, #hits"), sorted(page.texts("#sliders li"))) == before


def test_keywords_can_count_against_a_hit(page, server):
    visit(page, server, "text=podagra")
    control(page, "keywords").send_keys(Keys.HOME)
    settle(page)
    assert not any("gout" in tag for tag in hits(page)[:3])


def test_markup_in_documents_stays_text(page, server):
    visit(page, server, "text=podagra+哮喘")
    page.shows("#hits .passage", f"😀 {HOSTILE} podagra")
    marker = page.driver.find_elements("css selector", "#map .hit")[hits(page).index(HOSTILE)]
    mouse(page).move_to_element(marker).perform()
    page.shows("#legend", HOSTILE)
    assert page.texts("#query mark") == ["podagra1", "哮喘1"]
    assert page.fits_a_phone()


def test_an_index_with_no_terminology(page, tmp_path):
    FacetDoc2Vec({"a": "Gout in men", "b": "Gout in women", "c": "Fever"}).save(tmp_path / "index")
    with serving("--facets", tmp_path / "index") as server:
        visit(page, server, "tag=a")
        assert hits(page) == ["b", "c"]


@pytest.mark.parametrize("target", ["#hits > :nth-child(2) .link", "#map .hit:nth-child(3)"])
def test_a_double_click_opens_one_document(page, server, target):
    visit(page, server, "tag=gout/insulin")
    second = hits(page)[1]
    # The pause lets the next hits arrive, so that another lies under the pointer.
    mouse(page).click(page.find(target)).pause(0.25).click().perform()
    assert opened(page) == second
    page.driver.back()
    page.until(lambda: opened(page) == "gout/insulin")


def test_a_double_click_does_not_undo_same_but_zooms_twice(page, server):
    visit(page, server, "tag=gout/insulin")
    width = map_width(page)
    mouse(page).double_click(page.find("#zoom-in")).perform()
    assert map_width(page) == pytest.approx(1.6**2 * width, rel=0.02)
    mouse(page).double_click(control(page, "Same: drug")).perform()
    assert address(page)["w.drug"] == "1"


@pytest.mark.parametrize("route", ["nearest", "map"])
def test_a_hanging_request_blocks_no_later_search(page, server, route):
    visit(page, server, "text=asthma")
    page.driver.execute_script(HANG_ONCE, route)
    page.type("#text", "insulin")
    page.until(lambda: page.driver.execute_script("return window.hangs"))
    page.type("#text", "arthritis")
    settle(page)
    assert hits(page)[0].startswith("arthritis")
    assert page.texts("#message, #failure:not([hidden])") == [""]


def test_back_forward_and_reload_keep_each_views_zoom(page, server):
    def returns_to(tag, seen):
        page.until(lambda: opened(page) == tag and dots(page) == seen)

    visit(page, server, "tag=gout/insulin")
    page.find("#zoom-in").click()
    page.find("#map").send_keys(Keys.LEFT)
    first, other = dots(page), hits(page)[0]
    page.find("#hits .link").click()
    assert opened(page) == other
    assert page.texts("#map.zoomed") == []
    page.find("#map").send_keys("+++")
    second = dots(page)
    page.until(lambda: page.driver.execute_script("return history.state.camera?.zoom > 4"))
    page.driver.back()
    returns_to("gout/insulin", first)
    page.driver.forward()
    returns_to(other, second)
    page.driver.refresh()
    returns_to(other, second)


def test_back_returns_to_the_hit_that_was_opened(page, server):
    visit(page, server, "tag=gout/insulin")
    link = page.find("#hits > :last-child .link")
    page.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", link)
    link.click()
    settle(page)
    page.driver.back()
    page.until(lambda: opened(page) == "gout/insulin")
    assert page.driver.execute_script(IS_ON_SCREEN, "#hits > :last-child .link")


def test_choosing_a_facet_keeps_same_and_different(page, server):
    visit(page, server, "tag=gout/insulin&w.disease=1&w.drug=-1")
    before = hits(page)
    for facet in ("", "drug"):
        page.choose("#facet", facet)
        settle(page)
        assert (len(page.texts("[aria-pressed=true]")), hits(page)) == (2, before)
    page.shows("#map-title", "drug")
    assert "rank by drug alone" in page.find("#overruled").text
    page.find("#reset").click()
    settle(page)
    assert "insulin" in hits(page)[0]


def test_the_note_on_guessed_facets_names_those_asked_for(page, many_facets):
    visit(page, many_facets, "tag=ab")
    page.find("#more").click()
    control(page, "Same: type q").click()
    page.shows("#guessed", "no concept of type q, so")
    control(page, "Different: type r").click()
    page.shows("#guessed", "names no type r")
    visit(page, many_facets, "tag=ab&" + "&".join(f"w.type+{x}=1" for x in "cdefg"))
    assert all(f"type {x}" in page.texts("#guessed")[0] for x in "cdefg")
