"""The classifier of Fei, Tan and Li (2019), sections 3.4 and 4.6."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler
from scipy.special import expit

from gensim_hmt.common.arrays import Floats, Positions, row_dots, unit_rows
from gensim_hmt.common.regression import fit_logistic
from gensim_hmt.synonyms.features import PAIRS_AT_ONCE, Comparer, Encoded
from gensim_hmt.synonyms.known import Known
from gensim_hmt.synonyms.precision import precision_curve
from gensim_hmt.synonyms.profiles import Profile, Strings
from gensim_hmt.synonyms.retrieval import distinct_pairs

NEGATIVES_EACH = 8.75
_MAX_SYNONYMS = 8000
_STRENGTHS = (0.01, 0.1, 0.5, 1, 4, 16, 64, 256)
_N_FOLDS = 9
_N_LEXICAL = 5


@dataclass(frozen=True)
class PaperClassifier:
    vectors: Floats  # the model's own, with a last row of zeros
    weights: Floats  # the last is the bias
    curve: Floats

    @classmethod
    def train(
        cls, word_vectors: Floats, terms: Strings, known: Known, rng: np.random.Generator
    ) -> Self:
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import f1_score

        vectors = np.vstack([word_vectors, np.zeros_like(word_vectors[:1])])
        rest, held = next(known.split(_N_FOLDS, rng))
        table, labels = _draw_examples(vectors, terms, known, rest, _MAX_SYNONYMS, rng)
        checks, truth = _draw_examples(vectors, terms, known, held, _MAX_SYNONYMS // 8, rng)
        model = LogisticRegression(class_weight={True: NEGATIVES_EACH}, warm_start=True, tol=1e-3)
        tried = []
        for strength in _STRENGTHS:
            fit_logistic(model, table, labels, C=strength, max_iter=1000)
            weights = np.append(model.coef_[0], model.intercept_).astype(np.float32)
            tried.append((f1_score(truth, model.predict(checks), zero_division=0), weights))
        weights = max(tried, key=lambda pair: pair[0])[1]
        curve = precision_curve(expit(checks @ weights[:-1] + weights[-1]), truth)
        return cls(vectors, weights, curve)

    def logits(
        self, comparer: Comparer, encoded: Encoded, first: Positions, second: Positions
    ) -> Floats:
        logits = np.zeros(len(first), np.float32)
        for start in range(0, len(first), PAIRS_AT_ONCE):
            rows = slice(start, start + PAIRS_AT_ONCE)
            table = _tabulate(self.vectors, encoded.strings, first[rows], second[rows])
            logits[rows] = table @ self.weights[:-1] + self.weights[-1]
        return logits

    def contributions(
        self, comparer: Comparer, encoded: Encoded, first: Positions, second: Positions
    ) -> dict[str, float]:
        parts = _tabulate(self.vectors, encoded.strings, first, second)[0] * self.weights[:-1]
        return {
            "vectors.all": float(parts[:-_N_LEXICAL].sum()),
            "spelling.all": float(parts[-_N_LEXICAL:].sum()),
        }


def _draw_examples(
    vectors: Floats, terms: Strings, known: Known, part: Known, n: int, rng: np.random.Generator
) -> tuple[Floats, np.ndarray]:
    synonyms = distinct_pairs(part.draw_pairs(part.draw_groups(5, rng)[:n], rng))
    random = rng.integers(len(terms.profiles), size=(round(len(synonyms) * NEGATIVES_EACH), 2))
    first, second = distinct_pairs(np.vstack([synonyms, random])).T
    return _tabulate(vectors, terms, first, second), known.are_synonyms(first, second)


def _tabulate(vectors: Floats, strings: Strings, first: Positions, second: Positions) -> Floats:
    # A and B enter separately, so a fixed order keeps the answer the same both ways round.
    is_ordered = [x.term < y.term for x, y in zip(*strings.pick(first, second), strict=True)]
    first, second = np.where(is_ordered, [first, second], [second, first])
    a, b = _embed(vectors, strings, first), _embed(vectors, strings, second)
    return pair_features(a, b, lexical_matches(*strings.pick(first, second)))


def lexical_matches(left: list[Profile], right: list[Profile]) -> Floats:
    words = [(set(x.stems), set(y.stems)) for x, y in zip(left, right, strict=True)]
    n_common = np.array([len(x & y) for x, y in words], np.float32)
    overlap = n_common / np.array([max(len(x) * len(y), 1) for x, y in words], np.float32)
    spellings = [[profile.term.lower() for profile in side] for side in (left, right)]
    columns = [
        n_common,
        overlap,
        [x.initials == y.initials for x, y in zip(left, right, strict=True)],
        [x <= y or y <= x for x, y in words],
        process.cpdist(*spellings, scorer=JaroWinkler.similarity),
    ]
    return np.array(columns, np.float32).T


def pair_features(a: Floats, b: Floats, matches: Floats) -> Floats:
    """7d + 6 features: 1,406 at the paper's 200 dimensions."""
    overlap, cosines = matches[:, 1:2], row_dots(unit_rows(a), unit_rows(b))[:, None]
    return np.hstack([a, b, a + b, abs(a - b), a * b, overlap * a, overlap * b, cosines, matches])


def _embed(vectors: Floats, strings: Strings, rows: Positions) -> Floats:
    """A term's vector, or without one the weighted mean of its parts'."""
    own, parts = strings.inputs.own[rows], strings.inputs.parts[rows]
    means = parts @ vectors / np.maximum(parts.sum(axis=1), 1e-9)[:, None]
    return np.where(own[:, None] >= 0, vectors[own], means)
