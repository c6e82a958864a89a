"""The lexical side of a search: BM25+ over words and concepts, which _ranking.pyx sums."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.checks import check_fields
from gensim_hmt.common.lists import Lists
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.postings import Keys
from gensim_hmt.facets.analysis.reading import (
    ANOTHERS,
    DENIED,
    TokenizedDocuments,
    spelled_out,
)
from gensim_hmt.terms.spellings import fingerprints_of
from gensim_hmt.text.porter import PorterStemmer
from gensim_hmt.text.units import is_han


@dataclass(frozen=True)
class KeywordRules:
    """Saved with an index."""

    saturation: float  # BM25's k1
    length_share: float  # and its b
    presence: float  # added for holding a word at all, as in BM25+
    start_boost: float  # see `stressing_the_start`
    start_span: float
    full_boost_length: float
    # What these count for, beside a word's 1.
    concept: float
    character: float  # a Chinese one; a pair of them is a word
    denied: float  # a word that the query denies, in a document that affirms it
    hypothetical: float  # a document's mention, with its words: "return if fever develops"
    narrower_decay: float  # for each step down from the query's concept
    max_steps_down: int
    synonym: float  # what a mention of the query's concept counts as, for each word of its term
    # A word that documents repeat names a topic, while "information" or "concerning" is said once.
    # So a word's weight grows with its mean count in the documents that have it, and its rarity.
    burst_power: float
    most_repeats: float  # that count, in one document
    rarity_power: float
    weighing_words: float  # beyond the first, at which a query's words get half of those powers
    # A document that has a share s of the query's words scores 1 + coverage * s ** 8 times.
    coverage: float

    def __post_init__(self) -> None:
        check_fields(self)


DEFAULT_KEYWORD_RULES = KeywordRules(
    saturation=1.4,
    length_share=0.6,
    presence=0.25,
    start_boost=0.5,
    start_span=15.0,
    full_boost_length=120.0,
    concept=0.3,
    character=0.3,
    denied=0.3,
    hypothetical=0.5,
    narrower_decay=0.5,
    max_steps_down=6,
    synonym=0.9,
    burst_power=1.5,
    most_repeats=8.0,
    rarity_power=0.3,
    weighing_words=2.0,
    coverage=1.0,
)


@dataclass(frozen=True)
class Keywords:
    """Those of some queries, end to end: each query's words, and then its concepts."""

    starts: NDArray[np.int64]  # of each query's
    names: list[str]  # as `explain` shows them
    weights: Floats
    is_word: NDArray[np.bool_]
    keys: Keys
    concepts: Lists  # a concept's own node, or the nodes of the terms that a word is part of

    def n_words(self) -> Floats:
        """For each query, the sum of its keywords' weights."""
        return Lists(self.concepts.items, self.starts).sums(self.weights)


@dataclass(slots=True)
class _Word:
    name: str
    count: int = 0
    is_affirmed: bool = False
    nodes: tuple[int, ...] = ()


def keywords_of(
    queries: TokenizedDocuments, stop_words: frozenset[str], graph: Graph, rules: KeywordRules
) -> Keywords:
    """A word or concept that a query repeats counts for the root of its count."""
    nodes_of_kind = queries.nodes.columns.tolist()
    starts, names, weights, is_word = [0], list[str](), list[float](), list[bool]()
    keys, concepts = list[str](), list[Sequence[int]]()
    for kinds in queries.kinds.columns.tolist():
        tokens = [(queries.spellings[kind], tuple(nodes_of_kind[kind])) for kind in kinds]
        for key, word in _asked(tokens, stop_words).items():
            weight = math.sqrt(word.count) * (1 if word.is_affirmed else rules.denied)
            weights.append(weight * (rules.character if _is_character(key) else 1))
            names.append(word.name)
            concepts.append(word.nodes)
            keys.append(key)
            is_word.append(True)
        mentions: defaultdict[int, float] = defaultdict(float)
        for _, nodes in tokens:
            for node in nodes:
                mentions[node] += 1 / len(nodes)
        for node, n_mentions in sorted(mentions.items()):
            weights.append(rules.concept * min(n_mentions, math.sqrt(n_mentions)))
            names.append(graph.names[node])
            concepts.append((node,))
            keys.append("")
            is_word.append(False)
        starts.append(len(names))
    return Keywords(
        starts=np.array(starts, np.int64),
        names=names,
        weights=np.array(weights, np.float32),
        is_word=np.array(is_word, bool),
        keys=fingerprints_of(keys),
        concepts=Lists.of(concepts),
    )


def _asked(
    tokens: list[tuple[tuple[str, ...], tuple[int, ...]]], stop_words: frozenset[str]
) -> dict[str, _Word]:
    """A query's words by their keys, from each token's words and nodes."""
    found: dict[str, _Word] = {}
    last = ""  # the Chinese character that the token before ended in
    for words, nodes in tokens:
        own = keys_of_words(words, stop_words)
        asked = [(each.key, each.word, True, nodes) for each in own]
        if more := asked_words(words)[len(words) :]:
            asked += [(each.key, each.word, False, ()) for each in keys_of_words(more, stop_words)]
        if last and is_han(words[0]):
            asked.append((last + words[0][0], last + words[0][0], True, ()))
        last = words[-1][-1] if is_han(words[-1]) else ""
        for key, spelled, is_affirmed, own_nodes in asked:
            word = found.get(key) or found.setdefault(key, _Word(keyword_name(spelled)))
            word.count += 1
            word.is_affirmed |= is_affirmed
            word.nodes += tuple(node for node in own_nodes if node not in word.nodes)
    return found


class WordKey(NamedTuple):
    """One key of a token, with the first and last of the token's words or characters in it."""

    key: str
    word: str
    first: int
    last: int


@lru_cache(2**16)
def keys_of_words(words: tuple[str, ...], stop_words: frozenset[str]) -> list[WordKey]:
    """Chinese is read as characters and pairs of them, since texts may be cut in other places."""
    found, n_units = [], 0
    for is_chinese, group in groupby(words, lambda word: bool(is_han(word))):
        if is_chinese:
            run = "".join(group)
            singles = [(n, n) for n, character in enumerate(run) if character not in stop_words]
            for first, last in [*singles, *pairwise(range(len(run)))]:
                key = run[first : last + 1]
                found.append(WordKey(key, key, n_units + first, n_units + last))
            n_units += len(run)
            continue
        for word in group:
            if word not in stop_words:
                found.append(WordKey(word_key(word), word, n_units, n_units))
            n_units += 1
    return found


def asked_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Of a query's token. "Absence of sweating" may name a finding, so denied words count too."""
    return (*words, *words[0][1:].split("_")) if words[0][0] in (DENIED, ANOTHERS) else words


@lru_cache(2**17)
def word_key(word: str) -> str:
    """What a word that is not Chinese is matched by, before its fingerprint is taken."""
    if not (word.isascii() and word.isalpha() and word.islower()):
        return word
    return PorterStemmer().stem(word)  # it keeps state, so threads cannot share one


def keyword_name(word: str) -> str:
    return spelled_out(word).replace("_", " ")


def concept_keys(nodes: Sequence[int] | np.ndarray) -> Keys:
    """A concept's key is its node. No word's fingerprint is that small, but by a remote chance."""
    return np.array(nodes, np.uint64)


def _is_character(key: str) -> bool:
    return len(key) == 1 and bool(is_han(key))
