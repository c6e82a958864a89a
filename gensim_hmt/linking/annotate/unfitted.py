"""The annotator's mentions as far as they need no fitted linker, for indexing whole collections.

That leaves out what only the linker's scorer can name: guesses, and loosely worded list items.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.checks import whole_number
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.parts import Folder, in_folder
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.linking.annotate.modifiers import find_modifiers, of_modifier_types
from gensim_hmt.linking.annotate.reading import Candidates, Reading
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.finder import LEAST_PROPOSED, RewordingFinder
from gensim_hmt.linking.annotate.rewording.sharing import Mentions
from gensim_hmt.linking.annotate.screening import LEAST_ACRONYM, SURE, Screen
from gensim_hmt.linking.phrases.branches import Branches
from gensim_hmt.linking.phrases.catalogue import Catalogue, Choices
from gensim_hmt.linking.phrases.exact import ExactMatches
from gensim_hmt.linking.phrases.rules import Rules
from gensim_hmt.text.matching.matcher import TermMatcher
from gensim_hmt.text.matching.phrasebook import WordLists, replacing_lists
from gensim_hmt.text.matching.spans import NO_SPANS, Spans
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.matching.wording import WORDING, Wording

# A text of so few units, such as a query, has no room to support an acronym. There, one only has
# to escape the signs against it.
_SHORT_TEXT, _LEAST_UNSUPPORTED = 8, 0.02
_MAX_REMEMBERED = 200_000


class Meaning(NamedTuple):
    """What a mention stands for."""

    terms: tuple[str, ...]
    names: tuple[str, ...]  # of those terms' concepts
    concept: int  # the first of them, or -1 for a spelling that the matcher refused
    code: int  # a hash of the terms


class Found(NamedTuple):
    """The mentions that are written out, which do not overlap and are in order."""

    reading: Reading
    spans: Spans
    numbers: NDArray[np.intp]  # in `meanings`
    meanings: list[Meaning]


@dataclass(frozen=True, eq=False)
class UnfittedAnnotator:
    """An ambiguous term keeps all its concepts, and a proposed one counts. Threads can share it."""

    catalogue: Catalogue
    trie: TermTrie
    wording: WordLists
    bags: BagIndex
    is_modifier: NDArray[np.bool_]  # by concept
    max_sentence: int | None = None  # in units; no longer one is searched for terms' roots

    @classmethod
    def of(cls, kb: KnowledgeBase, trie: TermTrie) -> Self:
        catalogue = Catalogue.of(kb, with_proposed=True)
        bags = BagIndex.of(kb.terms, catalogue.terms, catalogue.name_rows, WORDING["variants"])
        # Modifiers that have a type of their own are a facet, which the user may ask for.
        is_modifier = find_modifiers(catalogue, Branches(catalogue)) & ~of_modifier_types(catalogue)
        return cls(catalogue, trie, WORDING, bags, is_modifier)

    def to_parts(self, folder: str) -> Parts:
        """All but the terminology and its trie."""
        saved = {
            "wording": self.wording,
            "is_modifier": self.is_modifier,
            "max_sentence": self.max_sentence,
        }
        return {
            **in_folder(folder, saved),
            **self.catalogue.to_parts(f"{folder}/concepts"),
            **self.bags.to_parts(f"{folder}/bags"),
        }

    @classmethod
    def from_parts(cls, folder: str, parts: Parts, kb: KnowledgeBase, trie: TermTrie) -> Self:
        saved = Folder(parts, folder)
        catalogue = Catalogue.from_parts(f"{folder}/concepts", parts, kb)
        is_named = np.bincount(catalogue.terms.items, minlength=len(trie.terms)) > 0
        saved.require("concepts", is_named.all())
        most = saved["max_sentence"]
        return cls(
            catalogue,
            trie,
            replacing_lists("wording", WORDING, dict(saved["wording"])),
            BagIndex.from_parts(f"{folder}/bags", parts, len(catalogue)),
            saved.array("is_modifier", bool, len(catalogue)),
            None if most is None else whole_number("max_sentence", most),
        )

    def find(self, texts: Sequence[str]) -> Found:
        reading = Reading(texts, self._matcher)
        reading.define()
        meanings = [self._meaning(each.rows) for each in reading.matches.spellings]
        terms, numbers = self._find_terms(reading, meanings)
        if self._finder is None:
            return Found(reading, terms.spans, numbers, meanings)
        refuses = partial(self._screen.refuses, allows_modifiers=False)
        found = self._finder.add_to(reading.analysis, terms, None, LEAST_PROPOSED, refuses)
        if found is not terms:
            found = found.in_order()
            places = terms.spans.places_of(found.spans)
            is_reworded = np.append(terms.concepts, -1)[places] != found.concepts
            numbers = np.append(numbers, -1)[places]
            numbers[is_reworded] = self._add_meanings(found.concepts[is_reworded], meanings)
        return Found(reading, found.spans, numbers, meanings)

    def _find_terms(
        self, reading: Reading, meanings: list[Meaning]
    ) -> tuple[Mentions, NDArray[np.intp]]:
        """The matches that stay, in order, with their places in `meanings`, which may grow."""
        matches, written = reading.matches, reading.written()
        numbers = matches.numbers[written]
        if not len(numbers):
            return Mentions(NO_SPANS, numbers, np.zeros(0)), numbers
        candidates = Candidates.of(matches.spans.take(written), numbers, 0)
        concepts = np.array([each.concept for each in meanings], np.intp)[numbers]
        shares = 1 / np.array([len(each.names) for each in meanings])[numbers]
        concepts, chances = self._screen.apply(
            reading, candidates, (concepts, shares), None, _least_acronym
        )
        # The screen may have chosen among an acronym's concepts.
        if len(chosen := ((shares < 1) & (chances >= SURE) & (concepts >= 0)).nonzero()[0]):
            numbers[chosen] = self._add_meanings(concepts[chosen], meanings)
        (kept,) = (concepts >= 0).nonzero()
        if len(kept) > 1:
            kept = candidates.spans.disjoint(candidates.best_first(reading.analysis, kept))
            kept.sort()
        return Mentions(candidates.spans, concepts, chances).take(kept), numbers[kept]

    def _add_meanings(self, concepts: np.ndarray, meanings: list[Meaning]) -> NDArray[np.intp]:
        """Their places in `meanings`."""
        distinct, places = np.unique(concepts, return_inverse=True)
        meanings += map(self._meaning_of_concept, distinct.tolist())
        return places + len(meanings) - len(distinct)

    def _meaning(self, rows: tuple[int, ...]) -> Meaning:
        if (known := self._meanings.get(rows)) is not None:
            return known
        if len(self._meanings) > _MAX_REMEMBERED:
            self._meanings.clear()
        concepts = dict.fromkeys(each for row in rows for each in self._concepts_of_term.row(row))
        terms = tuple(map(self.trie.terms.__getitem__, rows))
        meaning = Meaning(
            terms,
            tuple(map(self.catalogue.name_of, concepts)),
            next(iter(concepts), -1),
            hash(rows),
        )
        return self._meanings.setdefault(rows, meaning)

    def _meaning_of_concept(self, concept: int) -> Meaning:
        """That of its first term which names no other, or else of its name."""
        rows = self.catalogue.terms.row(concept)
        own = (row for row in rows if len(self._concepts_of_term.row(row)) == 1)
        return self._meaning((next(own, rows[0]),))

    @cached_property
    def _meanings(self) -> dict[tuple[int, ...], Meaning]:
        return {}

    @cached_property
    def _concepts_of_term(self) -> Lists:
        terms = self.catalogue.terms
        return Lists.of_pairs(terms.items, terms.owners, len(self.trie.terms))

    @cached_property
    def _matcher(self) -> TermMatcher:
        return TermMatcher(self.trie, Wording(self.wording))

    @cached_property
    def _screen(self) -> Screen:
        none = np.zeros(0, np.int32)
        choices = Choices(none, Lists.empty(0), none)
        exact = ExactMatches(self.trie, self.catalogue, self.catalogue.terms, choices, Rules())
        return Screen(exact, 0, Branches(self.catalogue), (), self.is_modifier, only_decides=True)

    @cached_property
    def _finder(self) -> RewordingFinder | None:
        if not len(self.bags.concepts):
            return None
        return RewordingFinder(self.bags, self.catalogue.parents, None, self.max_sentence)

    def __getstate__(self) -> dict[str, object]:
        return vars(replace(self))  # without what is made on first use


def _least_acronym(n_units: int) -> float:
    return _LEAST_UNSUPPORTED if n_units <= _SHORT_TEXT else LEAST_ACRONYM
