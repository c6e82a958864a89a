"""What each part of the finder adds.

One fit serves all rows: the reranker is trained again on its examples, less one group of features.
"""

from shared import cached, make_parser, report  # isort: skip

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gensim_hmt.synonyms.reranker import Reranker
from gensim_hmt.synonyms.retrieval import N_CANDIDATES, retrieve
from synonyms import Judge

from gensim_hmt import HMTWord2Vec, KnowledgeBase, SynonymFinder

GROUPS = ["corpus", "rivals", "unshared edits", "types", "vectors", "contrast abbreviation pinyin"]


def score_parts(data: Path, language: str, split: str) -> None:
    judge, model = Judge(data, language, split), HMTWord2Vec.load(cached(f"{language}.hmt"))
    with patch.object(Reranker, "train", side_effect=Reranker.train) as spy:
        searcher = SynonymFinder(model).fit(judge.folder / "corpus")._searcher
    examples = spy.call_args.args[0]
    terms = judge.pool
    encoded, pool = searcher.encode(terms), searcher.locate(terms)
    queries = np.array([pool.row_of_term[query] for query in judge.queries])
    evidence = searcher.comparer.evidence

    def score(label: str, scores, asking: np.ndarray, found: np.ndarray) -> None:
        rankings = [[] for _ in queries]
        for index in np.argsort(-scores):
            rankings[asking[index]].append((terms[found[index]], 0))
        report(f"{language} {label}", **judge.ranking(rankings))

    asking, found = retrieve(pool.take(queries), pool, N_CANDIDATES + 1, evidence)
    names, table = searcher.comparer.tabulate(encoded, queries[asking], found)
    # Aliases are retrieved last, and without the corpus would not be at all.
    is_near = np.arange(len(asking)) < len(queries) * (N_CANDIDATES + 1)
    cosines = table[:, names.index("encoder.cosine")]
    score("encoder alone", cosines[is_near], asking[is_near], found[is_near])
    score("all parts", searcher.scorer.score_table(table), asking, found)
    for group in GROUPS:
        is_kept = np.array([name.partition(".")[0] not in group.split() for name in names])
        fewer = replace(examples, table=examples.table * is_kept)
        logits = Reranker.train(fewer, np.random.default_rng(0)).score_table(table * is_kept)
        rows = is_near | (group != "corpus")
        score(f"without {group}", logits[rows], asking[rows], found[rows])

    unlinked = KnowledgeBase([(term, "", model.kb.types_of(term)) for term in model.kb])
    finder = SynonymFinder(model, kb=unlinked).fit()
    rankings = finder.suggest_many(judge.queries, among=judge.pool)
    report(f"{language} no known synonyms", **judge.ranking(rankings))


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=["en", "zh"])
    args = parser.parse_args()
    for language in args.languages:
        score_parts(args.data, language, args.split)
