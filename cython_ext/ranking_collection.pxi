# The documents of an index, and a block of queries, as pointers into their arrays.

cdef struct Postings:
    const uint64_t* keys
    const int64_t* starts
    const int32_t* rows
    const uint16_t* counts  # float16
    Py_ssize_t n_keys, n_concepts  # whose keys are small, and so come first


cdef struct Facet:
    Rows vectors
    const Py_ssize_t* owners  # the documents that have a vector, unless all do
    Py_ssize_t n_vectors
    bint is_for_all


cdef struct Encoded:
    Facet* facets
    Rows backoffs
    Lists mentioned  # each document's facets
    const float* masses


cdef struct Batch:
    Py_ssize_t first, stop  # its rows among all
    Postings postings
    Encoded encoded


cdef inline const Py_ssize_t* positions(const Py_ssize_t[::1] array) noexcept:
    return &array[0] if array.shape[0] else NULL


cdef Postings postings_of(postings) except *:
    cdef const int64_t[::1] starts = postings.starts
    cdef const uint8_t* counts = flags(postings.counts.view("uint8"))
    return Postings(
        hashes(postings.keys), &starts[0], ints(postings.rows), <const uint16_t*>counts,
        len(postings.keys), postings.keys.searchsorted(np.uint64(INT32_MAX), "right"),
    )


cdef Facet facet_of(vectors, owners) except *:
    cdef Rows rows = rows_of(vectors)
    if not rows.is_compact:
        raise ValueError("the vectors must have a byte to a number")
    if owners is None:
        return Facet(rows, NULL, len(vectors), True)
    return Facet(rows, positions(owners), len(owners), False)


cdef Encoded encoded_of(encoded, Facet* room, facets) except *:
    """Only `facets` are put into `room`, since a query uses few."""
    cdef Py_ssize_t facet
    for facet in facets:
        room[facet] = facet_of(encoded.own[facet], encoded.owners[facet])
    masses = encoded.masses
    return Encoded(room, rows_of(encoded.backoffs), lists_of(masses.columns), floats(masses.data))


cdef inline void* start_of(uint8_t[::1] memory) noexcept:
    return &memory[0]


@cython.final
cdef class Collection:
    """`lengths` has each document's number of keywords, and 0 for one that was removed."""

    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t n_batches, n_facets, n_documents
    cdef bint has_gaps
    cdef Batch* batches
    cdef const float* lengths
    cdef float mean_length, own_share
    cdef const uint8_t[::1] is_rare
    cdef object held

    def __init__(self, batches, const float[::1] lengths):
        layout = batches[0].encoded.layout
        self.n_batches, self.n_facets = len(batches), len(layout.widths)
        self.is_rare, self.own_share = np.array(layout.is_rare, np.uint8), layout.own_share
        room = np.zeros(self.n_batches * sizeof(Batch), np.uint8)
        facet_room = np.zeros(self.n_batches * self.n_facets * sizeof(Facet) + 1, np.uint8)
        self.held = list(batches), lengths, room, facet_room
        self.batches, self.lengths = <Batch*>start_of(room), floats(lengths)
        cdef Facet* facets = <Facet*>start_of(facet_room)
        cdef Py_ssize_t number
        for number, batch in enumerate(batches):
            self.batches[number] = Batch(
                self.n_rows,
                self.n_rows + len(batch),
                postings_of(batch.postings),
                encoded_of(batch.encoded, facets + number * self.n_facets, range(self.n_facets)),
            )
            self.n_rows += len(batch)
        if self.n_rows != lengths.shape[0]:
            raise ValueError("the lengths do not fit the documents")
        self.has_gaps = np.count_nonzero(lengths) < sum(
            [np.count_nonzero(batch.postings.lengths) for batch in batches]
        )
        self.n_documents = max(np.count_nonzero(lengths), 1)
        self.mean_length = max(np.sum(lengths, dtype=float), 1) / self.n_documents

    cdef inline const Batch* batch_of(self, Py_ssize_t row, const Batch* batch) noexcept nogil:
        """The search starts at `batch`, which mostly is the one."""
        while row < batch.first:
            batch -= 1
        while row >= batch.stop:
            batch += 1
        return batch

    cdef inline const int8_t* text_vector(self, Py_ssize_t row, float* scale) noexcept nogil:
        cdef const Batch* batch = self.batch_of(row, self.batches)
        cdef const Rows* vectors = &batch.encoded.facets[self.n_facets - 1].vectors
        scale[0] = vectors.scales[row - batch.first]
        return <const int8_t*>row_start(vectors, row - batch.first)

    cdef inline Py_ssize_t text_width(self) noexcept nogil:
        return self.batches.encoded.facets[self.n_facets - 1].vectors.width

    cdef check(self, rows):
        if rows.size and not -1 <= rows.min() <= rows.max() < self.n_rows:
            raise ValueError("a row lies outside the collection")


# A key is a score above the complement of a row: a greater key is a better score or, for equal
# scores, an earlier row.

cdef inline int64_t key_of(float score, Py_ssize_t row) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &score, 4)
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return bits * (<int64_t>1 << 32) + <uint32_t>~row


cdef inline int32_t row_of(int64_t key) noexcept nogil:
    return ~<int32_t>key


cdef inline Py_ssize_t sort_greatest(int64_t* keys, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Put the few greatest keys in front, falling, and return their number."""
    cdef Py_ssize_t i, j
    cdef int64_t key
    if n > k > 0:
        keep_greatest(keys, n, k)
    n = min(n, k)
    for i in range(1, n):
        key, j = keys[i], i
        while j and keys[j - 1] < key:
            keys[j] = keys[j - 1]
            j -= 1
        keys[j] = key
    return n
