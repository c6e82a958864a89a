"""`model.wv` beside centred gensim on the first two shards, and what each part of it adds.

gensim gets the same tokens and vocabulary, so rare terms have a vector there too.
"""

from shared import cached, make_parser, report, score_vectors  # isort: skip

import copy
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from gensim.utils import RULE_DISCARD, RULE_KEEP
from scipy.stats import spearmanr

from gensim_hmt import HMTWord2Vec, TokenizedCorpus, Tokenizer
from gensim_hmt.common.nearest import nearest
from gensim_hmt.embedding import composing
from gensim_hmt.embedding.links import TermLinks
from gensim_hmt.embedding.model import corpus_vectors

RIVALS = {
    "our settings": {"window": 10, "epochs": 10, "alpha": 0.05},
    "tuned": {"window": 5, "epochs": 20},
}
PARTS = {
    "blended + map": {"MEANING_WEIGHT": 0, "SPELLING_WEIGHT": 0},
    "blended + n-grams' meanings": {"SPELLING_WEIGHT": 0, "MAP_STRENGTH": 0},
    "blended + n-grams' own vectors": {"MEANING_WEIGHT": 0, "MAP_STRENGTH": 0},
    "blended + both": {"MAP_STRENGTH": 0},
}


def with_vectors(wv: KeyedVectors, vectors: np.ndarray) -> KeyedVectors:
    other = copy.copy(wv)
    other.vectors, other.norms = vectors, None
    return other


def correlations(model: HMTWord2Vec, wv: KeyedVectors, data: Path) -> dict[str, float]:
    """Spearman's, over the pairs that have vectors."""
    files = [data / "en/umnsrs_mod_sim.tsv", data / "en/mayosrs.tsv"]
    found = {}
    for file in [*files, *map(Path, map(datapath, ("wordsim353.tsv", "simlex999.txt")))]:
        rows = [line.split("\t") for line in file.read_text().splitlines() if line[0] != "#"]
        keyed = [(model.key_for(a), model.key_for(b), s) for a, b, s in rows if s != "score"]
        both = [(wv.similarity(a, b), float(score)) for a, b, score in keyed if a and b]
        found[file.stem] = spearmanr(both)[0]
    return found


def kept_neighbours(model: HMTWord2Vec, terms: set[int]) -> float:
    """The share of 2,000 frequent words' ten nearest other words that composing leaves in place."""
    words = [row for row in range(len(model.wv)) if row not in terms]
    units = (wv.get_normed_vectors()[words] for wv in (corpus_vectors(model), model.wv))
    before, after = (nearest(unit[:2000], unit, 11)[0][:, 1:] for unit in units)
    return np.mean([len(np.intersect1d(a, b)) / 10 for a, b in zip(before, after, strict=True)])


def measure(data: Path, language: str, split: str, workers: int) -> None:
    @cache
    def sentences() -> list[list[str]]:
        shards = sorted((data / language / "corpus").iterdir())[:2]
        return [tokens for shard in shards for tokens in TokenizedCorpus(shard, tokenizer)]

    def score(label: str, wv: KeyedVectors) -> None:
        ratings = correlations(model, wv, data) if language == "en" else {}
        precision = score_vectors(wv, model.key_for, data, language, split)["p@1"]
        report(f"{language} {label}", **{"p@1": precision}, **ratings)

    tokenizer = Tokenizer(data / language / "kb.tsv.gz")
    if not (path := cached(f"{language}-two.hmt")).exists():
        HMTWord2Vec(sentences(), kb=tokenizer.kb, workers=workers).save(path)
    model = HMTWord2Vec.load(path)
    for name, settings in RIVALS.items():
        if not (path := cached(f"{language}-two-gensim-{name}.kv")).exists():
            shared = {
                "sg": 1,
                "vector_size": 200,
                "negative": 5,
                "sample": 1e-4,
                "workers": workers,
            }
            rule = lambda word, *_: RULE_KEEP if word in model.wv else RULE_DISCARD  # noqa: E731
            Word2Vec(sentences(), trim_rule=rule, **shared, **settings).wv.save(str(path))
        wv = KeyedVectors.load(str(path))
        score(f"gensim, {name}", wv)
        score(f"gensim, {name}, centred", with_vectors(wv, wv.vectors - wv.vectors.mean(axis=0)))

    derive, links = model._weights.derive_vectors, TermLinks(model.kb, model.tokenizer, model.wv)
    for mode in ("input", "centered", "blended"):
        score(mode, with_vectors(model.wv, derive(mode)))
    composer = composing.Composer(model.wv, links)
    for label, changes in PARTS.items():
        with patch.multiple(composing, **changes):
            score(label, with_vectors(model.wv, composer.compose(derive("blended"))))
    score("composed", model.wv)
    report(f"{language} words", kept=kept_neighbours(model, set(links.row_of_term.values())))


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=["en", "zh"])
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    for language in args.languages:
        measure(args.data, language, args.split, args.workers)
