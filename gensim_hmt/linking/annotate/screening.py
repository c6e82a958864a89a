"""Leaving out matches that name nothing in their place: modifiers, generic words and acronyms."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.linking.annotate.acronyms import (
    AGAINST,
    Sense,
    is_acronym,
    is_condition,
    is_molecule,
    read_around,
    weight_of_others,
)
from gensim_hmt.linking.annotate.reading import Candidates, Reading
from gensim_hmt.linking.phrases.branches import Branches
from gensim_hmt.linking.phrases.exact import ExactMatches, Hit
from gensim_hmt.text.matching.qualifiers import is_generic
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.spelling import stems_of
from gensim_hmt.text.stopwords import STOP_WORDS

_PLAIN, _GENERIC, _ACRONYM, _MOLECULE = range(4)
_MAX_TERMS, _MAX_MEANINGS = 20, 8
_N_SAMPLED = 300
_LEAST_CONDITIONS = 0.3  # well below half, since many an illness has no telling word
SURE, _MAX_ACRONYM = 0.6, 4
# An acronym's neighbours are this many mentions on each side. Their say halves with each so many
# units of distance, and with each sentence.
_N_NEIGHBOURS, _HALVING = 6, 25
# Log odds: if the text names its concept in other words, for a neighbour that is its closest kin,
# and if it is listed beside another mention.
_IF_NAMED, _IF_KIN, _IF_LISTED = 5.0, 3.0, 2.5
# How much more kinship counts between an acronym's meanings than for its being a mention.
_KIN_CHOOSES = 2.5
LEAST_ACRONYM = 0.4
_DOUBTED = -0.5  # log odds below which an acronym says nothing about its neighbours
_SENTENCE_END = re.compile(r"\. |[。\n]")
_is_joint = re.compile(r" ?(?:[,、/&+和及]|,? ?(?:and|or)(?: an?)?) ?", re.IGNORECASE).fullmatch


class _Mention(NamedTuple):
    start: int  # in the analysed text
    end: int
    first: int
    concept: int
    phrase: str


class Screen:
    """For a linker with no tagger. The `taught` phrases are never too generic.

    `doubt` is a `Ranker`'s, and `is_modifier` marks the concepts that name nothing alone.
    If it `only_decides`, an acronym that is sure to stay may get too low a probability.
    """

    def __init__(
        self,
        exact: ExactMatches,
        doubt: float,
        branches: Branches,
        taught: Collection[str],
        is_modifier: NDArray[np.bool_],
        only_decides: bool = False,
    ) -> None:
        self._only_decides = only_decides
        self._exact, self._doubt, self._branches = exact, doubt, branches
        self._catalogue, self._taught = exact.catalogue, taught
        self._is_modifier = np.append(is_modifier, False)  # for -1
        self._refuses = lru_cache(2**16)(self._refuses_phrase)
        self._enough = Memo(self._enough_for)
        self._kinds = Memo(self._kind_of)
        self._meanings = Memo(self._meanings_of)
        self._other_weights = Memo(self._weight_of_others)
        self._lineage = lru_cache(2**14)(self._lineage_of)
        self._words = lru_cache(2**14)(self._words_of)
        self._is_condition = lru_cache(2**14)(self._names_condition)
        self._kinship = lru_cache(2**16)(self._kinship_of)
        self._size = lru_cache(2**14)(self._size_of)

    def apply(
        self,
        reading: Reading,
        candidates: Candidates,
        linked: tuple[np.ndarray, np.ndarray],
        is_allowed: NDArray[np.bool_] | None,
        least_acronym: Callable[[int], float] = lambda n_units: LEAST_ACRONYM,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The concepts and chances of `linked`, with -1 for a candidate that is no mention.

        `is_allowed` marks the concepts that were asked for, which may then be modifiers.
        `least_acronym` gives the probability that an acronym needs, from the length of its text.
        """
        concepts, chances = (each.copy() for each in linked)
        texts = [phrase[0] for phrase in reading.phrases]
        numbers, kinds_of_texts = candidates.phrases, self._kinds.map(texts)
        if is_allowed is None:
            concepts[self._is_modifier[concepts]] = -1
        if not any(kinds_of_texts):
            return concepts, chances
        kinds = np.array(kinds_of_texts, np.int8)[numbers]
        is_empty = kinds == _GENERIC
        # An enzyme is spelled much like its deficiency.
        for place in np.flatnonzero((kinds == _MOLECULE) & (concepts >= 0)).tolist():
            is_empty[place] |= self._is_condition(concepts.item(place))
        concepts[is_empty] = -1
        is_open = (kinds == _ACRONYM) & (concepts >= 0)
        if not is_open.any():
            return concepts, chances
        is_sure = (concepts >= 0) & (chances >= np.maximum(SURE, candidates.least))
        analysis, (firsts, stops) = reading.analysis, candidates.spans
        owners = analysis.owners_of(firsts)
        places = np.flatnonzero((is_open | is_sure) & np.isin(owners, owners[is_open]))
        places = places[np.argsort(firsts[places], kind="stable")]
        for own in np.split(places, np.flatnonzero(np.diff(owners[places])) + 1):
            columns = analysis.starts[firsts[own]], analysis.ends[stops[own] - 1], firsts[own]
            settled = np.where(is_sure[own], concepts[own], -1)
            phrases = map(texts.__getitem__, numbers[own].tolist())
            mentions = list(map(_Mention, *np.array([*columns, settled]).tolist(), phrases))
            owner = owners.item(own[0])
            least = least_acronym(analysis.bounds.item(owner + 1) - analysis.bounds.item(owner))
            for place, concept, chance in self._read(analysis.text, mentions, is_allowed):
                chances[own[place]] = chance
                concepts[own[place]] = concept if chance >= least else -1
        return concepts, chances

    def refuses(
        self, phrases: list[str], concepts: np.ndarray, allows_modifiers: bool
    ) -> NDArray[np.bool_]:
        """The same for phrases that spell no term."""
        is_refused = list(map(self._refuses, phrases, concepts.tolist()))
        return np.array(is_refused, bool) | (self._is_modifier[concepts] & (not allows_modifiers))

    @cached_property
    def seeks_conditions(self) -> bool:
        """Whether the terminology is one of illnesses, by a sample of its concepts."""
        n_concepts = len(self._catalogue)
        sample = range(0, n_concepts, n_concepts // _N_SAMPLED + 1)
        return sum(map(self._is_condition, sample)) > _LEAST_CONDITIONS * len(sample)

    def _refuses_phrase(self, phrase: str, concept: int) -> bool:
        return (
            is_generic(phrase)
            or is_generic(self._catalogue.name_of(concept))
            or (phrase.isupper() and len(phrase) <= _MAX_ACRONYM)
            or (is_molecule(phrase) and self._is_condition(concept))
        )

    def _match(self, phrase: str) -> list[Hit]:
        return self._exact.hits(self._exact.rows(phrase), self._doubt)[0]

    def _kind_of(self, phrase: str) -> int:
        if is_generic(phrase) and phrase not in self._taught:
            return _GENERIC
        if is_molecule(phrase) and not self._match(phrase):
            return _MOLECULE
        return _ACRONYM if is_acronym(phrase) and self._meanings[phrase] else _PLAIN

    def _meanings_of(self, acronym: str) -> list[tuple[Hit, Sense]]:
        """None if it is only a word in capitals, as FEVER is."""
        hits = self._match(acronym)[:_MAX_MEANINGS]
        terms = self._catalogue.kb.terms
        spelled = (terms[hit.term] for hit in hits)
        if not all(is_acronym(term) or term.lower() != acronym.lower() for term in spelled):
            return []
        if len(acronym) > 4 and acronym.isalpha() and self._exact.trie.is_shouting:
            return []
        return [(hit, Sense.of(acronym, self._terms_of(hit.concept))) for hit in hits]

    def _read(
        self, text: str, mentions: list[_Mention], is_allowed: NDArray[np.bool_] | None
    ) -> Iterator[tuple[int, int, float]]:
        """The place, concept and probability of each acronym among one text's `mentions`."""
        acronyms = {
            place: [
                (hit, read_around(text, each.start, each.end, sense, self._enough[each.phrase]))
                for hit, sense in self._meanings_within(each.phrase, is_allowed)
            ]
            for place, each in enumerate(mentions)
            if self._kinds[each.phrase] == _ACRONYM
        }
        named = {each.concept for place, each in enumerate(mentions) if place not in acronyms}
        # A text that once treats it as a gene mostly means the gene.
        molecules = {
            (mentions[place].phrase, hit.concept)
            for place, meanings in acronyms.items()
            for hit, around in meanings
            if around.is_molecule
        }
        doubted = {
            place
            for place, meanings in acronyms.items()
            if len(meanings) > 1 or meanings[0][1].log_odds < _DOUBTED
        }
        for place, meanings in acronyms.items():
            own, (hit, around) = mentions[place], meanings[0]
            is_enough = around.log_odds >= self._enough[own.phrase]
            if is_enough and (own.phrase, hit.concept) not in molecules:
                yield place, hit.concept, 1 / (1 + math.exp(-around.log_odds))
                continue
            near = range(max(place - _N_NEIGHBOURS, 0), place + _N_NEIGHBOURS + 1)
            others = (mentions[n] for n in near if n < len(mentions) and n not in doubted)
            neighbours = [other for other in others if other.phrase != own.phrase]
            is_listed = any(_is_joint(_between(text, own, other)) for other in neighbours)
            shares, chances = [], []
            for hit, around in meanings:
                kinship = self._kinship_near(text, own, hit.concept, neighbours)
                is_named = hit.concept in named
                log_odds = around.log_odds + _IF_KIN * kinship + _IF_LISTED * is_listed
                is_gene = (own.phrase, hit.concept) in molecules
                if around.is_ruled_out or (is_gene and (own.phrase[-1].isdigit() or not is_named)):
                    log_odds = min(log_odds, 0) + AGAINST
                support = _KIN_CHOOSES * _IF_KIN * kinship + _IF_NAMED * is_named
                shares.append(hit.probability * math.exp(support))
                chances.append(1 / (1 + math.exp(-log_odds - _IF_NAMED * is_named)))
            best = shares.index(max(shares))
            share = shares[best] / (sum(shares) + self._other_weights[own.phrase])
            total = sum(hit.probability for hit, _ in meanings)
            yield place, meanings[best][0].concept, total * share * chances[best]

    def _enough_for(self, acronym: str) -> float:
        """The log odds from which it stays, whatever its neighbours are."""
        is_settled = self._only_decides and self._meanings[acronym][0][0].probability == 1
        return 0 if is_settled and not self._other_weights[acronym] else math.inf

    def _weight_of_others(self, acronym: str) -> float:
        concepts = (hit.concept for hit, _ in self._meanings[acronym])
        return weight_of_others(acronym, chain.from_iterable(map(self._terms_of, concepts)))

    def _meanings_within(
        self, acronym: str, is_allowed: NDArray[np.bool_] | None
    ) -> list[tuple[Hit, Sense]]:
        """Those that are allowed share the probability of all, if there are any."""
        meanings = self._meanings[acronym]
        if is_allowed is None:
            return meanings
        inside = [(hit, sense) for hit, sense in meanings if is_allowed[hit.concept]] or meanings
        scale = sum(hit.probability for hit, _ in meanings) / sum(h.probability for h, _ in inside)
        return [(hit._replace(probability=hit.probability * scale), sense) for hit, sense in inside]

    def _kinship_near(self, text: str, own: _Mention, meant: int, others: list[_Mention]) -> float:
        """From 0 to 1: that of its closest kin, less for the words and sentences between them."""
        best = 0.0
        for other in others:
            if other.concept >= 0 and (kinship := self._kinship(meant, other.concept)) > best:
                n_ends = len(_SENTENCE_END.findall(_between(text, own, other)))
                distance = abs(other.first - own.first) / _HALVING + n_ends
                best = max(best, kinship * 0.5**distance)
        return best

    def _kinship_of(self, one: int, other: int) -> float:
        """By the smallest branch that holds both, or by the words that their names share."""
        n_concepts = len(self._catalogue) + 1
        shared = self._lineage(one) & self._lineage(other)
        lowest = shared.difference(*map(self._branches.parents.row, shared))
        smallest = min(map(self._size, lowest), default=n_concepts)
        ours, theirs = self._words(one), self._words(other)
        by_words = len(ours & theirs) / max(len(ours | theirs), 1)
        return max(1 - math.log(smallest) / math.log(n_concepts), by_words)

    def _terms_of(self, concept: int) -> list[str]:
        rows = self._catalogue.terms.row(concept)[:_MAX_TERMS]
        return [self._catalogue.kb.terms[row] for row in rows]

    def _names_condition(self, concept: int) -> bool:
        return any(map(is_condition, self._terms_of(concept)))

    def _lineage_of(self, concept: int) -> set[int]:
        return self._branches.with_ancestors([concept])

    def _size_of(self, concept: int) -> int:
        return int(np.count_nonzero(self._branches.with_descendants([concept])))

    def _words_of(self, concept: int) -> set[str]:
        name = next((term for term in self._terms_of(concept) if not is_acronym(term)), "")
        return {stem for stem in stems_of(name) if not is_generic(stem)} - STOP_WORDS


def _between(text: str, one: _Mention, other: _Mention) -> str:
    return text[min(one.end, other.end) : max(one.start, other.start)]
