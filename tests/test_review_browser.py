"""The review page from end to end, in Chromium."""

import pytest
from clinic import HIDDEN, TEXTS
from workbench import HOSTILE, serving


@pytest.fixture(scope="module")
def server(finder_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "text.txt").write_text("\n".join(TEXTS), "utf-8")
    files = "--decisions", folder / "d.db", "--corpus", folder / "text.txt"
    with serving("--synonyms", finder_file, *files) as found:
        found.wait()
        yield found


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


def test_search_drop_and_download(page, server, downloads):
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
    page.until((downloads / "synonyms.txt").exists)
    text = (downloads / "synonyms.txt").read_text("utf-8")
    assert {term for term in terms if term not in text} == {dropped}


def test_a_sheet_is_imported(page, server, downloads):
    id_ = server.ask("review/items?reviewer=x&order=uncertainty")["items"][0]["id"]
    (downloads / "in.csv").write_text(f"id,decision,reviewer\n{id_},yes,cy\n{id_},no,di\n")
    open_review(page, server, "ed")
    page.find("#upload").send_keys(str(downloads / "in.csv"))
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
