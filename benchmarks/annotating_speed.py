"""Annotating OHSUMED's abstracts against HPO, beside FastHPOCR and a search for exact matches.

Each run is a process of its own, so that it meets every word and phrase for the first time. Its
second pass over the same abstracts shows the speed once a vocabulary has settled. FastHPOCR's index
takes up to half an hour, once.
"""

from shared import cached, make_parser, report  # isort: skip

import gzip
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from annotating_data import HPO, exact_matcher, fast_hpo_cr
from loky import ProcessPoolExecutor

from gensim_hmt import ConceptLinker, KnowledgeBase

WORKERS = {"annotate_many, 1 thread": 1, "annotate_many, 2 threads": 2}
PEERS = {
    "FastHPOCR": fast_hpo_cr,
    "exact matches": lambda data: exact_matcher(KnowledgeBase.load(data / HPO)),
}


def prepare(data: Path, with_peer: bool) -> None:
    ConceptLinker(data / HPO).fit().save(cached("hpo.hmt"))
    if with_peer:
        fast_hpo_cr(data)


def load(data: Path, label: str) -> Callable[[list[str]], list]:
    if label in WORKERS:
        return ConceptLinker.load(cached("hpo.hmt"), workers=WORKERS[label]).annotate_many
    annotate = PEERS[label](data)
    return lambda texts: list(map(annotate, texts))


def run(data: Path, label: str) -> dict[str, float]:
    with gzip.open(data / "documents/ohsumed-small.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    started = time.perf_counter()
    annotate = load(data, label)
    annotate(["A first text, with fever."])
    figures = {"start_seconds": time.perf_counter() - started}
    for name in ("a_second", "again_a_second"):
        started = time.perf_counter()
        found = annotate(texts)
        figures[name] = len(texts) / (time.perf_counter() - started)
    return figures | {"annotations": sum(map(len, found))}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of which the median is given")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    args = parser.parse_args()
    prepare(args.data, not args.alone)
    runs = list(WORKERS) if args.alone else [*WORKERS, *PEERS]
    results: dict[str, list[dict[str, float]]] = {label: [] for label in runs}
    for _ in range(args.rounds):
        for label in runs:
            with ProcessPoolExecutor(1) as process:
                results[label].append(process.submit(run, args.data, label).result())
    for label, own in results.items():
        report(label, **{key: statistics.median(each[key] for each in own) for key in own[0]})


if __name__ == "__main__":
    main()
