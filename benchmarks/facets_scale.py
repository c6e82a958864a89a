"""Time FacetDoc2Vec on many documents, each made of the halves of two real abstracts."""

from shared import cached, make_parser, report  # isort: skip

import resource
import time
from functools import partial

import numpy as np

from gensim_hmt import FacetDoc2Vec, HMTWord2Vec, KnowledgeBase, read_documents


def seconds(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    args = parser.parse_args()
    kb, rng = KnowledgeBase.load(args.data / "en/mesh.tsv.gz"), np.random.default_rng(0)
    index = partial(FacetDoc2Vec, kb=kb, word_vectors=HMTWord2Vec.load(cached("en.hmt"), mmap="r"))
    real = list(read_documents(args.data / "documents/ohsumed-small.jsonl.gz").values())
    report("first use of the terminology", seconds=seconds(index, ["asthma"])[1])
    report(f"{len(real):,} abstracts", a_second=len(real) / seconds(index, real)[1])
    pairs = rng.integers(len(real), size=(args.documents, 2))
    texts = [real[a][: len(real[a]) // 2] + real[b][len(real[b]) // 2 :] for a, b in pairs]
    docs, taken = seconds(index, texts)
    report(f"{len(docs):,} documents", a_second=len(docs) / taken)
    queries = [" ".join(text.split()[:5]) for text in real[:50]]
    for label, weights in (("two", {"diseases": 1, "chemicals": -0.5}), ("all", None)):
        by_tag = [seconds(docs.most_similar, tag, weights)[1] for tag in range(50)]
        by_text = [seconds(docs.search, text, weights)[1] for text in real[:50]]
        by_words = [seconds(docs.search, query, weights)[1] for query in queries]
        times = {"tag": by_tag, "abstract": by_text, "five_words": by_words}
        report(f"{label} facets, ms", **{k: 1000 * np.median(each) for k, each in times.items()})
    docs.save(path := cached("scale-index.hmt"))
    report("size", file_gb=path.stat().st_size / 1e9, peak_gb=resource.getrusage(0).ru_maxrss / 1e6)


if __name__ == "__main__":
    main()
