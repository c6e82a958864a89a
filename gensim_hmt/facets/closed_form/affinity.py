"""P(facet | word), so that words outside the terminology count toward the right facet."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import chain, count, repeat

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.common.thrift import thrifty
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.reading import CountedDocuments
from gensim_hmt.facets.analysis.vocabulary import Vocabulary
from gensim_hmt.text.mentions import stem

_UNIT = re.compile("[\u3400-\u9fff]|[^\\W\\d_\u3400-\u9fff]+")
_BY_LINKS = 0.3
_BY_VECTORS = 0.5  # of the rest
_SOFTNESS, _PRIOR_POWER = 0.5, 0.3
_LEAST = 0.01
_ROWS_AT_ONCE = 2048


@thrifty()
def facet_affinities(
    graph: Graph, vocabulary: Vocabulary, documents: CountedDocuments
) -> SparseRows:
    """facets x words, from a word's spelling, its vector and the mentions that it was part of."""
    guessed = _by_spelling(graph, vocabulary)
    if (by_vectors := _by_vectors(graph, vocabulary)) is not None:
        guessed += _BY_VECTORS * (by_vectors - guessed)
    n_each = documents.kinds.n_holding().astype(np.float32)
    kinds_of_word = documents.kind_words.transposed().scale_columns(n_each)
    by_links = (kinds_of_word @ (documents.kind_nodes @ graph.shares)).toarray()
    by_links /= np.maximum(kinds_of_word.sums(), 1)[:, None]
    guessed += _BY_LINKS * (by_links - guessed)
    guessed[guessed < _LEAST] = 0
    return SparseRows.of_dense(guessed).transposed()


@lru_cache(1)
def _unit_facets(graph: Graph) -> tuple[dict[str, int], Floats]:
    """For each word or Han character, the facets of the nodes whose terms hold it."""
    spellings = [" ".join(concept.terms) for concept in graph.kb.concepts.values()]
    spellings += list(graph.names)[graph.n_concepts :]
    # Terms repeat their words, so each distinct one is cut and stemmed once.
    word_number: defaultdict[str, int] = defaultdict(count().__next__)
    words = Lists.of(map(word_number.__getitem__, each.lower().split()) for each in spellings)
    number: defaultdict[str, int] = defaultdict(count().__next__)
    units = Lists.of([number[stem(unit)] for unit in _units(word)] for word in word_number)
    held = SparseRows.of(words, len(word_number)) @ SparseRows.of(units, len(number) + 1)
    votes = (SparseRows.of(held.columns, held.n_columns).transposed() @ graph.shares).toarray()
    return dict(number), votes / (votes.sum(axis=1, keepdims=True) + np.float32(0.5))


def _units(word: str) -> list[str]:
    return [word] if word.isascii() and word.isalpha() else _UNIT.findall(word)


def _by_spelling(graph: Graph, vocabulary: Vocabulary) -> Floats:
    number, shares = _unit_facets(graph)
    of_words, unknown = list(map(_units, vocabulary.words)), repeat(len(number))
    columns = np.fromiter(map(number.get, chain.from_iterable(of_words), unknown), np.int32)
    sizes = np.fromiter(map(len, of_words), np.int64)
    units = SparseRows.of(Lists.of_sizes(columns, sizes), len(shares))
    return units.scale_rows(1 / np.maximum(sizes, 1)).dot(shares)


def _by_vectors(graph: Graph, vocabulary: Vocabulary) -> Floats | None:
    """Linear discriminant analysis of the typed terms' vectors, if enough of them have one."""
    vectors, row_of = vocabulary.compact, vocabulary.rows.get
    if not vocabulary.n_vectors:
        return None
    keys = [term.lower().replace(" ", "_") for term in graph.kb]
    row_of_term = np.fromiter(map(row_of, keys, repeat(-1)), np.intp)
    has_vector = vectors.scales > 0
    terms = np.flatnonzero((row_of_term >= 0) & has_vector[row_of_term])
    rows, firsts = np.unique(row_of_term[terms], return_index=True)
    nodes = SparseRows.of(graph.nodes_of_term.take(terms[firsts]), len(graph))
    labels = (nodes @ graph.shares).toarray()
    sizes = labels.sum(axis=0)
    # With one or two facets, every word would be taken for one of them.
    if sizes.sum() < 200 or (sizes >= 10).sum() < 3:
        return None
    examples = vectors[rows]
    means = labels.T @ examples / (sizes[:, None] + 1)
    examples -= labels @ means
    examples -= examples.mean(axis=0)
    scatter = (examples.T @ examples).astype(np.float64) / (len(examples) - 1)
    scatter += 0.1 * np.trace(scatter) / len(scatter) * np.eye(len(scatter))
    weights = np.linalg.solve(scatter, means.T).astype(np.float32)
    bias, prior = -(means.T * weights).sum(axis=0) / 2, _PRIOR_POWER * np.log(sizes + 1e-3)
    # The terms get the prior alone. They are the examples, and a model's `wv` was even taught their
    # types, so "asthma" would only repeat that it is a disease, and count for nothing in anatomy.
    softness = np.full((len(vectors), 1), _SOFTNESS, np.float32)
    softness[rows] = 0
    chances = np.zeros((len(vectors), len(sizes)), np.float32)
    for block in blocks(vocabulary.n_vectors, _ROWS_AT_ONCE):
        logits = softness[block] * (vectors[block] @ weights + bias) + prior
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances[block] = odds / odds.sum(axis=1, keepdims=True) * has_vector[block, None]
    return chances
