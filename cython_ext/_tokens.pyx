"""Analysed texts as tokens, and numbering the distinct ones. tests/test_tokens.py has the twin."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from tries cimport HAN as IS_HAN, WORD as IS_WORD

import numpy as np

include "units.pxi"


cdef struct Token:
    int32_t first, stop  # the units that spell it
    int32_t shown_first, shown_stop  # those of the short form that it stands for, or else its own
    int32_t mention
    int32_t subject  # whose status it has: a mention, or a use, which are numbered after those

cdef enum:
    NONE = -1
    N_FIELDS = 6
    STARTS_WORD = 1
    STARTS_MENTION = 2
    IN_MENTION = 4  # but for its first unit


cdef inline uint64_t mixed(uint64_t hash, uint64_t other) noexcept nogil:
    hash = (hash ^ other) * 0xBF58476D1CE4E5B9ULL
    return hash ^ hash >> 31


@cython.final
cdef class TokenTable:
    """A token is a mention, or a word outside the mentions. No word crosses a mention's end.

    The use of a short form gives the tokens of its long form, and then its own words. A long form
    takes all of a mention that it starts in. A use that is part of a longer mention is left alone.

    `mentions` are in order and do not overlap, and the same holds for `uses`. `word_starts` has a
    byte for each unit and for the end.
    """

    cdef readonly object bounds  # where each text's tokens start, and then their number
    cdef str text
    cdef const int64_t[::1] starts, ends, mention_firsts, mention_stops
    cdef const uint16_t[::1] traits
    cdef uint8_t[::1] flags
    cdef int32_t[:, ::1] found
    cdef Py_ssize_t n_tokens

    def __init__(self, analysis, word_starts, mentions, uses, long_forms):
        cdef const int64_t[::1] bounds = analysis.bounds, use_firsts, use_stops
        cdef const int64_t[::1] long_firsts, long_stops
        cdef int64_t[::1] own_bounds = np.zeros(bounds.shape[0], np.int64)
        cdef Py_ssize_t number, place, use = 0
        self.text, self.starts, self.ends = analysis.text, analysis.starts, analysis.ends
        self.traits, self.flags = analysis.traits, word_starts.astype(np.uint8)
        self.mention_firsts, self.mention_stops = mentions
        use_firsts, use_stops = uses
        long_firsts, long_stops = long_forms
        self.found = np.empty((self.starts.shape[0] + 8, N_FIELDS), np.int32)
        with nogil:
            self.mark(use_firsts, use_stops)
            for number in range(bounds.shape[0] - 1):
                place = bounds[number]
                while use < use_firsts.shape[0] and use_firsts[use] < bounds[number + 1]:
                    if not (self.flags[use_firsts[use]] | self.flags[use_stops[use]]) & IN_MENTION:
                        self.add_run(place, use_firsts[use])
                        self.add_use(
                            use, use_firsts[use], use_stops[use], long_firsts[use], long_stops[use]
                        )
                        place = use_stops[use]
                    use += 1
                self.add_run(place, bounds[number + 1])
                own_bounds[number + 1] = self.n_tokens
        self.bounds = np.asarray(own_bounds)

    @property
    def rows(self):
        """tokens x 6: the fields of `Token`."""
        return np.asarray(self.found)[: self.n_tokens]

    cdef void mark(self, const int64_t[::1] use_firsts, const int64_t[::1] use_stops) noexcept nogil:
        cdef Py_ssize_t i, place
        for i in range(self.mention_firsts.shape[0]):
            self.flags[self.mention_firsts[i]] |= STARTS_WORD | STARTS_MENTION
            self.flags[self.mention_stops[i]] |= STARTS_WORD
            for place in range(self.mention_firsts[i] + 1, self.mention_stops[i]):
                self.flags[place] |= IN_MENTION
        for i in range(use_firsts.shape[0]):
            self.flags[use_firsts[i]] |= STARTS_WORD
            self.flags[use_stops[i]] |= STARTS_WORD

    cdef Py_ssize_t mention_from(self, Py_ssize_t place) noexcept nogil:
        """The first that starts there or later."""
        cdef Py_ssize_t middle, low = 0, high = self.mention_firsts.shape[0]
        while low < high:
            middle = (low + high) // 2
            if self.mention_firsts[middle] < place:
                low = middle + 1
            else:
                high = middle
        return low

    cdef inline bint starts_word(self, Py_ssize_t place) noexcept nogil:
        return self.flags[place] & STARTS_WORD and self.traits[place] & (IS_HAN | IS_WORD)

    cdef inline Py_ssize_t word_stop(self, Py_ssize_t place) noexcept nogil:
        place += 1
        while not self.flags[place] & STARTS_WORD:
            place += 1
        return place

    cdef inline Token* tokens(self) noexcept nogil:
        return <Token*>&self.found[0, 0]

    cdef inline int add(self, int32_t first, int32_t stop, int32_t mention) except -1 nogil:
        if self.n_tokens == self.found.shape[0]:
            with gil:
                self.found = np.resize(self.found, (2 * self.n_tokens, N_FIELDS))
        self.tokens()[self.n_tokens] = Token(first, stop, first, stop, mention, mention)
        self.n_tokens += 1
        return 0

    cdef int add_run(self, Py_ssize_t place, Py_ssize_t stop) except -1 nogil:
        """The tokens that start within these units."""
        cdef Py_ssize_t inner, mention = self.mention_from(place)
        while place < stop:
            if self.flags[place] & STARTS_MENTION:
                for inner in range(place, self.mention_stops[mention]):
                    if self.starts_word(inner):
                        self.add(place, self.mention_stops[mention], mention)
                        break
                place = self.mention_stops[mention]
                mention += 1
            else:
                if self.starts_word(place):
                    self.add(place, self.word_stop(place), NONE)
                place += 1
        return 0

    cdef int add_use(
        self, Py_ssize_t use, int32_t first, int32_t stop, int32_t long_first, int32_t long_stop
    ) except -1 nogil:
        cdef Py_ssize_t i, place, n_before = self.n_tokens, n_with_long
        cdef Token* token
        while self.flags[long_first] & IN_MENTION:
            long_first -= 1
        self.add_run(long_first, long_stop)
        n_with_long = self.n_tokens
        for place in range(first, stop):
            if self.starts_word(place):
                self.add(place, self.word_stop(place), NONE)
        for i in range(n_before, self.n_tokens):
            token = &self.tokens()[i]
            token.shown_first, token.shown_stop = first, stop
            if token.mention != NONE or i >= n_with_long:
                token.subject = self.mention_firsts.shape[0] + use
        return 0

    def number(self, const int64_t[::1] meanings, const uint8_t[::1] marks):
        """Tokens are alike if their words as written, their `meanings` and their `marks` are.

        Gives each token's number, and for each number its first token and a hash of those three.
        `meanings` is by mention, and `marks` by subject; other tokens have the mark 0.
        """
        cdef Text text = text_of(self.text)
        cdef Py_ssize_t i, place, stop, slot, n_distinct = 0, size = 16
        while size < 2 * self.n_tokens:
            size *= 2
        cdef int32_t[::1] slots = np.zeros(size, np.int32)  # a number and 1, or 0 if it is free
        numbers_array = np.empty(self.n_tokens, np.int32)
        examples_array = np.empty(self.n_tokens, np.int32)
        hashes_array = np.empty(self.n_tokens, np.uint64)
        cdef int32_t[::1] numbers = numbers_array, examples = examples_array
        cdef uint64_t[::1] hashes = hashes_array
        cdef uint64_t hash
        cdef Token token
        with nogil:
            for i in range(self.n_tokens):
                token = self.tokens()[i]
                hash = mixed(1, 0 if token.subject == NONE else marks[token.subject] << 1)
                if token.mention != NONE:
                    hash = mixed(mixed(hash, 1), meanings[token.mention])
                for place in range(token.first, token.stop):
                    if self.starts_word(place):
                        stop = self.ends[self.word_stop(place) - 1]
                        hash = mixed(hash, fingerprint_of(&text, self.starts[place], stop))
                slot = (hash >> 32) & (size - 1)
                while slots[slot] and hashes[slots[slot] - 1] != hash:
                    slot = (slot + 1) & (size - 1)
                if not slots[slot]:
                    hashes[n_distinct], examples[n_distinct] = hash, i
                    n_distinct += 1
                    slots[slot] = n_distinct
                numbers[i] = slots[slot] - 1
        return numbers_array, examples_array[:n_distinct], hashes_array[:n_distinct].copy()

    def describe(self, chosen, stems):
        """The words, mention and subject of these tokens. `stems[word]` replaces each word."""
        cdef Py_ssize_t i, place
        cdef Token token
        cdef list words, described = []
        for i in chosen:
            if not 0 <= i < self.n_tokens:
                raise IndexError(i)
            token, words = self.tokens()[i], []
            for place in range(token.first, token.stop):
                if self.starts_word(place):
                    word = self.text[self.starts[place] : self.ends[self.word_stop(place) - 1]]
                    words.append(stems[word])
            described.append((tuple(words), token.mention, token.subject))
        return described
