"""Time the finder beside an earlier version of it, TF-IDF and MiniLM. Run vectors.py first.

Each job runs in a process of its own, the earlier version's straight before today's.
"""

from shared import cached, make_parser, report  # isort: skip

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from synonyms import Judge

from gensim_hmt import HMTWord2Vec, KnowledgeBase, SynonymFinder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def timed(job):
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def fit(judge: Judge, path: Path) -> dict:
    finder = SynonymFinder(HMTWord2Vec.load(cached(f"{judge.folder.name}.hmt"), mmap="r"))
    seconds = timed(finder.fit)[1]
    finder.save(path)
    return {"seconds": seconds, "peak_gb": peak_gb(), "megabytes": path.stat().st_size / 1e6}


def suggest(judge: Judge, path: Path) -> dict:
    finder = SynonymFinder.load(path)
    finder.suggest("warm")
    rankings, seconds = timed(lambda: finder.suggest_many(judge.queries, among=judge.pool))
    figures = {"queries_a_second": len(rankings) / seconds}
    asked = {"known": judge.queries[:200], "foreign": [f"{q} x" for q in judge.queries[:200]]}
    for kind, queries in asked.items():
        each = [timed(lambda query=query: finder.suggest(query))[1] for query in queries]
        figures[f"one_{kind}_ms"] = 1000 * np.median(each)
    if hasattr(finder, "add"):
        more = KnowledgeBase(asked["foreign"][:10])
        figures["add_ten_seconds"] = timed(lambda: finder.add(more))[1]
    return figures | judge.ranking(rankings) | judge.pairs(finder.predict_proba)


def mine(judge: Judge, path: Path) -> dict:
    """The sets are scored on their unlinked terms."""
    sets, seconds = timed(SynonymFinder.load(path).mine)
    pool = set(judge.pool)
    named = [
        (name, term) for name, found in enumerate(sets) for term in found.terms if term in pool
    ]
    return {"seconds": seconds, "peak_gb": peak_gb(), **judge.sets(named)}


def rivals(judge: Judge, path: Path) -> dict:
    """TF-IDF's time is that of its whole run. MiniLM only encodes the queries."""
    from sentence_transformers import SentenceTransformer

    from gensim_hmt.text.tfidf import rank_by_tfidf

    rankings, seconds = timed(lambda: rank_by_tfidf(judge.queries, judge.pool))
    model = SentenceTransformer(MINILM)
    encoding = timed(lambda: model.encode(judge.queries, batch_size=128))[1]
    n_queries = len(judge.queries)
    speeds = {"tfidf_a_second": n_queries / seconds, "minilm_a_second": n_queries / encoding}
    return speeds | {f"tfidf_{name}": score for name, score in judge.ranking(rankings).items()}


JOBS = {job.__name__: job for job in (fit, suggest, mine, rivals)}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--earlier", type=Path, help="a checkout with its kernels built in place")
    parser.add_argument(
        "--jobs", nargs="+", default=["en-fit", "en-suggest", "en-rivals", "zh-fit", "zh-mine"]
    )
    parser.add_argument("--only-as", help="run one job in this process, for the version so named")
    args = parser.parse_args()
    if args.only_as:
        language, name = args.jobs[0].split("-")
        path = cached(f"{language}-{args.only_as}-finder.hmt")
        print(json.dumps(JOBS[name](Judge(args.data, language, args.split), path)))
        return
    for job in args.jobs:
        versions = {"earlier": args.earlier} if args.earlier and "rivals" not in job else {}
        for version, checkout in (versions | {"today": Path(__file__).parent.parent}).items():
            command = [sys.executable, __file__, str(args.data), "--split", args.split]
            command += ["--jobs", job, "--only-as", version]
            output = subprocess.check_output(
                command, env=os.environ | {"PYTHONPATH": str(checkout)}
            )
            report(f"{job}, {version}", **json.loads(output))


if __name__ == "__main__":
    main()
