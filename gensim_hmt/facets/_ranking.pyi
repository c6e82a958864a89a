from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Ints
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.keywords import KeywordRules, Keywords
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.index import Rules
from gensim_hmt.facets.store import Batch
from gensim_hmt.terms.compact import CompactRows

class Collection:
    n_rows: int
    def __init__(self, batches: Sequence[Batch], lengths: Floats) -> None: ...

class Holders:
    def __init__(
        self, collection: Collection, keywords: Keywords, graph: Graph, rules: KeywordRules
    ) -> None: ...

class Likeness:
    def __init__(
        self,
        collection: Collection,
        queries: EncodedDocuments,
        facets: Sequence[int],
        holders: Holders | None,
        graph: Graph,
        rules: Rules,
        is_search: bool,
        variant: str = "",
    ) -> None: ...
    def compare(self, rows: Ints, weights: Floats) -> Floats: ...

class Ranker:
    rows: Ints
    scores: Floats
    lifts: Floats
    stretches: Floats
    def __init__(
        self,
        likeness: Likeness,
        weights: Floats,
        matches: Floats,
        best: Ints,
        nearest: Ints,
        k: int,
        rules: Rules,
    ) -> None: ...

def nodes_below(graph: Graph, node: int, most_steps: int) -> Ints: ...
def match_keywords(
    holders: Holders, weights: Floats, n_best: int, n_sorted: int
) -> tuple[Floats, Ints]: ...
def with_feedback(
    collection: Collection,
    vectors: CompactRows,
    scores: Floats,
    best: Ints,
    shares: Floats,
    scale: float,
) -> tuple[NDArray[np.int8], Floats]: ...
