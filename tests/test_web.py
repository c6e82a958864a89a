"""The guards, and the server as a process."""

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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --synonyms"),
        ("--facets absent.hmt", "absent.hmt"),
        ("--facets INDEX --host 0.0.0.0", "needs --token"),
        ("--facets INDEX --token short", "16 to 200"),
        ("--facets INDEX --port BUSY", "is in use"),
        ("--facets INDEX --corpus INDEX", "Give --synonyms FINDER too"),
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
