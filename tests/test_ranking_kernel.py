"""The kernel that scores documents against queries, against its twin."""

import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ranking_twin import Twin, steps_down
from ward import DOCUMENTS, ROWS

from gensim_hmt import FacetDoc2Vec, KnowledgeBase
from gensim_hmt.facets._ranking import nodes_below
from gensim_hmt.facets.model import index_of

SIGNS = [(f"sign{letter}", f"sign{letter}", f"type{letter}", "") for letter in "abcde"]
AMBIGUOUS = [("cold", "chill", "disease", "lung"), ("cold", "cooling", "drug", "")]
KB = KnowledgeBase(
    [*ROWS, *SIGNS, *AMBIGUOUS, ("哮喘", "asthma"), ("status asthmaticus", "sa", "", "asthma")]
)
WORDS = [*KB, "cat", "cat", "dog", "owl", "elk", "daily", "limping", "7", "the", "no", "患者", "咳"]
queries = st.lists(st.sampled_from([*WORDS, "unheard"]), max_size=12).map(" ".join)


@cache
def collection():
    """In three batches, with rare facets and with gaps. All of it can be among the neighbours."""
    rng = random.Random(0)
    common = [word for word in WORDS if not word.startswith("sign")]
    texts = [" ".join(rng.choices(common, k=rng.randrange(1, 40))) for _ in range(20)]
    texts += ["signa cat", "signb signc signd", "dog signe signa", "", "4041"]
    docs = FacetDoc2Vec([*DOCUMENTS.values(), *texts], kb=KB, vector_size=16)
    docs.add_documents(["signb owl gout", "elk podagra " * 30, "aspirin signa"], refit=False)
    docs.add_documents(["cat signe cold"], refit=False)
    docs.remove_documents([1, 14, 38])
    index = index_of(docs)
    assert len(index.store.batches) == 3 and any(index.indexer.layout.is_rare)
    assert len(docs) <= index.rules.n_neighbours
    return docs


def scores_of(docs, query, weights):
    return dict(docs.search(query, weights, topn=100))


@settings(max_examples=60)
@given(queries)
def test_keywords_score_as_the_twins(query):
    docs = collection()
    bm25 = Twin(index_of(docs), query).bm25
    expected = {row: bm25[row] / bm25.max() for row in np.flatnonzero(bm25).tolist()}
    assert scores_of(docs, query, {"keywords": 1}) == pytest.approx(expected, abs=1e-4)


@settings(max_examples=60)
@given(queries, st.integers(0, len(KB.types) - 1), st.sampled_from([1, -1]))
def test_a_facet_scores_as_the_twins(query, facet, weight):
    docs = collection()
    expected = weight * Twin(index_of(docs), query).values(facet, weight < 0)
    found = scores_of(docs, query, {docs.facets[facet]: weight})
    assert found or not docs.infer_vector(query).any()
    assert found == pytest.approx({row: expected[row] for row in found}, abs=1e-4)


@settings(max_examples=40)
@given(st.lists(queries, min_size=1, max_size=4))
def test_a_search_scores_as_the_twins(texts):
    docs = collection()
    for text, hits in zip(texts, docs.search_many(texts, topn=100), strict=True):
        # The kernel rounds the query's vector to bytes once more, after the feedback.
        assert dict(hits) == pytest.approx(Twin(index_of(docs), text).search(), abs=0.01)
        assert hits == sorted(hits, key=lambda hit: -hit[1])


@pytest.mark.parametrize("most", [0, 1, 6])
def test_the_nodes_below_are_the_twins(most):
    graph = index_of(collection()).indexer.encoder.graph
    for node in range(len(graph)):
        assert [node, *nodes_below(graph, node, most)] == list(steps_down(graph, node, most))
