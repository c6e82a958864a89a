"""Changes to the rows of V, U and W: finding, combining and applying them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.arrays import Ints, row_dots
from gensim_hmt.embedding.weights import Matrices


class Change(NamedTuple):
    rows: Ints
    steps: np.ndarray  # float16: a change needs less precision than a weight


Changes = list[Change]  # of V, U and W


def n_bytes(changes: Changes) -> int:
    return sum(change.rows.nbytes + change.steps.nbytes for change in changes)


def extract(moved: Matrices, base: Matrices) -> Changes:
    """The steps from `base` to `moved`, which is then set back to `base`."""
    changes = []
    for now, before in zip(moved, base, strict=True):
        rows = np.flatnonzero((now != before).any(axis=1)).astype(np.int32)
        old = before[rows]
        with np.errstate(over="ignore"):  # divergence is reported by the driver
            changes.append(Change(rows, (now[rows] - old).astype(np.float16)))
        now[rows] = old
    return changes


def apply(changes: Changes, *copies: Matrices) -> None:
    """`copies` must be equal, and stay so."""
    for (rows, steps), *equals in zip(changes, *copies, strict=True):
        values = equals[0][rows] + steps
        for matrix in equals:
            matrix[rows] = values


def combine(all_changes: Sequence[Changes]) -> Changes:
    return [_combine(changes) for changes in zip(*all_changes, strict=True)]


def _combine(changes: Sequence[Change]) -> Change:
    """For each row, the sum of steps at right angles, and the mean of steps that agree.

    A sum overshoots where every actor corrects the same error, and a mean starves rare words.
    """
    rows = np.unique(np.concatenate([change.rows for change in changes]))
    sums = np.zeros((len(rows), changes[0].steps.shape[1]), np.float32)
    squares = np.zeros(len(rows), np.float32)
    with np.errstate(all="ignore"):
        for change in changes:
            places, steps = np.searchsorted(rows, change.rows), change.steps.astype(np.float32)
            sums[places] += steps
            squares[places] += row_dots(steps, steps)
        # 1 for steps at right angles, and 1 / k for k equal steps.
        scales = squares / np.maximum(row_dots(sums, sums), 1e-30)
        sums *= np.minimum(scales, 1)[:, None]
        return Change(rows, sums.astype(np.float16))
