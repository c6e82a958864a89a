"""The lexical side of a search: BM25 over words and concepts."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.checks import check_fields
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.graph import Graph
from gensim_hmt.facets.analysis.postings import Keys, Postings
from gensim_hmt.facets.analysis.reading import (
    ANOTHERS,
    DENIED,
    TokenizedDocuments,
    spelled_out,
    stressing_the_start,
)
from gensim_hmt.terms.spellings import fingerprints_of
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.porter import PorterStemmer
from gensim_hmt.text.units import is_han

_CONCEPT = " "  # no word starts with it


@dataclass(frozen=True)
class KeywordRules:
    """Saved with an index."""

    # In a default search, a cosine of 1 is worth this much BM25 for each word of the query,
    facet_worth: float
    least_words: int  # which is taken to have at least this many.
    # The text facet then also compares with the best few matches, which stand for the query.
    n_feedback: int
    feedback_share: float
    feedback_scale: float  # the BM25 by which a match trails when it counts 1/e as much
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
    narrower_decay: float  # for each step down from the query's concept
    max_steps_down: int

    def __post_init__(self) -> None:
        check_fields(self)


DEFAULT_KEYWORD_RULES = KeywordRules(
    facet_worth=1.3,
    least_words=3,
    n_feedback=10,
    feedback_share=0.65,
    feedback_scale=1.6,
    saturation=1.4,
    length_share=0.75,
    presence=0.4,
    start_boost=0.5,
    start_span=15.0,
    full_boost_length=120.0,
    concept=0.3,
    character=0.3,
    denied=0.3,
    narrower_decay=0.5,
    max_steps_down=6,
)


@dataclass(frozen=True)
class Keywords:
    """A query. Each of its `names` stands for some `keys`: a concept, for those below it too."""

    names: list[str]  # as `explain` shows them
    weights: Floats
    keys: Keys
    expansion: SparseRows  # names x keys

    def matches(self, counts: SparseRows, lengths: Floats, rules: KeywordRules) -> SparseRows:
        """names x documents: each one's part of BM25, from the `counts` of keys x documents.

        `lengths` is 0 for a removed document.
        """
        found = self.expansion @ counts
        n_documents = max(int(np.count_nonzero(lengths)), 1)
        rarity = np.log1p((n_documents - found.sizes + 0.5) / (found.sizes + 0.5))
        relative = lengths[found.indices] * (n_documents / max(float(lengths.sum()), 1))
        half = rules.saturation * (1 - rules.length_share + rules.length_share * relative)
        worth = found.data / (found.data + half) + rules.presence * np.minimum(found.data, 1)
        return found.with_data(worth).scale_rows(self.weights * rarity)


def index_keywords(
    tokenized: TokenizedDocuments, stop_words: Container[str], rules: KeywordRules
) -> Postings:
    counts, names = _count_words(tokenized, stop_words, rules)
    nodes, columns = np.unique(tokenized.nodes.indices, return_inverse=True)
    is_mention = SparseRows.of(Lists(columns.astype(np.int32), tokenized.nodes.indptr), len(nodes))
    mentions = _stressed(tokenized, rules) @ is_mention
    keys = np.append(fingerprints_of(list(names)), concept_keys(nodes.tolist()))
    # A text of stop words that are a term, such as "all", has no other length.
    lengths = np.maximum(counts.sums(), mentions.sizes)
    return Postings.of(SparseRows.side_by_side([counts, mentions]), keys, lengths)


def keywords_of(
    text: TokenizedDocuments, stop_words: Container[str], graph: Graph, rules: KeywordRules
) -> Keywords:
    """Of one text. A word that it repeats counts for the root of its count."""
    affirmed = _count_words(text, stop_words, rules)[1]
    spellings = list(map(asked_words, text.spellings))
    counts, names = _count_words(replace(text, spellings=spellings), stop_words, rules)
    shares = [
        (1 if key in affirmed else rules.denied) * (rules.character if _is_character(key) else 1)
        for key in names
    ]
    word_weights = shares * np.sqrt(counts.row(0))
    mentions = (text.kinds @ text.nodes).row(0)
    nodes = np.flatnonzero(mentions).tolist()
    concept_weights = rules.concept * np.minimum(mentions[nodes], np.sqrt(mentions[nodes]))
    below = [graph.steps_down(node, rules.max_steps_down) for node in nodes]
    # A word stands for its own key, and a concept for a key of each node below it.
    steps = Lists.of([*[[0]] * len(names), *(each.values() for each in below)])
    n_keys = len(steps.items)
    columns = Lists(np.arange(n_keys, dtype=np.int32), steps.starts)
    narrower = [node for each in below for node in each]
    return Keywords(
        names=[*names.values(), *(graph.names[node] for node in nodes)],
        weights=np.append(word_weights, concept_weights).astype(np.float32),
        keys=np.append(fingerprints_of(list(names)), concept_keys(narrower)),
        expansion=SparseRows.of(columns, n_keys, rules.narrower_decay**steps.items),
    )


def asked_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Of a query's token. "Absence of sweating" may name a finding, so denied words count too."""
    return (*words, *words[0][1:].split("_")) if words[0][0] in (DENIED, ANOTHERS) else words


def word_key(word: str) -> str:
    """What a word that is not Chinese is matched by, before its fingerprint is taken."""
    # A stemmer keeps state, so threads cannot share one.
    return PorterStemmer().stem(word) if word.isascii() and word.isalpha() else word


def chinese_keys(run: str, stop_words: Container[str]) -> list[str]:
    """The same for a run of Chinese: its characters, and then its pairs of them."""
    return [*(c for c in run if c not in stop_words), *map("".join, pairwise(run))]


def keyword_name(word: str) -> str:
    return spelled_out(word).replace("_", " ")


def concept_keys(nodes: Sequence[int]) -> Keys:
    return fingerprints_of([f"{_CONCEPT}{node}" for node in nodes])


def _is_character(key: str) -> bool:
    return len(key) == 1 and bool(is_han(key))


def _stressed(tokenized: TokenizedDocuments, rules: KeywordRules) -> SparseRows:
    boost = rules.start_boost, rules.start_span, rules.full_boost_length
    return stressing_the_start(tokenized.kinds, *boost)


def _count_words(
    tokenized: TokenizedDocuments, stop_words: Container[str], rules: KeywordRules
) -> tuple[SparseRows, dict[str, str]]:
    """documents x keys, and each key with a word that has it.

    Chinese is read as characters and pairs of them, since two texts may be cut in different places.
    """
    number: defaultdict[str, int] = defaultdict(count().__next__)
    stems = Memo(word_key)
    names: dict[str, str] = {}

    def keys_of(words: tuple[str, ...]) -> Iterator[int]:
        for is_chinese, run in groupby(words, lambda word: bool(is_han(word))):
            if is_chinese:
                yield from map(number.__getitem__, chinese_keys("".join(run), stop_words))
                continue
            for word in run:
                if word not in stop_words:
                    names.setdefault(stems[word], keyword_name(word))
                    yield number[stems[word]]

    of_kinds = Lists.of(map(keys_of, tokenized.spellings))
    rows, places, bigrams = _boundary_bigrams(tokenized)
    columns = np.array([number[bigram] for bigram in bigrams], np.intp)[places]
    counts = _stressed(tokenized, rules) @ SparseRows.of(of_kinds, len(number))
    if bigrams:
        across = SparseRows.of_cells(rows, columns, None, (len(counts), len(number)))
        both = SparseRows.side_by_side([counts, across])
        counts = both.renumbered(np.tile(np.arange(len(number)), 2), len(number)).merged()
    return counts, {key: names.get(key, key) for key in number}


def _boundary_bigrams(tokenized: TokenizedDocuments) -> tuple[Positions, Positions, list[str]]:
    """Where two Chinese tokens meet: the document, which of the bigrams, and the distinct ones."""
    kinds, spellings = tokenized.kinds, tokenized.spellings
    firsts = np.array([ord(w[0][0]) if is_han(w[0]) else 0 for w in spellings], np.int32)
    if not firsts.any():
        return np.zeros(0, np.intp), np.zeros(0, np.intp), []
    lasts = np.array([ord(w[-1][-1]) if is_han(w[-1]) else 0 for w in spellings], np.int32)
    before, after = lasts[kinds.indices[:-1]], firsts[kinds.indices[1:]]
    rows = kinds.columns.owners
    is_boundary = (before > 0) & (after > 0) & (rows[:-1] == rows[1:])
    codes = before[is_boundary].astype(np.int64) << 32 | after[is_boundary]
    codes, places = np.unique(codes, return_inverse=True)
    bigrams = [chr(code >> 32) + chr(code & 0xFFFFFFFF) for code in codes.tolist()]
    return rows[1:][is_boundary], places, bigrams
