"""How fast the linker, the finder and `align` answer, beside a peer.

The terminology is HPO without its lay names, and the phrases are laypeople's. The peer is character
TF-IDF on sparse_dot_topn. Each job runs in a process of its own.
"""

from shared import cached, make_parser, read_table, report  # isort: skip

import json
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

from gensim_hmt import ConceptLinker, KnowledgeBase, SynonymFinder, align

TOPN = 5
N_SINGLE = 500  # phrases that are linked one at a time


class Inputs:
    def __init__(self, args) -> None:
        outside = args.data / "outside"
        columns = {"term": "term", "concept": "concept", "parent": "parents"}
        rows = read_table(next((outside / "hpo-lay").glob("dictionary.tsv*")))
        self.kb = KnowledgeBase({k: row.get(name) for k, name in columns.items()} for row in rows)
        self.gold = read_table(outside / f"hpo-lay/{args.split}.tsv")
        files = [*outside.glob("hpo-lay/*.tsv"), *outside.glob("askapatient/*.tsv")]
        files.sort(key=lambda path: (path.parent.name != "hpo-lay", path.name))
        rows = [row for path in files if path.stem != "dictionary" for row in read_table(path)]
        self.phrases = list(dict.fromkeys(row["mention"] for row in rows))[: args.phrases]
        self.workers, self.rounds = args.workers, args.rounds

    def speed(self, job: Callable[[list[str]], object]) -> float:
        """Phrases a second, in the median round."""
        return len(self.phrases) / median(timed(job, self.phrases)[1] for _ in range(self.rounds))

    def accuracy(self, first_concepts: Callable[[list[str]], list[str]]) -> float:
        found = first_concepts([row["mention"] for row in self.gold])
        is_right = [id_ == row["concepts"] for id_, row in zip(found, self.gold, strict=True)]
        return sum(is_right) / len(is_right)


def timed(job: Callable, *arguments):
    started = time.perf_counter()
    return job(*arguments), time.perf_counter() - started


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def link(args) -> dict:
    inputs = Inputs(args)
    linker, seconds = timed(ConceptLinker(inputs.kb, workers=inputs.workers).fit)

    def first_concepts(phrases: list[str]) -> list[str]:
        return [links[0].concept if links else "" for links in linker.link_many(phrases, 1)]

    figures = {
        "fit_seconds": seconds,
        "fit_gb": peak_gb(),
        "acc@1": inputs.accuracy(first_concepts),
    }
    figures["a_second"] = inputs.speed(lambda phrases: linker.link_many(phrases, TOPN))
    each = [timed(linker.link, phrase)[1] for phrase in inputs.phrases[:N_SINGLE]]
    return figures | {"one_a_second": 1 / median(each)}


def tfidf(args) -> dict:
    """Only the phrases' vectors and their search are timed, and the answers stay a matrix."""
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    inputs = Inputs(args)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    terms = vectorizer.fit_transform(inputs.kb.terms).T.tocsr()
    ids = [inputs.kb.concepts_of(term)[0].id for term in inputs.kb]

    def search(phrases: list[str]):
        vectors = vectorizer.transform(phrases)
        return sp_matmul_topn(vectors, terms, TOPN, sort=True, n_threads=inputs.workers)

    def first_concepts(phrases: list[str]) -> list[str]:
        return [ids[row.indices[row.data.argmax()]] if row.nnz else "" for row in search(phrases)]

    return {"acc@1": inputs.accuracy(first_concepts), "a_second": inputs.speed(search)}


def suggest(args) -> dict:
    inputs = Inputs(args)
    finder, seconds = timed(SynonymFinder(kb=inputs.kb, workers=inputs.workers).fit)
    finder.suggest("warm")
    figures = {"fit_seconds": seconds, "fit_gb": peak_gb()}
    return figures | {"a_second": inputs.speed(finder.suggest_many)}


def aligning(args) -> dict:
    import measures

    source, target, gold = pickle.loads(cached("asking-task.pickle").read_bytes())
    source, target = KnowledgeBase(source), KnowledgeBase(target)
    matches, seconds = timed(lambda: align(source, target, workers=args.workers))
    scores = measures.score_alignment(gold, ((match.source, match.target) for match in matches))
    speed = len(source.concepts) / seconds
    return {"seconds": seconds, "peak_gb": peak_gb(), "f1": scores["f1"], "a_second": speed}


def write_task(args) -> None:
    """Beforehand, so that making the task counts in neither the time nor the memory."""
    from aligning_data import large_task

    task = large_task(args.data, args.concepts)
    sides = [
        [(term, c.id, c.types, c.parents) for c in kb.concepts.values() for term in c.terms]
        for kb in (task.source, task.target)
    ]
    cached("asking-task.pickle").write_bytes(pickle.dumps((*sides, task.gold)))


JOBS = {"link": link, "tfidf": tfidf, "suggest": suggest, "align": aligning}


def run_apart(job: str) -> dict:
    command = [sys.executable, __file__, *sys.argv[1:], "--only", job]
    return json.loads(subprocess.check_output(command))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--phrases", type=int, default=10_000)
    parser.add_argument("--concepts", type=int, default=100_000, help="on each side of `align`")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=JOBS, help="run one job in this process")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(JOBS[args.only](args)))
        return
    for job in args.jobs:
        if job == "align":
            write_task(args)
        report(job, **run_apart(job))


if __name__ == "__main__":
    main()
