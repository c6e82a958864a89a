"""A terminology's terms as bags of roots, with the roots that its synonyms exchange."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import permutations, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.arrays import Floats, Ints
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.parts import Folder, in_folder
from gensim_hmt.linking._proposing import MAX_WORDS, find_slips
from gensim_hmt.linking.annotate.rewording.words import AND, OF, roots_of, words_of
from gensim_hmt.text.analysis import HAN, STEMS, Analysis
from gensim_hmt.text.common_words import is_common_word
from gensim_hmt.text.contrasts import Contrasts
from gensim_hmt.text.matching.phrasebook import split_list
from gensim_hmt.text.units import MAX_TERM_LENGTH

# How far the synonyms bear out that a root is exchanged: the logarithm of the number
# of concepts where that keeps the meaning, and their share of those where it gives any term, and of
# the terms that have the root.
N_FACTS = 3
_LISTED = 3.0, 0.9, 0.3  # those of the word lists' variants
# Words that often stand for each other, though too loosely to be variants that always match.
_NEAR = """
    abnormality=anomaly=malformation=defect=deformity=alteration, tumor=neoplasm=neoplasia,
    multiple=numerous, wide=broad, narrowing=stenosis, swelling=edema, bleeding=hemorrhage,
    extra=accessory=supernumerary, hypoplastic=underdeveloped, absent=agenesis=aplasia=lack,
    delayed=retarded, recurrent=repeated, digit=finger, eyelash=lash, eyebrow=brow, eyelid=lid
"""
_MAX_SYNONYMS = 30
_SWAPS_A_ROOT = 6
_LEAST_KEPT_MEANING, _LEAST_SHARE = 0.25, 0.015
# A text may leave out one of these. What synonyms leave out would be no guide, since "Increased
# serum iron" may have "Serum iron" as one.
_OPTIONAL = "morphology physiology level concentration circulating shaped appearance"
_LEAST_SLIP = 5  # letters
_MAX_ACRONYM = 4


@dataclass(frozen=True)
class BagIndex:
    """A *bag* is the roots of a term in order, less its function words."""

    roots: list[str]
    spellings: list[str]  # the words that slips are sought for, in the order of `_slip_keys`
    root_of_spelling: Ints
    swaps: Lists  # for each root in a text, those that a term may have in its place
    swap_facts: Floats
    # For each bag
    bags: Lists
    concepts: Ints
    has_and: NDArray[np.bool_]
    has_of: NDArray[np.bool_]
    is_name: NDArray[np.bool_]
    is_shortened: NDArray[np.bool_]  # whether it lacks an optional word of its term
    # For each item of `bags`
    stems: Ints

    @classmethod
    def of(cls, terms: Sequence[str], synonyms: Lists, names: Ints, variants: list[str]) -> Self:
        """`synonyms` has the rows of `terms` for each concept, and `names` the row of its name."""
        texts = [terms[row] for row in synonyms.items.tolist()]
        analysis = Analysis([text if _may_be_reworded(text) else "" for text in texts])
        ids, places = np.unique(analysis.ids, return_inverse=True)
        words, roles = words_of(analysis.table, ids.tolist())
        variants = [*variants, *split_list(_NEAR)]
        groups = [roots_of(group.lower().split("=")) for group in variants if group.isascii()]
        word_roots = roots_of(words)
        roots = sorted({*word_roots, *(root for group in groups for root in group)} - {""})
        number = dict(zip(roots, range(len(roots)), strict=True))
        numbers = np.array([number.get(root, -1) for root in word_roots], np.int32)

        units, is_word = Lists(numbers[places], analysis.bounds), numbers[places] >= 0
        bags = units.keeping(is_word)
        stems = Lists(short_stems(analysis, analysis.ids)[is_word], bags.starts)
        is_usable = (bags.sizes > 0) & (units.maxima(analysis.traits & HAN) == 0)
        rows = np.flatnonzero(is_usable & (bags.sizes <= MAX_WORDS + 1))
        known = _Known.of(bags.take(rows), synonyms.owners[rows], len(roots))
        listed = [(number[a], number[b]) for group in groups for a, b in permutations(group, 2)]
        swaps, swap_facts = _learn_swaps(known, listed, _opposed(words, number))
        optional = [number[root] for root in roots_of(_OPTIONAL.split()) if root in number]
        omitted = _find_optional(known, optional)

        whole = rows[known.bags.sizes <= MAX_WORDS]
        shortened = known.bags.owners[omitted]
        rows = np.append(whole, rows[shortened])
        bags, stems = bags.take(rows), stems.take(rows)
        is_kept = np.ones(len(bags.items), bool)
        is_kept[bags.starts[len(whole) : -1] + omitted - known.bags.starts[shortened]] = False
        spelled = {
            word: root
            for word, root in zip(words, numbers.tolist(), strict=True)
            if len(word) >= _LEAST_SLIP and word.isalpha()
        }
        spellings = sorted(spelled, key=lambda word: (word[:2], len(word), word))
        return cls(
            roots=roots,
            spellings=spellings,
            root_of_spelling=np.array([spelled[word] for word in spellings], np.int32),
            swaps=swaps,
            swap_facts=swap_facts,
            bags=bags.keeping(is_kept),
            concepts=synonyms.owners[rows].astype(np.int32),
            has_and=units.maxima(roles[places] == AND)[rows],
            has_of=units.maxima(roles[places] == OF)[rows],
            is_name=(synonyms.items == names[synonyms.owners])[rows],
            is_shortened=np.arange(len(rows)) >= len(whole),
            stems=stems.items[is_kept],
        )

    def to_parts(self, folder: str) -> Parts:
        return in_folder(folder, {each.name: getattr(self, each.name) for each in fields(self)})

    @classmethod
    def from_parts(cls, folder: str, parts: Parts, n_concepts: int) -> Self:
        saved = Folder(parts, folder)
        roots, spellings = saved.strings("roots", None), saved.strings("spellings", None)
        saved.require("spellings", min(map(len, spellings), default=_LEAST_SLIP) >= _LEAST_SLIP)
        swaps = saved.lists("swaps", len(roots), len(roots))
        bags = saved.lists("bags", None, len(roots))
        saved.require("bags", ((bags.sizes > 0) & (bags.sizes <= MAX_WORDS)).all())
        return cls(
            roots=roots,
            spellings=spellings,
            root_of_spelling=saved.positions("root_of_spelling", len(spellings), len(roots)),
            swaps=swaps,
            swap_facts=saved.array("swap_facts", np.float32, len(swaps.items), N_FACTS),
            bags=bags,
            concepts=saved.positions("concepts", len(bags), n_concepts),
            has_and=saved.array("has_and", bool, len(bags)),
            has_of=saved.array("has_of", bool, len(bags)),
            is_name=saved.array("is_name", bool, len(bags)),
            is_shortened=saved.array("is_shortened", bool, len(bags)),
            stems=saved.array("stems", np.int32, len(bags.items)),
        )

    def numbers_of(self, roots: list[str]) -> Ints:
        """-1 for one that no term has."""
        return np.fromiter(map(self._numbers.get, roots, repeat(-1)), np.int32, len(roots))

    def number_words(self, words: list[str]) -> tuple[Ints, NDArray[np.bool_]]:
        """The root of each or -1, and whether it is that of a word one slip away."""
        roots = self.numbers_of(roots_of(words))
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        unknown = np.flatnonzero((roots < 0) & (lengths >= _LEAST_SLIP))
        is_slip = np.zeros(len(words), bool)
        if not len(unknown):
            return roots, is_slip
        typed = Lists.of_texts([words[place] for place in unknown.tolist()])
        keys, (spellings, known_keys) = _slip_keys(typed), self._spelled
        near = known_keys.searchsorted(keys - 1), known_keys.searchsorted(keys + 2)
        meant = find_slips(typed, spellings, *near)
        meant[meant >= 0] = [
            -1 if is_common_word(words[place]) else word
            for place, word in zip(unknown[meant >= 0], meant[meant >= 0], strict=True)
        ]
        slips = unknown[meant >= 0]
        roots[slips] = self.root_of_spelling[meant[meant >= 0]]
        is_slip[slips] = True
        return roots, is_slip

    @cached_property
    def n_holders(self) -> np.ndarray:
        """For each root, the number of bags that have it."""
        return np.bincount(self.bags.items, minlength=len(self.roots))

    @cached_property
    def root_lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.roots), np.int64, len(self.roots))

    @cached_property
    def known_stems(self) -> Ints:
        """In order."""
        return np.unique(self.stems)

    @cached_property
    def of_concepts(self) -> Lists:
        """The bags of each concept up to the last that has any, and then an empty list."""
        return Lists.by_label(self.concepts, self.concepts.max(initial=0) + 2)

    @cached_property
    def rarest(self) -> Ints:
        return self._by_rarity[self.bags.starts[:-1]]

    @cached_property
    def second(self) -> Ints:
        """The next rarest root of each bag, or its only one."""
        return self._by_rarity[self.bags.starts[:-1] + (self.bags.sizes > 1)]

    @cached_property
    def by_rarest(self) -> Lists:
        return Lists.of_pairs(self.rarest, np.arange(len(self.bags)), len(self.roots))

    @cached_property
    def partners(self) -> Ints:
        """`second` in the order of `by_rarest`, so that the kernel reads it straight through."""
        return self.second[self.by_rarest.items]

    @cached_property
    def by_second(self) -> Lists:
        bags = np.flatnonzero(self.second != self.rarest)
        return Lists.of_pairs(self.second[bags], bags, len(self.roots))

    @cached_property
    def _by_rarity(self) -> Ints:
        """The items of `bags`, with the rarest first in each."""
        order = np.argsort(self.n_holders, kind="stable").astype(np.int32)
        codes = self.bags.owners.astype(np.int64) << 32 | np.argsort(order)[self.bags.items]
        return order[np.sort(codes) & 0xFFFFFFFF]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.roots, range(len(self.roots)), strict=True))

    @cached_property
    def _spelled(self) -> tuple[Lists, np.ndarray]:
        letters = Lists.of_texts(self.spellings)
        return letters, _slip_keys(letters)


def short_stems(analysis: Analysis, ids: np.ndarray) -> Ints:
    """A hash of each unit's stem."""
    return analysis.steps(STEMS)[ids, 0].astype(np.int32)


def _slip_keys(words: Lists) -> NDArray[np.int64]:
    """The first two letters and the length. A slip there is too often a word: macro, micro."""
    first, second = (words.items[words.starts[:-1] + n].astype(np.int64) for n in range(2))
    return first << 42 | second << 21 | words.sizes


def _may_be_reworded(term: str) -> bool:
    """Roots have no case, so "CHILD syndrome" would be any syndrome in a child."""
    if len(term) > MAX_TERM_LENGTH:
        return False
    if term[1:].islower() or term.istitle():
        return True
    words = term.replace(",", " ").replace("-", " ").split()
    if term.isupper():
        return len(words) > 1 or len(term) > 2 * _MAX_ACRONYM
    acronyms = (word for word in words if len(word) > 1 and word.isupper())
    return not any(len(word) > _MAX_ACRONYM or is_common_word(word.lower()) for word in acronyms)


def _opposed(words: list[str], number: dict[str, int]) -> list[int]:
    """Pairs of roots, each as one number. Loose synonyms would swap stability and instability."""
    opposites_of = Contrasts.from_user().opposites_of
    pairs = [(word, other) for word in sorted(set(words)) for other in opposites_of(word)]
    roots = [number.get(root, -1) for root in roots_of([word for pair in pairs for word in pair])]
    known = [pair for pair in zip(roots[::2], roots[1::2], strict=True) if min(pair) >= 0]
    return [a << 32 | b for pair in known for a, b in permutations(pair)]


class _Known(NamedTuple):
    """Bags with hashes that are sums over their roots, so that order does not count."""

    bags: Lists
    concepts: np.ndarray
    codes: NDArray[np.uint64]  # of each root
    hashes: NDArray[np.uint64]
    distinct: NDArray[np.intp]  # the items of each concept's first distinct bags

    @classmethod
    def of(cls, bags: Lists, concepts: np.ndarray, n_roots: int) -> Self:
        codes = np.random.default_rng(0).integers(2**63, size=n_roots, dtype=np.uint64)
        hashes = bags.sums(codes[bags.items])
        rows = np.sort(np.unique(hashes + concepts.astype(np.uint64), return_index=True)[1])
        ranks = np.arange(len(rows)) - concepts[rows].searchsorted(concepts[rows])
        is_distinct = np.zeros(len(bags), bool)
        is_distinct[rows[ranks < _MAX_SYNONYMS]] = True
        return cls(bags, concepts, codes, hashes, np.flatnonzero(is_distinct[bags.owners]))

    def blanks(self, items: np.ndarray) -> tuple[Ints, np.ndarray, NDArray[np.uint64]]:
        """For each of these items: its root, its concept, and the hash of its bag's rest."""
        roots, owners = self.bags.items[items], self.bags.owners[items]
        rests = self.hashes[owners] - self.codes[roots]
        return roots, self.concepts[owners].astype(np.uint64), rests

    def facts(
        self, kinds: np.ndarray, concepts: np.ndarray, changed: np.ndarray, n_holders: np.ndarray
    ) -> Floats:
        """For each kind of change, from the concepts and hashes of the bags that it was made to."""
        is_same = np.isin(changed + concepts, self.hashes + self.concepts.astype(np.uint64))
        is_other = np.isin(changed, self.hashes) & ~is_same
        pairs = kinds.astype(np.int64) << 32 | concepts.astype(np.int64)
        n_same, n_other = (
            np.bincount(np.unique(pairs[chosen]) >> 32, minlength=len(n_holders))
            for chosen in (is_same, is_other)
        )
        facts = np.log1p(n_same), n_same / (n_same + n_other + 1), n_same / (n_holders + 2)
        return np.column_stack(facts).astype(np.float32)


def _learn_swaps(
    known: _Known, listed: list[tuple[int, int]], opposed: list[int]
) -> tuple[Lists, Floats]:
    """Roots that are all the difference between two bags of a concept, and not `opposed`."""
    n_roots = len(known.codes)
    roots, concepts, rests = known.blanks(known.distinct)
    frames = np.unique(rests + concepts, return_inverse=True)[1]
    rivals = Lists.by_label(frames, len(frames)).take(frames)
    pairs = np.unique(roots[rivals.owners].astype(np.int64) << 32 | roots[rivals.items])
    pairs = pairs[(pairs >> 32 != pairs & 0xFFFFFFFF) & ~np.isin(pairs, opposed)]
    written, meant = pairs >> 32, pairs & 0xFFFFFFFF

    # The counts are the same both ways, so the change is made to the bags of the rarer root.
    holders = Lists.by_label(roots, n_roots)
    is_rarer = holders.sizes[written] < holders.sizes[meant]
    old, new = np.where(is_rarer, written, meant), np.where(is_rarer, meant, written)
    tried = holders.take(old)
    changed = rests[tried.items] + known.codes[new[tried.owners]]
    n_holders = np.sqrt(holders.sizes[written] * holders.sizes[meant])
    facts = known.facts(tried.owners, concepts[tried.items], changed, n_holders)

    order = np.lexsort((-facts[:, 1] * facts[:, 2], written))
    order = order[(facts[order, 1] >= _LEAST_KEPT_MEANING) & (facts[order, 2] >= _LEAST_SHARE)]
    ranks = np.arange(len(order)) - written[order].searchsorted(written[order])
    order = order[ranks < _SWAPS_A_ROOT]
    given = np.array([a << 32 | b for a, b in listed if a != b], np.int64)
    pairs, places = np.unique(np.append(given, pairs[order]), return_index=True)
    facts = np.concatenate([np.tile(_LISTED, (len(given), 1)), facts[order]], dtype=np.float32)
    return Lists.of_sorted(pairs >> 32, pairs & 0xFFFFFFFF, n_roots), facts[places]


def _find_optional(known: _Known, optional: list[int]) -> NDArray[np.intp]:
    """The items with one of these roots, where the rest of the bag has two and is no term."""
    roots, _, rests = known.blanks(known.distinct)
    is_long = known.bags.sizes[known.bags.owners[known.distinct]] > 2
    return known.distinct[np.isin(roots, optional) & is_long & ~np.isin(rests, known.hashes)]
