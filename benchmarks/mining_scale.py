"""Mine the unlinked English terms, then ten times as many. Run synonyms.py first.

The added terms are real ones with one word replaced by another term's word.
"""

from shared import cached, make_parser, report  # isort: skip

import resource
import time

import numpy as np
from gensim_hmt.common.approximate import CellIndex
from synonyms import Judge

from gensim_hmt import SynonymFinder
from gensim_hmt.common.nearest import nearest


def multiply(terms: list[str], times: int) -> list[str]:
    rng, found = np.random.default_rng(0), dict.fromkeys(terms)
    phrases = [term.split() for term in terms if " " in term]
    words = [word for phrase in phrases for word in phrase]
    while len(found) < times * len(terms):
        phrase = list(phrases[rng.integers(len(phrases))])
        phrase[rng.integers(len(phrase))] = words[rng.integers(len(words))]
        found[" ".join(phrase)] = None
    return list(found)


def main() -> None:
    args = make_parser(__doc__).parse_args()
    judge = Judge(args.data, "en", args.split)
    finder = SynonymFinder.load(cached("en-rerank.hmt"), mmap="r")
    finder.mine(judge.pool[:10])
    for times in (1, 10):
        terms, started = multiply(judge.pool, times), time.process_time()
        n_sets = len(finder.mine(terms))
        cost = {"cpu_seconds": time.process_time() - started, "sets": n_sets}
        report(f"{len(terms):,} terms", **cost, peak_gb=resource.getrusage(0).ru_maxrss / 1e6)
    vectors = finder._pool(terms, None).vectors
    queries = vectors[: len(judge.pool) : 10]
    exact, found = nearest(queries, vectors, 9)[0], CellIndex(vectors).search(queries, 9)[0]
    kept = (exact[:, 1:, None] == found[:, None]).any(axis=2)
    report("recall for real terms", of_nearest=kept[:, 0].mean(), of_eight=kept.mean())


if __name__ == "__main__":
    main()
