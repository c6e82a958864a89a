"""Products and the transpose of sparse rows, so that a query need not import SciPy.

Each gives what NumPy does for the dense matrices, as tests/test_sparse.py checks.
"""

from libc.stdint cimport int8_t, int32_t, int64_t
from libc.string cimport memcpy, memset

from simd cimport Simd, prefetch_span
from terms cimport choose_simd

import numpy as np

ctypedef fused Number:
    int8_t
    float

cdef enum:
    PANEL = 64  # columns that `times_gram` takes at once, so that they stay in the cache
    AHEAD = 6  # cells, for prefetching


cdef class Rows:
    """The arrays of a SparseRows. A mapped file has no checksum, so rows are checked before use."""

    cdef const float[::1] data
    cdef const int32_t[::1] indices
    cdef const int64_t[::1] indptr
    cdef Py_ssize_t n_rows, n_columns

    def __init__(self, matrix):
        self.data, self.indices, self.indptr = matrix.data, matrix.indices, matrix.indptr
        self.n_rows, self.n_columns = self.indptr.shape[0] - 1, matrix.n_columns
        if self.n_rows < 0 or self.n_columns < 0 or self.data.shape[0] != self.indices.shape[0]:
            raise ValueError("the parts of a sparse matrix do not fit together")

    cdef int check(self, Py_ssize_t first, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t row, cell
        cdef bint is_outside = False
        for row in range(first, stop):
            if not 0 <= self.indptr[row] <= self.indptr[row + 1] <= self.indices.shape[0]:
                raise ValueError("a sparse row lies outside its matrix")
        for cell in range(self.indptr[first], self.indptr[stop] if first < stop else 0):
            is_outside |= <size_t>self.indices[cell] >= <size_t>self.n_columns
        if is_outside:
            raise ValueError("a sparse column lies outside its matrix")
        return 0


cdef Rows checked(matrix):
    cdef Rows rows = Rows(matrix)
    if rows.indptr[0] != 0 or rows.indptr[rows.n_rows] != rows.indices.shape[0]:
        raise ValueError("the rows of a sparse matrix do not cover its cells")
    rows.check(0, rows.n_rows)
    return rows


def check_rows(matrix):
    """Raises ValueError unless every cell lies inside the matrix."""
    checked(matrix)


def times_sparse(first, second):
    """The data, indices and indptr of `first @ second`, by Gustavson's method.

    A row has each column once, in the order met. Only the rows of `second` that are used are read.
    """
    cdef Rows left = checked(first), right = Rows(second)
    if left.n_columns != right.n_rows:
        raise ValueError("the matrices do not fit together")
    # For each column, one more than the place of its latest cell.
    cdef int64_t[::1] latest = np.zeros(right.n_columns, np.int64)
    cdef int64_t[::1] indptr = np.zeros(left.n_rows + 1, np.int64)
    cdef Py_ssize_t row, cell, other, inner, column, n_cells = 0
    with nogil:
        for row in range(left.n_rows):
            for cell in range(left.indptr[row], left.indptr[row + 1]):
                inner = left.indices[cell]
                right.check(inner, inner + 1)
                for other in range(right.indptr[inner], right.indptr[inner + 1]):
                    column = right.indices[other]
                    if latest[column] <= indptr[row]:
                        n_cells += 1
                        latest[column] = n_cells
            indptr[row + 1] = n_cells

    cdef float[::1] data = np.zeros(n_cells, np.float32)
    cdef int32_t[::1] indices = np.empty(n_cells, np.int32)
    latest = np.zeros(right.n_columns, np.int64)
    n_cells = 0
    with nogil:
        for row in range(left.n_rows):
            for cell in range(left.indptr[row], left.indptr[row + 1]):
                inner = left.indices[cell]
                for other in range(right.indptr[inner], right.indptr[inner + 1]):
                    column = right.indices[other]
                    if latest[column] <= indptr[row]:
                        indices[n_cells] = column
                        n_cells += 1
                        latest[column] = n_cells
                    data[latest[column] - 1] += left.data[cell] * right.data[other]
    return data.base, indices.base, indptr.base


def times_dense(first, const Number[:, ::1] right, str variant=""):
    """`first @ right`, in float32."""
    cdef const Simd* simd = choose_simd(variant)
    cdef Rows left = checked(first)
    if left.n_columns != right.shape[0]:
        raise ValueError("the matrices do not fit together")
    cdef Py_ssize_t row, cell, width = right.shape[1], last = left.indices.shape[0] - 1
    cdef const Number* added
    product = np.zeros((left.n_rows, width), np.float32)
    cdef float[:, ::1] sums = product
    with nogil:
        for row in range(left.n_rows if width else 0):
            for cell in range(left.indptr[row], left.indptr[row + 1]):
                added = &right[left.indices[min(cell + AHEAD, last)], 0]
                prefetch_span(added, added + min(width, 128))
                added = &right[left.indices[cell], 0]
                if Number is float:
                    simd.add_scaled(&sums[row, 0], left.data[cell], added, width)
                else:
                    simd.add_bytes(&sums[row, 0], left.data[cell], added, width)
    return product


def times_gram(matrix, const float[:, ::1] right, str variant=""):
    """`matrix.T @ (matrix @ right)`, without the inner product in memory."""
    cdef const Simd* simd = choose_simd(variant)
    cdef Rows rows = checked(matrix)
    if rows.n_columns != right.shape[0]:
        raise ValueError("the matrices do not fit together")
    product = np.zeros((right.shape[0], right.shape[1]), np.float32)
    if not product.size:
        return product
    cdef float[:, ::1] whole = product
    cdef float[::1] memory = np.empty(2 * PANEL * rows.n_columns + 16, np.float32)
    cdef float* panel = <float*>((<size_t>&memory[0] + 63) & ~<size_t>63)  # on a cache line
    cdef float* sums = panel + PANEL * rows.n_columns
    cdef Py_ssize_t first = 0, width, column
    with nogil:
        while first < right.shape[1]:
            width = min(PANEL, right.shape[1] - first)
            for column in range(rows.n_columns):
                memcpy(panel + column * PANEL, &right[column, first], width * sizeof(float))
            memset(sums, 0, PANEL * rows.n_columns * sizeof(float))
            add_gram(simd, sums, rows, panel, width)
            for column in range(rows.n_columns):
                memcpy(&whole[column, first], sums + column * PANEL, width * sizeof(float))
            first += width
    return product


cdef void add_gram(
    const Simd* simd, float* sums, Rows rows, const float* panel, Py_ssize_t width
) noexcept nogil:
    cdef float inner[PANEL]
    cdef Py_ssize_t row, cell, start
    for row in range(rows.n_rows):
        memset(inner, 0, sizeof(inner))
        for cell in range(rows.indptr[row], rows.indptr[row + 1]):
            start = <Py_ssize_t>rows.indices[cell] * PANEL
            simd.add_scaled(inner, rows.data[cell], panel + start, width)
        for cell in range(rows.indptr[row], rows.indptr[row + 1]):
            start = <Py_ssize_t>rows.indices[cell] * PANEL
            simd.add_scaled(sums + start, rows.data[cell], inner, width)


def transpose(matrix):
    """The data, indices and indptr of `matrix.T`. Each row's columns rise."""
    cdef Rows rows = checked(matrix)
    cdef float[::1] data = np.empty(rows.data.shape[0], np.float32)
    cdef int32_t[::1] indices = np.empty(rows.data.shape[0], np.int32)
    # Counted two places on, so that filling the rows moves each start into its own place.
    cdef int64_t[::1] starts = np.zeros(rows.n_columns + 2, np.int64)
    cdef Py_ssize_t row, cell, column
    with nogil:
        for cell in range(rows.indices.shape[0]):
            starts[<Py_ssize_t>rows.indices[cell] + 2] += 1
        for column in range(rows.n_columns):
            starts[column + 2] += starts[column + 1]
        for row in range(rows.n_rows):
            for cell in range(rows.indptr[row], rows.indptr[row + 1]):
                column = rows.indices[cell]
                data[starts[column + 1]] = rows.data[cell]
                indices[starts[column + 1]] = row
                starts[column + 1] += 1
    return data.base, indices.base, starts.base[: rows.n_columns + 1]
