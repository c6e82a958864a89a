"""Time indexing and search beside keyword engines, on the English corpus's first passages.

Each engine runs in a new process, on all cores if it can, and gives the ten best hits. Times
include cutting and stemming the text, and our first use of MeSH, but not reading files. The short
queries are NFCorpus's, and the long ones the titles of OHSUMED's abstracts. No query is asked twice
of one process. Run vectors.py first.
"""

from shared import cached, make_parser, read_table, report  # isort: skip

import logging
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from unittest.mock import patch

from gensim_hmt import read_documents
from gensim_hmt.text.corpus.inputs import RawText

N_LONG = 300
WARM_UP = ["warm up", "once more"]


class Ours:
    def __init__(self, data: Path) -> None:
        from gensim_hmt import FacetDoc2Vec, HMTWord2Vec, KnowledgeBase

        self._make = FacetDoc2Vec
        self._kb = KnowledgeBase.load(data / "en/mesh.tsv.gz")
        self._vectors = HMTWord2Vec.load(cached("en.hmt"))

    def index(self, texts: list[str]) -> None:
        docs = self._make(texts, kb=self._kb, word_vectors=self._vectors)
        self.search, self.search_many = docs.search, docs.search_many


class Bm25s:
    backend = "numpy"  # its default

    def __init__(self, data: Path) -> None:
        import bm25s
        import Stemmer

        self._bm25s, self._stemmer = bm25s, Stemmer.Stemmer("english")
        self._engine = bm25s.BM25(backend=self.backend)

    def index(self, texts: list[str]) -> None:
        self._engine.index(self._cut(texts), show_progress=False)

    def search_many(self, queries: list[str], n_threads: int = os.cpu_count()):
        return self._engine.retrieve(self._cut(queries), show_progress=False, n_threads=n_threads)

    def search(self, query: str):
        return self.search_many([query], 0)

    def _cut(self, texts: list[str]):
        return self._bm25s.tokenize(texts, stemmer=self._stemmer, show_progress=False)


class Bm25sOnNumba(Bm25s):
    backend = "numba"


class Tantivy:
    def __init__(self, data: Path) -> None:
        import tantivy

        self._document = tantivy.Document
        fields = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
        self._index = tantivy.Index(fields.build())

    def index(self, texts: list[str]) -> None:
        writer = self._index.writer()
        for text in texts:
            writer.add_document(self._document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def search(self, query: str):
        words = "".join(c if c.isalnum() else " " for c in query.lower())
        return self._searcher.search(self._index.parse_query(words, ["text"]), 10, count=False)

    def search_many(self, queries: list[str]):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self.search, queries))


ENGINES = {
    "ours": Ours,
    "bm25s": Bm25s,
    "bm25s-avx2": Bm25s,
    "bm25s-numba": Bm25sOnNumba,
    "tantivy": Tantivy,
}
# With AVX-512, NumPy's argpartition is slow on scores that are mostly zero, as BM25's are.
ENVIRONMENTS = {"bm25s-avx2": {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}}


def seconds(function, *arguments) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def queries_of(data: Path, split: str) -> dict[str, list[str]]:
    name = "queries-dev.tsv" if split == "dev" else "queries.tsv"
    short = [[*row.values()][1] for row in read_table(data / "outside/nfcorpus" / name)]
    abstracts = list(read_documents(data / "documents/ohsumed-small.jsonl.gz").values())
    abstracts = abstracts[:N_LONG] if split == "dev" else abstracts[-N_LONG:]
    return {"short": short, "long": [text.partition(". ")[0] for text in abstracts]}


def run(name: str, data: Path, split: str, n_passages: int, is_batched: bool) -> dict[str, float]:
    logging.disable(logging.WARNING)
    shards = map(RawText, sorted(data.glob("en/corpus/part-*.txt.gz")))
    texts, engine = list(islice(chain.from_iterable(shards), n_passages)), ENGINES[name](data)
    figures = {"index_seconds": seconds(engine.index, texts)}
    engine.search_many(WARM_UP)  # numba compiles now
    engine.search(WARM_UP[0])
    for length, queries in queries_of(data, split).items():
        if is_batched:
            figures[f"{length}_batch_a_second"] = len(queries) / seconds(
                engine.search_many, queries
            )
        else:
            taken = sum(seconds(engine.search, query) for query in queries)
            figures[f"{length}_singly_a_second"] = len(queries) / taken
    return figures


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--passages", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3, help="the medians of so many are given")
    args = parser.parse_args()
    for name in args.engines:
        runs = []
        for is_batched in [True, False] * args.rounds:
            with (
                patch.dict(os.environ, ENVIRONMENTS.get(name, {})),
                ProcessPoolExecutor(1, get_context("spawn")) as process,
            ):
                job = process.submit(run, name, args.data, args.split, args.passages, is_batched)
                runs.append(job.result())
        keys = dict.fromkeys(chain(*runs))
        report(name, **{key: median(each[key] for each in runs if key in each) for key in keys})


if __name__ == "__main__":
    main()
