"""Scoring an index's documents against queries, by keywords and in each facet.

tests/ranking_twin.py does the same on dense arrays.
"""

cimport cython
from libc.math cimport expf, fabsf, log1p, powf, sqrtf
from libc.stdint cimport INT32_MAX, int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from simd cimport PREFETCH, Simd
from terms cimport (
    Lists, Rows, choose_simd, dot_rows, flags, floats, hashes, ints, items_of, keep_greatest,
    lists_of, make_unit, prefetch, row_start, rows_of, size_of,
)

import numpy as np

include "ranking_collection.pxi"
include "ranking_keywords.pxi"

cdef enum:
    AHEAD = 6  # vectors that are fetched before their turn


cdef inline Py_ssize_t vector_of(const Facet* facet, Py_ssize_t row, Py_ssize_t* hint) noexcept nogil:
    """A document's place among a facet's vectors, or -1. Rows that rise by one need no search."""
    if facet.is_for_all:
        return row
    cdef Py_ssize_t place = min(hint[0], facet.n_vectors), n = facet.n_vectors, half
    cdef bint is_late = place > 0 and facet.owners[place - 1] >= row
    if is_late or (place < n and facet.owners[place] < row):
        place = 0
        while n > 1:
            half = n // 2
            place += half * (facet.owners[place + half - 1] < row)
            n -= half
        place += facet.owners[place] < row
    cdef bint is_found = place < facet.n_vectors and facet.owners[place] == row
    hint[0] = place + is_found
    return place if is_found else -1


cdef inline float prominence(const Encoded* encoded, Py_ssize_t row, int32_t facet) noexcept nogil:
    """The share of a document's weight that lies in a typed facet's mentions."""
    cdef float own = 0, total = 0
    cdef int64_t i
    for i in range(encoded.mentioned.starts[row], encoded.mentioned.starts[row + 1]):
        total += encoded.masses[i]
        own += encoded.masses[i] * (encoded.mentioned.items[i] == facet)
    return own / total if total > 0 else 0


@cython.final
cdef class Likeness:
    """How alike documents and `queries` are in each of `facets`.

    With no `holders` of the queries' keywords, that is the plain cosine. With them, evidence comes
    first, as docs/facets.md says.
    """

    cdef const Simd* simd
    cdef Collection collection
    cdef Holders holders
    cdef Encoded queries
    cdef Py_ssize_t n_queries, n_types
    cdef Lists types_of_node
    cdef float level, passing
    cdef bint is_search, has_holders
    cdef uint8_t[::1] is_ready
    cdef object held

    def __init__(
        self, Collection collection, queries, facets, Holders holders, graph, rules,
        bint is_search, str variant="",
    ):
        self.simd, self.collection, self.holders = choose_simd(variant), collection, holders
        self.has_holders, self.is_search = holders is not None, is_search
        self.level, self.passing = rules.evidence_level, rules.passing_share
        self.n_types, self.types_of_node = len(graph.types), lists_of(graph.facets.columns)
        room = np.zeros(collection.n_facets * sizeof(Facet) + 1, np.uint8)
        self.held = queries, graph, room
        self.queries = encoded_of(queries, <Facet*>start_of(room), facets)
        self.n_queries, self.is_ready = len(queries), np.zeros(collection.n_facets, np.uint8)
        cdef Py_ssize_t facet, width
        for facet in facets:
            self.is_ready[facet] = True
            width = collection.batches.encoded.facets[facet].vectors.width
            if self.queries.facets[facet].n_vectors and self.queries.facets[facet].vectors.width != width:
                raise ValueError("the queries and the documents differ in width")

    def compare(self, const int32_t[::1] rows, const float[::1] weights):
        """facets x `rows`, for the first query. Only the signs of `weights` matter."""
        self.collection.check(rows.base)
        facets = np.flatnonzero(self.is_ready)
        cdef float[:, ::1] values = np.empty((len(facets), rows.shape[0]), np.float32)
        cdef float[::1] backoffs = np.empty(rows.shape[0], np.float32)
        cdef Py_ssize_t facet, n = rows.shape[0], n_done = 0
        cdef bint has_backoffs = False
        if not n:
            return values.base
        with nogil:
            for facet in range(self.collection.n_facets):
                if not self.is_ready[facet]:
                    continue
                if self.collection.is_rare[facet] and not has_backoffs:
                    self.find_backoffs(0, &rows[0], n, &backoffs[0])
                    has_backoffs = True
                self.find_cosines(0, facet, &rows[0], n, &backoffs[0], &values[n_done, 0])
                self.weigh_evidence(0, facet, weights[facet] < 0, &rows[0], n, &values[n_done, 0])
                n_done += 1
        return values.base

    cdef void find_backoffs(
        self, Py_ssize_t query, const int32_t* rows, Py_ssize_t n, float* cosines
    ) noexcept nogil:
        cdef const Batch* batch = self.collection.batches
        cdef Py_ssize_t i
        for i in range(n):
            batch = self.collection.batch_of(rows[i], batch)
            cosines[i] = dot_rows(
                self.simd, &self.queries.backoffs, query, &batch.encoded.backoffs, rows[i] - batch.first
            )

    cdef void find_cosines(
        self, Py_ssize_t query, Py_ssize_t facet, const int32_t* rows, Py_ssize_t n,
        const float* backoffs, float* cosines,
    ) noexcept nogil:
        """In a rare facet, a vector is its own part, if it has one, and then its backoff."""
        cdef const Facet* asked = &self.queries.facets[facet]
        cdef const Facet* theirs
        cdef const Batch* batch = self.collection.batches
        cdef Py_ssize_t i, place, hint = 0, own = vector_of(asked, query, &hint)
        cdef bint is_rare = self.collection.is_rare[facet]
        cdef float own_share = self.collection.own_share, short = sqrtf(1 - own_share)
        cdef float length = short if own >= 0 and asked.vectors.scales[own] > 0 else 1
        cdef float cosine
        for i in range(n):
            batch = self.collection.batch_of(rows[i], batch)
            theirs = &batch.encoded.facets[facet]
            if theirs.is_for_all and i + AHEAD < n and batch.first <= rows[i + AHEAD] < batch.stop:
                prefetch(&theirs.vectors, rows[i + AHEAD] - batch.first)
            place, cosine = vector_of(theirs, rows[i] - batch.first, &hint), 0
            if place >= 0 and own >= 0:
                cosine = dot_rows(self.simd, &asked.vectors, own, &theirs.vectors, place)
            if is_rare:
                cosine = own_share * cosine + backoffs[i] * length * (
                    short if place >= 0 and theirs.vectors.scales[place] > 0 else 1
                )
            cosines[i] = cosine

    cdef void weigh_evidence(
        self, Py_ssize_t query, Py_ssize_t facet, bint is_unwanted, const int32_t* rows,
        Py_ssize_t n, float* values,
    ) noexcept nogil:
        if not self.has_holders or facet >= self.n_types:
            return
        if not is_unwanted and prominence(&self.queries, query, facet) == 0:
            return
        self.find_sharing(query, facet, self.holders.rules.max_steps_down if is_unwanted else 0)
        cdef const Batch* batch = self.collection.batches
        cdef float passing = self.passing if self.is_search or is_unwanted else 0
        cdef float share, trust, level = self.level
        cdef Py_ssize_t i, cell
        cdef bint is_shared
        for i in range(n):
            batch = self.collection.batch_of(rows[i], batch)
            if i + AHEAD < n and batch.first <= rows[i + AHEAD] < batch.stop:
                cell = batch.encoded.mentioned.starts[rows[i + AHEAD] - batch.first]
                PREFETCH(batch.encoded.mentioned.items + cell)
                PREFETCH(batch.encoded.masses + cell)
            share = prominence(&batch.encoded, rows[i] - batch.first, facet)
            trust = sqrtf(min(share / passing, 1)) if passing > 0 else share > 0
            is_shared = self.holders.counts[rows[i]] > 0
            if not is_unwanted:
                values[i] *= level + (1 - level) * trust
                if is_shared:  # the slope keeps the lifted documents in their order
                    values[i] = max(values[i], level + (1 + values[i]) / 50)
            elif is_shared or share == 0:
                values[i] = 1
            else:  # another concept, best if it is prominent and unlike the query's
                values[i] = level * (1 - trust + max(values[i], 0)) / 2 - 1
        self.holders.clear()

    cdef void find_sharing(self, Py_ssize_t query, Py_ssize_t facet, int most_steps) noexcept nogil:
        """Leave in `holders` the documents that mention one of the query's concepts of a facet."""
        cdef Py_ssize_t keyword, i, node
        for keyword in range(self.holders.of_query[query], self.holders.of_query[query + 1]):
            if self.holders.is_word[keyword]:
                continue
            node = items_of(self.holders.concepts, keyword)[0]
            for i in range(size_of(self.types_of_node, node)):
                if items_of(self.types_of_node, node)[i] == facet:
                    self.holders.find_concept(keyword, most_steps)


def with_feedback(
    Collection collection, vectors, const float[:, ::1] scores, const int32_t[:, :] best,
    const float[::1] shares, float scale,
):
    """(values, scales) of each query's text vector, moved by its share towards the `best` matches.

    A match that trails the first by `scale` counts 1/e as much.
    """
    cdef const Simd* simd = choose_simd("")
    cdef Rows asked = rows_of(vectors)
    cdef Py_ssize_t query, i, width = asked.width, n_queries = best.shape[0]
    if width != collection.text_width() or len(vectors) != n_queries or not asked.is_compact:
        raise ValueError("the queries' vectors do not fit the documents'")
    cdef int8_t[:, ::1] codes = np.empty((n_queries, width), np.int8)
    cdef float[::1] scales = np.empty(n_queries, np.float32), mean = np.empty(width, np.float32)
    cdef const int8_t* match
    cdef float share, peak, own_scale
    with nogil:
        for query in range(n_queries):
            memset(&mean[0], 0, width * sizeof(float))
            for i in range(best.shape[1]):
                if best[query, i] >= 0:
                    share = expf((scores[query, best[query, i]] - scores[query, best[query, 0]]) / scale)
                    match = collection.text_vector(best[query, i], &own_scale)
                    simd.add_bytes(&mean[0], share * own_scale, match, width)
            share = shares[query] if make_unit(simd, &mean[0], width) > 0 else 0
            match, peak = <const int8_t*>row_start(&asked, query), 0
            for i in range(width):
                mean[i] = share * mean[i] + (1 - share) * asked.scales[query] * match[i]
                peak = max(peak, fabsf(mean[i]))
            scales[query], own_scale = peak / 127, 127 / peak if peak > 0 else 0
            for i in range(width):
                # Made positive, so that cutting off the fraction rounds.
                codes[query, i] = <int32_t>(mean[i] * own_scale + <float>128.5) - 128
    return codes.base, scales.base


@cython.final
cdef class Ranker:
    """The best `k` of each query's candidates. The last of `weights` is that of the keywords.

    `rows` is -1 past a query's last candidate. A hit's text value is its cosine plus its `lifts`,
    over its query's `stretches`, and `weights` are changed so that the scores stay their sums.
    """

    cdef Likeness likeness
    cdef Collection collection
    cdef float[:, ::1] weights
    cdef Py_ssize_t n_neighbours, n
    cdef float neighbour_share, neighbour_prior
    cdef readonly object rows, scores, lifts, stretches
    # These hold one query's candidates.
    cdef int32_t[::1] candidates
    cdef float[::1] totals, values, backoffs, own_lifts, sums, affinities
    cdef int64_t[::1] keys

    def __init__(
        self, Likeness likeness, float[:, ::1] weights, const float[:, ::1] matches,
        const int32_t[:, ::1] best, const int32_t[:, ::1] nearest, Py_ssize_t k, rules,
    ):
        self.likeness, self.collection, self.weights = likeness, likeness.collection, weights
        self.n_neighbours, self.neighbour_share = rules.n_neighbours, rules.neighbour_share
        self.neighbour_prior = rules.neighbour_prior
        self.collection.check(nearest.base)
        cdef Py_ssize_t query, i, n, most = best.shape[1] + nearest.shape[1]
        self.candidates, self.keys = np.empty(most, np.int32), np.empty(most, np.int64)
        room = np.empty((6, most), np.float32)
        self.totals, self.values, self.backoffs = room[0], room[1], room[2]
        self.own_lifts, self.sums, self.affinities = room[3], room[4], room[5]
        cdef int32_t[:, ::1] rows = np.full((best.shape[0], k), -1, np.int32)
        cdef float[:, ::1] scores = np.zeros((best.shape[0], k), np.float32)
        cdef float[:, ::1] lifts = np.zeros((best.shape[0], k), np.float32)
        cdef float[::1] stretches = np.ones(best.shape[0], np.float32)
        cdef float total
        with nogil:
            for query in range(best.shape[0]):
                self.gather(best[query], nearest[query])
                if not self.n:
                    continue
                self.score(query, &matches[query, 0], best[query, 0])
                stretches[query] = self.lift(query)
                total = self.stretch(query, stretches[query])
                for i in range(self.sort(k)):
                    n = row_of(self.keys[i])
                    rows[query, i], lifts[query, i] = self.candidates[n], self.own_lifts[n]
                    scores[query, i] = self.totals[n] / total
        self.rows, self.scores, self.lifts = rows.base, scores.base, lifts.base
        self.stretches = stretches.base

    cdef void gather(self, const int32_t[::1] best, const int32_t[::1] nearest) noexcept nogil:
        """In the order of their rows, so that ties go to the earlier."""
        cdef Py_ssize_t i, n = 0
        for i in range(best.shape[0]):
            self.candidates[n] = best[i]
            n += best[i] >= 0
        for i in range(nearest.shape[0]):
            self.candidates[n] = nearest[i]
            n += nearest[i] >= 0
        self.n = sort_distinct(&self.candidates[0], n, <int32_t*>&self.keys[0])

    cdef void score(self, Py_ssize_t query, const float* matches, int32_t best) noexcept nogil:
        """`values` is left with those of the last facet."""
        cdef const int32_t* rows = &self.candidates[0]
        cdef float* values = &self.values[0]
        cdef Py_ssize_t i, facet, n_facets = self.collection.n_facets
        cdef float weight = self.weights[query, n_facets] / matches[best] if best >= 0 else 0
        cdef bint has_backoffs = False
        for i in range(self.n):
            self.totals[i], self.own_lifts[i] = weight * matches[rows[i]], 0
        for facet in range(n_facets):
            weight = self.weights[query, facet]
            if not self.likeness.is_ready[facet] or (weight == 0 and facet < n_facets - 1):
                continue
            if self.collection.is_rare[facet] and not has_backoffs:
                self.likeness.find_backoffs(query, rows, self.n, &self.backoffs[0])
                has_backoffs = True
            self.likeness.find_cosines(query, facet, rows, self.n, &self.backoffs[0], values)
            self.likeness.weigh_evidence(query, facet, False, rows, self.n, values)
            for i in range(self.n):
                self.totals[i] += weight * values[i]

    cdef Py_ssize_t sort(self, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n):
            self.keys[i] = key_of(self.totals[i], i)
        return sort_greatest(&self.keys[0], self.n, k)

    cdef float lift(self, Py_ssize_t query) noexcept nogil:
        """Each of the best gains the mean lead of the others, weighted by their cosine cubed.

        Returns the greatest text value that this gives, or 1.
        """
        cdef Py_ssize_t i, j, a, b, n = self.sort(self.n_neighbours)
        cdef Py_ssize_t width = self.collection.text_width()
        cdef const int8_t* first
        cdef const int8_t* second
        cdef float affinity, first_scale, second_scale, most = 1
        cdef float last = self.totals[row_of(self.keys[n - 1])] if n else 0
        for i in range(n):
            self.sums[i], self.affinities[i] = 0, self.neighbour_prior
            a = row_of(self.keys[i])
            first = self.collection.text_vector(self.candidates[a], &first_scale)
            for j in range(i):
                b = row_of(self.keys[j])
                second = self.collection.text_vector(self.candidates[b], &second_scale)
                affinity = first_scale * second_scale * self.likeness.simd.dot_bytes(first, second, width)
                affinity = affinity * affinity * max(affinity, 0)
                self.sums[i] += affinity * (self.totals[b] - last)
                self.sums[j] += affinity * (self.totals[a] - last)
                self.affinities[i] += affinity
                self.affinities[j] += affinity
        for i in range(n):
            a = row_of(self.keys[i])
            self.own_lifts[a] = self.neighbour_share * self.sums[i] / max(self.affinities[i], 1e-9)
            self.totals[a] += self.weights[query, self.collection.n_facets - 1] * self.own_lifts[a]
            most = max(most, self.values[a] + self.own_lifts[a])
        return most

    cdef float stretch(self, Py_ssize_t query, float factor) noexcept nogil:
        """Multiply the text facet's weight, and return the sum by which all are then divided."""
        cdef Py_ssize_t part
        cdef float total = 0
        self.weights[query, self.collection.n_facets - 1] *= factor
        for part in range(self.weights.shape[1]):
            total += self.weights[query, part]
        for part in range(self.weights.shape[1]):
            self.weights[query, part] /= total
        return total


cdef Py_ssize_t sort_distinct(int32_t* rows, Py_ssize_t n, int32_t* spare) noexcept nogil:
    """np.unique in place, by a radix sort. Returns how many are left."""
    cdef int32_t starts[257]
    cdef Py_ssize_t i, shift, n_left = 0
    for shift in range(0, 32, 8):
        memset(starts, 0, sizeof(starts))
        for i in range(n):
            starts[(rows[i] >> shift & 255) + 1] += 1
        if starts[1] == n:
            continue
        for i in range(256):
            starts[i + 1] += starts[i]
        for i in range(n):
            spare[starts[rows[i] >> shift & 255]] = rows[i]
            starts[rows[i] >> shift & 255] += 1
        memcpy(rows, spare, n * sizeof(int32_t))
    for i in range(n):
        if i == 0 or rows[i] != rows[n_left - 1]:
            rows[n_left] = rows[i]
            n_left += 1
    return n_left
