"""What two terms do not share, and a model of which such differences keep the meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import sparse

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.regression import fit_logistic
from gensim_hmt.synonyms.lexicon import stable_hash
from gensim_hmt.synonyms.profiles import Profile

N_SLOTS = 4  # the unshared pieces of a term that are looked at one by one
N_EDIT_WEIGHTS = 2**20
_STRENGTH = 0.3
_hash = lru_cache(2**17)(stable_hash)


@dataclass(frozen=True)
class Differences:
    """For n pairs. `slots[side]` is n x N_SLOTS: positions in `stems`, with 0 for none."""

    only: tuple[list[list[str]], list[list[str]]]
    counts: Positions  # 2 x n
    stems: list[str]
    slots: Positions

    @classmethod
    def of(cls, first: Sequence[Profile], second: Sequence[Profile]) -> Self:
        only = _unshared(first, second), _unshared(second, first)
        position = {"": 0}
        slots = np.zeros((2, len(first), N_SLOTS), np.intp)
        counts = np.array([list(map(len, side)) for side in only], np.intp).reshape(2, -1)
        slots[np.arange(N_SLOTS) < counts[..., None]] = [
            position.setdefault(stem, len(position))
            for side in only
            for stems in side
            for stem in stems[:N_SLOTS]
        ]
        return cls(only, counts, list(position), slots)

    def edits(self) -> sparse.csr_array:
        """Hashed: each piece added or replaced, each piece for each other, and the whole edit."""
        a, b = np.array(list(map(_hash, self.stems)), np.uint64)[self.slots]
        has_a, has_b = self.slots > 0
        n_a, n_b = np.minimum(self.counts, N_SLOTS)[..., None]
        n = len(a)
        crossed = _mix(a[:, :, None], b[:, None, :]).reshape(n, -1)
        are_crossed = (has_a[:, :, None] & has_b[:, None, :]).reshape(n, -1)
        whole = _mix(a.sum(axis=1, keepdims=True) + 1, b.sum(axis=1, keepdims=True) + 1)
        columns = [_mix(a, (n_b > 0) + np.uint64(1)), _mix(b, (n_a > 0) + np.uint64(1)), crossed]
        values = [has_a, has_b, are_crossed / np.sqrt(np.maximum(n_a * n_b, 1)), np.ones((n, 1))]
        data = np.hstack(values, dtype=np.float32)
        starts = np.arange(n + 1, dtype=np.int32) * np.int32(data.shape[1])
        cells = data.ravel(), np.hstack([*columns, whole]).ravel(), starts
        matrix = sparse.csr_array(cells, (n, N_EDIT_WEIGHTS))
        matrix.eliminate_zeros()
        return matrix


def learn_edit_weights(edits: sparse.csr_array, cosines: Floats, labels: np.ndarray) -> Floats:
    """Each edit's log odds for synonymy, beyond what the likeness of spelling already says."""
    from sklearn.linear_model import LogisticRegression

    weights = np.zeros(N_EDIT_WEIGHTS, np.float32)
    if labels.all() or not labels.any():
        return weights
    used, columns = np.unique(edits.indices, return_inverse=True)
    cells = edits.data, columns.astype(np.int32), edits.indptr.astype(np.int32)
    compact = sparse.csr_array(cells, (len(labels), len(used)))
    table = sparse.hstack([compact, sparse.csr_array(3 * cosines[:, None])], "csr")
    model = LogisticRegression(C=_STRENGTH, solver="liblinear", dual=True, tol=0.1, random_state=0)
    weights[used] = fit_logistic(model, table, labels).coef_[0, :-1]
    return weights


def _unshared(own: Sequence[Profile], others: Sequence[Profile]) -> list[list[str]]:
    return [
        [stem for stem in profile.stems if stem not in other.stems]
        for profile, other in zip(own, others, strict=True)
    ]


def _mix(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A column for each unordered pair of hashes."""
    mixed = np.minimum(a, b) * np.uint64(0x9E3779B97F4A7C15) + np.maximum(a, b)
    return (mixed * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(44)).astype(np.int32)
