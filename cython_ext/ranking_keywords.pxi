# BM25+ over words and concepts. gensim_hmt/facets/analysis/keywords.py explains the rules.

cdef enum:
    LINE = 16  # scores in a cache line

cdef float LEAST_STRENGTH = 1e-20  # so that no count is rounded to 0


cdef struct KeywordRules:
    float saturation, length_share, presence, synonym, narrower_decay
    int max_steps_down
    float burst_power, rarity_power, weighing_words, most_repeats, coverage


cdef KeywordRules keyword_rules_of(rules) except *:
    return KeywordRules(
        rules.saturation, rules.length_share, rules.presence, rules.synonym, rules.narrower_decay,
        rules.max_steps_down, rules.burst_power, rules.rarity_power, rules.weighing_words,
        rules.most_repeats, rules.coverage,
    )


cdef struct Hierarchy:
    Lists children
    Py_ssize_t first_unlinked, stop_unlinked


cdef Hierarchy hierarchy_of(graph) except *:
    first = graph.n_concepts
    return Hierarchy(lists_of(graph.children), first, first + graph.n_unlinked)


cdef Py_ssize_t walk_down(
    const Hierarchy* graph, int32_t top, int most, int32_t* nodes, uint8_t* steps
) noexcept nogil:
    """List `top` and the nodes below it. Loose pairs are not chained.

    `steps` is by node, and comes as zeros. It gets one more than each listed node's distance.
    """
    cdef Py_ssize_t n_done = 0, n = 1, i
    cdef int32_t node, child
    nodes[0], steps[top] = top, 1
    while n_done < n and steps[nodes[n_done]] <= min(most, 254):
        node = nodes[n_done]
        n_done += 1
        if node != top and graph.first_unlinked <= node < graph.stop_unlinked:
            continue
        for i in range(size_of(graph.children, node)):
            child = items_of(graph.children, node)[i]
            if not steps[child]:
                nodes[n], steps[child] = child, steps[node] + 1
                n += 1
    return n


def nodes_below(graph, int32_t node, int most_steps):
    """Those that a keyword for `node` also matches, the nearest first."""
    if not 0 <= node < len(graph):
        raise ValueError("there is no such node")
    cdef Hierarchy hierarchy = hierarchy_of(graph)
    cdef int32_t[::1] nodes = np.empty(len(graph), np.int32)
    cdef uint8_t[::1] steps = np.zeros(len(graph), np.uint8)
    return nodes.base[1 : walk_down(&hierarchy, node, most_steps, &nodes[0], &steps[0])]


cdef inline float from_half(uint16_t half) noexcept nogil:
    """Of a positive float16."""
    cdef uint32_t bits = (<uint32_t>half << 13) + (112 << 23)
    cdef float number
    memcpy(&number, &bits, 4)
    return number


cdef inline Py_ssize_t place_of_key(const Postings* postings, uint64_t key) noexcept nogil:
    """Or -1."""
    cdef Py_ssize_t low = 0, half, n = postings.n_concepts if key <= INT32_MAX else postings.n_keys
    while n > 1:
        half = n // 2
        low += half * (postings.keys[low + half] <= key)
        n -= half
    return low if n and postings.keys[low] == key else -1


@cython.final
cdef class Holders:
    """The documents that hold one keyword of some `Keywords`, with their counts, at a time."""

    cdef Collection collection
    cdef KeywordRules rules
    cdef Hierarchy graph
    cdef const int64_t[::1] of_query
    cdef const uint64_t[::1] keys
    cdef const uint8_t[::1] is_word
    cdef Lists concepts
    cdef int32_t[::1] rows, nodes
    cdef float[::1] counts  # by row, and 0 but for `rows`
    cdef uint8_t[::1] steps
    cdef Py_ssize_t n
    cdef object held

    def __init__(self, Collection collection, keywords, graph, rules):
        self.collection, self.held = collection, (keywords, graph)
        self.rules, self.graph = keyword_rules_of(rules), hierarchy_of(graph)
        self.of_query, self.keys = keywords.starts, keywords.keys
        self.is_word, self.concepts = keywords.is_word.view(np.uint8), lists_of(keywords.concepts)
        self.rows = np.empty(collection.n_rows + 1, np.int32)
        self.counts = np.zeros(collection.n_rows + 1, np.float32)
        self.nodes = np.empty(len(graph) + 1, np.int32)
        self.steps = np.zeros(len(graph) + 1, np.uint8)

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n):
            self.counts[self.rows[i]] = 0
        self.n = 0

    cdef void find_word(self, Py_ssize_t keyword) noexcept nogil:
        """A synonym of a term that the word is part of stands in for it."""
        cdef Py_ssize_t i
        self.add(self.keys[keyword], 1, False)
        for i in range(size_of(self.concepts, keyword)):
            self.add(items_of(self.concepts, keyword)[i], self.rules.synonym, False)

    cdef void find_concept(self, Py_ssize_t keyword, int most_steps) noexcept nogil:
        cdef Py_ssize_t i
        cdef int32_t node, top = items_of(self.concepts, keyword)[0]
        cdef float strength = 1
        cdef uint8_t level = 1
        for i in range(walk_down(&self.graph, top, most_steps, &self.nodes[0], &self.steps[0])):
            node = self.nodes[i]
            if self.steps[node] > level:
                level, strength = self.steps[node], strength * self.rules.narrower_decay
            self.steps[node] = 0
            self.add(node, strength, True)

    cdef inline void add(self, uint64_t key, float strength, bint is_summed) noexcept nogil:
        """A document's count is the sum over the keys, or else the greatest."""
        cdef const float* lengths = self.collection.lengths
        cdef float* counts = &self.counts[0]
        cdef int32_t* rows = &self.rows[0]
        cdef Py_ssize_t number, place, first, stop, i, row, n = self.n
        cdef bint are_all_new = n == 0 and not self.collection.has_gaps
        cdef Batch batch
        cdef float count, before
        if strength < LEAST_STRENGTH:
            return
        for number in range(self.collection.n_batches):
            batch = self.collection.batches[number]
            place = place_of_key(&batch.postings, key)
            if place < 0:
                continue
            first, stop = batch.postings.starts[place], batch.postings.starts[place + 1]
            # Then no step waits for the one before. Only a damaged file lists a row twice.
            if are_all_new and stop - first <= batch.stop - batch.first:
                for i in range(first, stop):
                    row = rows[n + i - first] = batch.first + batch.postings.rows[i]
                    counts[row] = strength * from_half(batch.postings.counts[i])
                n += stop - first
                continue
            for i in range(first, stop):
                row = batch.first + batch.postings.rows[i]
                if lengths[row] > 0:
                    count, before = strength * from_half(batch.postings.counts[i]), counts[row]
                    counts[row] = before + count if is_summed else max(before, count)
                    if before == 0:
                        rows[n] = row
                        n += 1
        self.n = n


cdef inline float sway_of(float n_words, const KeywordRules* rules) noexcept nogil:
    """From 0 to 1: the longer a query, the more its words' worth may differ."""
    return (n_words - 1) / (n_words - 1 + rules.weighing_words) if n_words > 1 else 0


@cython.final
cdef class Matcher:
    """Sums BM25+ for one query at a time."""

    cdef Holders holders
    cdef const float[::1] weights
    # By row, and 0 between queries: the sum so far, and the weight of the query's words that it has.
    cdef float[::1] sums, covered
    cdef uint8_t[::1] is_touched  # by line of rows
    cdef int64_t[::1] keys  # the best so far
    cdef Py_ssize_t n_best

    def __init__(self, Holders holders, const float[::1] weights, Py_ssize_t n_best):
        self.holders, self.weights, self.n_best = holders, weights, n_best
        self.sums, self.covered = np.zeros((2, holders.collection.n_rows + LINE), np.float32)
        self.is_touched = np.zeros(holders.collection.n_rows // LINE + 1, np.uint8)
        self.keys = np.empty(2 * n_best + LINE, np.int64)

    cdef Py_ssize_t match(self, Py_ssize_t query, float* scores) noexcept nogil:
        """`scores` come as zeros. Returns how many of the best are in `keys`."""
        cdef const KeywordRules* rules = &self.holders.rules
        cdef Py_ssize_t first = self.holders.of_query[query], stop = self.holders.of_query[query + 1]
        cdef Py_ssize_t keyword
        cdef float total = 0, of_words = 0, weighed = 0
        for keyword in range(first, stop):
            total += self.weights[keyword]
            of_words += self.weights[keyword] * self.holders.is_word[keyword]
        cdef float sway = sway_of(total, rules)
        for keyword in range(first, stop):
            weighed += self.add(keyword, sway)
        return self.collect(
            total / weighed if weighed > 0 else 0, 1 / of_words if of_words > 0 else 0, scores
        )

    cdef Py_ssize_t collect(self, float factor, float per_word, float* scores) noexcept nogil:
        cdef int64_t* keys = &self.keys[0]
        cdef float line[LINE]
        cdef float share, bar = 0, coverage = self.holders.rules.coverage
        cdef Py_ssize_t number, first, i, n = 0, n_rows = self.holders.collection.n_rows
        cdef float* sums
        cdef float* covered
        cdef int n_passing
        for number in range(self.is_touched.shape[0]):
            if not self.is_touched[number]:
                continue
            first, self.is_touched[number], n_passing = number * LINE, False, 0
            sums, covered = &self.sums[first], &self.covered[first]
            for i in range(LINE):
                share = covered[i] * per_word
                share *= share
                share *= share
                line[i] = sums[i] * factor * (<float>1 + coverage * share * share)
                n_passing += line[i] > bar
            memset(sums, 0, sizeof(line))
            memset(covered, 0, sizeof(line))
            if first + LINE <= n_rows:  # a fixed size needs no call
                memcpy(scores + first, line, sizeof(line))
            else:
                memcpy(scores + first, line, (n_rows - first) * sizeof(float))
            if not n_passing:
                continue
            for i in range(LINE):
                keys[n] = key_of(line[i], first + i)
                n += line[i] > bar
            if n >= 2 * self.n_best:
                n, bar = self.n_best, scores[row_of(keep_greatest(keys, n, self.n_best))]
        if n > self.n_best:
            keep_greatest(keys, n, self.n_best)
        return min(n, self.n_best)

    cdef float add(self, Py_ssize_t keyword, float sway) noexcept nogil:
        """Returns the weight that the keyword had."""
        cdef KeywordRules rules = self.holders.rules
        cdef bint is_word = self.holders.is_word[keyword]
        if is_word:
            self.holders.find_word(keyword)
        else:
            self.holders.find_concept(keyword, rules.max_steps_down)
        cdef const int32_t* rows = &self.holders.rows[0]
        cdef float* counts = &self.holders.counts[0]
        cdef Py_ssize_t i, row, n = self.holders.n
        cdef float most = rules.most_repeats
        cdef double repeats = 0
        for i in range(0, n - 1, 2):  # in pairs, so that a sum need not wait for the one before
            repeats += min(counts[rows[i]], most) + min(counts[rows[i + 1]], most)
        if n % 2:
            repeats += min(counts[rows[n - 1]], most)
        cdef float rarity = log1p((self.holders.collection.n_documents - n + 0.5) / (n + 0.5))
        cdef float burst = (repeats + 3) / (n + 2)  # as if two more documents had it three times
        cdef float worth = powf(burst, rules.burst_power) * powf(rarity, rules.rarity_power)
        cdef float weight = self.weights[keyword] * powf(worth, sway)

        cdef const float* lengths = self.holders.collection.lengths
        cdef float* covered = &self.covered[0]
        cdef float* sums = &self.sums[0]
        cdef uint8_t* is_touched = &self.is_touched[0]
        cdef float base = rules.saturation * (1 - rules.length_share)
        cdef float slope = rules.saturation * rules.length_share / self.holders.collection.mean_length
        cdef float cover = self.weights[keyword] * is_word, factor = weight * rarity
        cdef float count, held
        for i in range(n):
            row = rows[i]
            count, counts[row] = counts[row], 0
            held = min(count, <float>1)
            sums[row] += factor * (
                count / (count + base + slope * lengths[row]) + rules.presence * held
            )
            covered[row] += cover * held
            is_touched[<size_t>row // LINE] = True
        self.holders.n = 0
        return weight


def match_keywords(Holders holders, const float[::1] weights, Py_ssize_t n_best, Py_ssize_t n_sorted):
    """(scores, best): queries x rows, and each query's `n_best` rows, or -1 where there are fewer.

    The first `n_sorted` of them are the very best, in order.
    """
    if not 0 < n_sorted <= n_best:
        raise ValueError("some rows must be sorted, and no more than are kept")
    cdef Matcher matcher = Matcher(holders, weights, n_best)
    cdef Py_ssize_t query, i, n, n_queries = holders.of_query.shape[0] - 1
    cdef float[:, ::1] scores = np.zeros((n_queries, holders.collection.n_rows), np.float32)
    cdef int32_t[:, ::1] best = np.empty((n_queries, n_best), np.int32)
    with nogil:
        for query in range(n_queries):
            n = matcher.match(query, &scores[query, 0])
            sort_greatest(&matcher.keys[0], n, n_sorted)
            for i in range(n_best):
                best[query, i] = row_of(matcher.keys[i]) if i < n else -1
    return scores.base, best.base
