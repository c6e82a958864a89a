"""Time HMTWord2Vec beside its peers, on the tokens of one English shard.

They are gensim's corpus_file mode, the fastText library without subwords, and the original word2vec
program, which the package of that name builds. The plot takes in every run so far.
"""

from shared import cached, make_parser, report, score_neighbours  # isort: skip

import json
import os
import resource
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from unittest.mock import patch

from gensim.models import KeyedVectors, Word2Vec

from gensim_hmt import HMTWord2Vec, KnowledgeBase, TokenizedCorpus, Tokenizer
from gensim_hmt.embedding.model import corpus_vectors
from gensim_hmt.embedding.settings import FAST_SETTINGS

LARGE = {"sg": 1, "vector_size": 200, "negative": 20, "window": 5, "sample": 1e-3, "alpha": 0.025}
LARGE |= {"epochs": 5, "min_count": 5, "workers": 2}
SMALL = LARGE | {"vector_size": 100, "negative": 5}
RUNS = {
    "large": (LARGE, ["gensim", "full", "no-kb"]),
    "avx2": (LARGE, ["gensim", "full"]),
    "one-thread": (LARGE | {"workers": 1}, ["full"]),
    "small": (SMALL, ["gensim", "word2vec", "fasttext", "full", "no-kb"]),
    "cbow": (SMALL | {"sg": 0}, ["gensim", "word2vec", "fasttext", "no-kb"]),
    "fast": (FAST_SETTINGS | {"min_count": 5, "workers": 2}, ["full", "no-kb"]),
}
NAMES = {
    "gensim": "gensim",
    "word2vec": "The word2vec program",
    "fasttext": "fastText, without subwords",
    "full": "With a terminology",
    "no-kb": "Without one",
}
# gensim's settings, by the names that the other two give them.
WORD2VEC_NAMES = {"vector_size": "size", "epochs": "iter", "workers": "threads"}
FASTTEXT_NAMES = {"vector_size": "dim", "negative": "neg", "window": "ws", "sample": "t"}
FASTTEXT_NAMES |= {"alpha": "lr", "epochs": "epoch", "min_count": "minCount", "workers": "thread"}
CORPORA = {1: "corpus/part-0.txt.gz", 8: "corpus"}


def train_word2vec(corpus_file: str, sg: int, **settings: float) -> Path:
    path = cached("word2vec.bin")
    options = {"train": corpus_file, "output": path, "binary": 1, "cbow": 1 - sg, "hs": 0}
    options |= {WORD2VEC_NAMES.get(name, name): value for name, value in settings.items()}
    command = ["word2vec"]
    for name, value in options.items():
        command += ["-" + name.replace("_", "-"), str(value)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


def train_fasttext(corpus_file: str, sg: int, **settings: float) -> KeyedVectors:
    import fasttext

    options = {FASTTEXT_NAMES[name]: value for name, value in settings.items()}
    options |= {"model": "skipgram" if sg else "cbow", "minn": 0, "maxn": 0, "bucket": 0}
    model = fasttext.train_unsupervised(corpus_file, verbose=0, **options)
    wv = KeyedVectors(model.get_dimension())
    wv.add_vectors(model.words, model.get_input_matrix())
    return wv


def vectors_of(trained: Word2Vec | KeyedVectors | Path) -> tuple[KeyedVectors, KeyedVectors]:
    """The vectors that a user gets, and those from before any spelling was composed in."""
    if isinstance(trained, Word2Vec):
        return trained.wv, corpus_vectors(trained)
    if isinstance(trained, Path):
        trained = KeyedVectors.load_word2vec_format(trained, binary=True, unicode_errors="replace")
    return trained, trained


def run(name: str, label: str, tokens: Path, data: Path, split: str) -> dict[str, float]:
    kb = KnowledgeBase.load(data / "en/kb.tsv.gz")
    trainers = {
        "gensim": Word2Vec,
        "word2vec": train_word2vec,
        "fasttext": train_fasttext,
        # With term_min_count=None all have the same vocabulary.
        "full": partial(HMTWord2Vec, kb=kb, term_min_count=None),
        "no-kb": HMTWord2Vec,
    }
    started = time.perf_counter()
    trained = trainers[label](corpus_file=str(tokens), **RUNS[name][0])
    seconds = time.perf_counter() - started
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    key_for = Tokenizer(kb).key
    scores, plain = (score_neighbours(wv, key_for, data, "en", split) for wv in vectors_of(trained))
    return {"seconds": seconds, "peak_gb": peak_gb, "corpus hit@10": plain["hit@10"]} | scores


def run_apart(name: str, *arguments: object) -> dict[str, float]:
    """In a process of its own, so that it finds no cache warm."""
    variables = {"_GENSIM_HMT_AVX2": "1"} if name == "avx2" else {}
    with patch.dict(os.environ, variables), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(run, name, *arguments).result()


def plot(results: dict[str, dict], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    plotted = [run for run in results.values() if run["run"] not in ("avx2", "one-thread")]
    for label, marker in zip(NAMES, "s^vox", strict=True):
        runs = [run for run in plotted if run["model"] == label]
        points = [(run["seconds"], run["hit@10"]) for run in runs]
        axes.scatter(*zip(*points, strict=True), marker=marker, label=NAMES[label])
        for run, point in zip(runs, points, strict=True):
            axes.annotate(run["run"], point, (0, 6), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Seconds", ylabel="Hit@10")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.set_ylim(bottom=0)
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--runs", nargs="*", choices=RUNS, default=list(RUNS))
    parser.add_argument("--models", nargs="+", choices=NAMES, default=list(NAMES))
    parser.add_argument("--shards", type=int, choices=CORPORA, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="where to draw quality against time")
    args = parser.parse_args()

    log = cached(f"speed-{args.shards}-{args.split}.json")
    tokens = cached("en-part-0.txt" if args.shards == 1 else "en-tokens.txt")
    if not tokens.exists():
        tokenizer = Tokenizer(args.data / "en/kb.tsv.gz")
        corpus = TokenizedCorpus(args.data / "en" / CORPORA[args.shards], tokenizer)
        tokens.write_text("".join(" ".join(sentence) + "\n" for sentence in corpus), "utf-8")

    results = json.loads(log.read_text()) if log.exists() else {}
    chosen = [(name, label) for name in args.runs for label in RUNS[name][1]]
    repeats = {(name, label): [] for name, label in chosen if label in args.models}
    # In rounds, so that a machine whose speed drifts slows all alike.
    for _, ((name, label), done) in product(range(args.rounds), repeats.items()):
        done.append(run_apart(name, label, tokens, args.data, args.split))
        figures = {key: median(one[key] for one in done) for key in done[0]}
        report(f"{name}: {label}", **figures, each=[round(one["seconds"], 1) for one in done])
        results[f"{name}: {label}"] = {"run": name, "model": label, **figures}
        log.write_text(json.dumps(results))
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
