"""The closed-form encoder's kernel in plain NumPy, on dense matrices."""

import numpy as np

from gensim_hmt.common.arrays import unit_rows
from gensim_hmt.facets.analysis.reading import stressing_the_start


def steps_up(graph, node, most, most_loose):
    steps, level = {node: 0}, [node]
    for distance in range(1, most + 1):
        above = []
        for child in level:
            parents = graph.parents.row(child)
            if child != node and graph.id_of(child) is None:
                if len(parents) > most_loose:
                    continue
                most_loose -= len(parents)
            above += parents
        level = [parent for parent in dict.fromkeys(above) if parent not in steps]
        steps.update(dict.fromkeys(level, distance))
    return steps


def masses(documents, graph, vocabulary):
    typed = documents.kind_nodes.toarray() * vocabulary.node_idf @ graph.shares.toarray()
    others = documents.kind_words.toarray() @ vocabulary.idf * ~typed.any(axis=1)
    return documents.kinds.toarray() @ np.column_stack([typed, others])


def project(projection, sparse, dense):
    return unit_rows(np.hstack([sparse[:, projection.columns], dense]) @ projection.axes[:])


class Twin:
    def __init__(self, encoder, documents):
        self.encoder, self.constants = encoder, encoder.constants
        constants, graph = self.constants, encoder.graph
        boost = constants.start_boost, constants.start_span, constants.full_boost_length
        kinds = stressing_the_start(documents.kinds, *boost).toarray()
        words = kinds @ documents.kind_words.toarray()
        self.tfidf = unit_rows(words**constants.count_power * encoder.vocabulary.idf)
        self.nodes = np.sqrt(kinds @ documents.kind_nodes.toarray())
        self.ancestry = np.zeros((len(graph), len(graph)))
        for node in range(len(graph)):
            found = steps_up(graph, node, constants.max_steps_up, constants.max_loose_pairs)
            for ancestor, distance in found.items():
                self.ancestry[node, ancestor] = constants.ancestor_decay**distance

    def topics(self, words):
        return project(self.encoder.topics, words, words[:, :0])

    def word_vectors(self, facet):
        encoder, words = self.encoder, self.tfidf
        vocabulary = encoder.vocabulary
        if facet < len(encoder.affinities):
            rarities = vocabulary.idf ** (self.constants.rarity_power - 1)
            words = words * encoder.affinities.row(facet) * rarities
        has_vectors = vocabulary.compact.width > 0
        sums = unit_rows(words @ vocabulary.vectors) if has_vectors else self.topics(words)
        return unit_rows(sums - encoder.means[facet] * sums.any(axis=1, keepdims=True))

    def concepts(self, nodes):
        weights = self.encoder.ancestor_weights
        spread = nodes @ self.ancestry * weights
        evidence = np.linalg.norm(spread * weights, axis=1, keepdims=True)
        return unit_rows(spread) * evidence / (evidence + self.constants.half_evidence)

    def features(self, facet):
        constants, encoder = self.constants, self.encoder
        vectors = self.word_vectors(facet)
        if facet < len(encoder.affinities):
            topics = constants.facet_topics * self.topics(self.tfidf)
            dense = np.hstack([constants.facet_vectors * vectors, topics])
            return self.concepts(self.nodes * encoder.graph.members(facet)), dense
        roots = self.tfidf @ np.eye(self.tfidf.shape[1])[encoder.vocabulary.roots]
        sparse = [
            constants.text_words * self.tfidf,
            constants.text_roots * unit_rows(roots),
            constants.text_concepts * self.concepts(self.nodes),
        ]
        return np.hstack(sparse), constants.text_vectors * vectors

    def vectors(self, facet):
        return project(self.encoder.projections[facet], *self.features(facet))
