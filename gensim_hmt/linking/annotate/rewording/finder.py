"""Finding the terms that a text words in its own way: proposals, and the judges that keep them."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from gensim_hmt.common.lists import Lists
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.clauses import Clauses, Vocabulary
from gensim_hmt.linking.annotate.rewording.items import find_items, propose_items
from gensim_hmt.linking.annotate.rewording.proposing import Proposals, propose, standing_alone
from gensim_hmt.linking.annotate.rewording.sharing import Mentions, Shared, share_words
from gensim_hmt.linking.annotate.rewording.words import may_be_in_term
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.terms.scoring.perceptron import Perceptron
from gensim_hmt.terms.scoring.scorer import NO_BOUNDS, Columns, PairScorer
from gensim_hmt.text.analysis import HAN, Analysis

LEAST_PROPOSED = 0.45
_MOST = 0.99  # only a term's own spelling is certain
Refuses = Callable[[list[str], np.ndarray], np.ndarray]  # phrases, as mentions of these concepts
Rank = Callable[[list[str]], list[list[Hit]]]


class Judged(NamedTuple):
    proposals: Proposals
    columns: Columns
    chances: np.ndarray

    def take(self, chosen: np.ndarray) -> "Judged":
        """Without the features."""
        return Judged(self.proposals.take(chosen), {}, self.chances[chosen])

    @property
    def mentions(self) -> Mentions:
        return Mentions(self.proposals.spans, self.proposals.concepts, self.chances)


class RewordingFinder:
    """Threads can share it. `rank` is None if there is no linker whose scores are probabilities.

    Sentences of more than `max_sentence` units are passed over.
    """

    def __init__(
        self, index: BagIndex, parents: Lists, rank: Rank | None, max_sentence: int | None = None
    ) -> None:
        self._index, self._parents, self._rank = index, parents, rank
        self._max_sentence = max_sentence
        self.vocabulary, self.judges = Vocabulary(index), built_in_judges()

    def add_to(
        self,
        analysis: Analysis,
        terms: Mentions,
        inner: Mentions | None,
        least: float,
        refuses: Refuses,
    ) -> Mentions:
        """The `terms` that were matched, which do not overlap, with the mentions that they lack.

        With the `inner` terms too, mentions keep all their words, and may overlap.
        """
        clauses = Clauses.of(analysis, self.vocabulary, terms.spans)
        named, parts, kinds = terms, [], self.judge(clauses, terms, inner is not None)
        for judged in kinds.values():
            # Of two ways to find one mention, the earlier has the closer span.
            if not len(chosen := np.flatnonzero(judged.chances >= least)):
                continue
            likely = judged.take(chosen)
            likely = likely.take(np.flatnonzero(~likely.mentions.repeat(named)))
            phrases = [analysis.text_of(*span) for span in likely.proposals.spans.pairs()]
            parts.append(likely.take(np.flatnonzero(~refuses(phrases, likely.proposals.concepts))))
            named = Mentions.joined([named, parts[-1].mentions])
        if not parts and inner is None:
            return terms
        is_word = may_be_in_term(clauses.roles) | (analysis.traits & HAN > 0)
        shared = Shared(terms, terms)
        if parts:
            proposals = Proposals.joined([each.proposals for each in parts])
            chances = np.concatenate([each.chances for each in parts])
            shared = share_words(terms, proposals, chances, is_word)
        if inner is None:
            return shared.apart
        if "bags" not in kinds:
            return Mentions.joined([shared.whole, inner]).distinct()
        rest = self._inside(kinds["bags"], shared.whole, is_word)
        rest = rest.take(np.flatnonzero(rest.chances >= least))
        phrases = [analysis.text_of(*span) for span in rest.spans.pairs()]
        rest = rest.take(np.flatnonzero(~refuses(phrases, rest.concepts)))
        return Mentions.joined([shared.whole, inner, rest]).distinct()

    def _inside(self, bags: Judged, outer: Mentions, is_word: np.ndarray) -> Mentions:
        """Those within `outer` that skip no word, the likeliest first.

        The judge holds it against a proposal that it is part of something longer, so it is asked
        as if each stood alone.
        """
        is_solid = bags.proposals.spans.n_marked(is_word) == bags.proposals.n_words
        inside = np.flatnonzero(is_solid & bags.mentions.are_inside(outer))
        columns = standing_alone({name: each[inside] for name, each in bags.columns.items()})
        found = self._judged("bags", bags.proposals.take(inside), columns).mentions
        return found.take(np.argsort(-found.chances, kind="stable"))

    def judge(self, clauses: Clauses, terms: Mentions, nested: bool = False) -> dict[str, Judged]:
        """The proposals of each kind, with the chance that each is right."""
        bags = propose(clauses, self._index, terms.spans, nested, self._max_sentence)
        judged = {"bags": self._judged("bags", *bags)} if bags else {}
        if self._rank and (items := find_items(clauses, self._index, terms.spans)).phrases:
            sure = terms._replace(chances=np.ones_like(terms.chances))
            others = Mentions.joined([sure, *(each.mentions for each in judged.values())])
            found = propose_items(
                items, self._rank(items.phrases), clauses, self._index, others, self._parents
            )
            judged["items"] = self._judged("items", *found)
        return judged

    def _judged(self, kind: str, proposals: Proposals, columns: Columns) -> Judged:
        logits = self.judges[kind].score(columns).astype(np.float64).clip(-30, 30)
        return Judged(proposals, columns, np.minimum(1 / (1 + np.exp(-logits)), _MOST))


def judge_from(saved: Mapping[str, Any]) -> PairScorer:
    """From the `names` of its features and the layers of its `perceptrons`."""
    perceptrons = [
        Perceptron([np.array(layer, np.float32) for layer in layers])
        for layers in saved["perceptrons"]
    ]
    baseline = np.zeros(len(saved["names"]), np.float32)
    return PairScorer(
        saved["names"], perceptrons, NO_BOUNDS, baseline, np.zeros((0, 2), np.float32)
    )


@cache
def built_in_judges() -> dict[str, PairScorer]:
    """benchmarks/annotating_weights.py fits them."""
    saved = json.loads(files(__package__).joinpath("judges.json").read_text("utf-8"))
    return {kind: judge_from(each) for kind, each in saved.items()}
