"""Documents as sequences of numbered tokens, and as counts of words and concepts."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Positions
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.graph import Graph

# These start the word that stands for a denied mention, and for one that is another person's.
DENIED, ANOTHERS = "¬", "§"

# A token's words and terms, and whether it is a hypothetical mention.
Kind = tuple[tuple[str, ...], tuple[str, ...], bool]


class NumberedTokens(NamedTuple):
    """Some documents end to end. Two of their `kinds` may be equal."""

    kinds: list[Kind]
    sequence: Lists


@dataclass(frozen=True)
class TokenizedDocuments:
    """Equal tokens are of one kind, so that each is looked up once."""

    kinds: SparseRows  # documents x kinds; a row keeps its tokens' order and repeats
    words: list[list[str]]  # of each kind, with no stop words or numbers; a phrase is also a word
    nodes: SparseRows  # kinds x nodes; an ambiguous mention is split among its nodes
    spellings: list[tuple[str, ...]]  # all the words of each kind
    is_hypothetical: NDArray[np.bool_]  # of each kind: "return if fever develops"

    @classmethod
    def of(cls, numbered: NumberedTokens, graph: Graph, stop_words: Container[str]) -> Self:
        number: defaultdict[Kind, int] = defaultdict(count().__next__)
        kinds, sequence = numbered
        renumbered = np.fromiter(map(number.__getitem__, kinds), np.int32, len(kinds))
        tokens = Lists(renumbered[sequence.items], sequence.starts)
        named = [sorted(graph.nodes_of(terms)) if terms else () for _, terms, _ in number]
        shares = np.array([1 / len(nodes) for nodes in named for _ in nodes], np.float32)
        return cls(
            SparseRows.of(tokens, len(number)),
            [content_words(words, bool(terms), stop_words) for words, terms, _ in number],
            SparseRows.of(Lists.of(named), len(graph), shares),
            [words for words, _, _ in number],
            np.array([is_hypothetical for _, _, is_hypothetical in number], bool),
        )

    def __len__(self) -> int:
        return len(self.kinds)

    def count(self, row_of_word: Mapping[str, int]) -> "CountedDocuments":
        rows = ([row_of_word[w] for w in words if w in row_of_word] for words in self.words)
        kind_words = SparseRows.of(Lists.of(rows), len(row_of_word))
        return CountedDocuments(self.kinds, kind_words, self.nodes)


@dataclass(frozen=True)
class CountedDocuments:
    """Tokenized documents in terms of one vocabulary. `words` and `nodes` are their counts."""

    kinds: SparseRows  # documents x kinds of token
    kind_words: SparseRows  # kinds x words
    kind_nodes: SparseRows  # kinds x nodes

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, rows: Positions) -> Self:
        return replace(self, kinds=self.kinds.take(rows))

    def sequence(self, row: int) -> np.ndarray:
        return self.kinds.indices[self.kinds.indptr[row] : self.kinds.indptr[row + 1]]

    @cached_property
    def words(self) -> SparseRows:
        return self.kinds @ self.kind_words

    @cached_property
    def nodes(self) -> SparseRows:
        return self.kinds @ self.kind_nodes


def stressing_the_start(
    kinds: SparseRows, boost: float, span: float, full_length: float
) -> SparseRows:
    """The token at place p counts 1 + boost * exp(-p / span) times.

    In a text of fewer than `full_length` tokens, the boost shrinks in step.
    """
    lengths = kinds.sizes
    decay = np.exp(-np.arange(lengths.max(initial=0), dtype=np.float32) / np.float32(span))
    places = np.arange(len(kinds.indices)) - kinds.indptr[:-1].repeat(lengths)
    boosts = (boost * np.minimum(lengths / full_length, 1)).astype(np.float32)
    return kinds.with_data(1 + boosts.repeat(lengths) * decay[places])


def content_words(
    words: tuple[str, ...], is_mention: bool, stop_words: Container[str]
) -> list[str]:
    kept = [word for word in words if word.lower() not in stop_words and _has_letter(word)]
    if is_mention and (len(words) > 1 or not kept):
        kept.append(phrase_key(words))
    return kept


def _has_letter(word: str) -> bool:
    return word.isalpha() or any(map(str.isalpha, word))


def spelled_out(words: str) -> str:
    return words.replace(DENIED, "no ").replace(ANOTHERS, "another's ")


def phrase_key(words: Iterable[str]) -> str:
    """As in a model's keys, `_` parts words but not Han characters."""
    key = ""
    for word in words:
        key += f"_{word}" if key and key[-1] < "\u3400" and word < "\u3400" else word
    return key.lower()
