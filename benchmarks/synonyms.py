"""Fit a finder on each terminology, with its corpus, and score it. Run vectors.py first."""

from shared import cached, make_parser, read_table, report, run_measured  # isort: skip

import json
from collections import Counter
from pathlib import Path

import measures
import numpy as np

from gensim_hmt import SynonymFinder


class Judge:
    """One language's held-out synonyms."""

    def __init__(self, data: Path, language: str, split: str) -> None:
        self.folder, self.split = data / language, split
        self.gold = read_table(self.folder / f"synonyms-{split}.tsv")
        self.queries = [row["term"] for row in self.gold if row["query"] == "1"]
        rows = read_table(self.folder / "kb.tsv.gz")
        self.pool = list(dict.fromkeys(row["term"] for row in rows if not row["concept"]))

    def ranking(self, rankings: list[list[tuple[str, float]]]) -> dict[str, float]:
        terms = [[term for term, _ in ranking] for ranking in rankings]
        ranked = dict(zip(self.queries, terms, strict=True))
        return measures.score_ranking(self.gold, set(self.pool), ranked)

    def pairs(self, predict) -> dict[str, float]:
        """The threshold is the best one on the dev split."""
        from sklearn.metrics import precision_recall_curve

        scored = {}
        for split in {"dev", self.split}:
            rows = read_table(self.folder / f"pairs-{split}.tsv.gz")
            scored[split] = rows, predict([tuple(row.values())[:2] for row in rows])
        kinds = np.array([row["kind"] for row in scored["dev"][0]])
        kept = kinds != "lookalike"
        p, r, thresholds = precision_recall_curve(kinds[kept] == "synonym", scored["dev"][1][kept])
        threshold = thresholds[np.argmax((p * r / np.maximum(p + r, 1e-9))[:-1])]
        return measures.score_pairs(*scored[self.split], threshold)

    def finder(self, finder: SynonymFinder) -> dict[str, float]:
        rankings = finder.suggest_many(self.queries, among=self.pool)
        return self.ranking(rankings) | self.pairs(finder.predict_proba)

    def sets(self, named_terms) -> dict[str, float]:
        """Also by term, since a few large sets hold most of the pairs."""
        mined = {term: name for name, term in named_terms}
        together = Counter((row["set"], mined.get(row["term"], row["term"])) for row in self.gold)
        sizes = np.array(list(Counter(row["set"] for row in self.gold).values()))
        pairs = sizes * (sizes - 1)
        return measures.score_sets(self.gold, mined) | {
            "terms_with_a_synonym": sum(n for n in together.values() if n > 1) / len(self.gold),
            "sets_over_20": int((sizes > 20).sum()),
            "their_share_of_pairs": float(pairs[sizes > 20].sum() / pairs.sum()),
        }

    def precisions(self, finder: SynonymFinder) -> dict[str, float]:
        """The share of right suggestions, for each precision asked for."""
        set_of = {row["term"]: row["set"] for row in self.gold}
        rankings = finder.suggest_many(self.queries, 40, self.pool)
        pairs = {
            frozenset((query, term)): (score, set_of.get(term) == set_of[query])
            for query, ranking in zip(self.queries, rankings, strict=True)
            for term, score in ranking
        }
        scores, are_right = np.array(list(pairs.values())).T
        asked = [p for p in (0.5, 0.8, 0.9) if p <= finder._ranker.scorer.curve[:, 1].max()]
        return {str(p): are_right[scores >= finder.threshold_for(p)].mean() for p in asked}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=["en", "zh"])
    parser.add_argument("--method", choices=["rerank", "paper"], default="rerank")
    parser.add_argument("--reuse", action="store_true", help="score the cached finders")
    args = parser.parse_args()
    for language in args.languages:
        path, judge = (
            cached(f"{language}-{args.method}.hmt"),
            Judge(args.data, language, args.split),
        )
        if not args.reuse:
            options = ["--method", args.method]
            options += ["--corpus", judge.folder / "corpus"] if args.method == "rerank" else []
            model = cached(f"{language}.hmt")
            report(
                f"{language} fit", **run_measured("synonyms", "fit", model, "-o", path, *options)
            )
        finder = SynonymFinder.load(path)
        report(language, **judge.finder(finder))
        if args.method == "paper":
            continue
        report(f"{language} precision asked: reached", **judge.precisions(finder))
        del finder
        mined = cached(f"{language}-mined.jsonl")
        cost = run_measured("synonyms", "mine", path, "--unlinked", "-o", mined)
        sets = [json.loads(line)["terms"] for line in mined.read_text("utf-8").splitlines()]
        named = ((name, term) for name, terms in enumerate(sets) for term in terms)
        report(f"{language} mine {len(judge.pool):,} terms", **cost, **judge.sets(named))


if __name__ == "__main__":
    main()
