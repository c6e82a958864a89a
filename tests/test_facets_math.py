"""The encoders' numerical parts, each beside the obvious way."""

import numpy as np
import pytest
import torch
from facet_twin import project
from ward import DOCUMENTS, KB, ROWS

from gensim_hmt import FacetDoc2Vec, KnowledgeBase
from gensim_hmt.common.arrays import unit_rows
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.graph import graph_of
from gensim_hmt.facets.closed_form.projection import Projection
from gensim_hmt.facets.paper.training import hard_pairs, pair_loss
from gensim_hmt.facets.paper.walks import node_vectors


@pytest.mark.parametrize(("n_rows", "n_columns"), [(5, 50), (40, 50), (300, 50), (300, 12)])
def test_projection_keeps_the_cosines_of_low_rank_rows(n_rows, n_columns):
    rng = np.random.default_rng(0)
    rows = (rng.random((n_rows, 6)) @ rng.standard_normal((6, n_columns))).astype(np.float32)
    sparse, dense = np.hsplit(rows, 2)
    projection = Projection.fit(SparseRows.of_dense(sparse), dense.copy(), 8, rng)
    cut, unit = project(projection, sparse, dense), unit_rows(rows)
    assert cut @ cut.T == pytest.approx(unit @ unit.T, abs=2e-2)  # the axes are bytes


@pytest.mark.parametrize("n_columns", [300, 3000])
def test_projection_finds_the_weak_axes_beside_a_much_repeated_row(n_columns):
    rng = np.random.default_rng(0)
    rows = np.zeros((2000, n_columns), np.float32)
    rows[:] = rng.standard_normal(n_columns)
    rows[:20] = rng.standard_normal((20, n_columns))
    axes = Projection.fit(SparseRows.of_dense(rows), rows[:, :0], 32, rng).axes[:]
    kept = np.linalg.norm(unit_rows(rows[:21]) @ axes, axis=1)
    assert kept == pytest.approx(1, abs=0.02)


def test_the_loss_is_a_mean_over_the_facets_that_both_mention():
    targets = np.array([[[1, 0], [1, 0], [1, 0]], [[-1, 0], [0, 1], [0, 0]]], np.float32)
    loss = pair_loss(torch.from_numpy(targets[[0, 0]]), targets, np.array([[0, 1]]))
    assert float(loss) == pytest.approx((2**2 + 1**2) / 2)


def test_partners_are_drawn_by_their_error():
    targets = np.array([[[1, 0]], [[1, 0]], [[0, 1]], [[1, 0]]], np.float32)
    pairs = hard_pairs(targets[[0, 0, 0, 0]], targets, np.random.default_rng(0))
    assert pairs[0].tolist() == [0, 2, 2, 2, 2]


def test_walks_put_siblings_together():
    graph = graph_of(KB)
    a, sibling, other = node_vectors(graph, 0)[
        list(graph.nodes_of(["asthma", "bronchitis", "gout"]))
    ]
    assert a @ sibling > a @ other + 0.3


def test_the_papers_encoder_learns_the_facets():
    texts = [f"{text} Case{n}." for n in range(12) for text in DOCUMENTS.values()]
    docs = FacetDoc2Vec(texts, kb=KB, encoder="paper", vector_size=16, epochs=25)
    assert texts[2].startswith("Patients with asthma were wheezing and took insulin")
    for facet, word in (("disease", "wheezing"), ("drug", "insulin")):
        assert all(word in texts[tag] for tag, _ in docs.most_similar(2, {facet: 1}, topn=40))


@pytest.mark.parametrize(
    "kb", [KB, KnowledgeBase([row[:3] for row in ROWS])], ids=["hierarchy", "flat"]
)
def test_the_papers_attention_rests_on_each_facets_mentions(kb):
    """It once stayed where random weights had put it, on all words alike."""
    docs = FacetDoc2Vec(DOCUMENTS, kb=kb, encoder="paper", vector_size=8)
    for tag, text in DOCUMENTS.items():
        for facet, mention in zip(("disease", "drug"), tag.split("/"), strict=True):
            weights = {text[start:end]: share for start, end, share in docs.attention(tag, facet)}
            assert weights[mention] > 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("vector_size", [2, 256])
def test_the_papers_encoder_takes_equal_documents_that_lack_a_facet(vector_size):
    docs = FacetDoc2Vec(["gout"] * 8, kb=KB, encoder="paper", vector_size=vector_size)
    assert docs.similarity(0, 1) == pytest.approx(1, abs=1e-5)
