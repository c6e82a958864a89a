"""The guards, and the server as a process."""

import mimetypes
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from threading import Event

import pytest
from click.testing import CliRunner
from workbench import save_index, serving

from gensim_hmt import FacetDoc2Vec
from gensim_hmt.cli import main
from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.review.ledger import Ledger
from gensim_hmt.web.server import make_app

TOKEN = "sixteen-letters-or-more"
NEAREST = "/api/explore/nearest"


@pytest.fixture(scope="module")
def index_file(tmp_path_factory):
    return save_index(tmp_path_factory.mktemp("index") / "index.hmt")


@pytest.fixture(scope="module")
def docs(index_file):
    return FacetDoc2Vec.load(index_file)


@pytest.fixture(scope="module")
def http(docs):
    return make_app(None, Explorer(docs)).test_client()


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": {"tag": "empty"}}, 200),
        ({"json": {"text": "\ud800"}}, 200),
        ({"json": {"tag": "absent"}}, 400),
        ({"json": {"text": "a", "weights": {"drug": "much"}}}, 400),
        ({"json": {"text": "a", "weights": {"drug": 0}}}, 400),
        ({"json": []}, 400),
        ({"data": "[" * 100_000, "content_type": "application/json"}, 400),
        ({"json": {"text": "a" * 2**20}}, 413),
        ({"data": "{}", "content_type": "text/plain"}, 415),
        ({"json": {}, "headers": {"Host": "rebound.example"}}, 403),
        ({"json": {}, "headers": {"Host": "localhost.example"}}, 403),
        ({"json": {}, "headers": {"Origin": "http://localhost:81"}}, 403),
        ({"json": {}, "headers": {"Origin": "null"}}, 403),
        ({"json": {}, "headers": {"Sec-Fetch-Site": "same-site"}}, 403),
        ({"json": {}, "headers": {"Host": "[::1]:81", "Origin": "http://[::1]:81"}}, 200),
    ],
)
def test_requests_are_checked(http, request_, status):
    response = http.post(NEAREST, **request_)
    assert (response.status_code, "error" in response.json) == (status, status != 200)
    assert "script-src 'self'" in response.headers["Content-Security-Policy"]


def test_one_view_alone(http):
    assert http.get("/").location == "/explore"
    assert "--synonyms" in http.get("/review").json["error"]


def test_a_token_guards_everything(docs):
    http = make_app(None, Explorer(docs), "0.0.0.0", TOKEN).test_client()
    for path in (
        "/explore",
        "/api/explore/about",
        "/static/style.css",
        "/?token=wrong",
        "/?token=é",
    ):
        assert http.get(path).status_code == 403
    assert http.get("/api/views", headers={"Authorization": f"Bearer {TOKEN}"}).json == ["explore"]
    assert http.get(f"/explore?token={TOKEN}").location == "/explore"
    assert http.get("/api/explore/about").status_code == 200
    assert http.post(NEAREST, json={}, headers={"Origin": "http://a.example"}).status_code == 403


def test_each_server_has_its_own_cookie_which_is_not_its_token(docs):
    def log_in(token, port, **headers):
        http = make_app(None, None, token=token).test_client(use_cookies=False)
        response = http.get(f"http://localhost:{port}/?token={token}", headers=headers)
        return http, response.headers["Set-Cookie"]

    servers = [log_in(TOKEN, 1), log_in(TOKEN, 2), log_in(TOKEN.upper(), 1)]
    cookies = [cookie.partition(";")[0] for _, cookie in servers]
    assert len({cookie.partition("=")[0] for cookie in cookies}) == 3
    assert TOKEN not in "".join(cookies).lower()
    for own, ((http, _), port) in enumerate(zip(servers, (1, 2, 1), strict=True)):
        address, value = f"http://localhost:{port}/health", cookies[own].partition("=")[2]
        asked = [*({"Cookie": each} for each in cookies), {"Authorization": f"Bearer {value}"}]
        statuses = [http.get(address, headers=headers).status_code for headers in asked]
        assert statuses == [200 if n == own else 403 for n in range(4)]
    assert "Secure" not in servers[0][1]
    assert "Secure" in log_in(TOKEN, 1, **{"X-Forwarded-Proto": "https"})[1]


def test_a_released_route_still_answers_a_proxy(http):
    assert http.post(NEAREST, json={}, headers={"X-Forwarded-For": "10.0.0.7"}).status_code == 200


def test_a_page_behind_a_proxy_can_write(docs):
    http = make_app(None, Explorer(docs), token=TOKEN).test_client()
    http.get(f"/?token={TOKEN}")
    for origin, status in ("http://team.example", 200), ("http://other.example", 403):
        headers = {"X-Forwarded-Host": "team.example", "Origin": origin}
        assert http.post(NEAREST, json={"text": "gout"}, headers=headers).status_code == status


def test_an_address_without_its_token_gets_a_page(page, index_file):
    with serving("--facets", index_file, "--token", TOKEN) as server:
        page.driver.get(f"{server.url}/explore")
        page.shows("p", "needs its token")
        assert page.find("body").value_of_css_property("max-width") != "none"
        assert page.fits_a_phone()
        assert "needs its token" in server.send("/api/views")[1]["error"]
        page.driver.get(f"{server.url}/review?token={TOKEN}")
        page.shows("p", "--synonyms FINDER")


def test_scripts_keep_their_type_whatever_the_system_says(http, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    types = [http.get(p).mimetype for p in ("/static/common.js", "/static/style.css", "/explore")]
    assert types == ["text/javascript", "text/css", "text/html"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --synonyms"),
        ("--facets absent.hmt", "absent.hmt"),
        ("--facets INDEX --host 0.0.0.0", "needs --token"),
        ("--facets INDEX --token short", "16 to 200"),
        ("--facets INDEX --port BUSY", "is in use"),
        ("--facets INDEX --corpus INDEX", "Give --synonyms FINDER too"),
        ("--synonyms INDEX --corpus INDEX --api-only", "Leave --api-only out"),
        ("--facets INDEX --corrections c.csv", "Give --linker LINKER too"),
        ("--linker INDEX --corrections INDEX", "is, or lies in"),
        ("--linker INDEX --port 0", "not a linker"),
        ("--synonyms INDEX --port 0", "not a finder"),
        ("--synonyms INDEX --decisions INDEX --port 0", "is, or lies in"),
    ],
)
def test_the_command_gives_one_message(index_file, options, message):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        values = {"INDEX": str(index_file), "BUSY": str(busy.getsockname()[1])}
        result = CliRunner().invoke(main, ["serve", *(values.get(o, o) for o in options.split())])
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_a_missing_extra_is_named(index_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert ".[web]" in CliRunner().invoke(main, ["serve", "--facets", str(index_file)]).stderr


def test_twenty_clients_and_a_kill_lose_no_confirmed_decision(finder_file, tmp_path):
    confirmed, enough = [], Event()
    with serving("--synonyms", finder_file, "--decisions", tmp_path / "d.db") as server:
        server.wait()
        ids = [item["id"] for item in server.ask("review/items?reviewer=x")["items"]]

        def decide(name):
            for id_ in ids:
                try:
                    server.ask("review/decide", {"reviewer": name, "id": id_, "verdict": "accept"})
                except (OSError, HTTPException):
                    assert enough.is_set()
                    return
                confirmed.append((name, id_))
                if len(confirmed) >= 10 * len(ids):
                    enough.set()
                    server.process.kill()

        with ThreadPoolExecutor(20) as pool:
            list(pool.map(decide, (f"reviewer {n}" for n in range(20))))
    ledger = Ledger(tmp_path / "d.db")
    assert 10 * len(ids) <= len(confirmed) < 20 * len(ids)
    assert all(name in ledger.entry(id_).answers for name, id_ in confirmed)
