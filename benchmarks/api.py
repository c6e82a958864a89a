"""Time a batch of 100 over HTTP beside the Python call, for each route, and /health under load."""

from shared import report  # isort: skip

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from gensim_hmt import ConceptLinker, FacetDoc2Vec, HMTWord2Vec, SynonymFinder

N_CLIENTS = 20
FILES = {"linker": "linker", "synonyms": "finder", "model": "model", "facets": "index"}


def ask(address: str, path: str, texts: list[str] | None = None) -> dict:
    """On a new connection, with the client's own encoding and parsing."""
    connection = HTTPConnection(address)
    body = None if texts is None else json.dumps({"texts": texts})
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = json.load(response)
    connection.close()
    if response.status != 200:
        sys.exit(f"{path}: {answer}")
    return answer


def milliseconds(call: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - started)


def time_routes(folder: Path, address: str, n_rounds: int, batch: int) -> None:
    linker = ConceptLinker.load(folder / "linker.hmt", "r")
    finder = SynonymFinder.load(folder / "finder.hmt", "r")
    model = HMTWord2Vec.load(folder / "model.hmt", "r")
    docs = FacetDoc2Vec.load(folder / "index.hmt", "r")
    passages = [text for text in docs.texts.values() if len(text.split()) > 8]
    # The ends of passages, since a term would be matched exactly, at no cost.
    phrases = [" ".join(text.split()[-3:]) for text in passages]

    def similar(texts: list[str]) -> list:
        return [model.wv.most_similar([model.key_for(t) or model.infer_vector(t)]) for t in texts]

    calls = {
        "link": (linker.link_many, phrases),
        "annotate": (linker.annotate_many, passages),
        "synonyms": (finder.suggest_many, phrases),
        "similar": (similar, phrases),
        "search": (docs.search_many, phrases),
    }
    rng = random.Random(0)
    for name, (call, texts) in calls.items():
        post = partial(ask, address, f"/api/v1/{name}")
        # Each round has new texts, so that neither side answers from a cache. The first warms up.
        batches = [rng.sample(texts, batch) for _ in range(n_rounds + 1)]
        times = [(milliseconds(call, each), milliseconds(post, each)) for each in batches][1:]
        direct, served = map(median, zip(*times, strict=True))
        report(name, python_ms=direct, http_ms=served, ratio=served / direct)

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        post = partial(ask, address, "/api/v1/annotate")
        jobs = [pool.submit(post, rng.sample(passages, 10 * batch)) for _ in range(N_CLIENTS)]
        waits = []
        while not waits or not all(job.done() for job in jobs):
            waits.append(milliseconds(ask, address, "/health"))
            time.sleep(0.05)
    report(f"/health beside {N_CLIENTS} long queries", median_ms=median(waits), worst_ms=max(waits))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the files that `gensim-hmt demo` wrote")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--batch", type=int, default=100, help="a long query has ten times as many")
    arguments = parser.parse_args()
    command = [sys.executable, "-m", "gensim_hmt", "serve", "--api-only", "--port", "0"]
    command += [f"--{option}={arguments.folder / name}.hmt" for option, name in FILES.items()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split("/")[2]
            time_routes(arguments.folder, address, arguments.rounds, arguments.batch)
        finally:
            server.kill()
