"""A vector for each node of the hierarchy: skip-gram over random walks."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import sparse

from gensim_hmt.common.arrays import Floats, count_matrix, unit_rows
from gensim_hmt.facets.graph import Graph

SIZE = 100
_WALKS_EACH, _LENGTH = 10, 20
_LEAST_WALKS = 5000
_FACET_MARK = 0.5


@lru_cache(1)
def node_vectors(graph: Graph, seed: int) -> Floats:
    """`SIZE` columns from the walks, of length 1, and then a column that marks each facet.

    A node outside the hierarchy gets a random vector, and so is like itself alone. The marks are
    for attention, which is linear and could not tell a node's facets from the walks alone.
    """
    rng = np.random.default_rng(seed)
    vectors = rng.standard_normal((len(graph), SIZE), np.float32)
    has_children = {parent for parents in graph.parents for parent in parents}
    # One more node, a root, joins the tops of the trees.
    upward = list(graph.parents)
    for node in has_children:
        upward[node] = upward[node] or [len(graph)]
    edges = count_matrix([*upward, []], len(graph) + 1)
    if edges.nnz:
        from gensim_hmt.embedding.model import HMTWord2Vec

        walks = list(_walk(sparse.csr_array(edges + edges.T), rng))
        settings = {"window": 5, "negative": 5, "epochs": 2, "sample": 0, "min_count": 1}
        wv = HMTWord2Vec(walks, vector_size=SIZE, workers=1, seed=seed, **settings).wv  # type: ignore[arg-type]
        nodes = np.array(wv.index_to_key, np.intp)
        walked = unit_rows(wv.vectors[nodes < len(graph)])
        vectors[nodes[nodes < len(graph)]] = walked - walked.mean(axis=0)
    return np.hstack([unit_rows(vectors), _FACET_MARK * graph.membership])


def _walk(edges: sparse.csr_array, rng: np.random.Generator) -> Iterator[list[str]]:
    degrees = np.diff(edges.indptr)
    names = np.array([str(node) for node in range(len(degrees))], object)
    starts = np.flatnonzero(degrees)
    for _ in range(max(_WALKS_EACH, _LEAST_WALKS // len(starts))):
        steps = [rng.permutation(starts)]
        while len(steps) < _LENGTH:
            steps.append(edges.indices[edges.indptr[steps[-1]] + rng.integers(degrees[steps[-1]])])
        yield from names[np.column_stack(steps)].tolist()
