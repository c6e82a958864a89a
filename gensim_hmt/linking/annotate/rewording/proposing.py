"""Proposing mentions that have a term's roots in another order or form, and describing them."""

from typing import NamedTuple, Self

import numpy as np

from gensim_hmt.linking._judging import Describer
from gensim_hmt.linking._proposing import MAX_WIDTH, find_bags
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.clauses import Clauses
from gensim_hmt.terms.scoring.scorer import Columns
from gensim_hmt.text.analysis import STEMS
from gensim_hmt.text.matching.phrasebook import hashes_of, split_list
from gensim_hmt.text.matching.spans import Spans

BITS = 1 << np.arange(MAX_WIDTH)
# These mean something else than their relatives: an episode is not episodic, nor recurrent.
ONLY_AS_WRITTEN = hashes_of(
    split_list("episode, complication, primary, process, approach, health, hydrophobic"), STEMS
)


class Proposals(NamedTuple):
    """Some units that may name a concept together. Bit n of a mask is unit n of the span."""

    spans: Spans
    concepts: np.ndarray
    masks: np.ndarray  # of its words
    own_masks: np.ndarray  # of those that a conjunct does not share, or else 0
    n_words: np.ndarray  # with those in its heading

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.spans.take(chosen), *(each[chosen] for each in self[1:]))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        spans, *others = zip(*parts, strict=True)
        return cls(Spans.joined(spans), *map(np.concatenate, others))


def propose(
    clauses: Clauses, index: BagIndex, terms: Spans, nested: bool, max_sentence: int | None
) -> tuple[Proposals, Columns] | None:
    """With their features, if there are any. `terms` spell a term, and are not proposed again.

    If `nested`, one may be part of a longer phrase.
    """
    sentences = clauses.sentences
    if max_sentence is not None and len(clauses.roots) > max_sentence:
        sentences = sentences[sentences[:, 1] - sentences[:, 0] <= max_sentence]
    rows = find_bags(clauses.roots, clauses.roles, sentences, index)
    if not len(rows):
        return None
    term_stops = np.zeros(len(clauses.roots), np.int32)
    term_stops[terms.firsts] = terms.stops
    describer = Describer(clauses, index, clauses.analysis.steps(STEMS), ONLY_AS_WRITTEN)
    if (described := describer.describe(rows, term_stops, nested)) is None:
        return None
    (firsts, stops, *others), columns = described
    return Proposals(Spans(firsts, stops), *others), columns


def standing_alone(columns: Columns) -> Columns:
    """As they would be if each proposal were an item of a list."""
    names = [name for name in columns if name.startswith(("before.", "after.", "in_terms"))]
    return columns | {name: np.full_like(columns[name], "ends_item" in name) for name in names}
