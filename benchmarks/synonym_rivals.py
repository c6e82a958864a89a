"""Score the finder's rivals on its task: character TF-IDF and pretrained sentence encoders.

The finder sees the terms' types, so a rival adds a bonus to a pair of one type, chosen on dev.
Encoders need the `transformers` extra.
"""

from shared import make_parser, report  # isort: skip

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer
from synonyms import Judge

from gensim_hmt import KnowledgeBase
from gensim_hmt.common.nearest import top_columns
from gensim_hmt.text.tfidf import tfidf_vectors

BONUSES = (0, 0.03, 0.1, 0.3)
FAMILIES_A_STEP, FAMILY, LEARNING_RATE, TEMPERATURE = 32, 4, 1e-4, 0.05


class Rival:
    def __init__(self, kb: KnowledgeBase, terms: list[str], vectors) -> None:
        self.terms, self.vectors = terms, vectors
        self.row_of = {term: row for row, term in enumerate(terms)}
        self.types = MultiLabelBinarizer().fit_transform(map(kb.types_of, terms)).astype(np.float32)

    def rank(self, queries: list[str], bonus: float) -> list[list[tuple[str, float]]]:
        rankings = []
        for start in range(0, len(queries), 256):
            rows = [self.row_of[query] for query in queries[start : start + 256]]
            cosines = self.vectors[rows] @ self.vectors.T
            cosines = cosines.toarray() if sparse.issparse(cosines) else cosines
            scores = cosines + bonus * (self.types[rows] @ self.types.T > 0)
            rankings += ([(self.terms[n], 0) for n in best] for best in top_columns(scores, 11)[0])
        return rankings

    def compare(self, pairs: list[tuple[str, str]], bonus: float) -> np.ndarray:
        a, b = ([self.row_of[term] for term in side] for side in zip(*pairs, strict=True))
        are_alike = (self.types[a] * self.types[b]).any(axis=1)
        return (self.vectors[a] * self.vectors[b]).sum(axis=1) + bonus * are_alike

    def score(self, dev: Judge, judge: Judge) -> dict[str, float]:
        bonus = max(BONUSES, key=lambda each: dev.ranking(self.rank(dev.queries, each))["p@1"])
        scores = judge.ranking(self.rank(judge.queries, bonus))
        return scores | judge.pairs(lambda pairs: self.compare(pairs, bonus)) | {"bonus": bonus}


def batches(kb: KnowledgeBase, rng: random.Random) -> Iterator[list[list[str]]]:
    """Pairs of synonyms, of distinct concepts. Siblings come together, as hard negatives."""
    families = defaultdict(list)
    for concept in kb.concepts.values():
        if len(concept.terms) > 1:
            families[concept.parents[:1] or concept.terms[0][-2:]].append(concept)
    while True:
        groups = []
        for family in families.values():
            rng.shuffle(family)
            groups += (family[n : n + FAMILY] for n in range(0, len(family), FAMILY))
        rng.shuffle(groups)
        for n in range(0, len(groups), FAMILIES_A_STEP):
            chosen = groups[n : n + FAMILIES_A_STEP]
            yield [rng.sample(concept.terms, 2) for group in chosen for concept in group]


def fine_tune(model, kb: KnowledgeBase, n_steps: int) -> None:
    """Each term must pick its synonym from the batch. The word pieces' own vectors stay."""
    import torch

    torch.manual_seed(0)
    model[0].auto_model.get_input_embeddings().requires_grad_(False)
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(10 * (step + 1) / n_steps, 1 - step / n_steps)
    )
    model.train()
    for pairs in islice(batches(kb, random.Random(0)), n_steps):
        sides = (model(model.tokenize(list(side))) for side in zip(*pairs, strict=True))
        a, b = (torch.nn.functional.normalize(side["sentence_embedding"]) for side in sides)
        torch.nn.functional.cross_entropy(a @ b.T / TEMPERATURE, torch.arange(len(a))).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--language", default="en")
    parser.add_argument("--encoders", nargs="*", default=[])
    parser.add_argument("--steps", type=int, default=0, help="also fine-tune each, for so many")
    args = parser.parse_args()
    dev, judge = (Judge(args.data, args.language, split) for split in ("dev", args.split))
    kb, terms = KnowledgeBase.load(judge.folder / "kb.tsv.gz"), judge.pool
    report("TF-IDF", **Rival(kb, terms, tfidf_vectors(terms)).score(dev, judge))
    for name in args.encoders:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_float32_matmul_precision("medium")  # bfloat16, where the processor has it
        model = SentenceTransformer(name, trust_remote_code=False)
        for n_steps in sorted({0, args.steps}):
            if n_steps:
                fine_tune(model, kb, n_steps)
            vectors = model.encode(terms, batch_size=128, normalize_embeddings=True)
            report(f"{name}, {n_steps} steps", **Rival(kb, terms, vectors).score(dev, judge))


if __name__ == "__main__":
    main()
