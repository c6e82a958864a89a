# Sparse rows that grow, and sums by column that need no array as wide as the vocabulary.

cdef struct Cell:
    int32_t column
    float value


cdef struct Cells:
    Cell* at
    Py_ssize_t n, room


cdef struct Sparse:  # the arrays of a SparseRows, which the caller keeps alive
    const float* data
    const int32_t* indices
    const int64_t* indptr


cdef Sparse sparse_of(matrix, Py_ssize_t n_rows, Py_ssize_t n_columns) except *:
    cdef const int64_t[::1] indptr = matrix.indptr
    if indptr.shape[0] != n_rows + 1 or matrix.n_columns != n_columns:
        raise ValueError("a sparse matrix does not fit the encoder")
    return Sparse(floats(matrix.data), ints(matrix.indices), &indptr[0])


cdef const float* floats_of(const float[::1] array, Py_ssize_t length) except? NULL:
    if array.shape[0] != length:
        raise ValueError("an array does not fit the encoder")
    return floats(array)


cdef void* zeros(Py_ssize_t n, size_t size) except NULL nogil:
    cdef void* memory = calloc(n + 1, size)
    if memory == NULL:
        with gil:
            raise MemoryError()
    return memory


cdef int enlarge(Cells* cells) except -1 nogil:
    cdef Py_ssize_t room = max(2 * cells.room, 32)
    cdef Cell* larger = <Cell*>realloc(cells.at, room * sizeof(Cell))
    if larger == NULL:
        with gil:
            raise MemoryError()
    cells.at, cells.room = larger, room
    return 0


cdef inline int append(Cells* cells, int32_t column, float value) except -1 nogil:
    if cells.n == cells.room:
        enlarge(cells)
    cells.at[cells.n] = Cell(column, value)
    cells.n += 1
    return 0


cdef inline float length_of(const Cell* cells, Py_ssize_t n) noexcept nogil:
    cdef float squares = 0
    cdef Py_ssize_t i
    for i in range(n):
        squares += cells[i].value * cells[i].value
    return sqrtf(squares)


cdef inline float ratio(float above, float below) noexcept nogil:
    return above / below if below > 0 else 0


@cython.final
cdef class Tally:
    """A sum for each column, in the order met: a hash table that is cleared in no time."""

    cdef Cells cells
    cdef int64_t* slots  # `first` plus the place of a cell; any less is empty
    cdef int64_t first
    cdef Py_ssize_t n_slots

    def __cinit__(self):
        self.first, self.n_slots = 1, 64
        self.slots = <int64_t*>zeros(self.n_slots, sizeof(int64_t))

    def __dealloc__(self):
        free(self.slots)
        free(self.cells.at)

    cdef inline void clear(self) noexcept nogil:
        self.first += self.cells.n
        self.cells.n = 0

    cdef inline int64_t* slot_of(self, int32_t column) noexcept nogil:
        cdef size_t place = (<uint64_t>column * 0x9E3779B97F4A7C15ULL) >> 32
        cdef int64_t* slot = self.slots + (place & (self.n_slots - 1))
        while slot[0] >= self.first and self.cells.at[slot[0] - self.first].column != column:
            place += 1
            slot = self.slots + (place & (self.n_slots - 1))
        return slot

    cdef inline bint holds(self, int32_t column) noexcept nogil:
        return self.slot_of(column)[0] >= self.first

    cdef inline int add(self, int32_t column, float value) except -1 nogil:
        cdef int64_t* slot = self.slot_of(column)
        if slot[0] >= self.first:
            self.cells.at[slot[0] - self.first].value += value
            return 0
        slot[0] = self.first + self.cells.n
        append(&self.cells, column, value)
        if 8 * self.cells.n > self.n_slots:  # so empty that a second probe is rare
            self.spread_out()
        return 0

    cdef int spread_out(self) except -1 nogil:
        cdef int64_t* slots = <int64_t*>zeros(2 * self.n_slots, sizeof(int64_t))
        cdef Py_ssize_t i
        free(self.slots)
        self.slots = slots
        self.n_slots *= 2
        for i in range(self.cells.n):
            self.slot_of(self.cells.at[i].column)[0] = self.first + i
        return 0


@cython.final
cdef class Tables:
    """Some sparse matrices with the same number of rows, which are written in order."""

    cdef Cells* cells
    cdef int64_t* starts  # rows + 1 by tables
    cdef Py_ssize_t n_tables, n_rows

    def __cinit__(self, Py_ssize_t n_tables, Py_ssize_t n_rows):
        self.cells = <Cells*>zeros(n_tables, sizeof(Cells))
        self.starts = <int64_t*>zeros(n_tables * (n_rows + 1), sizeof(int64_t))
        self.n_tables, self.n_rows = n_tables, n_rows

    def __dealloc__(self):
        for table in range(self.n_tables):
            free(self.cells[table].at)
        free(self.cells)
        free(self.starts)

    cdef inline void end_row(self, Py_ssize_t row) noexcept nogil:
        cdef Py_ssize_t table
        for table in range(self.n_tables):
            self.starts[(row + 1) * self.n_tables + table] = self.cells[table].n

    cdef inline Cells row(self, Py_ssize_t table, Py_ssize_t row) noexcept nogil:
        cdef const int64_t* start = self.starts + row * self.n_tables + table
        cdef Py_ssize_t n = start[self.n_tables] - start[0]
        cdef Cell* first = self.cells[table].at + start[0] if n else NULL
        return Cells(first, n, n)

    cdef tuple arrays(self, Py_ssize_t table):
        """The data, indices and indptr of one table."""
        cdef Cells cells = self.cells[table]
        arrays = (
            np.empty(cells.n, np.float32),
            np.empty(cells.n, np.int32),
            np.empty(self.n_rows + 1, np.int64),
        )
        cdef float[::1] data = arrays[0]
        cdef int32_t[::1] indices = arrays[1]
        cdef int64_t[::1] indptr = arrays[2]
        cdef Py_ssize_t i
        for i in range(cells.n):
            data[i], indices[i] = cells.at[i].value, cells.at[i].column
        for i in range(self.n_rows + 1):
            indptr[i] = self.starts[i * self.n_tables + table]
        return arrays
