"""The public HTTP API: its answers, its errors, its description and its guard."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from itertools import chain, islice
from urllib.parse import urlsplit

import clinic
import pytest
from jsonschema import Draft202012Validator, validate
from openapi_spec_validator import validate as validate_description
from workbench import Server, client_of, save_index, serving

from gensim_hmt import ConceptLinker, FacetDoc2Vec, KnowledgeBase
from gensim_hmt.service.models import Service
from gensim_hmt.web.app import make_app
from gensim_hmt.web.guard import Access
from gensim_hmt.web.lanes import MAX_ADMITTED

TOKEN = "sixteen-letters-or-more"
ROUTES = ["link", "annotate", "synonyms", "similar", "search"]
TEXTS = ["Kidney pains", "😀 No liver cyst, but gout and 头痛.", "?"]
PROXIED = [
    {"X-Forwarded-For": "203.0.113.7"},
    {"X-Forwarded-Host": "localhost"},
    {"X-Forwarded-Proto": "https"},
    {"Forwarded": "for=127.0.0.1;host=localhost"},
    {"X-Real-IP": "127.0.0.1"},
    {"Via": "1.1 gateway"},
]
# Its linker answers only once a line arrives on standard input.
STALLED = """
import sys, threading
from gensim_hmt.service.models import Service
from gensim_hmt.web import app, guard, listening

class Linker:
    is_calibrated, threshold_for, may_answer = True, None, threading.Event()

    def link_many(self, texts, topn, within):
        self.may_answer.wait()
        return [[] for _ in texts]

threading.Thread(target=lambda: (sys.stdin.readline(), Linker.may_answer.set())).start()
listener = listening.listen("127.0.0.1", 0, None)
print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
listening.run(app.make_app(guard.Access(), Service(Linker())), listener)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, clinic_model, finder):
    folder = tmp_path_factory.mktemp("api")
    ConceptLinker(clinic.KB).fit().save(folder / "linker")
    clinic_model.save(folder / "model")
    finder.save(folder / "synonyms")
    save_index(folder / "facets")
    return folder


@pytest.fixture(scope="module")
def service(folder, clinic_model, finder):
    linker, docs = ConceptLinker.load(folder / "linker"), FacetDoc2Vec.load(folder / "facets")
    return Service(linker, finder, clinic_model, docs)


@pytest.fixture(scope="module")
def http(service):
    return client_of(service)


@pytest.fixture(scope="module")
def server(folder):
    with serving("--api-only", *(f"--{path.name}={path}" for path in folder.iterdir())) as found:
        yield found


def post(http, route, texts=TEXTS, **options):
    return http.post(f"/api/v1/{route}", json={"texts": texts, **options}).json


def test_each_route_answers_as_python_does(http, service):
    def check(route, expected, *names, texts=TEXTS, **options):
        shown = (lambda pair: dict(zip(names, pair, strict=True))) if names else asdict
        expected = json.loads(json.dumps([list(map(shown, found)) for found in expected]))
        assert any(expected)
        for result in chain(*expected):
            assert not result.pop("broader", False)  # it is sent only if true
        assert post(http, route, texts, **options)["results"] == expected

    linker, finder, model, docs = vars(service).values()
    check("link", linker.link_many(TEXTS, 2), topn=2)
    check("link", linker.assign_many(TEXTS, threshold=0.3), assign=True, threshold=0.3)
    check("link", [linker.link("renal pain")[:1]], texts=["renal pain"], threshold=0.5)
    check("annotate", found := linker.annotate_many(TEXTS))
    assert any(each.negated for each in found[1])
    affirmed = [[each for each in some if not each.negated] for some in found]
    check("annotate", affirmed, skip_negated=True)
    check("annotate", affirmed, status=["present", "past"])
    check("annotate", linker.annotate_many(TEXTS, nested=True), nested=True)
    spans = [[[0, 12]], [[0, 1], [5, 15]], []]
    check("annotate", list(map(linker.annotate, TEXTS, spans)), spans=spans)
    check("synonyms", finder.suggest_many(TEXTS), "term", "probability")
    options = {"topn": 2, "type": "sign", "with_known": False, "among": clinic.UNLINKED}
    check("synonyms", finder.suggest_many(TEXTS, **options), "term", "probability", **options)
    nearest = [model.wv.most_similar(model.key_for("renal pain"), topn=3)]
    check("similar", nearest, "term", "similarity", texts=["Renal Pain"], topn=3)
    check("search", list(map(docs.search, TEXTS)), "tag", "similarity")
    hits, options = [docs.most_similar("中文", {"drug": 1})], {"weights": {"drug": 1}}
    check("search", hits, "tag", "similarity", texts=["中文"], by_tag=True, **options)


@pytest.mark.parametrize("route", ROUTES)
def test_an_empty_result_says_why(http, route):
    answer = post(http, route, ["renal pain and gout", ""])
    assert (bool(answer["results"][0]), answer["results"][1]) == (True, [])
    assert [note["index"] for note in answer["notes"]] == [1]
    assert post(http, route, []) == {"results": []}


def test_scores_that_are_no_probabilities_are_noted():
    linker = ConceptLinker(KnowledgeBase(["gout", "asthma"])).fit()
    http = client_of(Service(linker))
    (note,) = post(http, "link", ["gouty"])["notes"]
    assert note["index"] is None and "no probabilities" in note["message"]


@pytest.mark.parametrize(
    ("route", "body", "field", "message"),
    [
        ("link", {"texts": "one"}, "texts", "list"),
        ("link", {"texts": ["a", 5]}, "texts[1]", "string"),
        ("link", {"texts": ["a", "\ud83d"]}, "texts[1]", "emoji"),
        ("link", {"texts": ["a"] * 1001}, "texts", "1000"),
        ("link", {"texts": ["a" * 1001]}, "texts[0]", "1000"),
        ("link", {"top_n": 3}, "top_n", "Is it 'topn'?"),
        ("link", {"topn": "3"}, "topn", "integer"),
        ("link", {"topn": True}, "topn", "integer"),
        ("link", {"topn": 101}, "topn", "100"),
        ("link", {"threshold": float("nan")}, "threshold", "equal to"),
        ("link", {"threshold": 0.5, "precision": 0.5}, "precision", "not both"),
        ("annotate", {"texts": ["a" * 100_001]}, "texts[0]", "100000"),
        ("annotate", {"texts": ["a" * 100_000] * 11}, "texts", "1,000,000"),
        ("annotate", {"spans": [[]]}, "spans", "each of the 3"),
        ("annotate", {"spans": [[], [], [[0, 9]]]}, "spans[2][0]", "outside"),
        ("annotate", {"spans": [[[0, 1]] * 4000] * 3}, "spans", "10,000"),
        ("synonyms", {"type": "planet"}, "type", "'sign'"),
        ("synonyms", {"type": ["sign", 5]}, "type[1]", "string"),
        ("search", {"weights": {"planet": 1}}, "weights", "'drug'"),
        ("search", {"weights": {"drug": "much"}}, 'weights["drug"]', "number"),
        ("search", {"texts": ["中文", "absent"], "by_tag": True}, "texts[1]", "No document"),
    ],
)
def test_an_error_names_its_field(http, route, body, field, message):
    response = http.post(f"/api/v1/{route}", json={"texts": TEXTS} | body)
    assert (response.status_code, response.json["field"]) == (400, field)
    assert response.json["error"].startswith(f"{field}: ") and message in response.json["error"]


@pytest.mark.parametrize(
    ("data", "status", "message"),
    [
        (b"{}", 400, "texts: Field required"),
        (b'["a"]', 400, "JSON object"),
        (b'{"texts": [', 400, "not JSON"),
        ('{"texts": ["高血压"]}'.encode("gbk"), 400, "UTF-8"),
        (b"[" * 100_000, 400, "too deeply"),
        (b" " * (16 * 2**20 + 1), 413, "16 MiB"),
    ],
)
def test_a_body_that_is_no_query(http, data, status, message):
    response = http.post("/api/v1/link", data=data, content_type="application/json")
    assert response.status_code == status and message in response.json["error"]


def test_other_slips_are_told_in_json(http):
    assert "Content-Type" in http.post("/api/v1/link", data={"texts": "a"}).json["error"]
    assert http.post("/api/v1/link?topn=1", json={"texts": []}).json["field"] == "topn"
    response = http.get("/api/v1/link", headers={"Accept": "text/html"})
    assert (response.status_code, response.is_json, "POST" in response.allow) == (405, True, True)


def test_a_missing_model_names_its_option(service):
    http = client_of(Service(model=service.model))
    assert http.get("/health").json["routes"] == ["similar"]
    assert http.get("/").location == "/api/v1/openapi.json"
    for route, option in ("link", "--linker"), ("synonyms", "--synonyms"), ("search", "--facets"):
        response = http.post(f"/api/v1/{route}", json={"texts": ["a"]})
        assert response.status_code == 404 and option in response.json["error"]


def test_the_description_is_valid_and_true(http):
    validate_description(description := http.get("/api/v1/openapi.json").json)
    components = {"components": description["components"]}
    for route in ROUTES:
        operation = description["paths"][f"/api/v1/{route}"]["post"]
        for value, part in [
            ({"texts": TEXTS}, operation["requestBody"]),
            (post(http, route), operation["responses"]["200"]),
            (post(http, route, 5), operation["responses"]["400"]),
        ]:
            validate(value, part["content"]["application/json"]["schema"] | components)
    query = description["components"]["schemas"]["LinkQuery"]
    texts = query["properties"]["texts"]
    assert (texts["maxItems"], texts["items"]["maxLength"]) == (1000, 1000)
    assert query["additionalProperties"] is False


@pytest.mark.parametrize(
    ("route", "options", "is_allowed"),
    [
        ("link", {"topn": 5.0}, True),
        ("link", {"topn": 5.5}, False),
        ("link", {"threshold": 1.0, "precision": None}, True),
        ("link", {"threshold": 0.5, "precision": 0.9}, False),
        ("synonyms", {"threshold": 0.5, "precision": 0.9}, False),
        ("annotate", {"spans": [[[0.0, 2.0]]], "nested": False}, True),
        ("annotate", {"spans": [[[0, 2]]], "nested": True}, False),
        ("annotate", {"spans": None, "nested": True}, True),
    ],
)
def test_the_description_allows_just_what_the_server_takes(http, route, options, is_allowed):
    description, body = http.get("/api/v1/openapi.json").json, {"texts": ["fever"], **options}
    content = description["paths"][f"/api/v1/{route}"]["post"]["requestBody"]["content"]
    schema = content["application/json"]["schema"] | {"components": description["components"]}
    assert Draft202012Validator(schema).is_valid(body) == is_allowed
    assert http.post(f"/api/v1/{route}", json=body).status_code == (200 if is_allowed else 400)


def statuses(http, headers):
    posts = [http.post(f"/api/v1/{r}", json={"texts": []}, headers=headers) for r in ROUTES]
    gets = [http.get(path, headers=headers) for path in ("/health", "/api/v1/openapi.json")]
    assert all(response.is_json for response in posts + gets)
    return {response.status_code for response in posts + gets}


def test_the_token_covers_every_route_however_it_is_reached(service):
    http = make_app(Access(TOKEN, is_api_open=False), service).test_client()
    for headers in [{}, {"Host": "api.example"}, *PROXIED]:
        assert statuses(http, headers) == {403}
        assert statuses(http, headers | {"Authorization": f"Bearer {TOKEN}x"}) == {403}
        assert statuses(http, headers | {"Authorization": f"Bearer {TOKEN}"}) == {200}


def test_without_a_token_only_this_machine_is_answered(http, server):
    assert statuses(http, {}) == {200}
    for headers in [{"Host": "api.example"}, *PROXIED]:
        assert statuses(http, headers) == {403}
        # By default waitress would drop a proxy's headers before the guard saw them.
        status, answer = server.send("/api/v1/link", {"texts": []}, headers)
        assert status == 403 and "--token" in answer["error"]


def test_twenty_clients_get_the_answers_that_one_gets(server, folder):
    def ask_all(client):
        texts = [*clinic.TEXTS[client::20][:8], *TEXTS]
        return [server.ask(f"v1/{route}", {"texts": texts}) for route in ROUTES]

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(ask_all, range(20))) == list(map(ask_all, range(20)))
    assert (server.ask("views"), len(list(folder.iterdir()))) == ([], 4)  # as --api-only says


@pytest.mark.parametrize(
    ("route", "query", "field"),
    [
        ("annotate", {"texts": ["ache " * 2000], "spans": [[[0, 10_000]] * 101]}, "spans"),
        ("synonyms", {"texts": ["a"] * 1000, "among": ["b" * 900] * 12, "topn": 12}, "among"),
    ],
)
def test_a_small_request_cannot_ask_for_a_huge_answer(http, route, query, field):
    response = http.post(f"/api/v1/{route}", json=query)
    assert (response.status_code, response.json["field"]) == (400, field)


def test_the_api_alone_writes_nothing(folder, tmp_path, monkeypatch):
    for name in ("TMPDIR", "HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    with serving("--api-only", "--linker", folder / "linker") as server:
        # Even a file that is deleted at once changes its folder's time.
        untouched = tmp_path.stat().st_mtime_ns
        texts = [f"{clinic.KB.terms[0]}, 头痛。" * 2000] * 8
        found = server.ask("v1/annotate", {"texts": [*texts, *["。" * 99_000] * 4]})
        assert len(str(found)) > 2**20
        assert (tmp_path.stat().st_mtime_ns, list(tmp_path.iterdir())) == (untouched, [])


def test_large_requests_share_one_limit_of_memory():
    script = STALLED.replace("listener = ", "listening.MAX_HELD_BYTES = 3 * 2**20\nlistener = ")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            server = Server(process)
            padded = {"texts": [], "padding": "x" * 2**21}
            assert [server.send("/api/v1/link", padded)[0] for _ in range(3)] == [400] * 3
            with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 60) as client:
                client.sendall(b"POST /api/v1/link HTTP/1.1\r\nHost: localhost\r\n")
                client.sendall(b"Content-Length: 9000000\r\n\r\n")
                client.sendall(bytes(3 * 2**20 + 1))
                assert b" 503 " in client.recv(100)
        finally:
            process.kill()


def test_health_answers_beside_more_long_queries_than_threads():
    n_clients, pipes = 150, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", STALLED], text=True, **pipes) as process,
        ThreadPoolExecutor(n_clients) as pool,
    ):
        try:
            server, query = Server(process), ("/api/v1/link", {"texts": ["a"]})
            jobs = as_completed([pool.submit(server.send, *query) for _ in range(n_clients)])
            assert {job.result()[0] for job in islice(jobs, n_clients - MAX_ADMITTED)} == {503}
            assert server.send("/health")[1]["status"] == "ok"
            assert server.send("/api/v1/link", {"texts": ["a"] * 1001})[0] == 400
            print(file=process.stdin, flush=True)
            assert [job.result()[0] for job in jobs] == [200] * MAX_ADMITTED
            assert server.send(*query)[0] == 200
        finally:
            process.kill()


def test_commands_need_no_web_extra(folder):
    script = f"""
import sys
sys.modules.update(flask=None, pydantic=None, waitress=None, werkzeug=None)
from gensim_hmt.cli import main
assert "gensim_hmt.service" not in sys.modules
for *words, name in [("link", "terms", "linker"), ("synonyms", "suggest", "synonyms"),
                     ("similar", "model"), ("facets", "search", "facets")]:
    main([*words, {str(folder)!r} + "/" + name, "gout pain", "--json"], standalone_mode=False)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert [bool(json.loads(line)) for line in lines] == [True] * 4
