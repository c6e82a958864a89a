"""`align` beside equal strings and character TF-IDF.

The test split is OAEI Anatomy, from its OWL files. It has no dev split, so that is made of other
terminologies. TF-IDF is given the threshold that is best on each task, which flatters it.
"""

from shared import make_parser, report  # isort: skip

import resource
import time

import measures
import numpy as np
from aligning_data import anatomy, large_task, tuning_tasks

from gensim_hmt import KnowledgeBase, align
from gensim_hmt.knowledge import as_knowledge_base
from gensim_hmt.text.tfidf import tfidf_vectors


def equal_strings(source: KnowledgeBase, target: KnowledgeBase) -> list[tuple[str, str]]:
    """Of preferred names, in any letter case."""
    ids = {concept.terms[0].lower(): id_ for id_, concept in target.concepts.items()}
    names = ((id_, concept.terms[0].lower()) for id_, concept in source.concepts.items())
    return [(id_, ids[name]) for id_, name in names if name in ids]


def by_tfidf(source: KnowledgeBase, target: KnowledgeBase) -> list[tuple[str, str, float]]:
    """One to one, the concepts with the nearest terms first."""
    own, theirs = (
        [(t, c.id) for c in kb.concepts.values() for t in c.terms] for kb in (source, target)
    )
    vectors = tfidf_vectors([term for term, _ in own + theirs])
    cosines = (vectors[: len(own)] @ vectors[len(own) :].T).tocoo()
    near = np.flatnonzero(cosines.data >= 0.4)
    matches, sources, targets = [], set(), set()
    for cell in near[np.argsort(-cosines.data[near], kind="stable")]:
        first, second = own[cosines.row[cell]][1], theirs[cosines.col[cell]][1]
        if first not in sources and second not in targets:
            sources.add(first)
            targets.add(second)
            matches.append((first, second, cosines.data[cell]))
    return matches


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--encoder", help="a pretrained sentence encoder to add")
    parser.add_argument("--concepts", type=int, help="instead, a task with so many on each side")
    args = parser.parse_args()
    tasks = tuning_tasks(args.data) if args.split == "dev" else [anatomy(args.data)]
    for task in [large_task(args.data, args.concepts)] if args.concepts else tasks:

        def score(pairs, gold=task.gold) -> dict[str, float]:
            return measures.score_alignment(gold, pairs)

        started, used = time.perf_counter(), time.process_time()
        source, target = as_knowledge_base(task.source), as_knowledge_base(task.target)
        matches = align(source, target, encoder=args.encoder)
        seconds, used = time.perf_counter() - started, time.process_time() - used
        report(
            f"{task.name}, align",
            **score((match.source, match.target) for match in matches),
            mean_probability=float(np.mean([match.probability for match in matches])),
            seconds=seconds,
            cpu_seconds=used,
            peak_gb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
        )
        report(f"{task.name}, equal strings", **score(equal_strings(source, target)))
        if not args.concepts:  # it compares all pairs
            near, cuts = by_tfidf(source, target), np.arange(0.4, 1, 0.05)
            each = (score((s, t) for s, t, cosine in near if cosine >= cut) for cut in cuts)
            report(f"{task.name}, TF-IDF", **max(each, key=lambda scores: scores["f1"]))


if __name__ == "__main__":
    main()
