"""A terminology as numbered nodes, each with its facets and parents."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from gensim_hmt.common.arrays import Floats, count_matrix
from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.base import KnowledgeBase, entries_of

MAX_FACETS = 200


class Graph:
    """The nodes are the concepts, the unlinked terms, and parents that are only named."""

    def __init__(self, kb: KnowledgeBase) -> None:
        if len(kb.types) > MAX_FACETS:
            raise InputError(
                f"The terminology has {len(kb.types):,} types, and each is a facet. "
                f"Group them into at most {MAX_FACETS}."
            )
        self.kb = kb
        concepts = kb.concepts.values()
        unlinked = [term for term, ids in entries_of(kb).concept_ids.items() if not ids]
        named = dict.fromkeys(parent for concept in concepts for parent in concept.parents)
        absent = [parent for parent in named if parent not in kb.concepts]
        self.ids: list[str | None] = [*kb.concepts, *[None] * len(unlinked), *absent]
        self.names = [*(concept.terms[0] for concept in concepts), *unlinked, *absent]
        self._of_id = {id_: node for node, id_ in enumerate(self.ids)}
        self._of_unlinked = {term: node for node, term in enumerate(unlinked, len(concepts))}
        self.parents = [
            *([self._of_id[parent] for parent in concept.parents] for concept in concepts),
            # A loose synonym is as near as a parent, without being the same node.
            *([*self.nodes_of(kb.synonyms_of(term))] for term in unlinked),
            *[[]] * len(absent),
        ]
        column = {name: index for index, name in enumerate(kb.types)}
        types = [*(c.types for c in concepts), *map(kb.types_of, unlinked), *[()] * len(absent)]
        rows = ([column[name] for name in names] for names in types)
        self.membership: Floats = count_matrix(rows, len(column)).toarray()

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def shares(self) -> Floats:
        """`membership`, with each node's one vote split among its facets."""
        return self.membership / np.maximum(self.membership.sum(axis=1, keepdims=True), 1)

    @cached_property
    def sparse_shares(self) -> sparse.csr_array:
        return sparse.csr_array(self.shares)

    def nodes_of(self, terms: Iterable[str]) -> tuple[int, ...]:
        nodes: list[int] = []
        for term in terms:
            ids = entries_of(self.kb).concept_ids[term]
            nodes += map(self._of_id.__getitem__, ids) if ids else [self._of_unlinked[term]]
        return tuple(dict.fromkeys(nodes))

    def steps_up(self, node: int, most: int, most_loose: float = math.inf) -> dict[int, int]:
        """`node` and its ancestors, nearest first, each with its distance. Cycles do no harm.

        Beyond its own loose pairs it follows `most_loose` at most, or else every synonym of a much
        paired term would have all the others for ancestors.
        """
        steps, level = {node: 0}, [node]
        for distance in range(1, most + 1):
            above = []
            for child in level:
                if child != node and self.ids[child] is None:
                    if len(self.parents[child]) > most_loose:
                        continue
                    most_loose -= len(self.parents[child])
                above += self.parents[child]
            level = [parent for parent in dict.fromkeys(above) if parent not in steps]
            if not level:
                break
            steps.update(dict.fromkeys(level, distance))
        return steps

    def steps_down(self, node: int, most: int) -> dict[int, int]:
        """`node` and the nodes below it, each with its distance. Loose pairs are not chained."""
        steps, level = {node: 0}, [node]
        for distance in range(1, most + 1):
            below = (child for parent in level for child in self._children.get(parent, ()))
            level = [child for child in dict.fromkeys(below) if child not in steps]
            steps.update(dict.fromkeys(level, distance))
            level = [child for child in level if self.ids[child] is not None]
        return steps

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for node, parents in enumerate(self.parents):
            for parent in parents:
                children.setdefault(parent, []).append(node)
        return children

    def ancestry(
        self, nodes: Iterable[int], decay: float, most_steps: int, most_loose: int
    ) -> sparse.csr_array:
        """nodes x nodes, filled in the rows `nodes`: `decay` to the power of the distance."""
        cells = [
            (node, *pair)
            for node in nodes
            for pair in self.steps_up(node, most_steps, most_loose).items()
        ]
        rows, columns, steps = np.array(cells, np.int32).reshape(-1, 3).T
        weights = (decay**steps).astype(np.float32)
        return sparse.csr_array((weights, (rows, columns)), (len(self), len(self)))


graph_of = lru_cache(1)(Graph)
