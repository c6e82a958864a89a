"""SparseRows and its kernels, against NumPy on the dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from variants import VARIANTS

from gensim_hmt.common._sparse import times_dense, times_gram
from gensim_hmt.common.sparse import SparseRows

SHAPES = [(7, 37), (1, 5), (0, 3), (4, 0)]


def dense_of(shape, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) * (rng.random(shape) < 0.3)).astype(np.float32)


def assert_equal(rows, dense):
    assert rows.check().toarray().shape == dense.shape
    assert np.allclose(rows.toarray(), dense, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [0, 1, 19])
def test_products(shape, width):
    left, right = dense_of(shape), dense_of((shape[1], width), 1)
    rows, codes = SparseRows.of_dense(left), (right * 30).astype(np.int8)
    product = rows @ SparseRows.of_dense(right)
    assert_equal(product, left @ right)
    assert np.array_equal(product.sizes, np.count_nonzero(left @ right, axis=1))
    assert np.allclose(rows.dot(right), left @ right, atol=1e-5)
    assert np.allclose(rows.dot(codes), left @ codes, atol=1e-3)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [0, 19, 149])
def test_dense_products_in_each_variant(shape, width, variant):
    left, right = dense_of(shape), dense_of((shape[1], width), 1)
    rows = SparseRows.of_dense(left)
    assert np.allclose(times_dense(rows, right, variant), left @ right, atol=1e-5)
    assert np.allclose(times_gram(rows, right, variant), left.T @ left @ right, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_rearranging(shape):
    first, second = dense_of(shape), dense_of(shape, 1)
    parts = list(map(SparseRows.of_dense, (first, second)))
    assert_equal(parts[0].transposed(), first.T)
    assert_equal(SparseRows.stacked(parts), np.vstack([first, second]))
    assert_equal(SparseRows.side_by_side(parts), np.hstack([first, second]))
    backwards = np.arange(len(first))[::-1]
    assert_equal(parts[0].take(backwards), first[backwards])
    assert_equal(parts[0].part(slice(len(first) // 2, 99)), first[len(first) // 2 :])
    all_but_first = parts[0].renumbered(np.arange(shape[1]) - 1, max(shape[1] - 1, 0))
    assert_equal(all_but_first, first[:, 1:])


def test_counting_and_scaling():
    rows = SparseRows.counts([[2, 0, 2, 2, 2, 0, 0], [], [1]], 3)
    assert (rows.sizes.tolist(), rows.sums().tolist()) == ([2, 0, 1], [7, 0, 1])
    assert_equal(rows.with_length(1), np.array([[0.6, 0, 0.8], [0, 0, 0], [0, 1, 0]]))
    assert rows.scale_columns(np.array([0, 1, 2])).n_holding().tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "damage",
    [
        {"indices": np.array([0, 3], np.int32)},
        {"indices": np.array([-1, 0], np.int32)},
        {"indptr": np.array([0, 9, 1, 2])},
        {"indptr": np.array([0, -5, 1, 2])},
        {"indptr": np.zeros(0, np.int64)},
        {"data": np.ones(1, np.float32)},
    ],
)
def test_a_damaged_matrix_never_reaches_the_arithmetic(damage):
    sound = SparseRows.of_dense(np.ones((3, 3)))
    bad = replace(SparseRows.counts([[0], [], [2]], 3), **damage)
    for use in (
        bad.transposed,
        lambda: bad @ sound,
        lambda: sound @ bad,
        lambda: bad.dot(np.eye(3)),
        lambda: bad.gram_dot(np.eye(3, dtype=np.float32)),
    ):
        with pytest.raises(ValueError, match=r"outside|fit"):
            use()
