"""The ranking kernel on dense arrays: one query against every document."""

from functools import cached_property

import numpy as np

from gensim_hmt.common.arrays import unit_rows


def steps_down(graph, top, most):
    steps, level = {top: 0}, [top]
    for distance in range(1, most + 1):
        level = [c for node in level for c in graph.children.row(node) if c not in steps]
        steps |= dict.fromkeys(level, distance)
        level = [node for node in level if not 0 <= node - graph.n_concepts < graph.n_unlinked]
    return steps


class Twin:
    def __init__(self, index, text):
        self.index, self.indexer, self.store = index, index.indexer, index.store
        self.graph, self.rules = index.indexer.encoder.graph, index.rules
        tokenized = self.indexer.read([text])
        self.keywords = self.indexer.keywords_of(tokenized)
        self.query = self.indexer.encode([text], tokenized, range(len(self.graph.types)))
        self.documents = self.store.take(np.arange(len(self.store.tags)))

    def counts(self, *keys):
        return self.store.counts(np.array(keys, np.uint64)).toarray()

    def concept_counts(self, node, most_steps):
        steps = steps_down(self.graph, node, most_steps)
        decay = self.indexer.keyword_rules.narrower_decay
        return decay ** np.array([*steps.values()]) @ self.counts(*steps)

    @cached_property
    def bm25(self):
        rules, keywords = self.indexer.keyword_rules, self.keywords
        counts = np.zeros((len(keywords.weights), len(self.documents)))
        for n, nodes in enumerate(keywords.concepts.tolist()):
            if keywords.is_word[n]:
                ways = [self.counts(keywords.keys[n]), rules.synonym * self.counts(*nodes)]
                counts[n] = np.vstack(ways).max(axis=0)
            else:
                counts[n] = self.concept_counts(nodes[0], rules.max_steps_down)
        if not len(counts):
            return counts.sum(axis=0)
        lengths = np.concatenate([batch.postings.lengths for batch in self.store.batches])
        lengths = lengths * self.store.is_live
        n_documents, n_holding = np.count_nonzero(lengths), np.count_nonzero(counts, axis=1)
        rarities = np.log1p((n_documents - n_holding + 0.5) / (n_holding + 0.5))
        bursts = (counts.clip(max=rules.most_repeats).sum(axis=1) + 3) / (n_holding + 2)
        more = max(keywords.weights.sum() - 1, 0)
        worths = bursts**rules.burst_power * rarities**rules.rarity_power
        weights = keywords.weights * worths ** (more / (more + rules.weighing_words))
        weights *= keywords.weights.sum() / weights.sum()
        relative = lengths * n_documents / lengths.sum()
        halves = rules.saturation * (1 - rules.length_share + rules.length_share * relative)
        held = counts.clip(max=1)
        scores = weights * rarities @ (counts / (counts + halves) + rules.presence * held)
        of_words = keywords.weights * keywords.is_word
        covered = of_words @ held / (of_words.sum() or 1)
        return scores * (1 + rules.coverage * covered**8)

    def asked(self, facet):
        is_rare = self.indexer.layout.is_rare[facet]
        return self.query.vectors(facet)[0] if is_rare else self.query.own[facet][0]

    def values(self, facet, is_unwanted=False):
        vectors = self.documents.vectors(facet)
        cosines = vectors @ self.asked(facet)[: vectors.shape[1]]
        if facet == len(self.graph.types) or not (is_unwanted or self.query.masses.row(0)[facet]):
            return cosines
        masses, level = self.documents.masses.toarray(), self.rules.evidence_level
        shares = masses[:, facet] / np.maximum(masses.sum(axis=1), 1e-30)
        trust = np.sqrt((shares / self.rules.passing_share).clip(max=1))
        most_steps = self.indexer.keyword_rules.max_steps_down if is_unwanted else 0
        is_shared = np.zeros(len(cosines), bool)
        for keyword in np.flatnonzero(~self.keywords.is_word).tolist():
            (node,) = self.keywords.concepts.row(keyword)
            if self.graph.members(facet)[node]:
                is_shared |= self.concept_counts(node, most_steps) > 0
        if is_unwanted:
            of_others = level * (1 - trust + cosines.clip(0)) / 2 - 1
            return np.where(is_shared | (shares == 0), 1, of_others)
        values = cosines * (level + (1 - level) * trust)
        return np.where(is_shared, np.maximum(values, level + (1 + values) / 50), values)

    def search(self):
        """The default search's score for each row that it can find."""
        rules, bm25, n_types = self.rules, self.bm25, len(self.graph.types)
        length = max(self.keywords.weights.sum() / rules.least_words, 1)
        share = bm25.max() / (bm25.max() + rules.facet_worth * length**rules.worth_growth)
        typed = self.index.default_weights(self.query)[0, :-1] * (self.query.masses.row(0)[:-1] > 0)
        weights = np.array([*(1 - share) * typed, (1 - share) * (1 - typed.sum()), share])

        vectors, text = self.documents.vectors(n_types), self.values(n_types)
        if bm25.any():
            best = np.argsort(-bm25, kind="stable")[: min(rules.n_feedback, np.count_nonzero(bm25))]
            shares = np.exp((bm25[best] - bm25.max()) / rules.feedback_scale)
            mean = unit_rows(shares[None] @ vectors[best])
            moved = rules.feedback_share * length**-rules.feedback_decay * mean.any()
            text = (1 - moved) * text + moved * vectors @ mean[0]
        values = [*map(self.values, range(n_types)), text, bm25 / (bm25.max() or 1)]
        scores = weights @ np.array(values)

        is_near = self.store.is_live & ~self.documents.is_empty & ~self.query.is_empty
        rows = np.flatnonzero(is_near | (bm25 > 0))
        if not len(rows):
            return {}
        best = rows[np.argsort(-scores[rows], kind="stable")[: rules.n_neighbours]]
        affinities = (vectors[best] @ vectors[best].T).clip(0) ** 3 * (1 - np.eye(len(best)))
        leads = affinities @ (scores[best] - scores[best[-1]])
        lifts = rules.neighbour_share * leads / (affinities.sum(axis=1) + rules.neighbour_prior)
        scores[best] += weights[-2] * lifts
        scores /= 1 + weights[-2] * max((text[best] + lifts).max() - 1, 0)
        return dict(zip(rows.tolist(), scores[rows].tolist(), strict=True))
