"""A fitted linker's work on running text: finding mentions, linking them, and their status."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np

from gensim_hmt.common.blocks import blocks, map_on_threads
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.records import records_of
from gensim_hmt.linking.annotate.context import Context, is_contested
from gensim_hmt.linking.annotate.detecting import Detector, SpanModel
from gensim_hmt.linking.annotate.edges import widened
from gensim_hmt.linking.annotate.modifiers import find_modifiers
from gensim_hmt.linking.annotate.reading import Candidates, Phrase, Reading
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.finder import LEAST_PROPOSED, RewordingFinder
from gensim_hmt.linking.annotate.rewording.sharing import Mentions
from gensim_hmt.linking.annotate.screening import Screen
from gensim_hmt.linking.asserting import Assertions
from gensim_hmt.linking.checks import Document
from gensim_hmt.linking.links import Annotation
from gensim_hmt.linking.phrases.accounting import Meanings, meanings_of
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.linker import PhraseLinker
from gensim_hmt.linking.phrases.ranking import Ranker
from gensim_hmt.text.matching.matcher import TermMatcher
from gensim_hmt.text.matching.phrasebook import WordLists
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.matching.wording import Swap, Wording, learn_swaps, swaps_of
from gensim_hmt.text.status.reader import StatusReader

# The least probability of an annotation, unless the user gives one. For a given span the user
# vouches that it is a mention, and for a guessed one nothing but the linker does.
_LEAST_GIVEN, _LEAST_DETECTED, _LEAST_GUESSED = 0.05, 0.3, 0.7
# A document chooses among a phrase's first concepts, by those of its mentions that are sure.
_N_RIVALS, _SURE = 5, 0.6
# A large batch is quicker, unless it leaves a thread with nothing to do.
_LEAST_BATCH, _MAX_BATCH = 300_000, 2_000_000  # characters
_PHRASES_AT_ONCE = 2048
_MAX_REMEMBERED = 200_000


class _Linked(NamedTuple):
    """A phrase's likeliest concept, or -1."""

    concept: int
    probability: float
    is_contested: bool
    hits: list[Hit]

    @classmethod
    def of(cls, hits: list[Hit]) -> Self:
        if not hits:
            return cls(-1, 0.0, False, hits)
        return cls(hits[0].concept, hits[0].probability, is_contested(hits), hits)


@dataclass(frozen=True)
class Annotator:
    """`examples` has the concept id of each phrase that is looked for like a term.

    With a `tagger` there are no `swaps`, since it has its own way of guessing.
    """

    linker: PhraseLinker
    examples: Mapping[str, str]
    cues: WordLists
    wording: WordLists
    swaps: Sequence[Swap] = ()
    tagger: SpanModel | None = None
    orphans: Sequence[tuple[str, tuple[str, ...]]] = ()  # examples whose concepts are gone
    _linked: dict[Phrase, _Linked] = field(default_factory=dict, init=False, repr=False)

    def fitted(self, documents: Sequence[Document]) -> Self:
        """With a tagger for `documents` or, if there is none at all, with swaps."""
        if documents:
            kb = self.linker.catalogue.kb
            return replace(self, tagger=SpanModel.learn(documents, kb, self._matcher))
        if self.tagger is not None:
            return self
        terms = self.linker.ranker.index.texts.table.terms
        return replace(self, swaps=learn_swaps(terms, self._synonyms))

    def annotate(
        self,
        texts: Sequence[str],
        threshold: float | None,
        branch: PhraseLinker | None = None,
        nested: bool = False,
    ) -> list[list[Annotation]]:
        """`branch` is `linker`, kept to some concepts. Mentions of the others are left out."""
        starts = np.cumsum([0, *map(len, texts)])
        n_batches = self.linker.workers * (starts[-1] // (_MAX_BATCH * self.linker.workers) + 1)
        batches = starts[:-1] // max(starts[-1] // n_batches + 1, _LEAST_BATCH)
        bounds = [*np.flatnonzero(np.diff(batches, prepend=-1)).tolist(), len(texts)]
        parts = (texts[first:stop] for first, stop in pairwise(bounds))
        finders = self._matcher, self._detector, self.finder
        job = partial(self._annotate, *finders, threshold, branch, nested)
        return list(chain.from_iterable(map_on_threads(job, parts, self.linker.workers)))

    def annotate_spans(
        self,
        text: str,
        offsets: Sequence[tuple[int, int]],
        threshold: float | None,
        branch: PhraseLinker | None = None,
    ) -> list[Annotation]:
        reading, given = Reading([text], self._matcher), slice(len(offsets))
        candidates = reading.given(offsets)
        link = self._link_phrases if branch is None else partial(_linked_by, branch.ranker)
        concepts, chances = (each[given] for each in self._link(reading, candidates, link))
        is_refused = chances < (_LEAST_GIVEN if threshold is None else threshold)
        concepts[is_refused], chances[is_refused] = -1, 0
        starts, ends = Spans.of(offsets)
        spans = candidates.spans.take(given)
        return self._annotations(reading, spans, (starts, ends), concepts, chances)

    # These are made on first use, since many linkers never see a document.

    @cached_property
    def rewordings(self) -> Meanings:
        return meanings_of([*self.swaps, *swaps_of(self.wording["variants"])])

    @cached_property
    def bags(self) -> BagIndex:
        """A saved file holds them."""
        index = self.linker.ranker.index
        terms, names = index.texts.table.terms, index.catalogue.name_rows
        return BagIndex.of(terms, self._synonyms, names, self.wording["variants"])

    @cached_property
    def finder(self) -> RewordingFinder | None:
        if self.tagger is not None or not len(self.bags.concepts):
            return None
        rank = self._rank if self.linker.is_calibrated else None
        return RewordingFinder(self.bags, self.linker.catalogue.parents, rank)

    @property
    def _synonyms(self) -> Lists:
        members = self.linker.ranker.index.members
        return members.keeping(self._is_sought[members.items])

    @cached_property
    def _is_sought(self) -> np.ndarray:
        """By row: the terms that name a concept, and the phrases of `examples`."""
        index = self.linker.ranker.index
        texts, n_terms = index.texts.table.terms, index.texts.n_terms
        found = index.concepts_of_row.sizes > 0
        found[n_terms:] = [texts[row] in self.examples for row in range(n_terms, len(texts))]
        return found

    @cached_property
    def _matcher(self) -> TermMatcher:
        trie = self.linker.ranker.index.texts.trie
        # English words are exchanged by the `finder`, which need not ask the linker.
        swaps = [swap for swap in self.swaps if not "".join(swap).isascii()]
        return TermMatcher(trie, Wording(self.wording, swaps), self._is_sought)

    @cached_property
    def _detector(self) -> Detector | None:
        if self.tagger is None:
            return None
        return Detector(self.tagger, self.linker.catalogue.kb, self._matcher)

    @cached_property
    def _screen(self) -> Screen:
        ranker = self.linker.ranker
        is_modifier = find_modifiers(self.linker.catalogue, ranker.branches)
        return Screen(ranker.index.exact, ranker.doubt, ranker.branches, self.examples, is_modifier)

    @cached_property
    def assertions(self) -> Assertions:
        return Assertions(self.status_reader, self.linker)

    @cached_property
    def status_reader(self) -> StatusReader:
        return StatusReader(self.cues)

    def _annotate(
        self,
        matcher: TermMatcher,
        detector: Detector | None,
        finder: RewordingFinder | None,
        threshold: float | None,
        branch: PhraseLinker | None,
        nested: bool,
        texts: Sequence[str],
    ) -> list[list[Annotation]]:
        reading = Reading(texts, matcher)
        found, every = self.find_terms(reading, detector, threshold, branch)
        if finder is not None:
            least = LEAST_PROPOSED if threshold is None else threshold
            refuses = partial(self._screen.refuses, allows_modifiers=branch is not None)
            inner = every if nested else None
            found = finder.add_to(reading.analysis, found, inner, least, refuses)
        elif nested:
            found = every.distinct()
        is_kept = found.chances >= (threshold or 0)
        if branch is not None and (is_allowed := branch.ranker.index.is_allowed) is not None:
            is_kept &= is_allowed[found.concepts]
        spans, concepts, chances = found.take(is_kept).in_order()
        shown = spans if detector or nested else widened(reading.analysis, spans)
        offsets = reading.analysis.raw_offsets(*shown)
        annotations = self._annotations(reading, spans, offsets, concepts, chances)
        bounds = spans.firsts.searchsorted(reading.analysis.bounds).tolist()
        return [annotations[first:stop] for first, stop in pairwise(bounds)]

    def find_terms(
        self,
        reading: Reading,
        detector: Detector | None = None,
        threshold: float | None = None,
        branch: PhraseLinker | None = None,
    ) -> tuple[Mentions, Mentions]:
        """What the matcher or the tagger finds: with no overlaps, and then all, the best first."""
        if detector is None:
            candidates = reading.matched(
                _LEAST_GUESSED if threshold is None else threshold, self._screen.seeks_conditions
            )
        else:
            candidates = detector.detect(
                reading, _LEAST_DETECTED if threshold is None else threshold
            )
        link = self._link_phrases if branch is None else partial(self._link_within, branch.ranker)
        concepts, chances = self._link(reading, candidates, link)
        if detector is None:
            asked = None if branch is None else branch.ranker.index.is_allowed
            concepts, chances = self._screen.apply(reading, candidates, (concepts, chances), asked)
        likely = np.flatnonzero((concepts >= 0) & (chances >= candidates.least))
        order = candidates.best_first(reading.analysis, likely)
        every = Mentions(candidates.spans, concepts, chances)
        return every.take(candidates.spans.disjoint(order)), every.take(order)

    def _link(
        self,
        reading: Reading,
        candidates: Candidates,
        link: Callable[[list[Phrase]], list[_Linked]],
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each one's concept or -1, and the chance that both it and the span are right."""
        used, numbers = np.unique(candidates.phrases, return_inverse=True)
        phrases = list(map(reading.phrases.__getitem__, used.tolist()))
        linked = link(phrases)
        concepts = np.array([each.concept for each in linked], np.intp)[numbers]
        probabilities = np.array([each.probability for each in linked])[numbers]
        is_open = np.array([each.is_contested for each in linked], bool)[numbers]
        is_sure = candidates.chances * probabilities >= np.maximum(_SURE, candidates.least)
        owners = reading.analysis.owners_of(candidates.spans.firsts)
        is_taught = bool(self.examples) or self.tagger is not None
        for owner in np.unique(owners[is_open]).tolist():
            own = np.flatnonzero(owners == owner)
            sure = numbers[own[is_sure[own]]].tolist()
            named = ((phrases[number][0], linked[number].concept) for number in sure)
            context = Context(reading.analysis.raws[owner], named, self.linker.catalogue, is_taught)
            for number in np.unique(numbers[own[is_open[own]]]).tolist():
                places = own[numbers[own] == number]
                concepts[places], probabilities[places] = context.choose(
                    phrases[number][0], linked[number].hits
                )
        return concepts, candidates.chances * probabilities

    def _link_phrases(self, phrases: list[Phrase]) -> list[_Linked]:
        """Texts repeat their phrases, so the answers are remembered."""
        found = list(map(self._linked.get, phrases))
        new = (phrase for phrase, each in zip(phrases, found, strict=True) if each is None)
        unknown = list(dict.fromkeys(new))
        answers = dict(zip(unknown, _linked_by(self.linker.ranker, unknown), strict=True))
        if len(self._linked) > _MAX_REMEMBERED:
            self._linked.clear()
        self._linked.update(answers)
        return [each or answers[phrase] for phrase, each in zip(phrases, found, strict=True)]

    def _rank(self, texts: list[str]) -> list[list[Hit]]:
        return [each.hits for each in self._link_phrases(list(zip(texts)))]

    def _link_within(self, branch: Ranker, phrases: list[Phrase]) -> list[_Linked]:
        """A phrase that is sure to name a concept outside the branch is not forced into it."""
        linked = []
        for anywhere, inside in zip(
            self._link_phrases(phrases), _linked_by(branch, phrases), strict=True
        ):
            is_sure = anywhere.hits and (anywhere.hits[0].is_exact or anywhere.probability >= _SURE)
            is_exact = inside.hits and inside.hits[0].is_exact
            linked.append(anywhere if is_sure and not is_exact else inside)
        return linked

    def _annotations(
        self,
        reading: Reading,
        spans: Spans,
        offsets: tuple[np.ndarray, np.ndarray],
        concepts: np.ndarray,
        chances: np.ndarray,
    ) -> list[Annotation]:
        analysis, catalogue = reading.analysis, self.linker.catalogue
        starts, ends = (side.tolist() for side in offsets)
        raws = map(analysis.raws.__getitem__, analysis.owners_of(spans.firsts).tolist())
        texts = map(str.__getitem__, raws, map(slice, starts, ends))
        distinct, places = np.unique(concepts, return_inverse=True)
        facts = [
            (catalogue.ids[n], catalogue.name_of(n), catalogue.types_of(n))
            if n >= 0
            else (None, None, ())
            for n in distinct.tolist()
        ]
        columns = list(zip(*map(facts.__getitem__, places.tolist()), strict=True)) or [(), (), ()]
        statuses = reading.statuses(spans, self.status_reader, chances >= _LEAST_GUESSED)
        facts_of_text = chances.tolist(), (statuses == "denied").tolist(), statuses.tolist()
        return records_of(Annotation, starts, ends, texts, *columns, *facts_of_text)


def _linked_by(ranker: Ranker, phrases: list[Phrase]) -> list[_Linked]:
    answers: dict[Phrase, _Linked] = {}
    unmatched = list(dict.fromkeys(phrases))
    for way in range(max(map(len, unmatched), default=0)):
        asked = [phrase for phrase in unmatched if way < len(phrase)]
        matches = zip(asked, ranker.match_each([each[way] for each in asked]), strict=True)
        answers |= {phrase: _Linked.of(hits) for phrase, hits in matches if hits}
        unmatched = [phrase for phrase in unmatched if phrase not in answers]
    for block in blocks(len(unmatched), _PHRASES_AT_ONCE) if unmatched else ():
        rankings = ranker.rank([each[-1] for each in unmatched[block]], _N_RIVALS)
        answers.update(zip(unmatched[block], map(_Linked.of, rankings), strict=True))
    return list(map(answers.__getitem__, phrases))
