"""Ranking concepts for phrases: exact matches first, and then the scored candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Positions, best_first, is_among
from gensim_hmt.common.lists import Lists
from gensim_hmt.linking.phrases.accounting import Accountant
from gensim_hmt.linking.phrases.branches import Branches
from gensim_hmt.linking.phrases.codes import Codes
from gensim_hmt.linking.phrases.exact import EXACT_LOGIT, Hit
from gensim_hmt.linking.phrases.features import COLUMN, Candidates, compare
from gensim_hmt.linking.phrases.index import ConceptIndex, Phrases
from gensim_hmt.terms.scoring.regression import softmax
from gensim_hmt.terms.scoring.scorer import Columns, PairScorer, as_table

Banned = Sequence[Collection[int]]  # for each phrase, concepts to treat as missing

_WIDENING = 4  # from one round's number of candidates to the next's


class BroaderHit(Hit):
    """A category, whose probability is that of all the candidates within it."""

    __slots__ = ()


class Scored(NamedTuple):
    """Each phrase's candidates, with one value for each candidate in the other fields."""

    concepts: Lists
    logits: Floats
    term_rows: Positions


@dataclass(frozen=True)
class Ranker:
    """`doubt` is the vote against all that an exact match says."""

    index: ConceptIndex
    scorer: PairScorer
    word_weights: Floats
    doubt: float

    def rank(self, phrases: Sequence[str], topn: int, banned: Banned = ()) -> list[list[Hit]]:
        """Up to `topn` for each, best first. Its memory grows with the number of `phrases`.

        A ranking grows in rounds: the exact matches, a short list of candidates, and then ever
        longer lists. A round only adds to its end, so `topn` changes no order or probability.
        """
        banned = banned or [()] * len(phrases)
        matched = list(map(self.hits_of, self.index.exact.rows_of_each(phrases), banned))
        rankings = [hits[:topn] for hits, _ in matched]
        left = np.array([rest for _, rest in matched])  # the probability that is not given yet
        asked = [place for place, hits in enumerate(rankings) if len(hits) < topn]
        k = self.index.rules.n_candidates
        while asked:
            found = self.score([phrases[i] for i in asked], k, [banned[i] for i in asked])
            left[asked] -= _extend([rankings[i] for i in asked], left[asked], found, topn)
            if k >= len(self.index.texts.table):
                break
            # A phrase with no letter or digit has no candidate in any round.
            sizes = zip(asked, found.concepts.sizes.tolist(), strict=True)
            asked = [i for i, size in sizes if len(rankings[i]) < topn and (size or banned[i])]
            k *= _WIDENING
        return rankings

    def match(self, phrase: str, banned: Collection[int] = ()) -> tuple[list[Hit], float]:
        """The exact matches, best first, and the probability that is left for all others."""
        return self.hits_of(self.index.exact.rows(phrase), banned)

    def match_each(self, phrases: Sequence[str]) -> list[list[Hit]]:
        """The hits of `match`, more quickly."""
        return [self.hits_of(rows, ())[0] for rows in self.index.exact.rows_of_each(phrases)]

    def score(self, phrases: Sequence[str], k: int, banned: Banned = ()) -> Scored:
        """About `k` candidates for each of one or more phrases, less the `banned`."""
        index = self.index
        read = self.read(phrases)
        concepts = self.shortlist(read, k)
        if any(banned):
            pairs = zip(concepts.owners.tolist(), concepts.items.tolist(), strict=True)
            concepts = concepts.keeping(np.array([c not in banned[i] for i, c in pairs], bool))
        if index.is_allowed is not None:
            concepts = concepts.keeping(index.is_allowed[concepts.items])
        found = compare(index, read, concepts)
        logits = self.logits(read, found)
        logits -= index.rules.category_cost * index.catalogue.is_category[concepts.items]
        return Scored(concepts, logits, found.term_rows)

    def read(self, phrases: Sequence[str]) -> Phrases:
        return self.index.read(phrases)

    def shortlist(self, phrases: Phrases, k: int) -> Lists:
        return self.index.shortlist(phrases, k)

    def logits(self, phrases: Phrases, found: Candidates) -> Floats:
        table = found.complete(self._word_sums(found))
        return self.scorer.logits(table.take(self._columns, axis=1))

    def evidence(self, phrases: Phrases, found: Candidates) -> Columns:
        """`columns`, and any more that a chooser or an explanation may read."""
        return self.columns(found)

    def contributions(self, evidence: Columns, place: int) -> dict[str, float]:
        """What each feature adds to the log odds of one candidate."""
        return self.scorer.contributions(as_table(evidence, self.scorer.names)[place])

    def columns(self, found: Candidates) -> Columns:
        """All the features of the candidates, with those that `word_weights` give."""
        return found.completed(self._word_sums(found))

    def hits_of(self, rows: list[int], banned: Collection[int]) -> tuple[list[Hit], float]:
        """`match` for a phrase that spells these terms or examples."""
        return self.index.exact.hits(rows, self.doubt, banned)

    def hits_of_codes(self, concepts: Sequence[int]) -> list[Hit]:
        """For concepts whose ids were typed."""
        name_rows, is_allowed = self.index.catalogue.name_rows, self.index.is_allowed
        allowed = (each for each in concepts if is_allowed is None or is_allowed[each])
        return [Hit(each, 1.0, EXACT_LOGIT, name_rows.item(each), True) for each in allowed]

    def within(self, is_allowed: NDArray[np.bool_]) -> Self:
        """One that gives only these concepts."""
        other = replace(self, index=self.index.within(is_allowed))
        vars(other).update(accountant=self.accountant, branches=self.branches, codes=self.codes)
        return other

    @cached_property
    def accountant(self) -> Accountant:
        return Accountant(self.index)

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.index.catalogue)

    @cached_property
    def codes(self) -> Codes:
        return Codes(self.index.catalogue)

    def _word_sums(self, found: Candidates) -> Floats:
        return found.word_features(self.index.texts.tokens).score(self.word_weights)

    @cached_property
    def _columns(self) -> Positions:
        return np.array([COLUMN[name] for name in self.scorer.names], np.intp)


def _extend(rankings: list[list[Hit]], left: np.ndarray, found: Scored, topn: int) -> np.ndarray:
    """Add to each ranking the concepts that it lacks, and return the probability that they took.

    They share what is `left`, and none is likelier than the one before it.
    """
    asking, concepts = found.concepts.owners, found.concepts.items
    ceilings = np.array([hits[-1].probability if hits else 1.0 for hits in rankings])
    chances = np.minimum(left[asking] * softmax(found.concepts, found.logits), ceilings[asking])
    order, ranks = best_first(asking, found.logits)
    taken = [place << 32 | hit.concept for place, hits in enumerate(rankings) for hit in hits]
    if taken:
        order = order[~is_among(asking[order] << 32 | concepts[order], np.sort(taken))]
        places = asking[order]
        lengths = np.array(list(map(len, rankings)))
        ranks = lengths[places] + np.arange(len(order)) - places.searchsorted(places)
    order = order[ranks < topn]
    columns = (concepts, chances, found.logits, found.term_rows)
    fields = zip(*(each[order].tolist() for each in columns), repeat(False), strict=False)
    hits = map(tuple.__new__, repeat(Hit), fields)  # Hit(*each), with no call in Python
    counts = np.bincount(asking[order], minlength=len(rankings))
    for ranking, count in zip(rankings, counts.tolist(), strict=True):
        ranking += islice(hits, count)
    return np.bincount(asking[order], chances[order], len(rankings))
