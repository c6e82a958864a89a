# What documents hold: their words by tf-idf, their concepts with ancestors, their facets' masses.

cdef struct Tokens:  # a CountedDocuments
    Sparse kinds, words, nodes
    Py_ssize_t n_documents


cdef Tokens tokens_of(documents, Py_ssize_t n_words, Py_ssize_t n_nodes) except *:
    kinds = documents.kinds
    cdef Py_ssize_t n_documents = len(kinds.indptr) - 1, n_kinds = kinds.n_columns
    return Tokens(
        sparse_of(kinds, n_documents, n_kinds),
        sparse_of(documents.kind_words, n_kinds, n_words),
        sparse_of(documents.kind_nodes, n_kinds, n_nodes),
        n_documents,
    )


cdef struct Hierarchy:
    Lists parents
    Py_ssize_t first_unlinked, n_unlinked, most_steps, most_loose


cdef Hierarchy hierarchy_of(graph, Py_ssize_t most_steps, Py_ssize_t most_loose) except *:
    parents = lists_of(graph.parents)
    return Hierarchy(parents, graph.n_concepts, graph.n_unlinked, most_steps, most_loose)


cdef int walk_up(const Hierarchy* graph, int32_t node, Tally found) except -1 nogil:
    """`found` becomes `node` and its ancestors, nearest first, each with its distance."""
    cdef Py_ssize_t i = 0, j, n_parents, loose_left = graph.most_loose
    cdef int32_t parent
    cdef Cell child
    found.clear()
    found.add(node, 0)
    while i < found.cells.n and found.cells.at[i].value < graph.most_steps:
        child = found.cells.at[i]
        i += 1
        n_parents = size_of(graph.parents, child.column)
        if i > 1 and 0 <= child.column - graph.first_unlinked < graph.n_unlinked:
            if n_parents > loose_left:
                continue
            loose_left -= n_parents
        for j in range(n_parents):
            parent = items_of(graph.parents, child.column)[j]
            if not found.holds(parent):
                found.add(parent, child.value + 1)
    return 0


def ancestors(graph, const int32_t[::1] nodes, Py_ssize_t most_steps, Py_ssize_t most_loose):
    """The data, indices and indptr of `Graph.ancestors`."""
    cdef Hierarchy hierarchy = hierarchy_of(graph, most_steps, most_loose)
    cdef Tables found = Tables(1, nodes.shape[0])
    cdef Tally above = Tally()
    cdef Py_ssize_t row, i, n_nodes = len(graph.parents)
    with nogil:
        for row in range(nodes.shape[0]):
            if not 0 <= nodes[row] < n_nodes:
                raise IndexError("a node lies outside the graph")
            walk_up(&hierarchy, nodes[row], above)
            for i in range(above.cells.n):
                append(found.cells, above.cells.at[i].column, above.cells.at[i].value)
            found.end_row(row)
    return found.arrays(0)


def masses(documents, shares, const float[::1] idf, const float[::1] node_idf):
    """The data, indices and indptr of `weigh_mentions`. `shares` is nodes x types."""
    cdef Tokens tokens = tokens_of(documents, idf.shape[0], node_idf.shape[0])
    cdef Py_ssize_t n_types = shares.n_columns, row, token, kind, i, j, node
    cdef Sparse types = sparse_of(shares, node_idf.shape[0], n_types)
    cdef Tables found = Tables(1, tokens.n_documents)
    cdef Tally sums = Tally()
    cdef float others, weight
    cdef bint is_typed
    with nogil:
        for row in range(tokens.n_documents):
            sums.clear()
            others = 0
            for token in range(tokens.kinds.indptr[row], tokens.kinds.indptr[row + 1]):
                kind, is_typed = tokens.kinds.indices[token], False
                for i in range(tokens.nodes.indptr[kind], tokens.nodes.indptr[kind + 1]):
                    node = tokens.nodes.indices[i]
                    weight = tokens.nodes.data[i] * node_idf[node]
                    for j in range(types.indptr[node], types.indptr[node + 1]):
                        sums.add(types.indices[j], weight * types.data[j])
                        is_typed = True
                if not is_typed:
                    for i in range(tokens.words.indptr[kind], tokens.words.indptr[kind + 1]):
                        others += tokens.words.data[i] * idf[tokens.words.indices[i]]
            for i in range(sums.cells.n):
                append(found.cells, sums.cells.at[i].column, sums.cells.at[i].value)
            if others:
                append(found.cells, n_types, others)
            found.end_row(row)
    return found.arrays(0)


@cython.final
cdef class Counts:
    """Some documents, with a table of words and one of concepts for each facet.

    The last facet is the text facet. A row of concepts has a cell for each way to an ancestor.
    """

    cdef Tables words, concepts
    cdef Py_ssize_t n_words, n_nodes

    def __len__(self):
        return self.words.n_rows

    def tfidf(self):
        """The data, indices and indptr of documents x words, in unit rows."""
        return self.words.arrays(self.words.n_tables - 1)

    def reached(self):
        """Those of documents x nodes: the concepts with their ancestors, not merged."""
        return self.concepts.arrays(self.concepts.n_tables - 1)


@cython.final
cdef class Counter:
    """`affinities` is words x typed facets."""

    cdef object owners  # of the arrays that are pointed to
    cdef Hierarchy hierarchy
    cdef Sparse facets, affinities
    cdef const float* idf
    cdef Py_ssize_t n_types, n_words, n_nodes
    cdef float start_boost, start_span, full_boost_length, count_power, rarity_power, decay

    def __init__(self, graph, idf, affinities, constants):
        self.owners = graph, idf, affinities
        self.n_types, self.n_words, self.n_nodes = len(graph.types), len(idf), len(graph.parents)
        self.hierarchy = hierarchy_of(graph, constants.max_steps_up, constants.max_loose_pairs)
        self.facets = sparse_of(graph.facets, self.n_nodes, self.n_types)
        self.affinities = sparse_of(affinities, self.n_words, self.n_types)
        self.idf = floats(idf)
        self.start_boost, self.start_span = constants.start_boost, constants.start_span
        self.full_boost_length, self.decay = constants.full_boost_length, constants.ancestor_decay
        self.count_power, self.rarity_power = constants.count_power, constants.rarity_power

    def count(self, documents):
        cdef Tokens tokens = tokens_of(documents, self.n_words, self.n_nodes)
        cdef Counts counts = Counts()
        cdef Tally words = Tally(), nodes = Tally(), above = Tally()
        cdef Py_ssize_t row
        counts.n_words, counts.n_nodes = self.n_words, self.n_nodes
        counts.words = Tables(self.n_types + 1, tokens.n_documents)
        counts.concepts = Tables(self.n_types + 1, tokens.n_documents)
        with nogil:
            for row in range(tokens.n_documents):
                self.tally(&tokens, row, words, nodes)
                self.write_words(words.cells, counts.words.cells)
                self.write_concepts(nodes.cells, above, counts.concepts.cells)
                counts.words.end_row(row)
                counts.concepts.end_row(row)
        return counts

    cdef int tally(
        self, const Tokens* tokens, Py_ssize_t row, Tally words, Tally nodes
    ) except -1 nogil:
        """The counts of one document, whose start is stressed as by `stressing_the_start`."""
        cdef Py_ssize_t first = tokens.kinds.indptr[row], n = tokens.kinds.indptr[row + 1] - first
        cdef Py_ssize_t place, kind, i
        cdef float stress, boost = self.start_boost * min(n / self.full_boost_length, 1)
        words.clear()
        nodes.clear()
        for place in range(n):
            kind = tokens.kinds.indices[first + place]
            stress = 1 + boost * expf(-place / self.start_span)
            for i in range(tokens.words.indptr[kind], tokens.words.indptr[kind + 1]):
                words.add(tokens.words.indices[i], stress * tokens.words.data[i])
            for i in range(tokens.nodes.indptr[kind], tokens.nodes.indptr[kind + 1]):
                nodes.add(tokens.nodes.indices[i], stress * tokens.nodes.data[i])
        return 0

    cdef int write_words(self, Cells words, Cells* by_facet) except -1 nogil:
        cdef const Sparse* affinities = &self.affinities
        cdef Py_ssize_t i, j
        cdef int32_t word
        cdef float weight, scale
        for i in range(words.n):
            word = words.at[i].column
            PREFETCH(affinities.indices + affinities.indptr[word])
            PREFETCH(affinities.data + affinities.indptr[word])
            words.at[i].value = powf(words.at[i].value, self.count_power) * self.idf[word]
        scale = ratio(1, length_of(words.at, words.n))
        for i in range(words.n):
            word, weight = words.at[i].column, scale * words.at[i].value
            append(&by_facet[self.n_types], word, weight)
            weight *= powf(self.idf[word], self.rarity_power - 1)
            for j in range(affinities.indptr[word], affinities.indptr[word + 1]):
                append(&by_facet[affinities.indices[j]], word, weight * affinities.data[j])
        return 0

    cdef int write_concepts(self, Cells nodes, Tally above, Cells* by_facet) except -1 nogil:
        cdef Py_ssize_t i, j, k, node
        cdef float weight, distance
        cdef Cell ancestor
        for i in range(nodes.n):
            node, weight, distance = nodes.at[i].column, sqrtf(nodes.at[i].value), 0
            walk_up(&self.hierarchy, node, above)
            for j in range(above.cells.n):
                ancestor = above.cells.at[j]
                if ancestor.value > distance:
                    distance = ancestor.value
                    weight *= self.decay
                append(&by_facet[self.n_types], ancestor.column, weight)
                for k in range(self.facets.indptr[node], self.facets.indptr[node + 1]):
                    append(&by_facet[self.facets.indices[k]], ancestor.column, weight)
        return 0
