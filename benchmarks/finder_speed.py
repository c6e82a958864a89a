"""Time the finder beside TF-IDF and MiniLM, each job in its own process. Run vectors.py first."""

from shared import cached, make_parser, report  # isort: skip

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from loky import cpu_count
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


def tfidf(judge: Judge, path: Path) -> dict:
    """Only the queries' vectors and their search are timed, and the answers stay a matrix."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    terms = vectorizer.fit_transform(judge.pool).T.tocsr()

    def search():
        vectors = vectorizer.transform(judge.queries)
        # Ten, and the query itself.
        return sp_matmul_topn(vectors, terms, 11, sort=True, n_threads=cpu_count())

    nearest, seconds = timed(search)
    rankings = [[(judge.pool[column], 0.0) for column in row.indices] for row in nearest]
    return {"queries_a_second": len(rankings) / seconds} | judge.ranking(rankings)


def minilm(judge: Judge, path: Path) -> dict:
    """It only encodes the queries."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM)
    seconds = timed(lambda: model.encode(judge.queries, batch_size=128))[1]
    return {"queries_a_second": len(judge.queries) / seconds}


JOBS = {job.__name__: job for job in (fit, suggest, mine, tfidf, minilm)}


def main() -> None:
    parser = make_parser(__doc__)
    jobs = ["en-fit", "en-suggest", "en-tfidf", "en-minilm", "zh-fit", "zh-mine"]
    parser.add_argument("--jobs", nargs="+", default=jobs)
    parser.add_argument("--only", help="run one job in this process")
    args = parser.parse_args()
    if args.only:
        language, name = args.only.split("-")
        path = cached(f"{language}-finder.hmt")
        print(json.dumps(JOBS[name](Judge(args.data, language, args.split), path)))
        return
    for job in args.jobs:
        command = [sys.executable, __file__, *sys.argv[1:], "--only", job]
        report(job, **json.loads(subprocess.check_output(command)))


if __name__ == "__main__":
    main()
