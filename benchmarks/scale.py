"""How `train` grows with its corpus: one English shard against eight, then generated text.

The generated text has the paper's 411,000 words, drawn by Zipf's law, with its 151,000 terms of 18
types among them. The paper gives no length of a sentence; here it is 12 words.
"""

from shared import cached, make_parser, report, run_measured  # isort: skip

from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from gensim_hmt import HMTWord2Vec, KnowledgeBase

N_WORDS, N_TERMS, N_TYPES, SENTENCE = 411_000, 151_000, 18, 12
PAPER = ["--negative", 20, "--window", 5, "--sample", 1e-3, "--alpha", 0.025, "--epochs", 1]


def generate(n_sentences: int, n_words: int, corpus: Path, kb: Path) -> None:
    """Concepts of three or four terms give about the paper's 185,000 synonym pairs."""
    rng, n_terms = np.random.default_rng(0), n_words * N_TERMS // N_WORDS
    spellings = ["".join(w) for w in islice(product(ascii_lowercase, repeat=4), n_words)]
    words = rng.permutation(np.array(spellings, object))
    concepts = (np.arange(n_terms) / 3.4).astype(int).tolist()
    terms = rng.choice(words, n_terms, replace=False)
    rows = [(t, f"C{c}", [f"T{c % N_TYPES}"]) for t, c in zip(terms, concepts, strict=True)]
    KnowledgeBase(rows).save(kb)
    shares = np.cumsum(1 / np.arange(3, n_words + 3))
    with corpus.open("w") as file:
        for start in range(0, n_sentences, 100_000):
            shape = min(100_000, n_sentences - start), SENTENCE
            drawn = shares.searchsorted(rng.uniform(0, shares[-1], shape))
            file.writelines(" ".join(row) + "\n" for row in words[drawn].tolist())


def train(label: str, corpus: Path, kb: Path, *options: object) -> None:
    path = cached("scale.hmt")
    cost = run_measured("train", corpus, "--kb", kb, "-o", path, *options)
    model = HMTWord2Vec.load(path, mmap="r")
    report(label, **cost, training=model.total_train_time, vocabulary=len(model.wv))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--shards", type=int, nargs="*", choices=[1, 8], default=[1, 8])
    parser.add_argument("--sentences", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--words", type=int, default=N_WORDS, help="distinct generated words")
    args = parser.parse_args()
    for n_shards in args.shards:
        corpus = args.data / ("en/corpus" if n_shards == 8 else "en/corpus/part-0.txt.gz")
        train(f"{n_shards} shards", corpus, args.data / "en/kb.tsv.gz")
    for n_sentences in args.sentences:
        corpus, kb = cached("zipf.txt"), cached("zipf.tsv")
        generate(n_sentences, args.words, corpus, kb)
        # So that the smaller corpus has about the same vocabulary.
        train(f"{n_sentences:,} sentences", corpus, kb, *PAPER, "--min-count", 1)
        corpus.unlink()


if __name__ == "__main__":
    main()
