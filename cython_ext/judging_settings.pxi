# What stands between a proposed mention's words and around them.

cdef enum:
    LONG_SENTENCE = 30  # units

# A field's name is its feature's, with two underscores for a dot. `and` is a keyword, hence `and_`.
cdef struct Side:
    float word, known_word, term, cuts_term, of, place, ends_item, and_

cdef struct Setting:
    float skips__word, skips__any_word, skips__degree, skips__number, skips__of, skips__place
    float skips__verb, skips__with, skips__comma, skips__and, skips__unknown, skips__term
    float in_terms, own_in_terms, sentence__length, sentence__has_heading
    Side before, after
    float after__hyphen


cdef list names_of(dict fields):
    """The features of a struct, in its order."""
    names = []
    for name, value in fields.items():
        if isinstance(value, dict):
            names += [f"{name}.{inner}" for inner in names_of(value)]
        else:
            names.append(name.replace("__", ".").rstrip("_"))
    return names


cdef Setting blank_setting
cdef list SETTING_NAMES = names_of(blank_setting)


@cython.final
cdef class Text:
    """Some `Clauses`."""

    cdef str string
    cdef const void* characters
    cdef int character_kind
    cdef const int64_t[::1] starts, ends
    cdef const int32_t[::1] roots
    cdef const uint8_t[::1] roles, in_term
    cdef const int32_t[:, ::1] sentences

    def __init__(self, clauses):
        analysis = clauses.analysis
        self.string, self.starts, self.ends = analysis.text, analysis.starts, analysis.ends
        self.characters, self.character_kind = PyUnicode_DATA(self.string), PyUnicode_KIND(self.string)
        self.roots, self.roles, self.sentences = clauses.roots, clauses.roles, clauses.sentences
        self.in_term = clauses.in_term.view(np.uint8)

    cdef inline Py_UCS4 character(self, Py_ssize_t offset) noexcept nogil:
        """The text goes on after its last unit."""
        return PyUnicode_READ(self.character_kind, self.characters, offset) if offset >= 0 else 0

    cdef inline const int32_t* sentence_of(self, int unit) noexcept nogil:
        cdef Py_ssize_t low = 0, half, n = self.sentences.shape[0]
        while n > 1:
            half = n // 2
            low += half * (self.sentences[low + half, 0] <= unit)
            n -= half
        return &self.sentences[low, 0]

    cdef inline int role_at(self, int unit, const int32_t* sentence) noexcept nogil:
        return self.roles[unit] if sentence[0] <= unit < sentence[1] else END

    cdef void describe(self, int first, int stop, int64_t mask, int64_t own_mask, Setting* to) noexcept nogil:
        cdef const int32_t* sentence = self.sentence_of(first)
        cdef int n_skipped[<int>END]
        cdef int unit, n_used = 0
        memset(to, 0, sizeof(Setting))
        memset(n_skipped, 0, sizeof(n_skipped))
        for unit in range(first, min(stop, first + WIDTH)):
            if mask >> (unit - first) & 1:
                n_used += 1
                to.in_terms += self.in_term[unit]
                to.own_in_terms = to.own_in_terms or (own_mask >> (unit - first) & self.in_term[unit])
            elif unit < stop - 1:
                n_skipped[min(self.roles[unit], <uint8_t>COLON)] += 1
                to.skips__unknown += self.roles[unit] == WORD and self.roots[unit] < 0
                to.skips__term = to.skips__term or self.in_term[unit]
        to.in_terms /= n_used
        to.skips__word, to.skips__any_word = n_skipped[<int>WORD], n_skipped[<int>WORD] > 0
        to.skips__degree, to.skips__number = n_skipped[<int>DEGREE], n_skipped[<int>NUMBER]
        to.skips__of, to.skips__place = n_skipped[<int>OF], n_skipped[<int>PLACE]
        to.skips__verb, to.skips__with = n_skipped[<int>VERB] > 0, n_skipped[<int>WITH]
        to.skips__comma, to.skips__and = n_skipped[<int>COMMA], n_skipped[<int>AND]
        to.sentence__length = log(min(sentence[1] - sentence[0], LONG_SENTENCE))
        to.sentence__has_heading = sentence[3] > 0
        self.describe_side(first - 1, first, sentence, &to.before)
        self.describe_side(stop, stop - 1, sentence, &to.after)
        to.after__hyphen = self.character(self.ends[stop - 1]) == "-"

    cdef void describe_side(self, int unit, int inner, const int32_t* sentence, Side* to) noexcept nogil:
        cdef int role = self.role_at(unit, sentence)
        if role == WORD:
            to.word, to.known_word, to.term = 1, self.roots[unit] >= 0, self.in_term[unit]
            to.cuts_term = self.in_term[unit] and self.in_term[inner]
        to.of, to.place, to.and_ = role == OF, role == PLACE, role == AND
        to.ends_item = role >= COLON or role == COMMA


def describe_settings(clauses, const int64_t[::1] firsts, const int64_t[::1] stops, const int64_t[::1] masks):
    """The features of some spans, by name. Bit n of a mask says that unit n of the span is used."""
    cdef Text text = Text(clauses)
    cdef float[:, ::1] table = np.empty((firsts.shape[0], len(SETTING_NAMES)), np.float32)
    cdef Py_ssize_t i
    with nogil:
        for i in range(table.shape[0]):
            text.describe(firsts[i], stops[i], masks[i], 0, <Setting*>&table[i, 0])
    return dict(zip(SETTING_NAMES, table.base.T))
