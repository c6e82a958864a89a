"""The best k rows for each query, first by one-byte codes and then exactly.

A shortlist is a heap of keys, each a score above the complement of a row: a greater key is a better
score or, for equal scores, an earlier row. tests/term_twin.py does the same with a full sort.
"""

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport INT64_MIN, int8_t, int16_t, int32_t, int64_t, uint32_t
from libc.string cimport strcmp

from simd cimport Simd, prefetch_row
from terms cimport Rows, choose_simd, dot_rows, prefetch, rows_of

import numpy as np

cdef extern from "scan.h" nogil:
    enum: SCAN_QUERIES

    ctypedef struct ScanQueries:
        const int8_t* numbers[4]
        int16_t totals[4]
        int16_t bars[4]
        int n

    ctypedef struct Hit:
        int32_t row
        int16_t query, score

    ctypedef int (*Scan)(
        Hit*, const ScanQueries*, const int8_t*, int, const int32_t*, int
    ) noexcept nogil
    Scan choose_scan(bint is_portable)

cdef enum:
    CHUNK = 64  # rows that stay in the first cache while the queries pass them
    LONGEST_CODE = 180

# The length that a unit vector has as a row of codes.
CODE_LENGTH = LONGEST_CODE


cdef inline void replace_worst(int64_t* heap, Py_ssize_t size, int64_t key) noexcept nogil:
    cdef Py_ssize_t place = 0, child = 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = key


@cython.final
cdef class Shortlists:
    """The `k` best rows so far, for each of some unit vectors whose width is a multiple of 32."""

    cdef int8_t[:, ::1] queries
    cdef int16_t[::1] totals, bars
    cdef int64_t[:, ::1] heaps
    cdef Scan scan

    def __init__(self, const float[:, ::1] vectors, Py_ssize_t k, str variant=""):
        cdef Py_ssize_t i, j, n = vectors.shape[0], width = vectors.shape[1]
        if width % 32 or k < 1:
            raise ValueError("the width must be a multiple of 32, and k positive")
        self.scan = choose_scan(not strcmp(choose_simd(variant).name, b"portable"))
        self.queries, self.totals = np.zeros((n, width), np.int8), np.zeros(n, np.int16)
        self.bars, self.heaps = np.full(n, -32768, np.int16), np.full((n, k), INT64_MIN, np.int64)
        # Rounding lengthens a vector by at most `slack`, and products have to fit 16 bits.
        cdef float peak, scale, slack = sqrtf(width) / 2
        cdef float longest = 32767 / (LONGEST_CODE + slack) - slack
        with nogil:
            for i in range(n):
                peak = 63 / longest
                for j in range(width):
                    peak = max(peak, fabsf(vectors[i, j]))
                scale = 63 / peak
                for j in range(width):
                    # Made positive, so that cutting off the fraction rounds.
                    self.queries[i, j] = <int32_t>(vectors[i, j] * scale + <float>64.5) - 64
                    self.totals[i] += self.queries[i, j]

    def offer(self, const int8_t[:, ::1] codes, const int32_t[::1] rows, int32_t first_row=0):
        """Let `rows` of `codes` compete for every shortlist, under their number plus `first_row`."""
        cdef const int32_t[::1] everyone = np.arange(self.queries.shape[0], dtype=np.int32)
        self.check(codes)
        if rows.shape[0] and everyone.shape[0]:
            with nogil:
                self.compete(
                    &codes[0, 0], &rows[0], rows.shape[0], first_row, &everyone[0], everyone.shape[0]
                )

    def offer_cells(self, const int8_t[:, ::1] codes, cells, visitors, int32_t first_row=0):
        """For each cell, let its rows compete for the shortlists of its visitors."""
        cdef const int32_t[::1] rows = cells.items, askers = visitors.items
        cdef const int64_t[::1] row_starts = cells.starts, starts = visitors.starts
        cdef Py_ssize_t cell, n_rows, n_askers
        self.check(codes)
        with nogil:
            for cell in range(starts.shape[0] - 1):
                n_rows = row_starts[cell + 1] - row_starts[cell]
                n_askers = starts[cell + 1] - starts[cell]
                if n_rows and n_askers:
                    self.compete(
                        &codes[0, 0], &rows[row_starts[cell]], n_rows, first_row,
                        &askers[starts[cell]], n_askers,
                    )

    @property
    def rows(self):
        """queries x k, in no order, with -1 for places that were never filled."""
        return np.bitwise_not(np.asarray(self.heaps).astype(np.int32)).astype(np.intp)

    cdef check(self, const int8_t[:, ::1] codes):
        if codes.shape[1] != self.queries.shape[1]:
            raise ValueError("the codes and the queries differ in width")

    cdef void compete(
        self,
        const int8_t* codes,
        const int32_t* rows,
        Py_ssize_t n_rows,
        int32_t first_row,
        const int32_t* askers,
        Py_ssize_t n_askers,
    ) noexcept nogil:
        cdef Hit hits[CHUNK * 4]
        cdef ScanQueries four
        cdef Py_ssize_t start = 0, first, q, asker, i, n, ahead, width = self.queries.shape[1]
        # The next chunk is asked for a few rows at a time. With few queries that would only stall.
        cdef Py_ssize_t n_ahead = CHUNK * SCAN_QUERIES // n_askers + 1 if n_askers > 8 else 0
        cdef int64_t key
        while start < n_rows:
            n, first, ahead = min(<Py_ssize_t>CHUNK, n_rows - start), 0, start + CHUNK
            while first < n_askers:
                for i in range(ahead, min(ahead + n_ahead, start + 2 * CHUNK, n_rows)):
                    prefetch_row(<const float*>(codes + rows[i] * width), width // 4)
                ahead += n_ahead
                four.n = min(<Py_ssize_t>SCAN_QUERIES, n_askers - first)
                for q in range(SCAN_QUERIES):
                    asker = askers[min(first + q, n_askers - 1)]
                    four.numbers[q], four.totals[q] = &self.queries[asker, 0], self.totals[asker]
                    four.bars[q] = self.bars[asker] if first + q < n_askers else 32767
                for i in range(self.scan(hits, &four, codes, width, rows + start, n)):
                    if hits[i].query >= four.n:
                        continue
                    asker = askers[first + hits[i].query]
                    key = hits[i].score * (<int64_t>1 << 32) + <uint32_t>~(hits[i].row + first_row)
                    if key > self.heaps[asker, 0]:
                        replace_worst(&self.heaps[asker, 0], self.heaps.shape[1], key)
                        self.bars[asker] = max(self.heaps[asker, 0] >> 32, -32768)
                first += SCAN_QUERIES
            start += CHUNK


def dot_pairs(left, const Py_ssize_t[::1] first, right, const Py_ssize_t[::1] second, str variant=""):
    """(left[first] * right[second]).sum(axis=1), for two `CompactRows` of one kind."""
    cdef const Simd* simd = choose_simd(variant)
    cdef Rows a = rows_of(left), b = rows_of(right)
    if a.is_compact != b.is_compact or a.width != b.width:
        raise ValueError("the rows differ in kind or width")
    cdef float[::1] dots = np.empty(first.shape[0], np.float32)
    cdef Py_ssize_t i, n = first.shape[0]
    with nogil:
        for i in range(n):
            prefetch(&b, second[min(i + 6, n - 1)])
            dots[i] = dot_rows(simd, &a, first[i], &b, second[i])
    return np.asarray(dots)
