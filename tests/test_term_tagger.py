"""The tagger of new terms: its kernel and its table, each against something plainer."""

from itertools import pairwise, product

import numpy as np
import pytest

from gensim_hmt.text._tagging import DECAY_COLUMN, ROW_WIDTH, learn_pass
from gensim_hmt.text.tagging.bulk import BulkTagger
from gensim_hmt.text.tagging.features import Featurizer, tagged_units
from gensim_hmt.text.tagging.spans import MAY_FOLLOW
from gensim_hmt.text.tagging.table import Tabulator

CLUSTERS = {word: (n, n, n) for n, word in enumerate(["患者", "头痛", "痛", "fever", "patients"])}
SENTENCES = [
    "Patients had a low-grade fever, and/or CD4+ cells.",
    "患者头痛三天,CT检查正常。",
    "",
    "fever",
    "痛 ,患者 fever。",
]


def descend(row, errors, rate):
    row[5] += errors @ errors
    step = rate / np.sqrt(1 + row[5])
    row[:5] = (row[:5] - step * errors) / (1 + step * row[DECAY_COLUMN])


def learn_from_all_paths(weights, moves, features, tags, rate):
    scores = np.array([weights[row[row > 0], :5].sum(axis=0) for row in features])
    paths = np.array(list(product(range(5), repeat=len(tags))))
    framed = np.pad(paths, ((0, 0), (1, 1)))
    odds = np.exp(
        scores[range(len(tags)), paths].sum(1) + moves[paths[:, :-1], paths[:, 1:]].sum(1)
    )
    odds *= MAY_FOLLOW[framed[:, :-1], framed[:, 1:]].prod(axis=1)
    errors = odds / odds.sum() - (paths == tags).all(axis=1)
    for unit in reversed(range(len(tags))):
        for feature in filter(None, features[unit]):
            descend(weights[feature], np.bincount(paths[:, unit], errors), rate)
    of_moves = np.zeros((5, 5))
    np.add.at(of_moves, (paths[:, :-1], paths[:, 1:]), errors[:, None])
    for row, each in zip(moves, of_moves, strict=True):
        descend(row, each, rate)


def test_a_pass_steps_against_the_gradient_over_all_paths():
    rng = np.random.default_rng(0)
    weights, moves = (rng.random((n, ROW_WIDTH), np.float32) for n in (9, 5))
    features = rng.integers(9, size=(9, 3), dtype=np.int32)
    tags, bounds = np.array([0, 2, 3, 4, 1, 1, 2, 4, 0], np.uint8), np.array([0, 5, 6, 9], np.int64)
    expected = weights.astype(float), moves.astype(float)
    for first, stop in pairwise(bounds):
        learn_from_all_paths(*expected, features[first:stop], tags[first:stop], 0.3)
    learn_pass(weights, moves, features, tags, bounds, MAY_FOLLOW.astype(float), 0.3)
    np.testing.assert_allclose(np.vstack([weights, moves]), np.vstack(expected), atol=1e-5)


def test_units_share_as_many_numbers_as_they_share_features():
    featurizer = Featurizer(CLUSTERS, {"patient"})
    named = [set(row) for text in SENTENCES for row in featurizer(tagged_units(text))]
    tabulate = Tabulator(featurizer)
    table = tabulate(SENTENCES)
    numbered = [set(row) - {0} for row in table.features.tolist()]
    assert [len(a & b) for a, b in product(numbered, repeat=2)] == [
        len(a & b) for a, b in product(named, repeat=2)
    ]
    again = tabulate(["Unseen 生词", *SENTENCES]).features
    assert again.max() < tabulate.n_features
    np.testing.assert_array_equal(again[3:], table.features)


@pytest.mark.parametrize("odd", ["", " ", "\n", "a\nb", "\ud800", "头 痛\r"])
def test_it_finds_spans_like_those_it_learned_among_odd_sentences(odd):
    labelled = [(f"We gave {n} big pills today.", [(11, 20, "")] * 2) for n in range(10, 99)]
    tagger = BulkTagger([*labelled, (odd, [(0, len(odd), "")])], Featurizer({}, ()), 0.1, False)
    found = tagger.candidates([odd, text := "We gave 99 big pills today.", odd], 0.5)
    assert [each[1] for each in found if each[0] == text] == ["big pills"]
    assert not list(tagger.candidates([""], 0.5))
