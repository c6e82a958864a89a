"""Training a linear-chain CRF. tests/test_term_tagger.py checks it against a NumPy twin."""

from libc.math cimport exp, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

cdef enum:
    N_TAGS = 5
    # After a feature's weights come its summed squared errors and its decay, in one cache line.
    SQUARES = 5
    DECAY = 6
    WIDTH = 8

ROW_WIDTH, DECAY_COLUMN = WIDTH, DECAY


cdef inline void descend(float* row, const float* errors, float square, float rate) noexcept nogil:
    """A step of AdaGrad, and the share of the L2 penalty that falls to it."""
    cdef int tag
    row[SQUARES] += square
    cdef float step = rate / sqrtf(1 + row[SQUARES])
    cdef float kept = 1 / (1 + step * row[DECAY])
    for tag in range(N_TAGS):
        row[tag] = (row[tag] - step * errors[tag]) * kept


cdef inline void rescale(double* shares) noexcept nogil:
    cdef int tag
    cdef double total = 0
    for tag in range(N_TAGS):
        total += shares[tag]
    total = 1 / total
    for tag in range(N_TAGS):
        shares[tag] *= total


cdef inline void odds_of(
    const int32_t* features, Py_ssize_t n_features, const float* weights, double* odds
) noexcept nogil:
    cdef Py_ssize_t column
    cdef int tag
    cdef float[N_TAGS] scores = [0, 0, 0, 0, 0]
    cdef float most
    for column in range(n_features):
        if features[column]:
            for tag in range(N_TAGS):
                scores[tag] += weights[<Py_ssize_t>features[column] * WIDTH + tag]
    most = max(scores[0], scores[1], scores[2], scores[3], scores[4])
    for tag in range(N_TAGS):
        odds[tag] = exp(max(scores[tag] - most, -60))


def learn_pass(
    float[:, ::1] weights,  # written
    float[:, ::1] moves,  # written
    const int32_t[:, ::1] features,
    const uint8_t[::1] tags,
    const int64_t[::1] bounds,
    const double[:, ::1] may_follow,
    float rate,
):
    """For each sentence, step against the gradient of `-log P(tags)`, from its last unit back.

    A unit's scores are `weights[features[unit], :5].sum(axis=0)`, and feature 0 is padding.
    Sentences lie between `bounds`, and none is empty. Tag 0 stands before and after each.
    """
    cdef Py_ssize_t sentence, first, n_units, unit, column, n_columns = features.shape[1]
    cdef Py_ssize_t longest = np.diff(bounds).max(initial=1)
    cdef double[:, ::1] odds = np.empty((longest, N_TAGS)), forward = np.empty((longest, N_TAGS))
    cdef double[N_TAGS][N_TAGS] passing
    cdef double[N_TAGS] onward, ahead, chances
    cdef float[N_TAGS][N_TAGS] move_errors
    cdef float[N_TAGS] errors
    cdef double total
    cdef float square
    cdef int a, b
    cdef const int32_t* row
    with nogil:
        for sentence in range(bounds.shape[0] - 1):
            first, n_units = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
            for a in range(N_TAGS):
                onward[a] = may_follow[a, 0]
                for b in range(N_TAGS):
                    passing[a][b], move_errors[a][b] = exp(moves[a, b]) * may_follow[a, b], 0

            for unit in range(n_units):
                odds_of(&features[first + unit, 0], n_columns, &weights[0, 0], &odds[unit, 0])
                for b in range(N_TAGS):
                    total = 0 if unit else may_follow[0, b]
                    if unit:
                        for a in range(N_TAGS):
                            total += forward[unit - 1, a] * passing[a][b]
                    forward[unit, b] = total * odds[unit, b]
                rescale(&forward[unit, 0])

            for unit in range(n_units - 1, -1, -1):
                for a in range(N_TAGS):
                    chances[a] = forward[unit, a] * onward[a]
                    ahead[a] = odds[unit, a] * onward[a]
                rescale(chances)
                square = 0
                for a in range(N_TAGS):
                    errors[a] = chances[a] - (tags[first + unit] == a)
                    square += errors[a] * errors[a]
                row = &features[first + unit, 0]
                for column in range(n_columns):
                    if row[column]:
                        descend(&weights[row[column], 0], errors, square, rate)
                if not unit:
                    break
                rescale(ahead)
                total = 0
                for a in range(N_TAGS):
                    onward[a] = 0
                    for b in range(N_TAGS):
                        onward[a] += passing[a][b] * ahead[b]
                    total += forward[unit - 1, a] * onward[a]
                total = 1 / total
                for a in range(N_TAGS):
                    for b in range(N_TAGS):
                        move_errors[a][b] += forward[unit - 1, a] * passing[a][b] * ahead[b] * total
                move_errors[tags[first + unit - 1]][tags[first + unit]] -= 1

            for a in range(N_TAGS):
                square = 0
                for b in range(N_TAGS):
                    square += move_errors[a][b] * move_errors[a][b]
                descend(&moves[a, 0], move_errors[a], square, rate)
