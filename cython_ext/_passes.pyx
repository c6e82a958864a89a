"""The type pass and the word pass over one job of drawn windows.

With n words, d dimensions and m types, the weights are
    inputs   V, n x d
    head     U, m x padded(d + 1), the biases in column d
    outputs  W, n x padded(d + m), or padded(d) when the types are not joined
tests/twin.py gives both passes in plain NumPy.
"""

cimport cython
from libc.stdint cimport int32_t, intptr_t
from libc.string cimport memcpy, memset

from simd cimport ROW_MULTIPLE, Simd, Upcoming, claim_row, find_variants, prefetch_row

import numpy as np

cdef enum:
    GROUP = 4  # words that go through the type head together

cdef const Simd* variants[3]
cdef int n_variants = find_variants(variants)

VARIANTS = tuple([variants[i].name.decode() for i in range(n_variants)])
GROUP_SIZE = GROUP


cdef inline int round_up(int n, int multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple


def padded_zeros(Py_ssize_t n_rows, int n_columns):
    """float32 zeros with at least `n_columns`, each row starting on a cache line."""
    cdef Py_ssize_t width = round_up(n_columns, ROW_MULTIPLE)
    flat = np.zeros(n_rows * width + ROW_MULTIPLE, dtype=np.float32)
    skip = ROW_MULTIPLE - flat.ctypes.data // 4 % ROW_MULTIPLE
    return flat[skip : skip + n_rows * width].reshape(n_rows, width)


@cython.final
cdef class RowList:
    """Pointers to rows, which is how the SIMD functions take a matrix."""

    cdef intptr_t[::1] slots

    def __init__(self, int capacity):
        self.slots = np.zeros(round_up(capacity + 1, 4), dtype=np.intp)

    cdef inline void put(self, Py_ssize_t index, const float* row) noexcept nogil:
        self.slots[index] = <intptr_t>row

    cdef inline float** rows(self) noexcept nogil:
        return <float**>&self.slots[0]


cdef RowList list_rows(float[:, ::1] matrix):
    cdef RowList listed = RowList(matrix.shape[0])
    if matrix.shape[0]:
        for index in range(listed.slots.shape[0]):
            listed.put(index, &matrix[min(index, matrix.shape[0] - 1), 0])
    return listed


cdef class Pass:
    """What both passes share. An instance owns scratch space, so it serves one thread.

    `inputs` and `head` are written. `locks` scales each word's steps. `anchors` is the V that
    the successive regulariser pulls toward; it is not read when `successive_weight` is 0.
    `head_rate` scales the steps of U, which every word moves.
    """

    cdef const Simd* simd
    cdef float[:, ::1] inputs, head, type_scores, steps
    cdef const float[:, ::1] anchors
    cdef const float[::1] locks
    cdef float successive_weight, head_rate
    cdef int d, n_types, head_width, type_stride
    cdef RowList head_rows, group_rows, step_rows
    cdef Upcoming upcoming
    cdef double successive_loss

    def __init__(self, *, inputs, head, locks, anchors, successive_weight, head_rate, variant):
        self.simd = variants[<int>VARIANTS.index(variant)]
        self.inputs, self.head, self.locks, self.anchors = inputs, head, locks, anchors
        self.successive_weight, self.head_rate = successive_weight, head_rate
        self.d, self.n_types = inputs.shape[1], head.shape[0]
        self.head_width = round_up(self.d + 1, ROW_MULTIPLE)
        if head.shape[1] != self.head_width or len(locks) != len(inputs):
            raise ValueError("head or locks does not fit inputs")
        if anchors.shape != inputs.shape:
            raise ValueError("anchors does not fit inputs")
        self.type_scores = padded_zeros(GROUP, max(self.n_types, 1))
        self.type_stride = self.type_scores.shape[1]
        self.steps = padded_zeros(GROUP, self.head_width)
        self.head_rows, self.step_rows = list_rows(self.head), list_rows(self.steps)
        self.group_rows = RowList(GROUP)

    cdef inline void copy_input(self, float* row, int32_t word) noexcept nogil:
        memcpy(row, &self.inputs[word, 0], self.d * sizeof(float))

    cdef inline void prefetch_word(self, int32_t word) noexcept nogil:
        claim_row(&self.inputs[word, 0], self.d)
        if self.successive_weight:
            prefetch_row(&self.anchors[word, 0], self.d)

    cdef void score_types(self, int n) noexcept nogil:
        """type_scores = group @ U.T"""
        self.simd.dots(
            &self.type_scores[0, 0], self.type_stride, self.group_rows.rows(), n,
            self.head_rows.rows(), self.n_types, self.head_width, &self.upcoming,
        )

    cdef void learn_types(self, int n) noexcept nogil:
        """steps = type_scores @ U; U += head_rate * type_scores.T @ group"""
        cdef float* errors = &self.type_scores[0, 0]
        cdef int j
        self.simd.mix(
            self.step_rows.rows(), n, self.head_rows.rows(), self.n_types,
            errors, self.type_stride, 1, self.head_width, False, &self.upcoming,
        )
        for j in range(n * self.type_stride):
            errors[j] *= self.head_rate
        self.simd.mix(
            self.head_rows.rows(), self.n_types, self.group_rows.rows(), n,
            errors, 1, self.type_stride, self.head_width, True, &self.upcoming,
        )

    cdef inline void pull_to_anchor(self, int32_t word, float alpha) noexcept nogil:
        cdef float* row = &self.inputs[word, 0]
        cdef float pull = min(2 * alpha * self.successive_weight * self.locks[word], 1)
        if self.successive_weight:
            self.successive_loss += self.successive_weight * self.simd.add_difference(
                row, pull, &self.anchors[word, 0], row, self.d
            )


@cython.final
cdef class TypePass(Pass):
    """Predicts from each word the types in its window.

    The types of word w are `type_ids[type_starts[w] : type_starts[w + 1]]`.
    """

    cdef const int32_t[::1] type_starts, type_ids
    cdef const float[::1] positive_weights
    cdef float type_weight
    cdef float[:, ::1] group, labels
    cdef int32_t[::1] members

    def __init__(self, *, type_starts, type_ids, positive_weights, type_weight, **shared):
        super().__init__(**shared)
        if len(type_starts) != len(self.inputs) + 1 or len(positive_weights) != self.n_types:
            raise ValueError("type_starts or positive_weights does not fit the weights")
        self.type_starts, self.type_ids = type_starts, type_ids
        self.positive_weights, self.type_weight = positive_weights, type_weight
        self.group = padded_zeros(GROUP, self.head_width)
        self.group[:, self.d] = 1
        self.group_rows = list_rows(self.group)
        self.labels = padded_zeros(GROUP, self.type_stride)
        self.members = np.zeros(GROUP, dtype=np.int32)

    def run(
        self, const int32_t[::1] words, const int32_t[::1] left, const int32_t[::1] right,
        float alpha,
    ):
        """Train on one job. Returns the summed (type, successive) losses."""
        cdef Py_ssize_t t
        cdef int n = 0
        cdef double loss = 0
        self.successive_loss = 0
        with nogil:
            for t in range(words.shape[0]):
                if self.label(n, words, t, t - left[t], t + right[t] + 1):
                    self.members[n] = words[t]
                    if t + GROUP < words.shape[0]:
                        self.prefetch_word(words[t + GROUP])
                    n += 1
                if n == GROUP or (n and t == words.shape[0] - 1):
                    loss += self.learn_group(n, alpha)
                    n = 0
        return self.type_weight * loss, self.successive_loss

    cdef inline bint label(
        self, int slot, const int32_t[::1] words, Py_ssize_t centre, Py_ssize_t start,
        Py_ssize_t stop,
    ) noexcept nogil:
        """Write a window's signed class weights. False if it holds no typed word."""
        cdef Py_ssize_t t, j
        cdef bint is_typed = False
        for j in range(self.n_types):
            self.labels[slot, j] = -1
        for t in range(start, stop):
            if t != centre:
                for j in range(self.type_starts[words[t]], self.type_starts[words[t] + 1]):
                    self.labels[slot, self.type_ids[j]] = self.positive_weights[self.type_ids[j]]
                    is_typed = True
        return is_typed

    cdef float learn_group(self, int n, float alpha) noexcept nogil:
        cdef int i
        cdef int32_t word
        for i in range(n):
            self.copy_input(&self.group[i, 0], self.members[i])
        self.score_types(n)
        cdef float loss = self.simd.residuals(
            &self.type_scores[0, 0], &self.labels[0, 0], n * self.type_stride,
            alpha * self.type_weight,
        )
        self.learn_types(n)
        for i in range(n):
            word = self.members[i]
            self.pull_to_anchor(word, alpha)
            self.simd.add_scaled(&self.inputs[word, 0], self.locks[word], &self.steps[i, 0], self.d)
        return loss


@cython.final
cdef class WordPass(Pass):
    """Skip-gram over [V[word], type probabilities], a block of windows at a time.

    A block is `block_size` neighbouring centres and one row of negatives. Its contexts are the
    inputs, as in gensim, so a block is three small matrix products. A word enters a ring buffer
    before its first window and leaves after its last: its type probabilities are computed once,
    and its row of V is written once. `outputs` is written. Pass a head of no rows to join no
    types. `head_anchor` is to U as `anchors` is to V.
    The synonyms of word w are `synonym_ids[synonym_starts[w] : synonym_starts[w + 1]]`.
    """

    cdef float[:, ::1] outputs, joined, entered, type_errors, block_steps, scores, weights
    cdef float[::1] gap
    cdef const float[:, ::1] head_anchor
    cdef const int32_t[::1] synonym_starts, synonym_ids, words, left, right
    cdef int32_t[::1] contexts
    cdef float synonym_weight
    cdef int width, window, block_size, n_negatives, stride, ring_mask
    cdef RowList context_rows, target_rows, next_rows, block_step_rows
    cdef double synonym_loss
    cdef readonly long long n_products  # dot products of word rows so far, for benchmarks

    def __init__(
        self, *, outputs, synonym_starts, synonym_ids, synonym_weight, window, block_size,
        n_negatives, head_anchor, **shared,
    ):
        super().__init__(**shared)
        if head_anchor.shape != (self.n_types, self.head_width):
            raise ValueError("head_anchor does not fit head")
        self.head_anchor = head_anchor
        self.width = outputs.shape[1]
        if self.width % ROW_MULTIPLE or self.width < self.d + self.n_types:
            raise ValueError("outputs is too narrow or not padded")
        if not len(outputs) == len(self.inputs) == len(synonym_starts) - 1:
            raise ValueError("outputs or synonym_starts does not fit inputs")
        self.outputs, self.synonym_weight = outputs, synonym_weight
        self.synonym_starts, self.synonym_ids = synonym_starts, synonym_ids
        self.window, self.block_size, self.n_negatives = window, block_size, n_negatives

        span = 2 * window + block_size
        ring_size = 1 << int(span + 2 * GROUP - 1).bit_length()
        self.ring_mask = ring_size - 1
        self.joined = padded_zeros(ring_size, self.width)
        self.entered = padded_zeros(ring_size, self.head_width)
        self.entered[:, self.d] = 1
        self.type_errors = padded_zeros(ring_size, self.type_stride)
        self.gap = np.zeros(self.d, dtype=np.float32)

        self.stride = round_up(block_size + n_negatives, 4)
        self.scores = np.zeros((span + 4, self.stride), dtype=np.float32)
        self.weights = np.zeros((span + 4, self.stride), dtype=np.float32)
        self.block_steps = padded_zeros(span, self.width)
        self.block_step_rows = list_rows(self.block_steps)
        self.contexts = np.zeros(span, dtype=np.int32)
        self.context_rows = RowList(span)
        self.target_rows, self.next_rows = RowList(self.stride), RowList(self.stride)

    def run(
        self, const int32_t[::1] words, const int32_t[::1] left, const int32_t[::1] right,
        const int32_t[:, ::1] negatives, float alpha,
    ):
        """Train on one job. Returns the summed (word, synonym, successive) losses."""
        cdef Py_ssize_t n = words.shape[0], n_blocks = (n + self.block_size - 1) // self.block_size
        cdef Py_ssize_t block, start, stop, n_entered = 0, n_gone = 0
        cdef double loss = 0
        if negatives.shape[0] != n_blocks or negatives.shape[1] != self.n_negatives:
            raise ValueError("negatives needs one row for each block")
        self.words, self.left, self.right = words, left, right
        self.synonym_loss = self.successive_loss = 0
        with nogil:
            for block in range(n_blocks):
                start = block * self.block_size
                stop = min(start + self.block_size, n)
                if stop < n:
                    self.announce(stop, min(stop + self.block_size, n), &negatives[block + 1, 0])
                while n_gone + GROUP <= start - self.window:
                    self.leave(n_gone, GROUP, alpha)
                    n_gone += GROUP
                while n_entered < min(stop + self.window, n):
                    self.enter(n_entered, min(GROUP, n - n_entered))
                    n_entered += GROUP
                loss += self.learn_block(start, stop, &negatives[block, 0], alpha)
                while self.upcoming.n_left:
                    self.upcoming.n_left -= 1
                    claim_row(self.upcoming.rows[self.upcoming.n_left], self.width)
            while n_gone < n:
                self.leave(n_gone, min(GROUP, n - n_gone), alpha)
                n_gone += GROUP
        return loss, self.synonym_loss, self.successive_loss

    cdef inline int list_targets(
        self, RowList targets, Py_ssize_t start, Py_ssize_t stop, const int32_t* negatives
    ) noexcept nogil:
        cdef int k, n_centres = stop - start
        for k in range(n_centres):
            targets.put(k, &self.outputs[self.words[start + k], 0])
        for k in range(self.n_negatives):
            targets.put(n_centres + k, &self.outputs[negatives[k], 0])
        return n_centres + self.n_negatives

    cdef inline void announce(
        self, Py_ssize_t start, Py_ssize_t stop, const int32_t* negatives
    ) noexcept nogil:
        self.upcoming.rows = self.next_rows.rows()
        self.upcoming.n_left = self.list_targets(self.next_rows, start, stop, negatives)

    cdef void enter(self, Py_ssize_t start, int n) noexcept nogil:
        cdef int i, slot
        for i in range(n):
            slot = (start + i) & self.ring_mask
            self.copy_input(&self.entered[slot, 0], self.words[start + i])
            memcpy(&self.joined[slot, 0], &self.entered[slot, 0], self.d * sizeof(float))
            self.group_rows.put(i, &self.entered[slot, 0])
            if start + i + GROUP < self.words.shape[0]:
                self.prefetch_word(self.words[start + i + GROUP])
        if not self.n_types:
            return
        self.score_types(n)
        for i in range(n):
            slot = (start + i) & self.ring_mask
            self.simd.sigmoids(&self.joined[slot, self.d], &self.type_scores[i, 0], self.n_types)
            memset(&self.type_errors[slot, 0], 0, self.type_stride * sizeof(float))

    cdef float learn_block(
        self, Py_ssize_t start, Py_ssize_t stop, const int32_t* negatives, float alpha
    ) noexcept nogil:
        cdef int i, k, slot, n = self.weigh_pairs(start, stop, negatives)
        if not n:
            return 0
        cdef int n_targets = self.list_targets(self.target_rows, start, stop, negatives)
        cdef float** contexts = self.context_rows.rows()
        cdef float** targets = self.target_rows.rows()
        cdef float* errors = &self.scores[0, 0]
        for k in range(n_targets, self.stride):
            self.target_rows.put(k, targets[0])
        self.n_products += n * n_targets

        self.simd.dots(
            errors, self.stride, contexts, n, targets, n_targets, self.width, &self.upcoming
        )
        # Whole registers only: the rows past n weigh nothing.
        memset(&self.weights[n, 0], 0, ROW_MULTIPLE * sizeof(float))
        cdef float loss = self.simd.residuals(
            errors, &self.weights[0, 0], round_up(n * self.stride, ROW_MULTIPLE), alpha
        )
        self.simd.mix(
            self.block_step_rows.rows(), n, targets, n_targets, errors, self.stride, 1,
            self.width, False, &self.upcoming,
        )
        self.simd.mix(
            targets, n_targets, contexts, n, errors, 1, self.stride, self.width, True,
            &self.upcoming,
        )
        for i in range(n):
            slot = self.contexts[i] & self.ring_mask
            self.simd.add_scaled(
                contexts[i], self.locks[self.words[self.contexts[i]]], &self.block_steps[i, 0],
                self.d,
            )
            if self.n_types:
                self.simd.add_scaled(
                    &self.type_errors[slot, 0], 1, &self.block_steps[i, self.d], self.n_types
                )
        return loss

    cdef int weigh_pairs(
        self, Py_ssize_t start, Py_ssize_t stop, const int32_t* negatives
    ) noexcept nogil:
        """List a block's contexts and weigh each against each target. Returns their number.

        A context weighs 1 against each centre whose window holds it, and as much against each
        negative, with a minus sign. As in gensim, a centre is not its own negative.
        """
        cdef Py_ssize_t t, centre, first = stop, last = -1
        cdef int i, k, n = 0, n_windows, n_centres = stop - start
        cdef bint is_inside
        cdef float* row
        for centre in range(start, stop):
            first = min(first, centre - self.left[centre])
            last = max(last, centre + self.right[centre])
        for t in range(first, last + 1):
            row = &self.weights[n, 0]
            n_windows = 0
            for centre in range(start, stop):
                is_inside = (
                    (t != centre) & (t >= centre - self.left[centre])
                    & (t <= centre + self.right[centre])
                )
                row[centre - start] = is_inside
                n_windows += is_inside
            if not n_windows:
                continue
            for k in range(n_centres, n_centres + self.n_negatives):
                row[k] = -n_windows
            for k in range(n_centres + self.n_negatives, self.stride):
                row[k] = 0
            self.contexts[n] = t
            self.context_rows.put(n, &self.joined[t & self.ring_mask, 0])
            n += 1
        for centre in range(start, stop):
            for k in range(self.n_negatives):
                if negatives[k] == self.words[centre]:
                    for i in range(n):
                        self.weights[i, n_centres + k] += self.weights[i, centre - start]
        return n

    cdef void leave(self, Py_ssize_t start, int n, float alpha) noexcept nogil:
        cdef int i, j, slot, n_centres = 0
        cdef int32_t word
        cdef float* probabilities
        if self.n_types:
            for i in range(n):
                slot = (start + i) & self.ring_mask
                probabilities = &self.joined[slot, self.d]
                for j in range(self.n_types):
                    self.type_scores[i, j] = (
                        self.type_errors[slot, j] * probabilities[j] * (1 - probabilities[j])
                    )
                self.group_rows.put(i, &self.entered[slot, 0])
            self.learn_types(n)
        for i in range(n):
            slot, word = (start + i) & self.ring_mask, self.words[start + i]
            if self.left[start + i] or self.right[start + i]:
                n_centres += 1
                self.pull_to_anchor(word, alpha)
                if self.synonym_weight:
                    self.pull_synonyms(word, alpha)
            # A difference, not a copy: the word may be in the ring twice, or in another thread's.
            self.simd.add_difference(
                &self.inputs[word, 0], 1, &self.joined[slot, 0], &self.entered[slot, 0], self.d
            )
            if self.n_types:
                self.simd.add_scaled(
                    &self.inputs[word, 0], self.locks[word], &self.steps[i, 0], self.d
                )
        if self.successive_weight:
            self.pull_head_to_anchor(n_centres * self.successive_weight, alpha)

    cdef inline void pull_head_to_anchor(self, float weight, float alpha) noexcept nogil:
        cdef float pull = min(2 * alpha * self.head_rate * weight, 1)
        if self.n_types:
            self.successive_loss += weight * self.simd.add_difference(
                &self.head[0, 0], pull, &self.head_anchor[0, 0], &self.head[0, 0],
                self.n_types * self.head_width,
            )

    cdef inline void pull_synonyms(self, int32_t word, float alpha) noexcept nogil:
        cdef float pull = min(2 * alpha * self.synonym_weight, 0.5)  # at 0.5 the two meet
        cdef float* gap = &self.gap[0]
        cdef int32_t j, other
        for j in range(self.synonym_starts[word], self.synonym_starts[word + 1]):
            other = self.synonym_ids[j]
            memset(gap, 0, self.d * sizeof(float))
            self.synonym_loss += self.synonym_weight * self.simd.add_difference(
                gap, 1, &self.inputs[other, 0], &self.inputs[word, 0], self.d
            )
            self.simd.add_scaled(&self.inputs[word, 0], pull * self.locks[word], gap, self.d)
            self.simd.add_scaled(&self.inputs[other, 0], -pull * self.locks[other], gap, self.d)
