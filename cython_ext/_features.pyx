"""The closed-form encoder: from counted tokens to each facet's features, and on to its vectors.

Documents, queries and the fit all come this way. A document's vectors do not depend on the others
in its call. tests/facet_twin.py does the same in NumPy.
"""

cimport cython
from libc.math cimport expf, powf, sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset

from simd cimport PREFETCH, Simd, prefetch_span
from terms cimport (
    Lists, Rows, add_row, choose_simd, floats, ints, items_of, lists_of, make_unit,
    row_start, rows_of, size_of,
)

import numpy as np

include "feature_cells.pxi"
include "feature_counts.pxi"

cdef enum:
    WIDTH_MULTIPLE = 32  # of the vectors that are given out
    ROWS_FOR_FLOATS = 6  # from so many on, it pays to turn the axes into floats first
    STRIP = 512  # columns that are summed at once
    GATHERED = 32  # rows that are asked for from memory before the first is added


@cython.final
cdef class Axes:
    """A vector for each of some sparse features, and then for each of `n_dense` dense ones."""

    cdef object owners  # of the arrays that are pointed to
    cdef Rows rows
    cdef Py_ssize_t n_sparse, n_dense
    cdef const Py_ssize_t* columns  # the sparse features, sorted; NULL if they are 0, 1, 2, ...
    cdef int32_t* places  # one more than each feature's row, where that is worth a table

    def __init__(self, vectors, const Py_ssize_t[::1] columns, Py_ssize_t n_dense):
        self.owners = vectors, columns
        self.rows = rows_of(vectors)
        self.n_sparse = len(vectors) if columns is None else columns.shape[0]
        self.n_dense = n_dense
        if not self.rows.is_compact or self.n_sparse + n_dense != len(vectors):
            raise ValueError("some axes do not fit the encoder")
        if columns is not None and self.n_sparse:
            self.columns = &columns[0]

    def __dealloc__(self):
        free(self.places)

    cdef int tabulate(self, Py_ssize_t n_features) except -1:
        cdef Py_ssize_t row
        self.places = <int32_t*>zeros(n_features, sizeof(int32_t))
        for row in range(self.n_sparse):
            if not 0 <= self.columns[row] < n_features:
                raise ValueError("some axes do not fit the encoder")
            self.places[self.columns[row]] = row + 1
        return 0

    cdef inline Py_ssize_t row_of(self, int32_t feature) noexcept nogil:
        """-1 if it has none."""
        if self.places != NULL:
            return self.places[feature] - 1
        if self.columns == NULL:
            return feature if feature < self.n_sparse else -1
        cdef Py_ssize_t low = 0, n = self.n_sparse, half
        while n > 1:  # with no branch to mispredict
            half = n >> 1
            low += half & -<Py_ssize_t>(self.columns[low + half] <= feature)
            n -= half
        return low if self.columns[low] == feature else -1

    cdef void write_sum(self, const Simd* simd, float* to, Cells features) noexcept nogil:
        """to = features @ axes, leaving out the dense features."""
        cdef float memory[STRIP + 16]
        cdef float* sums = <float*>((<size_t>&memory[0] + 63) & ~<size_t>63)  # on a cache line
        cdef Py_ssize_t first = 0, width
        while first < self.rows.width:
            width = min(STRIP, self.rows.width - first)
            memset(sums, 0, ((width + 15) & -16) * sizeof(float))
            self.add_strip(simd, sums, first, width, features)
            memcpy(to + first, sums, width * sizeof(float))
            first += width

    cdef inline void add_strip(
        self, const Simd* simd, float* sums, Py_ssize_t first, Py_ssize_t width, Cells features
    ) noexcept nogil:
        """Whole registers are quicker, so the start of the next row spills into spare `sums`."""
        cdef const int8_t* starts[GATHERED]
        cdef float weights[GATHERED]
        cdef const int8_t* end = <const int8_t*>row_start(&self.rows, self.n_sparse)
        cdef Py_ssize_t i = 0, j, n, row, padded = (width + 15) & -16
        while i < features.n:
            n = 0
            while i < features.n and n < GATHERED:
                row = self.row_of(features.at[i].column)
                if row >= 0:
                    starts[n] = <const int8_t*>row_start(&self.rows, row) + first
                    weights[n] = features.at[i].value * self.rows.scales[row]
                    prefetch_span(starts[n], starts[n] + width)
                    n += 1
                i += 1
            for j in range(n):
                simd.add_bytes(sums, weights[j], starts[j], padded if end - starts[j] >= padded else width)

    cdef int add_dense(
        self, const Simd* simd, float* to, Py_ssize_t step, float* features, Py_ssize_t n
    ) except -1 nogil:
        """to += features @ axes, for `n` rows. Both ways add the same terms in the same order.

        Rows of `to` are padded to `step`. `features` is spoiled.
        """
        cdef Py_ssize_t i, j, depth = self.n_dense
        cdef const float* scales = self.rows.scales + self.n_sparse
        if n < ROWS_FOR_FLOATS:
            for i in range(n):
                for j in range(depth):
                    add_row(simd, to + i * step, features[i * depth + j], &self.rows, self.n_sparse + j)
            return 0
        cdef float* axes = <float*>zeros(depth * step, sizeof(float))
        for j in range(depth):
            simd.add_bytes(
                axes + j * step, 1, <const int8_t*>row_start(&self.rows, self.n_sparse + j), self.rows.width
            )
        for i in range(n):
            for j in range(depth):
                features[i * depth + j] *= scales[j]
        simd.multiply(to, step, features, depth, 1, axes, step, n, depth, step, True)
        free(axes)
        return 0


cdef struct Chosen:  # some rows of the counts
    const Py_ssize_t* rows  # NULL for all
    Py_ssize_t n


cdef Chosen chosen_of(rows, Py_ssize_t n_rows) except *:
    if rows is None:
        return Chosen(NULL, n_rows)
    cdef const Py_ssize_t[::1] listed = rows
    for i in range(listed.shape[0]):
        if not 0 <= listed[i] < n_rows:
            raise IndexError("a row lies outside the documents")
    cdef const Py_ssize_t* first = &listed[0] if listed.shape[0] else NULL
    return Chosen(first, listed.shape[0])


cdef inline Py_ssize_t nth(Chosen chosen, Py_ssize_t i) noexcept nogil:
    return i if chosen.rows == NULL else chosen.rows[i]


cdef inline float* start_of(float[:, ::1] matrix) noexcept:
    return &matrix[0, 0] if matrix.shape[0] and matrix.shape[1] else NULL


@cython.final
cdef class Encoder:
    """The arrays of a ClosedFormEncoder. Only `encode` needs its projections.

    `rows` are positions among the `counts`, or None for all.
    """

    cdef object owner  # of the arrays that are pointed to
    cdef const Simd* simd
    cdef Axes topic_axes, word_axes
    cdef list projections
    cdef const float[:, ::1] means
    cdef const float* ancestor_weights
    cdef const int32_t* roots
    cdef Py_ssize_t text, n_words, n_nodes  # `text` is the number of the text facet
    cdef float half_evidence, facet_vectors, facet_topics
    cdef float text_vectors, text_concepts, text_words, text_roots

    def __init__(self, encoder, str variant=""):
        vocabulary, constants = encoder.vocabulary, encoder.constants
        self.owner = vocabulary, encoder.ancestor_weights
        self.simd = choose_simd(variant)
        self.text, self.n_nodes = len(encoder.graph.types), len(encoder.graph)
        self.n_words = len(vocabulary.roots)
        self.roots = ints(vocabulary.roots)
        self.ancestor_weights = floats_of(encoder.ancestor_weights, self.n_nodes)
        self.half_evidence = constants.half_evidence
        self.facet_vectors, self.facet_topics = constants.facet_vectors, constants.facet_topics
        self.text_vectors, self.text_concepts = constants.text_vectors, constants.text_concepts
        self.text_words, self.text_roots = constants.text_words, constants.text_roots

        self.topic_axes = Axes(encoder.topics.axes, encoder.topics.columns, 0)
        self.topic_axes.tabulate(self.n_words)
        self.word_axes = self.topic_axes
        if vocabulary.compact.width:
            self.word_axes = Axes(vocabulary.compact.take(slice(vocabulary.n_vectors)), None, 0)
        self.means = encoder.means
        if encoder.means.shape != (self.text + 1, self.word_axes.rows.width):
            raise ValueError("the means do not fit the encoder")
        self.projections = [
            Axes(projection.axes, projection.columns, self.n_dense(facet))
            for facet, projection in enumerate(encoder.projections)
        ]
        if self.projections:
            (<Axes>self.projections[self.text]).tabulate(self.n_sparse(self.text))

    cdef inline Py_ssize_t n_sparse(self, Py_ssize_t facet) noexcept nogil:
        return self.n_nodes + (2 * self.n_words if facet == self.text else 0)

    cdef inline Py_ssize_t n_dense(self, Py_ssize_t facet) noexcept nogil:
        return self.word_axes.rows.width + (0 if facet == self.text else self.topic_axes.rows.width)

    cdef int check(self, Counts counts, Py_ssize_t facet) except -1:
        is_alike = counts.n_words == self.n_words and counts.n_nodes == self.n_nodes
        if not is_alike or counts.words.n_tables != self.text + 1 or not 0 <= facet <= self.text:
            raise ValueError("the counts do not fit the encoder")
        return 0

    def topics(self, Counts counts not None):
        """documents x topics, in unit rows."""
        self.check(counts, self.text)
        cdef Py_ssize_t row, width = self.topic_axes.rows.width
        topics = np.zeros((counts.words.n_rows, width), np.float32)
        cdef float* to = start_of(topics)
        with nogil:
            for row in range(counts.words.n_rows):
                self.topic_axes.write_sum(self.simd, to, counts.words.row(self.text, row))
                make_unit(self.simd, to, width)
                to += width
        return topics

    def word_vectors(self, Counts counts not None, Py_ssize_t facet, rows):
        """For each of `rows`, the direction of its words' sum, less the facet's mean."""
        self.check(counts, facet)
        cdef Chosen chosen = chosen_of(rows, counts.words.n_rows)
        cdef Py_ssize_t i, width = self.word_axes.rows.width
        vectors = np.empty((chosen.n, width), np.float32)
        cdef float* to = start_of(vectors)
        with nogil:
            for i in range(chosen.n):
                self.write_word_vector(to + i * width, 1, counts, facet, nth(chosen, i))
        return vectors

    def features(self, Counts counts not None, topics, Py_ssize_t facet, rows):
        """((data, indices, indptr, n_columns), dense), given the `topics` of all the counts."""
        self.check(counts, facet)
        cdef Chosen chosen = chosen_of(rows, counts.words.n_rows)
        if topics.shape != (counts.words.n_rows, self.topic_axes.rows.width):
            raise ValueError("the topics do not fit the counts")
        cdef Tables sparse = Tables(1, chosen.n)
        cdef Tally tally = Tally()
        cdef Py_ssize_t i, depth = self.n_dense(facet)
        dense = np.empty((chosen.n, depth), np.float32)
        cdef float* to = start_of(dense)
        cdef const float* all_topics = start_of(topics)
        with nogil:
            for i in range(chosen.n):
                self.write_sparse(sparse.cells, tally, counts, facet, nth(chosen, i))
                sparse.end_row(i)
                self.write_dense(to + i * depth, all_topics, counts, facet, nth(chosen, i))
        return (*sparse.arrays(0), self.n_sparse(facet)), dense

    def encode(self, Counts counts not None, list owners):
        """For each facet the unit vectors of its `owners`, or None where it has none.

        They are padded with zeros to a multiple of 32.
        """
        if not len(owners) == len(self.projections) == self.text + 1:
            raise ValueError("the facets do not fit the encoder")
        topics = self.topics(counts)
        cdef const float* all_topics = start_of(topics)
        cdef Tables sparse = Tables(1, 0)
        cdef Tally tally = Tally()
        return [
            self.project(counts, all_topics, facet, rows, sparse.cells, tally)
            if rows is None or len(rows)
            else None
            for facet, rows in enumerate(owners)
        ]

    cdef project(
        self, Counts counts, const float* topics, Py_ssize_t facet, rows, Cells* sparse, Tally tally
    ):
        cdef Chosen chosen = chosen_of(rows, counts.words.n_rows)
        cdef Axes axes = self.projections[facet]
        cdef Py_ssize_t i, depth = axes.n_dense
        cdef Py_ssize_t step = (axes.rows.width + WIDTH_MULTIPLE - 1) & -WIDTH_MULTIPLE
        vectors = np.zeros((chosen.n, step), np.float32)
        cdef float* to = start_of(vectors)
        cdef float* dense = <float*>zeros(chosen.n * depth, sizeof(float))
        try:
            with nogil:
                for i in range(chosen.n):
                    sparse.n = 0
                    self.write_sparse(sparse, tally, counts, facet, nth(chosen, i))
                    axes.write_sum(self.simd, to + i * step, sparse[0])
                for i in range(chosen.n):
                    self.write_dense(dense + i * depth, topics, counts, facet, nth(chosen, i))
                axes.add_dense(self.simd, to, step, dense, chosen.n)
                for i in range(chosen.n):
                    make_unit(self.simd, to + i * step, step)
        finally:
            free(dense)
        return vectors

    cdef void write_word_vector(
        self, float* to, float length, Counts counts, Py_ssize_t facet, Py_ssize_t row
    ) noexcept nogil:
        cdef Py_ssize_t j, width = self.word_axes.rows.width
        self.word_axes.write_sum(self.simd, to, counts.words.row(facet, row))
        # The sum less the mean at the sum's length, which saves a pass to make the sum a unit.
        self.simd.add_scaled(to, -sqrtf(self.simd.dot(to, to, width)), &self.means[facet, 0], width)
        cdef float scale = ratio(length, sqrtf(self.simd.dot(to, to, width)))
        for j in range(width):
            to[j] *= scale

    cdef void write_dense(
        self, float* to, const float* topics, Counts counts, Py_ssize_t facet, Py_ssize_t row
    ) noexcept nogil:
        """The word vector, and in a typed facet then the document's topics."""
        cdef Py_ssize_t j, n_topics = self.topic_axes.rows.width
        if facet == self.text:
            self.write_word_vector(to, self.text_vectors, counts, facet, row)
            return
        self.write_word_vector(to, self.facet_vectors, counts, facet, row)
        to += self.word_axes.rows.width
        cdef float scale = self.facet_topics
        for j in range(n_topics):
            to[j] = scale * topics[row * n_topics + j]

    cdef int write_sparse(
        self, Cells* to, Tally tally, Counts counts, Py_ssize_t facet, Py_ssize_t row
    ) except -1 nogil:
        """The concepts, which in the text facet come after the words and their roots."""
        cdef Cells words, concepts = counts.concepts.row(facet, row)
        cdef Py_ssize_t i
        cdef float scale
        if facet != self.text:
            return self.write_concepts(to, tally, concepts, 0, 1)
        words = counts.words.row(facet, row)
        tally.clear()
        for i in range(words.n):
            append(to, words.at[i].column, self.text_words * words.at[i].value)
            tally.add(self.roots[words.at[i].column], words.at[i].value)
        scale = ratio(self.text_roots, length_of(tally.cells.at, tally.cells.n))
        for i in range(tally.cells.n):
            append(to, self.n_words + tally.cells.at[i].column, scale * tally.cells.at[i].value)
        return self.write_concepts(to, tally, concepts, 2 * self.n_words, self.text_concepts)

    cdef int write_concepts(
        self, Cells* to, Tally tally, Cells concepts, Py_ssize_t first_column, float length
    ) except -1 nogil:
        """Near `length` long, but shorter where the mentions are few and common."""
        cdef Py_ssize_t i
        cdef float weight, scale, evidence = 0
        cdef Cell* cell
        tally.clear()
        for i in range(concepts.n):
            tally.add(concepts.at[i].column, concepts.at[i].value)
        for i in range(tally.cells.n):
            cell = &tally.cells.at[i]
            weight = self.ancestor_weights[cell.column]
            cell.value *= weight
            evidence += (cell.value * weight) * (cell.value * weight)
        evidence = sqrtf(evidence)
        length *= ratio(evidence, evidence + self.half_evidence)
        scale = ratio(length, length_of(tally.cells.at, tally.cells.n))
        for i in range(tally.cells.n):
            append(to, first_column + tally.cells.at[i].column, scale * tally.cells.at[i].value)
        return 0
