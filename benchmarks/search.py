"""Score FacetDoc2Vec's search by nDCG@10 beside BM25, with MeSH and the English model's vectors.

Besides NFCorpus, two tasks turn on exact words: finding an OHSUMED abstract by three of its words,
and a Chinese passage by a snatch of it. Their dev split is the first half. Two more have long
queries: NFCorpus's own within a wordy request, and the last two sentences of a document, which
should find the others on its topic. Run vectors.py first.
"""

from shared import cached, make_parser, read_table, report  # isort: skip

import logging
import random
import re
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import measures
import numpy as np
from gensim.parsing.porter import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from gensim_hmt import FacetDoc2Vec, HMTWord2Vec, KnowledgeBase, read_documents
from gensim_hmt.text.corpus.inputs import RawText

N_QUERIES = 300
REQUESTS = [
    "I would like to find papers that explain what is currently known about {}, and especially any "
    "that describe problems or methods in some detail",
    "What information is available concerning {}? Has anyone made an attempt to review the "
    "question, and what are the main possibilities and difficulties?",
    "Please give me articles dealing with {}. Reports of practical experience as well as general "
    "discussions would be of interest",
    "My mother recently asked me about {} and I am wondering whether there is good evidence on "
    "this that I should know of",
]


@dataclass
class Task:
    language: str
    documents: dict[str, str]
    queries: dict[str, str]
    judgments: list[dict[str, str]]
    sources: dict[str, str] = field(default_factory=dict)  # the document that a query is from

    @classmethod
    def nfcorpus(cls, data: Path, split: str) -> "Task":
        folder = data / "outside/nfcorpus"
        suffix = "-dev.tsv" if split == "dev" else ".tsv"
        queries = dict(row.values() for row in read_table(folder / f"queries{suffix}"))
        documents = read_documents(folder / "documents.jsonl.gz")
        return cls("en", documents, queries, read_table(folder / f"judgments{suffix}"))

    @classmethod
    def known_items(cls, data: Path, split: str, language: str) -> "Task":
        if language == "en":
            texts = list(read_documents(data / "documents/ohsumed-small.jsonl.gz").values())
        else:
            passages = RawText(data / "zh/corpus/part-0.txt.gz")
            texts = list(islice((text for text in passages if len(text) > 60), 8000))
        texts = texts[: len(texts) // 2] if split == "dev" else texts[len(texts) // 2 :]
        rng, queries = random.Random(0), {}
        for number in rng.sample(range(len(texts)), min(N_QUERIES, len(texts))):
            if language == "en":
                words = set(re.findall(r"\w{3,}", texts[number].lower())) - ENGLISH_STOP_WORDS
                queries[str(number)] = " ".join(rng.sample(sorted(words), 3))
            else:
                start = rng.randrange(len(texts[number]) - 6)
                queries[str(number)] = texts[number][start : start + 6]
        judgments = [{"query": tag, "document": tag, "grade": "1"} for tag in queries]
        return cls(language, {str(n): text for n, text in enumerate(texts)}, queries, judgments)

    def wordy(self) -> "Task":
        rng = random.Random(0)
        queries = {id_: rng.choice(REQUESTS).format(text) for id_, text in self.queries.items()}
        return replace(self, queries=queries)

    def conclusions(self) -> "Task":
        """For each query with several relevant documents, the end of one of the best."""
        rng, queries, sources = random.Random(0), {}, {}
        by_query = itemgetter("query")
        for id_, rows in groupby(sorted(self.judgments, key=by_query), by_query):
            grades = {row["document"]: row["grade"] for row in rows}
            if len(grades) >= 2:
                best = sorted(tag for tag, grade in grades.items() if grade == max(grades.values()))
                sources[id_] = rng.choice(best)
                sentences = re.split(r"(?<=[.?!])\s+(?=[A-Z])", self.documents[sources[id_]])
                queries[id_] = " ".join(sentences[-2:])
        judgments = [
            row
            for row in self.judgments
            if row["query"] in queries and row["document"] != sources[row["query"]]
        ]
        return replace(self, queries=queries, judgments=judgments, sources=sources)

    def score(self, search) -> float:
        """`search` gives one more hit than counts, since a query's own document is left out."""
        ranked = {
            id_: [tag for tag in search(text) if tag != self.sources.get(id_)][:10]
            for id_, text in self.queries.items()
        }
        return measures.score_retrieval(self.judgments, ranked)


def bm25(documents: dict[str, str]):
    """Porter stems without stop words, and pairs of Han characters, as Lucene's analysers give."""
    stem = PorterStemmer().stem

    def analyse(text: str) -> list[str]:
        words = [w for w in re.findall("[a-z0-9]+", text.lower()) if w not in ENGLISH_STOP_WORDS]
        return [*map(stem, words), *re.findall("(?=([\u4e00-\u9fff]{2}))", text)]

    vectorizer, tags = CountVectorizer(analyzer=analyse, dtype=float), list(documents)
    cells = vectorizer.fit_transform(documents.values()).tocoo()
    lengths, n_holding = np.bincount(cells.row, cells.data), np.bincount(cells.col)
    rarity = np.log1p((len(tags) - n_holding + 0.5) / (n_holding + 0.5))
    half = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    cells.data *= rarity[cells.col] / (cells.data + half[cells.row])
    weights = cells.T.tocsr()

    def search(text: str) -> list[str]:
        scores = (vectorizer.transform([text]) @ weights).toarray()[0]
        return [tags[row] for row in np.argsort(-scores, kind="stable")[:11] if scores[row]]

    return search


def tasks(data: Path, split: str) -> dict[str, Task]:
    nfcorpus = Task.nfcorpus(data, split)
    return {
        "NFCorpus": nfcorpus,
        "wordy requests": nfcorpus.wordy(),
        "conclusions": nfcorpus.conclusions(),
        "three words": Task.known_items(data, split, "en"),
        "Chinese snatch": Task.known_items(data, split, "zh"),
    }


def sources(data: Path, language: str) -> dict:
    kb = KnowledgeBase.load(data / ("en/mesh.tsv.gz" if language == "en" else "zh/kb.tsv.gz"))
    return {"kb": kb, "word_vectors": HMTWord2Vec.load(cached(f"{language}.hmt"), mmap="r")}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--encoder", help="also search NFCorpus with this pretrained encoder")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    for name, task in tasks(args.data, args.split).items():
        settings = {"default": {}, "no_vectors": {"word_vectors": None}}
        if args.encoder and name == "NFCorpus":
            settings["encoder"] = {"encoder": args.encoder}
        scores, given = (
            {"bm25": task.score(bm25(task.documents))},
            sources(args.data, task.language),
        )
        for label, changes in settings.items():
            search = FacetDoc2Vec(task.documents, **given | changes).search
            scores[label] = task.score(lambda text, search=search: dict(search(text, topn=11)))
        report(name, **scores)


if __name__ == "__main__":
    main()
