"""A fitted linker's work on phrases, any number of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise, repeat
from typing import Self, TypeVar

import numpy as np

from gensim_hmt.common.blocks import blocks, map_on_threads
from gensim_hmt.common.records import records_of
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.linking.links import Link
from gensim_hmt.linking.phrases.assigning import Assigner
from gensim_hmt.linking.phrases.catalogue import Catalogue
from gensim_hmt.linking.phrases.chooser import Chooser
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.index import ConceptIndex, Texts, keys_for
from gensim_hmt.linking.phrases.lent import Lent
from gensim_hmt.linking.phrases.parts import find_endings
from gensim_hmt.linking.phrases.precision import Checks
from gensim_hmt.linking.phrases.ranking import BroaderHit, Ranker
from gensim_hmt.terms.compact import CompactRows
from gensim_hmt.terms.index import Segment

Answer = TypeVar("Answer")

# The least that `assign` accepts by default. A chooser's examples showed how many concepts to give,
# but without one, only a high bar keeps out the neighbours of a concept that is missing.
_THRESHOLD, THRESHOLD_OF_CHOOSER, _THRESHOLD_UNLEARNED = 0.8, 0.35, 0.5
ENOUGH_ANSWERS = 50  # for scores to count as probabilities
# With so many, it has moved all the way to that of a learned score, and to a chooser's.
_ANSWERS_FOR_THRESHOLD, _COMPOUNDS_FOR_THRESHOLD = 10, 20
_PHRASES_AT_ONCE, _PAIRS_AT_ONCE = 1024, 8192
_MAX_BRANCHES = 16  # that are kept ready


@dataclass(frozen=True)
class PhraseLinker:
    """`threshold` is the least probability at which `assign` gives a concept, unless it is told."""

    ranker: Ranker
    chooser: Chooser | None
    threshold: float
    workers: int
    # What `assign` gave for held-out examples of the last full fit, and for those since.
    fitted_checks: Checks = field(default_factory=Checks.none)
    recent_checks: Checks = field(default_factory=Checks.none)
    picked: frozenset[str] = frozenset()  # the examples' phrases that are no fair sample

    @classmethod
    def of(cls, ranker: Ranker, chooser: Chooser | None, workers: int) -> Self:
        return cls(ranker, None, 1, workers).with_chooser(chooser)

    def with_chooser(self, chooser: Chooser | None) -> Self:
        """And with the threshold that suits it."""
        answers = self.ranker.index.answers
        threshold = _THRESHOLD
        if not self.ranker.scorer.is_calibrated:
            trust = min(len(answers) / _ANSWERS_FOR_THRESHOLD, 1)
            threshold = trust * _THRESHOLD + (1 - trust) * _THRESHOLD_UNLEARNED
        if chooser is not None:
            trust = min(answers.n_compounds / _COMPOUNDS_FOR_THRESHOLD, 1)
            threshold = trust * THRESHOLD_OF_CHOOSER + (1 - trust) * threshold
        return replace(self, chooser=chooser, threshold=threshold)

    @property
    def catalogue(self) -> Catalogue:
        return self.ranker.index.catalogue

    @property
    def is_calibrated(self) -> bool:
        n_recent = int(np.count_nonzero(self.ranker.index.recent.counts))
        return self.ranker.scorer.is_calibrated or n_recent >= ENOUGH_ANSWERS

    @property
    def checks(self) -> Checks:
        return self.fitted_checks + self.recent_checks

    @property
    def endings(self) -> str:
        return self.chooser.endings if self.chooser else find_endings(self.catalogue.kb.terms)

    def within(self, names: tuple[str, ...]) -> Self:
        """One that keeps to these branches, types or ranges of codes."""
        if (branch := self._branches.get(names)) is None:
            branch = replace(self, ranker=self.ranker.within(self.ranker.branches.select(names)))
            if len(self._branches) >= _MAX_BRANCHES:
                self._branches.clear()
            self._branches[names] = branch
        return branch

    @cached_property
    def _branches(self) -> dict[tuple[str, ...], Self]:
        return {}

    def rank(self, phrases: Sequence[str], topn: int) -> list[list[Hit]]:
        return self._each_ranked(phrases, topn, lambda rankings: rankings)

    def link(self, phrases: Sequence[str], topn: int) -> list[list[Link]]:
        """`links_of(rank(...))`. One thread makes its links while another is in a kernel."""
        return list(map(list, self._each_ranked(phrases, topn, self.links_of)))

    def assign(self, phrases: Sequence[str], threshold: float | None) -> list[list[Hit]]:
        """With no `threshold`, an exact match is given however ambiguous it is."""
        return self.assign_at(phrases, [threshold])[0]

    def assign_at(
        self, phrases: Sequence[str], thresholds: Sequence[float | None]
    ) -> list[list[list[Hit]]]:
        """`assign` at each of `thresholds`, for the cost of one."""
        assigner = Assigner(self.ranker, self.chooser, self.threshold)
        size = _PHRASES_AT_ONCE // 8
        given = self._each(phrases, lambda block: assigner.assign(block, thresholds), size)
        return [[each[place] for each in given] for place in range(len(thresholds))]

    def link_of(self, hit: Hit) -> Link:
        catalogue = self.catalogue
        name, term = catalogue.name_of(hit.concept), catalogue.kb.terms[hit.term]
        is_broader = isinstance(hit, BroaderHit)
        return Link(catalogue.ids[hit.concept], name, term, hit.probability, is_broader)

    def links_of(self, rankings: list[list[Hit]]) -> list[list[Link]]:
        """`link_of` for every hit, in much less time."""
        catalogue, terms = self.catalogue, self.catalogue.kb.terms
        hits = list(chain.from_iterable(rankings))
        concepts, probabilities, _, rows, _ = zip(*hits, strict=True) if hits else [()] * 5
        name_rows = catalogue.name_rows[np.array(concepts, np.intp)].tolist()
        links = records_of(
            Link,
            list(map(catalogue.ids.__getitem__, concepts)),
            map(terms.__getitem__, name_rows),
            map(terms.__getitem__, rows),
            probabilities,
            map(isinstance, hits, repeat(BroaderHit)),
        )
        bounds = accumulate(map(len, rankings), initial=0)
        return [links[start:stop] for start, stop in pairwise(bounds)]

    def adding(self, kb: KnowledgeBase) -> Self:
        """`kb` starts with this one's terms."""
        old, catalogue = self.ranker.index, Catalogue.of(kb)
        engine, n_old = old.engine, len(old.catalogue.kb)
        new = kb.terms[n_old:]
        engine = engine.with_queries(
            new, keys_for(engine.lexicon, new), [()] * len(new), self.workers
        )
        rows = np.r_[:n_old, engine.n_terms : len(engine), n_old : engine.n_terms]
        keys, types = engine.keys, [*map(kb.types_of, kb), *[()] * (engine.n_terms - n_old)]
        table = engine.lexicon.read(engine.texts(rows), [keys[row] for row in rows], types)
        spaces: list[CompactRows] = [engine.vectors(rows, n) for n in range(engine.n_spaces)]
        segment = Segment.of(table, engine.encoder, spaces)
        engine = replace(engine, segments=(segment,), n_terms=len(rows), n_fitted=len(rows))
        # An unlinked term may have got a concept, and with that another id.
        ids = (i if i in catalogue.number else kb.concepts_of(i)[0].id for i in old.catalogue.ids)
        numbers = np.array([catalogue.number[id_] for id_ in ids])
        choices, recent = old.choices.renumbered(numbers), old.recent.renumbered(numbers)
        texts = Texts.of(table, len(kb))
        lent = Lent.of(catalogue, old.lent.background, engine.encoder)
        index = ConceptIndex(catalogue, choices, texts, engine, old.rules, lent=lent)
        return replace(self, ranker=replace(self.ranker, index=index.with_recent(recent)))

    def _each_ranked(
        self, phrases: Sequence[str], topn: int, finish: Callable[[list[list[Hit]]], list[Answer]]
    ) -> list[Answer]:
        is_allowed = self.ranker.index.is_allowed
        topn = min(topn, len(self.catalogue) if is_allowed is None else int(is_allowed.sum()))
        # Every thread gets a share, unless that would be too small to be worth one.
        size = max(len(phrases) // (2 * self.workers) + 1, _PHRASES_AT_ONCE // 8)
        size = min(size, _PAIRS_AT_ONCE // (topn + 1) + 1, _PHRASES_AT_ONCE)
        return self._each(phrases, lambda block: finish(self._rank(block, topn)), size)

    def _rank(self, phrases: list[str], topn: int) -> list[list[Hit]]:
        """A code that was typed comes first. Alone, it leaves nothing to be scored."""
        ranker = self.ranker
        rankings = ranker.rank(phrases, topn)
        for place, typed in ranker.codes.find_each(phrases):
            if not ranker.index.exact.rows(phrases[place]):
                others = ranker.rank([typed.rest], topn)[0] if typed.rest else []
                others = [hit for hit in others if hit.concept not in typed.concepts]
                rankings[place] = (ranker.hits_of_codes(typed.concepts) + others)[:topn]
        return rankings

    def _each(
        self, phrases: Sequence[str], job: Callable[[list[str]], list[Answer]], size: int
    ) -> list[Answer]:
        """`job` is given each distinct phrase once, in blocks of `size`."""
        distinct = list(dict.fromkeys(phrases))
        parts = (distinct[block] for block in blocks(len(distinct), size))
        answers = (hits for part in map_on_threads(job, parts, self.workers) for hits in part)
        return list(map(dict(zip(distinct, answers, strict=True)).__getitem__, phrases))
