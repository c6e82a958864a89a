"""The scorers' arithmetic: a layer of a perceptron, and sparse logistic regression.

tests/term_twin.py gives both in NumPy.
"""

from libc.math cimport expf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from simd cimport ROW_MULTIPLE, Simd
from terms cimport choose_simd

import numpy as np

cdef enum:
    BLOCK = 96

WIDTH_MULTIPLE = ROW_MULTIPLE


def forward(const float[:, ::1] table, layers, str variant=""):
    """The first output of `layers`, with ReLU between them: x = x @ layer[:-1] + layer[-1].

    Each layer's width is a multiple of WIDTH_MULTIPLE. Unlike BLAS, this gives a row the same
    result to the last bit whatever rows come with it, and starts no threads.
    """
    cdef const Simd* simd = choose_simd(variant)
    cdef const float[:, ::1] layer
    cdef const float* weights[8]
    cdef Py_ssize_t widths[9]
    cdef Py_ssize_t depth, n_layers = len(layers), start = 0, n, i
    if not 0 < n_layers <= 8:
        raise ValueError("a perceptron has from 1 to 8 layers")
    widths[0] = table.shape[1]
    for depth, layer in enumerate(layers):
        if layer.shape[0] != widths[depth] + 1 or layer.shape[1] % ROW_MULTIPLE or not layer.shape[1]:
            raise ValueError("the layers do not fit together")
        weights[depth], widths[depth + 1] = &layer[0, 0], layer.shape[1]
    widest = max([each.shape[1] for each in layers])
    cdef float[:, ::1] scratch = np.empty((2, BLOCK * widest), np.float32)
    cdef float[::1] outputs = np.empty(table.shape[0], np.float32)
    cdef const float* values
    cdef float* sums
    cdef Py_ssize_t n_in, n_out
    with nogil:
        while start < table.shape[0]:
            n, values = min(<Py_ssize_t>BLOCK, table.shape[0] - start), &table[start, 0]
            for depth in range(n_layers):
                sums, n_in, n_out = &scratch[depth % 2, 0], widths[depth], widths[depth + 1]
                for i in range(n):
                    memcpy(sums + i * n_out, weights[depth] + n_in * n_out, n_out * sizeof(float))
                simd.multiply(sums, n_out, values, n_in, 1, weights[depth], n_out, n, n_in, n_out, True)
                if depth + 1 < n_layers:
                    for i in range(n * n_out):
                        sums[i] = sums[i] if sums[i] > 0 else 0
                values = sums
            for i in range(n):
                outputs[start + i] = values[i * widths[n_layers]]
            start += n
    return np.asarray(outputs)


def learn_logistic(
    float[::1] weights,
    const int32_t[::1] columns,
    const float[::1] values,
    const int64_t[::1] starts,
    const float[::1] offsets,
    const uint8_t[::1] labels,
    const Py_ssize_t[::1] order,
    float rate,
    float damping,
):
    """Adagrad on the log loss of `offsets + rows @ weights`, a row at a time. Writes `weights`."""
    cdef float[::1] squares = np.full(weights.shape[0], damping, np.float32)
    cdef Py_ssize_t i, row
    cdef int64_t j
    cdef float logit, error, step
    with nogil:
        for i in range(order.shape[0]):
            row = order[i]
            logit = offsets[row]
            for j in range(starts[row], starts[row + 1]):
                logit += values[j] * weights[columns[j]]
            error = 1 / (1 + expf(-logit)) - labels[row]
            for j in range(starts[row], starts[row + 1]):
                step = error * values[j]
                squares[columns[j]] += step * step
                weights[columns[j]] -= rate * step / sqrtf(squares[columns[j]])
