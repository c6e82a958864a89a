"""Time HMTWord2Vec beside gensim's corpus_file mode and fastText, on one English shard's tokens.

fastText is its command-line program, with subwords off. The plot takes in every run so far.
"""

from shared import cached, make_parser, report, score_vectors  # isort: skip

import json
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from gensim.models import KeyedVectors, Word2Vec

from gensim_hmt import HMTWord2Vec, KnowledgeBase, TokenizedCorpus, Tokenizer
from gensim_hmt.embedding.model import corpus_vectors
from gensim_hmt.embedding.settings import FAST_SETTINGS

MAIN = {"vector_size": 200, "negative": 20, "window": 5, "sample": 1e-3, "alpha": 0.025}
MAIN |= {"epochs": 5, "min_count": 5, "workers": 2}
RUNS = {
    "main": (MAIN, ["gensim", "fastText", "full", "no-kb"]),
    "one-thread": (MAIN | {"workers": 1}, ["full"]),
    "blocks-of-8": (MAIN | {"block_size": 8}, ["full"]),
    "gensim-defaults": (MAIN | {"vector_size": 100, "negative": 5}, ["gensim", "full", "no-kb"]),
    "fast": (FAST_SETTINGS | {"min_count": 5, "workers": 2}, ["full", "no-kb"]),
}
PLOTTED = {"main": "equal", "gensim-defaults": "small", "fast": "fast"}
TOKENS = cached("en-part-0.txt")
FASTTEXT_NAMES = {"vector_size": "dim", "negative": "neg", "window": "ws", "sample": "t"}
FASTTEXT_NAMES |= {"alpha": "lr", "epochs": "epoch", "min_count": "minCount", "workers": "thread"}


def run_fasttext(corpus_file: str, **settings: float) -> Path:
    options = [str(x) for k, v in settings.items() for x in (f"-{FASTTEXT_NAMES[k]}", v)]
    files = ["-input", corpus_file, "-output", cached("fasttext")]
    subprocess.run(
        ["fasttext", "skipgram", *files, "-maxn", "0", "-verbose", "0", *options], check=True
    )
    return cached("fasttext.vec")


def measure(model: object, key, data: Path, split: str) -> dict[str, float]:
    """`corpus p@1` is of the trained vectors alone, before any spelling is composed in."""
    if isinstance(model, Path):
        found = {"p@1": KeyedVectors.load_word2vec_format(model)}
    elif isinstance(model, HMTWord2Vec):
        found = {"p@1": model.wv, "corpus p@1": corpus_vectors(model)}
    else:
        found = {"p@1": model.wv}
    scores = {name: score_vectors(wv, key, data, "en", split)["p@1"] for name, wv in found.items()}
    return {"corpus p@1": scores["p@1"], "training": getattr(model, "total_train_time", 0)} | scores


def run(name: str, data: Path, split: str, label: str) -> dict[str, float]:
    kb = KnowledgeBase.load(data / "en/kb.tsv.gz")
    # With term_min_count=None all have the same vocabulary.
    train = {
        "gensim": partial(Word2Vec, sg=1),
        "fastText": run_fasttext,
        "full": partial(HMTWord2Vec, kb=kb, term_min_count=None),
        "no-kb": HMTWord2Vec,
    }[label]
    started = time.perf_counter()
    model = train(corpus_file=str(TOKENS), **RUNS[name][0])
    seconds = time.perf_counter() - started
    return {"seconds": seconds} | measure(model, Tokenizer(kb).key, data, split)


def plot(results: dict[str, dict], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    for label, marker in (("gensim", "s"), ("fastText", "^"), ("full", "o"), ("no-kb", "x")):
        runs = [r for r in results.values() if r["model"] == label and r["run"] in PLOTTED]
        points = [(run["seconds"], run["corpus p@1"]) for run in runs]
        name = {"full": "Full model", "no-kb": "Without a terminology"}.get(label, label)
        axes.scatter(*zip(*points, strict=True), marker=marker, label=name)
        for run, point in zip(runs, points, strict=True):
            note = PLOTTED[run["run"]]
            axes.annotate(note, point, (0, 6), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Seconds", ylabel="P@1 without spelling")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--runs", nargs="*", choices=RUNS, default=list(RUNS))
    parser.add_argument("--models", nargs="+", default=RUNS["main"][1])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="where to draw quality against time")
    args = parser.parse_args()

    log = cached(f"speed-{args.split}.json")
    if not TOKENS.exists():
        tokenizer = Tokenizer(args.data / "en/kb.tsv.gz")
        corpus = TokenizedCorpus(args.data / "en/corpus/part-0.txt.gz", tokenizer)
        TOKENS.write_text("".join(" ".join(sentence) + "\n" for sentence in corpus), "utf-8")

    results = json.loads(log.read_text()) if log.exists() else {}
    chosen = [(name, label) for name in args.runs for label in RUNS[name][1]]
    repeats = {(name, label): [] for name, label in chosen if label in args.models}
    # In rounds, so that a machine whose speed drifts slows all alike, and each in a process of its
    # own, so that none finds its caches warm.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for _, ((name, label), done) in product(range(args.rounds), repeats.items()):
            if label == "fastText" and done:  # it takes longer than a round of all the others
                continue
            done.append(pool.submit(run, name, args.data, args.split, label).result())
            figures = {key: median(one[key] for one in done) for key in done[0]}
            report(f"{name}: {label}", **figures, each=[round(one["seconds"], 1) for one in done])
            results[f"{name}: {label}"] = {"run": name, "model": label, **figures}
            log.write_text(json.dumps(results))
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
