"""A dictionary of counted words that cuts text. tests/test_text_tokenizer.py checks it on jieba."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport log
from libc.stdint cimport uint32_t, uint64_t


# A step of the trie, which one look at memory finds. Node 0 is the root, and marks a free slot.
cdef struct Step:
    uint64_t key  # the node before, and the character
    uint32_t node
    uint32_t count  # 0 if it only starts longer words


cdef struct Route:
    double log_chance
    Py_ssize_t end  # of its first word


@cython.final
cdef class WordCounts:
    """It may be read by several threads, but not while it is written."""

    cdef bytearray memory
    cdef Step* steps
    cdef uint64_t mask
    cdef uint32_t n_nodes

    def __cinit__(self, memory=bytes(8 * sizeof(Step)), n_nodes=0):
        self.hold(bytearray(memory))
        self.n_nodes = n_nodes

    def __reduce__(self):
        return WordCounts, (self.memory, self.n_nodes)

    cdef hold(self, bytearray memory):
        self.memory, self.mask = memory, len(memory) // sizeof(Step) - 1
        self.steps = <Step*><char*>memory

    cdef inline Step* slot(self, uint64_t key) noexcept:
        cdef uint64_t place = (key * 0x9E3779B97F4A7C15ULL >> 32) & self.mask
        while self.steps[place].node and self.steps[place].key != key:
            place = (place + 1) & self.mask
        return &self.steps[place]

    cdef inline Step* after(self, uint64_t node, Py_UCS4 character) noexcept:
        return self.slot(node << 32 | <uint64_t>character)

    cdef grow(self):
        cdef bytearray memory = self.memory
        cdef Step* steps = <Step*><char*>memory
        cdef size_t place, n_slots = self.mask + 1
        self.hold(bytearray(2 * len(memory)))
        for place in range(n_slots):
            if steps[place].node:
                self.slot(steps[place].key)[0] = steps[place]

    cdef Step* entry(self, str word) except NULL:
        """Its last step, which is added if it is missing."""
        cdef Step* step = NULL
        cdef uint64_t node = 0
        cdef Py_UCS4 character
        if not word:
            raise ValueError("A word cannot be empty.")
        while 4 * (<uint64_t>self.n_nodes + len(word)) > 3 * self.mask:
            self.grow()
        for character in word:
            step = self.after(node, character)
            if not step.node:
                self.n_nodes += 1
                step[0] = Step(node << 32 | <uint64_t>character, self.n_nodes, 0)
            node = step.node
        return step

    def read(self, lines):
        """Set the counts from lines of a word, its count and anything else. Returns their sum."""
        cdef str line
        cdef uint32_t count
        cdef uint64_t total = 0
        for line in lines:
            fields = line.split(" ")
            count = int(fields[1])
            self.entry(fields[0]).count = count
            total += count
        return total

    def raise_to(self, str word not None, uint32_t count):
        """`counts[word] = max(counts.get(word, 0), count)`"""
        cdef Step* step = self.entry(word)
        step.count = max(step.count, count)

    def likeliest_words(self, str text not None, double total):
        """The cut of `text` whose words' shares of `total` have the greatest product, and its log.

        Where no word starts, a character stands alone with a count of 1. A tie takes the longer.
        """
        cdef Py_ssize_t start, end, n = len(text)
        cdef double score, log_total = log(total)
        cdef uint32_t node
        cdef Step* step
        cdef list words = []
        cdef Route* best = <Route*>PyMem_Malloc((n + 1) * sizeof(Route))
        if not best:
            raise MemoryError
        try:
            best[n] = Route(0, n)
            for start in range(n - 1, -1, -1):
                node, best[start].end = 0, 0
                for end in range(start + 1, n + 1):
                    step = self.after(node, text[end - 1])
                    node = step.node
                    if not node:
                        break
                    if step.count:
                        score = log(step.count) - log_total + best[end].log_chance
                        if not best[start].end or score >= best[start].log_chance:
                            best[start] = Route(score, end)
                if not best[start].end:
                    best[start] = Route(best[start + 1].log_chance - log_total, start + 1)
            start = 0
            while start < n:
                words.append(text[start : best[start].end])
                start = best[start].end
            return words, best[0].log_chance
        finally:
            PyMem_Free(best)
