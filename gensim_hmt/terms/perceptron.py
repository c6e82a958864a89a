"""Small networks as plain arrays, so that nothing needs unpickling."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit

from gensim_hmt.common.arrays import Floats
from gensim_hmt.terms._scoring import WIDTH_MULTIPLE, forward

_HIDDEN = (64, 32)
_BATCH = 512
_EPOCHS = 4
_LEAST_STEPS = 300
_RATE = 4e-3
_DECAY = 100
_PATH_STEPS = 64


class Perceptron:
    """Layers with ReLU between them, and one output. The last row of a layer is its bias."""

    def __init__(self, layers: Sequence[Floats]) -> None:
        self.layers = list(layers)
        # The kernel takes whole registers, and outputs that are added stay zero.
        self._padded, n_added = [], 0
        for layer in layers:
            taller = np.insert(layer, [-1] * n_added, 0, axis=0)
            n_added = -layer.shape[1] % WIDTH_MULTIPLE
            self._padded.append(np.ascontiguousarray(np.pad(taller, [(0, 0), (0, n_added)])))

    @classmethod
    def linear(cls, weights: Sequence[float], bias: float) -> Self:
        return cls([np.array([*weights, bias], np.float32)[:, None]])

    @classmethod
    def train(
        cls, table: Floats, labels: np.ndarray, weights: Floats, rng: np.random.Generator
    ) -> Self:
        """Adam on the weighted log loss, at a rate that falls to zero."""
        mean, scale = table.mean(axis=0), table.std(axis=0) + 0.02
        table, weights = (table - mean) / scale, weights / weights.mean()
        layers = []
        for n_in, n_out in pairwise([table.shape[1], *_HIDDEN, 1]):
            bound = (6 / (n_in + n_out)) ** 0.5
            layers.append(rng.uniform(-bound, bound, (n_in + 1, n_out)).astype(np.float32))
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        batch = min(_BATCH, len(table))
        decay = np.float32(
            _DECAY / labels.sum() / batch
        )  # few synonyms can teach only a smooth rule
        n_steps = max(_EPOCHS * len(table) // batch, _LEAST_STEPS)
        n_epochs = -(-n_steps * batch // len(table))
        order = np.concatenate([rng.permutation(len(table)) for _ in range(n_epochs)])
        for step in range(1, n_steps + 1):
            rows = order[(step - 1) * batch : step * batch]
            values = _activations(layers, table[rows])
            errors = (expit(values[-1]) - labels[rows, None]) * (weights[rows, None] / batch)
            rate = _RATE * min(step / 20, 1 - step / (n_steps + 1)) * (1 - 0.999**step) ** 0.5
            for depth in reversed(range(len(layers))):
                layer = layers[depth]
                gradient = np.vstack(
                    [values[depth].T @ errors + decay * layer[:-1], errors.sum(axis=0)]
                )
                if depth:
                    errors = np.dot(errors, layer[:-1].T)
                    errors *= values[depth] > 0
                means[depth] += 0.1 * (gradient - means[depth])
                squares[depth] += 0.001 * (gradient**2 - squares[depth])
                layer -= rate * means[depth] / (np.sqrt(squares[depth]) + 1e-8)
        # A feature that never varied has kept its random start.
        layers[0][:-1] *= ((np.ptp(table, axis=0) > 0) / scale)[:, None]
        layers[0][-1] -= mean @ layers[0][:-1]
        return cls(layers)

    def scaled(self, slope: float, shift: float = 0) -> Self:
        last = self.layers[-1] * np.float32(slope)
        last[-1] += shift
        return type(self)([*self.layers[:-1], last])

    def logits(self, table: Floats) -> Floats:
        return forward(np.ascontiguousarray(table), self._padded)

    def contributions(self, baseline: Floats, row: Floats) -> Floats:
        """Integrated gradients: each feature's part in `logits(row) - logits(baseline)`."""
        fractions = (np.arange(_PATH_STEPS, dtype=np.float32)[:, None] + 0.5) / _PATH_STEPS
        inputs = _activations(self.layers, baseline + fractions * (row - baseline))[:-1]
        gradient = np.ones((_PATH_STEPS, 1), np.float32)
        for depth in reversed(range(len(self.layers))):
            gradient = gradient @ self.layers[depth][:-1].T
            if depth:
                gradient *= inputs[depth] > 0
        return gradient.mean(axis=0) * (row - baseline)


def _activations(layers: Sequence[Floats], table: Floats) -> list[Floats]:
    values = [table]
    for depth, layer in enumerate(layers, 1):
        sums = values[-1] @ layer[:-1]
        sums += layer[-1]
        values.append(np.maximum(sums, 0, out=sums) if depth < len(layers) else sums)
    return values
