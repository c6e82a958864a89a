"""Grouping terms into sets of synonyms, by average linkage with a floor.

A node is a free term, or a concept with all its terms. Every two nodes of a set have been scored,
so that a chain of near neighbours does not make a set.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, product
from statistics import fmean

import numpy as np

from gensim_hmt.knowledge.base import are_synonyms
from gensim_hmt.synonyms.retrieval import Points, distinct_pairs, retrieve
from gensim_hmt.synonyms.search import Searcher
from gensim_hmt.synonyms.sets import SynonymSet

Link = tuple[int, int]  # two nodes, the lower first

MAX_NODES = 100
_N_NEIGHBOURS = 8
_FLOOR = 0.3  # of the threshold
_TERMS_TRIED = 5  # of a concept, where retrieval found none


def mine_sets(
    searcher: Searcher, pool: Points, threshold: float, with_known: bool
) -> list[SynonymSet]:
    graph = _Graph(searcher, pool)
    clusters = _agglomerate(graph, threshold)
    sets = [found for nodes in clusters if (found := graph.describe(nodes))]
    if with_known:
        covered = {frozenset(found.terms) for found in sets}
        sets += [
            SynonymSet(pair, 1.0)
            for pair in searcher.kb.synonym_pairs
            if all(term in pool.row_of_term for term in pair) and frozenset(pair) not in covered
        ]
    kept = (found for found in sets if found.new or with_known)
    return sorted(kept, key=lambda found: (not found.new, -found.score, found.terms))


class _Graph:
    """The nodes, free terms first, and the probabilities of the links scored so far."""

    def __init__(self, searcher: Searcher, pool: Points) -> None:
        self._searcher, self._pool, kb = searcher, pool, searcher.kb
        free = [row for row, term in enumerate(pool.terms) if not kb.concepts_of(term)]
        self._n_free = len(free)
        self._concepts = list(
            {c.id: c for term in pool.terms for c in kb.concepts_of(term)}.values()
        )
        # A term of several concepts cannot tell which of them a new term belongs to.
        self.members = [[row] for row in free] + [
            [
                pool.row_of_term[term]
                for term in concept.terms
                if term in pool.row_of_term and len(kb.concepts_of(term)) == 1
            ]
            for concept in self._concepts
        ]
        self._node_of = {row: node for node, rows in enumerate(self.members) for row in rows}
        self._banned = self._find_banned()
        self._encoded = searcher.encode(pool.terms)
        self.links: dict[Link, float] = {}

        queries = np.array(free, np.intp)
        evidence = searcher.comparer.evidence
        asking, found = retrieve(pool.take(queries), pool, _N_NEIGHBOURS + 1, evidence)
        loose = [[pool.row_of_term.get(term, -1) for term in pair] for pair in kb.synonym_pairs]
        pairs = np.vstack([np.column_stack([queries[asking], found]), np.reshape(loose, (-1, 2))])
        self._score(pairs[np.isin(pairs, list(self._node_of)).all(axis=1)].astype(np.intp))

    def _find_banned(self) -> set[Link]:
        concept_nodes = {c.id: node for node, c in enumerate(self._concepts, self._n_free)}

        def nodes_of(term: str) -> list[int]:
            if concepts := self._searcher.kb.concepts_of(term):
                return [concept_nodes[c.id] for c in concepts if c.id in concept_nodes]
            row = self._pool.row_of_term.get(term)
            return [] if row is None else [self._node_of[row]]

        pairs = self._searcher.different
        return {link for a, b in pairs for link in product(nodes_of(a), nodes_of(b))}

    def complete(self, links: Iterable[Link]) -> None:
        """Score those of `links` that are not yet."""
        pairs = [
            pair
            for a, b in set(links).difference(self.links)
            for pair in product(self.members[a][:_TERMS_TRIED], self.members[b][:_TERMS_TRIED])
        ]
        self._score(np.array(sorted(pairs), np.intp).reshape(-1, 2))

    def _score(self, pairs: np.ndarray) -> None:
        pairs = distinct_pairs(pairs)
        scores = self._searcher.score(self._encoded, *pairs.T)
        found: defaultdict[Link, list[float]] = defaultdict(list)
        for first, second, score in zip(*pairs.T.tolist(), scores.tolist(), strict=True):
            found[_link(self._node_of[first], self._node_of[second])].append(score)
        for link, each in found.items():
            is_open = link[0] < self._n_free and link not in self._banned
            self.links[link] = fmean(each) if is_open else 0

    def bar(self, nodes: Iterable[int], threshold: float) -> float:
        """Joining a concept takes more, as most terms have a parent or sibling to be taken for."""
        return threshold if max(nodes) < self._n_free else threshold**0.5

    def describe(self, nodes: list[int]) -> SynonymSet | None:
        pool, kb = self._pool, self._searcher.kb
        nodes = sorted(nodes)
        links = list(combinations(nodes, 2))
        score = fmean(map(self.links.__getitem__, links)) if links else 1.0
        concept = self._concepts[nodes.pop() - self._n_free] if nodes[-1] >= self._n_free else None
        # The most frequent in the corpus comes first, then the shortest.
        counts = self._searcher.comparer.lexicon.counts
        own = self._encoded.strings.inputs.own
        rows = [self.members[node][0] for node in nodes]
        rows.sort(key=lambda row: (-counts[own[row]], len(pool.terms[row]), pool.terms[row]))
        free = tuple(pool.terms[row] for row in rows)
        if concept is not None:
            terms = (*(term for term in concept.terms if term in pool.row_of_term), *free)
            return SynonymSet(terms, score, concept.id, free) if len(terms) > 1 else None
        new = tuple(a for a in free if not all(a == b or are_synonyms(kb, a, b) for b in free))
        return SynonymSet(free, score, None, new) if len(free) > 1 else None


def _link(a: int, b: int) -> Link:
    return (a, b) if a < b else (b, a)


def _agglomerate(graph: _Graph, threshold: float) -> list[list[int]]:
    """In rounds, so that pairs are scored in batches: each merges the mutually best clusters."""
    clusters = {node: [node] for node in range(len(graph.members))}
    open_ = {link: p for link, p in graph.links.items() if p >= graph.bar(link, threshold) and p}
    while open_:
        best: dict[int, Link] = {}
        for link in sorted(open_, key=lambda link: (open_[link], link)):
            best[link[0]] = best[link[1]] = link
        merged_into = {b: a for a, b in set(best.values()) if best[a] == best[b]}
        for b, a in merged_into.items():
            clusters[a] += clusters.pop(b)
        changed = {*merged_into, *merged_into.values()}
        stale = {
            _link(merged_into.get(a, a), merged_into.get(b, b))
            for a, b in open_
            if not changed.isdisjoint((a, b))
        }
        open_ = {link: p for link, p in open_.items() if changed.isdisjoint(link)}
        across = {
            (a, b): [_link(x, y) for x, y in product(clusters[a], clusters[b])]
            for a, b in stale
            if a != b and len(clusters[a]) + len(clusters[b]) <= MAX_NODES
        }
        graph.complete(link for links in across.values() for link in links)
        for pair, links in across.items():
            scores = [graph.links[link] for link in links]
            bar = graph.bar(clusters[pair[0]] + clusters[pair[1]], threshold)
            if fmean(scores) >= bar and min(scores) > _FLOOR * threshold:
                open_[pair] = fmean(scores)
    return list(clusters.values())
