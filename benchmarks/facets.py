"""Score FacetDoc2Vec on the three document sets, with MeSH and the English model's vectors.

The dev split is the first half of each collection, alone. Run vectors.py first.
"""

from shared import cached, make_parser, read_table, report  # isort: skip

import gzip
import json
import logging
import time
from pathlib import Path

import measures
import numpy as np

from gensim_hmt import FacetDoc2Vec, HMTWord2Vec, KnowledgeBase

FACETS = {"A": "anatomy", "C": "diseases", "D": "chemicals", "E": "techniques"}


class Judge:
    def __init__(self, data: Path) -> None:
        self.folder = data / "documents"
        self.kb = KnowledgeBase.load(data / "en" / "mesh.tsv.gz")
        self.model = HMTWord2Vec.load(cached("en.hmt"))

    def read(self, name: str, field: str, part: str) -> list:
        with gzip.open(self.folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            column = [json.loads(line)[field] for line in lines]
        return column[: len(column) // 2] if part == "first" else column

    def index(self, texts: list[str], **settings) -> FacetDoc2Vec:
        return FacetDoc2Vec(texts, **{"kb": self.kb, "word_vectors": self.model} | settings)

    def ndcg(self, vectors: dict[str, np.ndarray], part: str) -> dict[str, float]:
        """`second_half` counts only those queries, though all documents are searched."""
        mesh, scores = self.read("pubmedqa-facets", "mesh", part), {}
        for letter, name in FACETS.items():
            gains = measures.heading_overlap([headings.get(letter, []) for headings in mesh])
            is_second = np.arange(len(mesh))[gains.any(axis=1)] >= len(mesh) // 2
            each = measures.ndcg_of_nearest(vectors[name], gains)
            scores[name] = each.mean(), each[is_second].mean()
        mean, second = np.mean(list(scores.values()), axis=0)
        return {"ndcg": mean, "second_half": second} | {k: v[0] for k, v in scores.items()}

    def precision(self, vectors: np.ndarray, part: str) -> dict[str, float]:
        labels = np.array(self.read("ohsumed-small", "label", part))
        hits = labels[measures.nearest_documents(vectors)] == labels[:, None]
        return {"p@10": hits.mean(), "second_half": hits[len(hits) // 2 :].mean()}

    def biosses(self) -> tuple[list[str], np.ndarray]:
        """The sentences, pair after pair, and the pairs' ratings."""
        rows = read_table(self.folder / "biosses.tsv")
        texts = [row[column] for row in rows for column in ("sentence_1", "sentence_2")]
        return texts, np.array([float(row["score"]) for row in rows])


def pearson(vectors: np.ndarray, ratings: np.ndarray) -> float:
    return np.corrcoef((vectors[::2] * vectors[1::2]).sum(axis=1), ratings)[0, 1]


def vectors_of(docs: FacetDoc2Vec) -> dict[str, np.ndarray]:
    return {name: docs.facet(name).vectors for name in FACETS.values()} | {"dv": docs.dv.vectors}


def score_collections(judge: Judge, part: str, label: str, **settings) -> list[dict]:
    found = []
    for name in ("pubmedqa-facets", "ohsumed-small"):
        texts, started = judge.read(name, "text", part), time.process_time()
        docs = judge.index(texts, **settings)
        report(f"{label} {name}", documents=len(texts), cpu_seconds=time.process_time() - started)
        found.append(vectors_of(docs))
    report_collections(judge, part, label, *found)
    return found


def report_collections(judge: Judge, part: str, label: str, pubmedqa: dict, ohsumed: dict) -> None:
    report(f"{label} facets", **judge.ndcg(pubmedqa, part))
    for name in ("diseases", "dv"):
        report(f"{label} OHSUMED {name}", **judge.precision(ohsumed[name], part))


def score_folds(judge: Judge) -> None:
    """The paper's protocol: the mean Pearson of ten folds, stratified by rating."""
    texts, ratings = judge.biosses()
    folds = np.argsort(np.argsort(ratings, kind="stable")) % 10
    scores = {"corpus-idf": [], "document-tfidf": []}
    for fold in range(10):
        is_held = np.repeat(folds == fold, 2)
        docs = judge.index(list(dict.fromkeys(np.array(texts)[~is_held].tolist())), encoder="paper")
        first = len(docs)
        docs.add_documents(np.array(texts)[is_held].tolist())
        for weighting, found in scores.items():
            similarities = [
                docs.similarity(n, n + 1, weighting) for n in range(first, len(docs), 2)
            ]
            found.append(np.corrcoef(similarities, ratings[folds == fold])[0, 1])
    report("paper BIOSSES folds", **{name: np.mean(found) for name, found in scores.items()})


def score_paper(judge: Judge, part: str, default: list[dict]) -> None:
    paper = score_collections(judge, part, "paper", encoder="paper")
    for share in (0.1, 0.3):
        joined = [
            {k: np.hstack([(1 - share) ** 0.5 * a[k], share**0.5 * b[k]]) for k in a}
            for a, b in zip(default, paper, strict=True)
        ]
        report_collections(judge, part, f"default + {share} paper", *joined)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--paper", action="store_true", help="also the paper's encoder (slow)")
    parser.add_argument("--encoder", help="also score BIOSSES with this pretrained encoder")
    args = parser.parse_args()
    logging.basicConfig()
    logging.getLogger("gensim_hmt.facets.paper.training").setLevel(logging.INFO)
    judge, part = Judge(args.data), "first" if args.split == "dev" else "whole"
    default = score_collections(judge, part, "default")
    score_collections(judge, part, "model.wv", word_vectors=judge.model.wv)
    score_collections(judge, part, "no vectors", word_vectors=None)
    if args.split == "test":
        texts, ratings = judge.biosses()
        for encoder in ["closed-form", *["paper"] * args.paper, *filter(None, [args.encoder])]:
            vectors = judge.index(texts, encoder=encoder).dv.vectors
            report(f"{encoder} BIOSSES", pearson=pearson(vectors, ratings))
        if args.paper:
            score_folds(judge)
    thin = KnowledgeBase([(t, "", judge.kb.types_of(t)) for t in judge.kb.terms[::500]])
    docs = judge.index(judge.read("ohsumed-small", "text", part), kb=thin, word_vectors=None)
    report("thin KB, no vectors OHSUMED dv", **judge.precision(docs.dv.vectors, part))
    if args.paper:
        score_paper(judge, part, default)


if __name__ == "__main__":
    main()
