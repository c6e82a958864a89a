"""A terminology as numbered nodes, each with its facets and parents."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets import _features
from gensim_hmt.knowledge.base import KnowledgeBase, entries_of

MAX_FACETS = 200


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes are the concepts, then the unlinked terms, then parents that are only named."""

    kb: KnowledgeBase
    types: list[str]
    names: list[str]
    n_concepts: int
    n_unlinked: int
    facets: SparseRows  # nodes x types
    parents: Lists
    children: Lists
    nodes_of_term: Lists

    def __post_init__(self) -> None:
        if (len(self.facets), self.facets.n_columns) != (len(self.names), len(self.types)):
            raise ValueError("the concepts do not fit their types")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def shares(self) -> SparseRows:
        """`facets`, with each node's one vote split among them."""
        return self.facets.scale_rows(1 / np.maximum(self.facets.sizes, 1))

    def members(self, facet: int) -> Floats:
        """For each node, 1 if it is in `facet` and otherwise 0."""
        return self._by_facet.row(facet)

    @cached_property
    def _by_facet(self) -> SparseRows:
        return self.facets.transposed()

    def id_of(self, node: int) -> str | None:
        """None for an unlinked term."""
        if node < self.n_concepts:
            return self._concept_ids[node]
        return None if self._is_unlinked(node) else self.names[node]

    @cached_property
    def _concept_ids(self) -> list[str]:
        return list(self.kb.concepts)

    def _is_unlinked(self, node: int) -> bool:
        return 0 <= node - self.n_concepts < self.n_unlinked

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.kb, range(len(self.kb)), strict=True))

    def nodes_of(self, terms: Iterable[str]) -> tuple[int, ...]:
        rows = map(self._rows.__getitem__, terms)
        return tuple(dict.fromkeys(node for row in rows for node in self.nodes_of_term.row(row)))

    def ancestors(self, nodes: ArrayLike, most: int, most_loose: int = sys.maxsize) -> SparseRows:
        """For each of `nodes`, itself and its ancestors, nearest first, with their distances.

        Cycles do no harm. Beyond a node's own loose pairs it follows `most_loose` at most, or else
        every synonym of a much paired term would have all the others for ancestors.
        """
        cells = _features.ancestors(self, np.asarray(nodes, np.int32), most, most_loose)
        return SparseRows(*cells, len(self))

    def steps_up(self, node: int, most: int) -> dict[int, int]:
        """The `ancestors` of one node."""
        found = self.ancestors([node], most)
        return dict(zip(found.indices.tolist(), map(int, found.data.tolist()), strict=True))


@lru_cache(1)
def graph_of(kb: KnowledgeBase) -> Graph:
    if len(kb.types) > MAX_FACETS:
        raise InputError(
            f"The terminology has {len(kb.types):,} types, and each is a facet. "
            f"Group them into at most {MAX_FACETS}."
        )
    concepts, ids_of_term = kb.concepts.values(), entries_of(kb).concept_ids
    unlinked = [term for term, ids in ids_of_term.items() if not ids]
    named = dict.fromkeys(parent for concept in concepts for parent in concept.parents)
    absent = [parent for parent in named if parent not in kb.concepts]
    node_of_unlinked = {term: node for node, term in enumerate(unlinked, len(concepts))}
    node_of_id = {id_: node for node, id_ in enumerate(kb.concepts)}
    node_of_id |= {id_: node for node, id_ in enumerate(absent, len(concepts) + len(unlinked))}

    def nodes_of(term: str) -> list[int]:
        return [node_of_id[id_] for id_ in ids_of_term[term]] or [node_of_unlinked[term]]

    above = [[node_of_id[parent] for parent in concept.parents] for concept in concepts]
    for term in unlinked:  # a loose synonym is as near as a parent, without being the same node
        nodes = (node for synonym in kb.synonyms_of(term) for node in nodes_of(synonym))
        above.append(list(dict.fromkeys(nodes)))
    parents = Lists.of([*above, *[()] * len(absent)])
    column = {name: facet for facet, name in enumerate(kb.types)}
    types = [*(c.types for c in concepts), *map(kb.types_of, unlinked), *[()] * len(absent)]
    return Graph(
        kb=kb,
        types=list(kb.types),
        names=[*(concept.terms[0] for concept in concepts), *unlinked, *absent],
        n_concepts=len(concepts),
        n_unlinked=len(unlinked),
        facets=SparseRows.counts(([column[name] for name in each] for each in types), len(column)),
        parents=parents,
        children=Lists.of_pairs(parents.items, parents.owners, len(parents)),
        nodes_of_term=Lists.of(map(nodes_of, kb.terms)),
    )
