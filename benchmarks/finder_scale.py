"""Fit and mine the English terminology, then one of a million terms, with no model.

The added concepts are real ones with a word of another term put before each of their terms.
"""

from shared import make_parser, report  # isort: skip

import resource
import time

import numpy as np

from gensim_hmt import KnowledgeBase, SynonymFinder
from gensim_hmt.common.nearest import nearest
from gensim_hmt.terms.compact import CompactRows
from gensim_hmt.terms.index import N_PROBES
from gensim_hmt.terms.neighbours import Pool, Search


def multiply(kb: KnowledgeBase, n_terms: int) -> KnowledgeBase:
    rng, words = np.random.default_rng(0), sorted({word for term in kb for word in term.split()})
    groups = [(concept.id, concept.terms) for concept in kb.concepts.values()]
    groups += [("", (term,)) for term in kb if not kb.concepts_of(term)]
    rows = []
    while len(kb) + len(rows) < n_terms:
        id_, terms = groups[rng.integers(len(groups))]
        word, concept = words[rng.integers(len(words))], id_ and f"{id_}.{len(rows)}"
        rows += [(f"{word} {term}", concept, kb.types_of(term)) for term in terms]
    return kb.merge(KnowledgeBase(rows))


def recall_in_cells(vectors: np.ndarray, queries: np.ndarray) -> dict[str, float]:
    pool, exact = CompactRows.of_unit(vectors), nearest(vectors[queries], vectors, 9)[0]
    found = Search([Pool.of(pool)], N_PROBES, workers=2).nearest(pool.take(queries), 9)[0]
    is_found = (exact[:, 1:, None] == found[:, None]).any(axis=2)
    return {"of_nearest": is_found[:, 0].mean(), "of_eight": is_found.mean()}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--terms", type=int, default=1_000_000)
    args = parser.parse_args()
    real = KnowledgeBase.load(args.data / "en" / "kb.tsv.gz")
    for n_terms in (len(real), args.terms):
        kb = multiply(real, n_terms)
        finder = SynonymFinder(kb=kb, progress=True)
        for job in (finder.fit, finder.mine):
            started = time.process_time()
            job()
            seconds, peak = time.process_time() - started, resource.getrusage(0).ru_maxrss / 1e6
            report(f"{job.__name__}, {len(kb):,} terms", cpu_seconds=seconds, peak_gb=peak)
    report(
        "recall for real terms", **recall_in_cells(finder.wv.vectors, np.arange(0, len(real), 200))
    )


if __name__ == "__main__":
    main()
