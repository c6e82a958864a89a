"""Finding a term's words near each other, in any order. tests/test_proposing.py has the twins."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from proposals cimport (
    AND, COMMA, DEGREE, MARK, NO_SWAP, NORMAL, NUMBER, PLAIN, SHARES_LAST, SHARES_NEXT, VERB, WIDTH,
    WORDS, Proposal,
)

import numpy as np

cdef enum:
    MOST_SKIPPED = 3
    SEPARATOR_COST = 4
    SWAP_COST = 3
    UNLIKE = -2

MAX_WORDS, MAX_WIDTH = WORDS, WIDTH

cdef struct Rows:
    const int32_t* items
    const int64_t* starts

cdef struct Sentence:
    const int32_t* roots
    const uint8_t* roles
    int first, stop, heading_first, heading_stop


cdef Rows rows_of(lists):
    cdef const int32_t[::1] items = lists.items
    cdef const int64_t[::1] starts = lists.starts
    cdef Rows rows
    rows.items, rows.starts = NULL, &starts[0]
    if items.shape[0]:
        rows.items = &items[0]
    return rows


cdef inline bint separates(uint8_t role) noexcept nogil:
    return role == COMMA or role == AND


cdef inline int swap_for(Rows swaps, int written, int meant) noexcept nogil:
    cdef int64_t swap
    if written == meant:
        return NO_SWAP
    if written >= 0:
        for swap in range(swaps.starts[written], swaps.starts[written + 1]):
            if swaps.items[swap] == meant:
                return swap
    return UNLIKE


cdef inline bint is_used(const Proposal* found, int place) noexcept nogil:
    cdef int word
    for word in range(WORDS):
        if found.places[word] == place:
            return True
    return False


cdef bint place_word(
    const Sentence* text, Rows swaps, int anchor, int root, int word, Proposal* found
) noexcept nogil:
    """Take the nearest unit with that root, or the heading's if it is in another item."""
    cdef int side, place, swap, cost, n_crossed
    cdef int least = 1000, best = -1, best_swap = NO_SWAP
    cdef bint is_apart = True
    for side in range(-1, 2, 2):
        place, n_crossed = anchor + side, 0
        while text.first <= place < text.stop and (place - anchor) * side < WIDTH:
            n_crossed += separates(text.roles[place])
            swap = swap_for(swaps, text.roots[place], root)
            if swap != UNLIKE and not is_used(found, place):
                cost = (place - anchor) * side + SEPARATOR_COST * n_crossed
                cost += SWAP_COST * (swap != NO_SWAP)
                if cost < least:
                    least, best, best_swap, is_apart = cost, place, swap, n_crossed > 0
            place += side
    if is_apart:
        for place in range(text.heading_first, text.heading_stop):
            swap = swap_for(swaps, text.roots[place], root)
            if swap != UNLIKE and not is_used(found, place):
                best, best_swap = place, swap
                break
    found.places[word], found.swaps[word] = best, best_swap
    return best >= 0


cdef int count_skipped(
    const Sentence* text, const Proposal* found, int first, int stop
) noexcept nogil:
    cdef int place, count = 0
    for place in range(first, stop):
        count += text.roles[place] <= NUMBER and not is_used(found, place)
    return count


cdef bint is_called_normal(const Sentence* text, int place) noexcept nogil:
    while place < text.stop and text.roles[place] in (VERB, DEGREE):
        place += 1
    return place < text.stop and text.roles[place] == NORMAL


cdef bint list_goes_on(const Sentence* text, int place) noexcept nogil:
    """Whether "and" comes after nothing but short items."""
    cdef int n_words = 0
    while place < text.stop and n_words <= 2 and text.roles[place] != AND:
        n_words = 0 if text.roles[place] == COMMA else n_words + 1
        place += 1
    return place < text.stop and n_words <= 2


cdef bint read_shape(const Sentence* text, Proposal* found, bint has_and) noexcept nogil:
    """Whether its words stand in one item of a list, or in a conjunct and what that shares."""
    cdef int place, word, first_cut = -1, last_cut = -1, n_before, n_after
    cdef bint is_joined = False
    found.first, found.stop = text.stop, text.first
    for word in range(WORDS):
        if found.places[word] >= text.first:
            found.first = min(found.first, found.places[word])
            found.stop = max(found.stop, found.places[word] + 1)
    if found.stop - found.first > WIDTH:
        return False
    for place in range(found.first, found.stop):
        if text.roles[place] >= NORMAL and not is_used(found, place):
            return False
        if text.roles[place] == MARK:
            return False
        if separates(text.roles[place]):
            is_joined |= text.roles[place] == AND
            first_cut = place if first_cut < 0 else first_cut
            last_cut = place
    if count_skipped(text, found, found.first, found.stop) > MOST_SKIPPED:
        return False
    found.shape, found.own_first, found.own_stop = PLAIN, found.first, found.stop
    if first_cut < 0:
        return True
    if has_and:
        is_joined &= first_cut == last_cut
        return is_joined and not count_skipped(text, found, found.first, found.stop)
    for place in range(first_cut, last_cut):
        if is_used(found, place):
            return False
    n_before = count_skipped(text, found, found.first, first_cut)
    n_after = count_skipped(text, found, last_cut, found.stop)
    if is_called_normal(text, found.stop):
        return False
    if n_after and not n_before and is_used(found, first_cut - 1):
        found.shape, found.own_stop = SHARES_NEXT, first_cut
        return True
    if n_before and not n_after and not is_used(found, first_cut - 1):
        found.shape, found.own_first = SHARES_LAST, last_cut + 1
        while not is_used(found, found.own_first):
            found.own_first += 1
        return is_joined or list_goes_on(text, found.stop)
    return False


cdef bint complete(
    const Sentence* text, Rows bags, Rows swaps, int anchor, int root, int swap, Proposal* found
) noexcept nogil:
    """Place all the words of `found.bag`, whose `root` is at `anchor`."""
    cdef const int32_t* roots = bags.items + bags.starts[found.bag]
    cdef int n_words = bags.starts[found.bag + 1] - bags.starts[found.bag]
    cdef int word, own = 0, n_swaps = 0
    for word in range(WORDS):
        found.places[word], found.swaps[word] = -1, NO_SWAP
    while roots[own] != root:
        own += 1
    found.places[own], found.swaps[own] = anchor, swap
    for word in range(n_words):
        if word != own and not place_word(text, swaps, anchor, roots[word], word, found):
            return False
        n_swaps += found.swaps[word] != NO_SWAP
    return 2 * n_swaps <= n_words


cdef inline void mark_roots(
    const int32_t* roots, int first, int stop, Rows swaps, int32_t* marks, int mark
) noexcept nogil:
    cdef int place
    cdef int64_t swap
    for place in range(first, stop):
        if roots[place] >= 0:
            marks[roots[place]] = mark
            for swap in range(swaps.starts[roots[place]], swaps.starts[roots[place] + 1]):
                marks[swaps.items[swap]] = mark


cdef inline bint are_marked(Rows bags, int bag, const int32_t* marks, int mark) noexcept nogil:
    cdef int64_t word
    for word in range(bags.starts[bag], bags.starts[bag + 1]):
        if marks[bags.items[word]] != mark:
            return False
    return True


def find_bags(
    const int32_t[::1] roots,
    const uint8_t[::1] roles,
    const int32_t[:, ::1] sentences,
    index,
):
    """One row of int32 for each `Proposal`.

    `roots` (-1 for none) and `roles` are by unit. A row of `sentences` has the first unit and the
    stop of one, and then those of its heading. `index` is a `BagIndex`.
    """
    cdef Rows bags = rows_of(index.bags), swaps = rows_of(index.swaps)
    cdef Rows by_rarest = rows_of(index.by_rarest), by_second = rows_of(index.by_second)
    cdef Rows postings
    cdef const int32_t[::1] rarest = index.rarest
    cdef const int32_t[::1] partners = index.partners  # of the items of `by_rarest`
    cdef const uint8_t[::1] has_and = index.has_and.view(np.uint8)
    cdef int32_t[::1] marks = np.full(len(index.swaps) + 1, -1, np.int32)
    cdef int32_t[:, ::1] rows = np.empty((1024, sizeof(Proposal) // sizeof(int32_t)), np.int32)
    cdef Py_ssize_t n_found = 0
    cdef int number, anchor, root, turn, word, bag
    cdef int64_t sense, posting, first_sense
    cdef Sentence text
    cdef Proposal found
    if not len(roots):
        return np.asarray(rows[:0])
    text.roots, text.roles = &roots[0], &roles[0]
    with nogil:
        for number in range(sentences.shape[0]):
            text.first, text.stop = sentences[number, 0], sentences[number, 1]
            text.heading_first, text.heading_stop = sentences[number, 2], sentences[number, 3]
            found.heading_first, found.heading_stop = text.heading_first, text.heading_stop
            mark_roots(text.roots, text.first, text.stop, swaps, &marks[0], number)
            mark_roots(text.roots, text.heading_first, text.heading_stop, swaps, &marks[0], number)
            for anchor in range(text.first, text.stop):
                if roots[anchor] < 0:
                    continue
                first_sense = swaps.starts[roots[anchor]]
                for sense in range(first_sense - 1, swaps.starts[roots[anchor] + 1]):
                    root = roots[anchor] if sense < first_sense else swaps.items[sense]
                    # A term whose rarest word is the heading is found by its second rarest.
                    for turn in range(1 + (text.heading_first < text.heading_stop)):
                        postings = by_second if turn else by_rarest
                        for posting in range(postings.starts[root], postings.starts[root + 1]):
                            bag = found.bag = postings.items[posting]
                            if marks[rarest[bag] if turn else partners[posting]] != number:
                                continue
                            if not are_marked(bags, bag, &marks[0], number):
                                continue
                            if not complete(
                                &text, bags, swaps, anchor, root,
                                NO_SWAP if sense < first_sense else sense, &found,
                            ):
                                continue
                            if turn:
                                word = 0
                                while bags.items[bags.starts[bag] + word] != rarest[bag]:
                                    word += 1
                                if found.places[word] >= text.first:
                                    continue
                            if not read_shape(&text, &found, has_and[bag]):
                                continue
                            if n_found == rows.shape[0]:
                                with gil:
                                    rows = np.concatenate([rows, rows])
                            (<Proposal*>&rows[n_found, 0])[0] = found
                            n_found += 1
    return np.asarray(rows[:n_found])


cdef inline bint is_vowel(int32_t letter) noexcept nogil:
    return letter in (c'a', c'e', c'i', c'o', c'u', c'y')


cdef bint is_slip(const int32_t* typed, int n_typed, const int32_t* word, int n) noexcept nogil:
    cdef int start = 0, end = 0, shorter = min(n_typed, n)
    while start < shorter and typed[start] == word[start]:
        start += 1
    while start + end < shorter and typed[n_typed - 1 - end] == word[n - 1 - end]:
        end += 1
    if n_typed != n:
        return start + end == shorter and (n_typed == n + 1 or n == n_typed + 1)
    if n - start - end == 1:
        return is_vowel(typed[start]) and is_vowel(word[start])
    return n - start - end == 2 and typed[start] == word[start + 1] and typed[start + 1] == word[start]


def find_slips(typed, words, const int64_t[::1] firsts, const int64_t[::1] stops):
    """For each of `typed`, the first of `words[first:stop]` that it is a slip for, or -1.

    Both are `Lists` of code points. A slip adds or drops a letter, exchanges two neighbours, or
    has one vowel for another. Another consonant too often makes another word: dysphasia.
    """
    cdef Rows asked = rows_of(typed), known = rows_of(words)
    cdef int64_t[::1] found = np.full(len(firsts), -1, np.int64)
    cdef Py_ssize_t number, word
    with nogil:
        for number in range(found.shape[0]):
            for word in range(firsts[number], stops[number]):
                if is_slip(
                    asked.items + asked.starts[number],
                    asked.starts[number + 1] - asked.starts[number],
                    known.items + known.starts[word],
                    known.starts[word + 1] - known.starts[word],
                ):
                    found[number] = word
                    break
    return np.asarray(found)
