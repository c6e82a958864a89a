"""The features by which proposed mentions are judged. tests/judging_twin.py has the twins."""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from proposals cimport (
    AND, COLON, COMMA, DEGREE, END, NO_SWAP, NUMBER, OF, PLACE, PLAIN, SHARES_LAST, SHARES_NEXT,
    VERB, WIDTH, WITH, WORD, WORDS, Proposal,
)
from terms cimport Lists, lists_of
from tries cimport ADJECTIVE

import numpy as np

cdef extern from "Python.h":
    Py_UCS4 PyUnicode_READ(int kind, const void* data, Py_ssize_t index) nogil

include "judging_settings.pxi"

cdef enum:
    PROSE = 15  # units of a sentence
    LEAST_LONE_ROOT = 5  # letters, since a short root is often shared by chance: study, student
    LONG_ROOT = 8
    LONG_WORD = 14

# How the text writes the term's words, what term that is, and how it stands among its rivals.
cdef struct Wording:
    float words, one_word, two_words, derived, derived__is_known, derived__root, slips
    float swaps, swap__concepts, swap__keeps_meaning, swap__share, swap__in_heading
    float all_changed, in_heading, turned, numbers
    float letters__shortest, letters__longest, letters__changed, commonness
    float synonyms, rivals, behind_rival
    float term__is_name, term__has_of, term__is_shortened, shares_next, shares_last, is_close

cdef struct Rival:
    int64_t reading  # the same for proposals with the same units
    double cost  # of the ways in which they differ from the term
    int32_t concept, row

cdef Wording blank_wording
cdef list WORDING_NAMES = names_of(blank_wording)


@cython.final
cdef class Describer:
    """Of the rows that `find_bags` gives for `clauses` and `index`."""

    cdef Text text
    cdef Lists bags
    cdef const int32_t[::1] ids, stems, known_stems, concepts
    cdef const uint16_t[::1] traits
    cdef const uint64_t[:, ::1] steps
    cdef const uint64_t[::1] only_as_written
    cdef const uint8_t[::1] is_slip, is_form, is_name, has_of, is_shortened
    cdef const int64_t[::1] root_lengths, n_holders
    cdef const float[:, ::1] swap_facts

    def __init__(self, clauses, index, stem_steps, only_as_written):
        self.text, self.steps, self.only_as_written = Text(clauses), stem_steps, only_as_written
        self.ids, self.traits = clauses.analysis.ids, clauses.analysis.traits
        self.is_slip = clauses.words.is_slip.view(np.uint8)
        self.is_form = clauses.words.is_form.view(np.uint8)
        self.bags, self.stems, self.known_stems = lists_of(index.bags), index.stems, index.known_stems
        self.concepts, self.swap_facts = index.concepts, index.swap_facts
        self.root_lengths, self.n_holders = index.root_lengths, index.n_holders
        self.is_name, self.has_of = index.is_name.view(np.uint8), index.has_of.view(np.uint8)
        self.is_shortened = index.is_shortened.view(np.uint8)

    def describe(self, const int32_t[:, ::1] rows, const int32_t[::1] term_stops, bint nested):
        """Of the plausible rows with the same words and concept, the closest. None if none is.

        Gives an array of their firsts, stops, concepts, masks, own masks and numbers of words, and
        their features by name. `term_stops` has, for each unit, the stop of a term that starts there.
        """
        cdef const Proposal* found = <const Proposal*>&rows[0, 0]
        cdef Py_ssize_t row, n = 0
        cdef float[:, ::1] wordings = np.empty((rows.shape[0], len(WORDING_NAMES)), np.float32)
        cdef uint8_t[:, ::1] room = np.empty((rows.shape[0], sizeof(Rival)), np.uint8)
        cdef Wording* wording = <Wording*>&wordings[0, 0]
        cdef Rival* rivals = <Rival*>&room[0, 0]
        with nogil:
            for row in range(rows.shape[0]):
                if self.is_plausible(found + row, term_stops[found[row].first], nested):
                    self.read_words(found + row, wording + row)
                    rivals[n] = self.rival_of(found + row, wording + row, row)
                    n += 1
            n = keep_closest(rivals, n, wording)
        if not n:
            return None
        cdef int64_t[:, ::1] places = np.empty((6, n), np.int64)
        cdef float[:, ::1] table = np.empty((n, len(WORDING_NAMES) + len(SETTING_NAMES)), np.float32)
        cdef const Proposal* one
        cdef int64_t mask, own_mask
        cdef Py_ssize_t i
        with nogil:
            for i in range(n):
                one, wording = found + rivals[i].row, <Wording*>&table[i, 0]
                wording[0] = (<Wording*>&wordings[rivals[i].row, 0])[0]
                mask = mask_of(one, one.first, one.stop)
                own_mask = mask_of(one, one.own_first, one.own_stop) if one.shape != PLAIN else 0
                self.text.describe(one.first, one.stop, mask, own_mask, <Setting*>(wording + 1))
                finish(wording, <Setting*>(wording + 1), own_mask)
                places[0, i], places[1, i], places[2, i] = one.first, one.stop, rivals[i].concept
                places[3, i], places[4, i], places[5, i] = mask, own_mask, <int64_t>wording.words
        return places.base, dict(zip(WORDING_NAMES + SETTING_NAMES, table.base.T))

    cdef inline int32_t stem_of(self, int unit) noexcept nogil:
        return <int32_t>self.steps[self.ids[unit], 0]

    cdef bint is_plausible(self, const Proposal* found, int term_stop, bint nested) noexcept nogil:
        cdef int word, n_words = self.bags.starts[found.bag + 1] - self.bags.starts[found.bag]
        cdef bint has_heading = False
        for word in range(n_words):
            has_heading |= found.places[word] < found.first
        if term_stop == found.stop and not has_heading:
            return False
        if n_words == 1 and not self.may_stand_alone(found):
            return False
        if self.changes_fixed_word(found, n_words) or self.changes_number(found, n_words):
            return False
        return nested or found.stop - found.first <= n_words or not self.cuts_phrase(found)

    cdef bint may_stand_alone(self, const Proposal* found) noexcept nogil:
        """Whether one word that has a term's root is likely to stand for that term."""
        cdef int unit = found.first
        cdef int64_t item = self.bags.starts[found.bag], start = self.text.starts[unit]
        cdef int64_t root_length = min(self.root_lengths[self.bags.items[item]], LONG_ROOT)
        if self.text.roles[unit] > NUMBER:  # "can" is no cane
            return False
        if self.is_slip[self.ids[unit]]:
            return True
        if self.stem_of(unit) == self.stems[item]:  # the matcher refused it, as an acronym
            return False
        if self.text.ends[unit] - start == root_length:  # scar for scarring, but not "double-blind"
            return self.text.character(start - 1) != "-"
        return self.is_form[self.ids[unit]] and root_length >= LEAST_LONE_ROOT

    cdef bint changes_fixed_word(self, const Proposal* found, int n_words) noexcept nogil:
        cdef int word, unit, listed
        for word in range(n_words):
            unit = found.places[word]
            if self.stem_of(unit) != self.stems[self.bags.starts[found.bag] + word]:
                for listed in range(self.only_as_written.shape[0]):
                    if self.steps[self.ids[unit], 0] == self.only_as_written[listed]:
                        return True
        return False

    cdef bint changes_number(self, const Proposal* found, int n_words) noexcept nogil:
        """Whether it has a number for another word, or has one number and passes over another."""
        cdef int word, unit, n_used = 0, n_within = 0
        for word in range(n_words):
            unit = found.places[word]
            if unit >= found.first and self.text.roles[unit] == NUMBER:
                if found.swaps[word] != NO_SWAP:
                    return True
                n_used += 1
        for unit in range(found.first, found.stop):
            n_within += self.text.roles[unit] == NUMBER
        return 0 < n_used < n_within

    cdef bint cuts_phrase(self, const Proposal* found) noexcept nogil:
        """Whether it reaches into a phrase about something else.

        One way is "cancer of the uterine" before "cervix", and the other "blood, and signs of cancer".
        """
        cdef const int32_t* sentence = self.text.sentence_of(found.first)
        cdef int64_t mask = mask_of(found, found.first, found.stop), end = self.text.ends[found.stop - 1]
        cdef bint goes_on = self.text.role_at(found.stop, sentence) == WORD and (
            self.traits[found.stop - 1] & ADJECTIVE
            or self.text.character(end) == "-"
            or (
                self.text.character(end - 2) == "e"
                and self.text.character(end - 1) == "d"
                and self.text.character(end) == " "
            )
        )
        cdef bint is_after_comma = False, is_after_word = False, skips_word = False, may_stray = False
        cdef int unit, role
        for unit in range(found.first, found.stop):
            role = END if mask >> (unit - found.first) & 1 else self.text.roles[unit]
            is_after_comma |= role == COMMA
            is_after_word |= is_after_comma and role == WORD
            skips_word |= role == WORD
            may_stray |= OF < role <= WITH
            if OF <= role <= WITH and (is_after_word or (goes_on and role != VERB)):
                return True
        # In a long sentence, a verb or preposition and a further word mostly start another phrase.
        return may_stray and skips_word and sentence[1] - sentence[0] > PROSE

    cdef void read_words(self, const Proposal* found, Wording* to) noexcept nogil:
        cdef int64_t first_item = self.bags.starts[found.bag]
        cdef int word, unit, root, swap, n_words = self.bags.starts[found.bag + 1] - first_item
        cdef float length
        cdef bint is_changed, is_slip, in_heading
        memset(to, 0, sizeof(Wording))
        to.words, to.one_word, to.two_words = n_words, n_words == 1, n_words == 2
        to.all_changed, to.derived__root, to.letters__shortest = 1, LONG_ROOT, LONG_ROOT
        to.commonness = 5
        for word in range(n_words):
            unit, swap, root = found.places[word], found.swaps[word], self.bags.items[first_item + word]
            is_changed = self.stem_of(unit) != self.stems[first_item + word]
            is_slip, in_heading = self.is_slip[self.ids[unit]], unit < found.first
            length = min(self.text.ends[unit] - self.text.starts[unit], LONG_WORD)
            if swap != NO_SWAP:
                self.add_swap(swap, in_heading, to)
            elif is_changed and not is_slip:
                to.derived += 1
                to.derived__is_known = to.derived__is_known or self.is_known(self.stem_of(unit))
                to.derived__root = min(to.derived__root, self.root_lengths[root])
            to.slips += is_slip
            to.all_changed *= is_changed
            to.in_heading = to.in_heading or in_heading
            to.turned = to.turned or (word > 0 and unit < found.places[word - 1] and not in_heading)
            to.numbers = to.numbers or self.text.roles[unit] == NUMBER
            to.letters__shortest = min(to.letters__shortest, length)
            to.letters__longest = max(to.letters__longest, length)
            to.letters__changed = max(to.letters__changed, length * is_changed)
            # The commonest roots are a terminology's plainest words, and a text's too.
            to.commonness = min(to.commonness, log(self.n_holders[root]))
        to.term__is_name, to.term__has_of = self.is_name[found.bag], self.has_of[found.bag]
        to.term__is_shortened = self.is_shortened[found.bag]
        to.shares_next, to.shares_last = found.shape == SHARES_NEXT, found.shape == SHARES_LAST

    cdef void add_swap(self, int swap, bint in_heading, Wording* to) noexcept nogil:
        """The weakest facts of its swaps count."""
        if not to.swaps:
            to.swap__concepts = to.swap__keeps_meaning = to.swap__share = INFINITY
        to.swaps += 1
        to.swap__concepts = min(to.swap__concepts, self.swap_facts[swap, 0])
        to.swap__keeps_meaning = min(to.swap__keeps_meaning, self.swap_facts[swap, 1])
        to.swap__share = min(to.swap__share, self.swap_facts[swap, 2])
        to.swap__in_heading = to.swap__in_heading or in_heading

    cdef bint is_known(self, int32_t stem) noexcept nogil:
        cdef Py_ssize_t low = 0, half, n = self.known_stems.shape[0]
        while n > 1:
            half = n // 2
            low += half * (self.known_stems[low + half] <= stem)
            n -= half
        return self.known_stems[low] == stem

    cdef Rival rival_of(self, const Proposal* found, const Wording* wording, int row) noexcept nogil:
        cdef int64_t reading = <int64_t>found.first << WIDTH | mask_of(found, found.first, found.stop)
        cdef double cost = wording.swaps * (2 - wording.swap__keeps_meaning - wording.swap__share)
        cost += 0.3 * wording.derived + 0.1 * wording.turned + 0.5 * wording.term__is_shortened
        return Rival(2 * reading + (wording.in_heading > 0), cost, self.concepts[found.bag], row)


cdef int64_t mask_of(const Proposal* found, int first, int stop) noexcept nogil:
    """Of its words within these bounds. Bit n is unit n of its span."""
    cdef int64_t mask = 0
    cdef int word
    for word in range(WORDS):
        if first <= found.places[word] < stop:
            mask |= 1 << (found.places[word] - found.first)
    return mask


cdef int compare_rivals(const void* first, const void* second) noexcept nogil:
    cdef const Rival* a = <const Rival*>first
    cdef const Rival* b = <const Rival*>second
    if a.reading != b.reading:
        return -1 if a.reading < b.reading else 1
    if a.concept != b.concept:
        return a.concept - b.concept
    if a.cost != b.cost:
        return -1 if a.cost < b.cost else 1
    return a.row - b.row


cdef Py_ssize_t keep_closest(Rival* rivals, Py_ssize_t n, Wording* wordings) noexcept nogil:
    """Keep one for each reading and concept, note how it stands, and return how many are left."""
    cdef Py_ssize_t i = 0, first_kept, n_kept = 0, n_synonyms, j
    cdef int64_t reading
    cdef double least
    qsort(rivals, n, sizeof(Rival), compare_rivals)
    while i < n:
        reading, first_kept, least = rivals[i].reading, n_kept, INFINITY
        while i < n and rivals[i].reading == reading:
            rivals[n_kept], n_synonyms = rivals[i], 0
            while i < n and rivals[i].reading == reading and rivals[i].concept == rivals[n_kept].concept:
                n_synonyms += 1
                i += 1
            wordings[rivals[n_kept].row].synonyms = log(n_synonyms)
            least = min(least, rivals[n_kept].cost)
            n_kept += 1
        for j in range(first_kept, n_kept):
            wordings[rivals[j].row].rivals = log(n_kept - first_kept)
            wordings[rivals[j].row].behind_rival = rivals[j].cost - least
    return n_kept


cdef void finish(Wording* wording, Setting* setting, int64_t own_mask) noexcept nogil:
    """What depends on both."""
    cdef bint is_loose = wording.swaps or setting.skips__word or setting.skips__with or own_mask
    wording.is_close = not is_loose and wording.words > 1
    # In "long, tapered fingers" the comma stands for "and".
    if (
        wording.shares_next and own_mask == 1 and setting.before.ends_item and not setting.own_in_terms
        and setting.skips__comma == 1 and setting.skips__and == 0 and setting.skips__word == 1
    ):
        setting.skips__comma, setting.skips__and = 0, 1
