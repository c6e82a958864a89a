"""The kernel that encodes documents and queries, against its twin."""

import re
from functools import cache

import facet_twin
import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from variants import VARIANTS
from ward import DOCUMENTS, QUERY, ROWS

from gensim_hmt import FacetDoc2Vec, KnowledgeBase
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets import indexer as indexing
from gensim_hmt.facets._features import Counter, Encoder
from gensim_hmt.facets.analysis.graph import graph_of
from gensim_hmt.facets.analysis.vocabulary import vector_key
from gensim_hmt.facets.model import index_of
from gensim_hmt.text.mentions import stem_words

SIGNS = [(f"sign{letter}", f"sign{letter}", f"type{letter}", "") for letter in "abcde"]
AMBIGUOUS = [("cold", "chill", "disease", "lung"), ("cold", "cooling", "drug", "")]
KB = KnowledgeBase([*ROWS, *SIGNS, *AMBIGUOUS])
FILLERS = [f"{a}{b}ology" for a in "bcdfghjklm" for b in "aeiou"]
TEXTS = [*DOCUMENTS.values(), "signa and a cold", "signb signc signd", " ".join(FILLERS), "signe"]
WORDS = sorted({*" ".join(TEXTS).replace(".", "").split(), "podagra", "unheard", "wheezer", "7"})
texts = st.lists(st.lists(st.sampled_from(WORDS), max_size=150).map(" ".join), min_size=1)


@cache
def indexer_of(has_vectors):
    wv = KeyedVectors(21)
    wv.add_vectors(WORDS[::2], np.random.default_rng(0).normal(size=(len(WORDS[::2]), 21)))
    docs = FacetDoc2Vec(TEXTS, kb=KB, word_vectors=wv if has_vectors else None, vector_size=13)
    return index_of(docs).indexer


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("has_vectors", [True, False])
@settings(max_examples=15)
@given(texts=texts)
def test_features_and_vectors_are_the_twins(variant, has_vectors, texts):
    indexer = indexer_of(has_vectors)
    encoder, vocabulary = indexer.encoder, indexer.encoder.vocabulary
    documents = indexer.read(texts).count(vocabulary.rows)
    twin, kernel = facet_twin.Twin(encoder, documents), Encoder(encoder, variant)
    by_word = encoder.affinities.transposed()
    counts = Counter(encoder.graph, vocabulary.idf, by_word, encoder.constants).count(documents)
    some = np.arange(len(texts))[::2].copy()
    for rows in (None, some):
        found = kernel.encode(counts, [rows] * len(indexer.facets))
        chosen = slice(None) if rows is None else rows
        for facet, vectors in enumerate(found):
            cells, dense = kernel.features(counts, kernel.topics(counts), facet, rows)
            sparse = SparseRows(*cells).toarray()
            for own, expected in zip((sparse, dense), twin.features(facet), strict=True):
                np.testing.assert_allclose(own, expected[chosen], atol=1e-4)
            expected = twin.vectors(facet)[chosen]
            padded = np.pad(expected, [(0, 0), (0, -expected.shape[1] % 32)])
            np.testing.assert_allclose(vectors, padded, atol=1e-4)


@settings(max_examples=30)
@given(texts=texts)
def test_masses_are_the_twins(texts):
    indexer = indexer_of(False)
    graph, vocabulary = indexer.encoder.graph, indexer.encoder.vocabulary
    tokenized = indexer.read(texts)
    expected = facet_twin.masses(tokenized.count(vocabulary.rows), graph, vocabulary)
    found = indexer.weigh(tokenized)
    np.testing.assert_allclose(found.toarray(), expected, rtol=1e-4)
    assert np.array_equal(found.sizes, np.count_nonzero(expected, axis=1))


@settings(max_examples=40)
@given(
    parents=st.lists(st.integers(0, 7), min_size=8, max_size=8),
    pairs=st.lists(st.tuples(st.integers(0, 15), st.integers(8, 15)), max_size=30),
    most=st.integers(0, 6),
    most_loose=st.integers(0, 6),
)
def test_ancestors_are_the_twins(parents, pairs, most, most_loose):
    rows = [(f"term{n}", f"c{n}", "type", f"c{parent}") for n, parent in enumerate(parents)]
    loose = [(f"term{a}", f"term{b}") for a, b in pairs if a != b]
    graph = graph_of(KnowledgeBase(rows, synonyms=loose))
    found = graph.ancestors(range(len(graph)), most, most_loose)
    for node in range(len(graph)):
        row = found.part(slice(node, node + 1))
        expected = facet_twin.steps_up(graph, node, most, most_loose)
        assert list(zip(row.indices, row.data, strict=True)) == list(expected.items())


def test_a_query_is_encoded_in_what_it_mentions_whatever_is_asked_beside_it():
    indexer, queries = indexer_of(True), [*TEXTS, QUERY, "", "wheezing"]
    together = indexer.encode(queries, indexer.read(queries), "mentioned")
    for row, query in enumerate(queries):
        alone = indexer.encode([query], indexer.read([query]))
        taken = together.take(np.array([row]))
        for facet, own in enumerate(taken.own):
            is_encoded = facet in alone.masses.indices or facet == len(taken.own) - 1
            assert len(own) == is_encoded
            assert np.array_equal(own.values, alone.own[facet].values[: len(own)])


def test_an_index_repeats_whatever_the_number_of_threads(monkeypatch):
    rng = np.random.default_rng(0)
    collection = [" ".join(rng.choice(WORDS, 12)) for _ in range(700)]
    vectors = []
    for workers in (1, 3):
        monkeypatch.setattr(indexing, "count_workers", lambda _, workers=workers: workers)
        vectors.append(FacetDoc2Vec(collection, kb=KB, vector_size=16).dv.vectors)
    assert np.array_equal(*vectors)


@given(st.text("aeoursiS'_- 1é头頭", max_size=20) | st.sampled_from(["Tumours_of-Crohn's", "a__b"]))
def test_a_vectors_key_is_its_stemmed_words(key):
    assert vector_key(key) == stem_words(re.sub("[ -]", "_", key).lower())
