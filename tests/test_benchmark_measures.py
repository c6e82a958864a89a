"""The benchmarks' measures, against cases worked out by hand."""

import runpy
from math import log, log2
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from gensim.models import KeyedVectors
from pytest import approx

measures = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parent.parent / "benchmarks/measures.py"))
)


def table(header, *rows):
    return [dict(zip(header.split(), row, strict=True)) for row in rows]


GOLD = table(
    "set term query frequent",
    ("a", "fever", "1", "1"),
    ("a", "pyrexia", "1", "0"),
    ("b", "头痛", "1", "1"),
    ("b", "头疼", "0", "0"),
)
# On a circle, with gaps that widen, so that the point before is always the nearest.
ANGLES = np.arange(12) ** 2 / 50
POINTS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def test_a_ranking_passes_over_the_query_and_what_is_not_in_the_pool():
    ranked = {"fever": ["fever", "linked", "pyrexia"], "头痛": ["fever", "头疼"]}
    scores = measures.score_ranking(GOLD, {row["term"] for row in GOLD}, ranked)
    assert scores == {"p@1": 1 / 3, "hit@10": 2 / 3, "distant_hit@10": 1 / 2, "frequent_hit@10": 1}


def test_only_the_first_four_letters_of_a_word_are_its_spelling():
    assert not measures.is_distant("Cardiac", ["heart", "cardio"])
    assert measures.is_distant("carditis", ["carpal", "pericarditis"])


def test_the_eleventh_word_is_a_miss():
    wv = KeyedVectors(2)
    wv.add_vectors(list("abcdefghijkl"), POINTS)
    scores = measures.score_nearest(wv, [{"a", "b", "l"}, {"c"}], {"a", "c", "l"})
    assert scores == {"p@1": 0.5, "hit@10": 1, "distant_hit@10": 1, "recall@10": 0.5, "n": 2}


def test_pairs_are_scored_against_each_kind_apart():
    rows = [{"kind": kind} for kind in ("synonym", "synonym", "random", "lookalike", "lookalike")]
    scores = measures.score_pairs(rows, np.array([0.9, 0.5, 0.6, 0.7, 0.1]), 0.5)
    assert scores == approx({"f1_random": 0.8, "auc_lookalike": 0.75})


def test_a_mined_pair_counts_if_it_holds_a_hidden_term():
    mined = {"fever": 0, "pyrexia": 0, "x": 0, "y": 0, "v": 1, "w": 1}
    assert measures.score_sets(GOLD, mined) == {"precision": 0.2, "recall": 0.5, "largest_set": 4}


def test_links_by_their_first_concept_and_as_sets():
    gold = table("mention concepts", ("x+y", "A|B+C"), ("x", "D"), ("x+y", "E"))
    scores = {"acc@1": 1 / 3, "overlap": 1 / 3, "precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert measures.score_links(gold, ["A+B", "Z+D", ""]) == approx(scores)
    assert measures.score_split_links(gold, ["B+C", "Z", "E"]) == {"acc@1": 1 / 3}


def test_a_span_needs_its_offsets_and_its_concept():
    header = "document start end concepts"
    gold = table(header, ("d", "0", "3", "A|B"), ("d", "5", "8", "C"))
    found = table(header, ("d", 0, 3, "B"), ("d", 5, 8, "A"), ("d", 5, 9, "C"))
    assert measures.score_spans(gold, found) == {"precision": 1 / 3, "recall": 0.5, "f1": 0.4}


def test_an_alignment_has_a_direction():
    scores = measures.score_alignment(table("source target", "ab"), [("a", "b"), ("b", "a")])
    assert scores == {"precision": 0.5, "recall": 1, "f1": 2 / 3}


def test_a_query_that_finds_nothing_counts():
    judgments = table("query document grade", "qa2", "qb1", "ra1")
    ndcg = (1 + 2 / log2(4)) / (2 + 1 / log2(3))
    assert measures.score_retrieval(judgments, {"q": ["b", "z", "a"]}) == approx(ndcg / 2)


def test_documents_by_their_shared_headings():
    gains = measures.heading_overlap([["x"], [], ["x", "y"], *[[]] * 9])
    assert gains[0, 2] == approx(log(6) / (log(6) + log(12)))
    # Each of the two finds the other second, and the rest have nothing to find.
    assert measures.ndcg_of_nearest(POINTS, gains) == approx([1 / log2(3)] * 2)
